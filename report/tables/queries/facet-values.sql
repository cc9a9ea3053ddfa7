-- The values by which view-split.c splits the chosen parts.
--
-- @column value  text
SELECT value FROM facets WHERE shown GROUP BY value ORDER BY min(position)
