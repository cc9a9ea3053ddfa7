-- The values by which view-split.c splits the chosen parts.
--
-- @column value  text
SELECT value FROM facets JOIN all_chosen USING (position, shown) WHERE shown AND role != 'helper'
GROUP BY value ORDER BY min(position)
