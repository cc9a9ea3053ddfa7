-- Follows the making of "chosen", which holds the rows of named_parts that --where keeps.
CREATE UNIQUE INDEX chosen_by_position ON chosen(position);

-- The problems of a file that gave no part belong to no run, and so to every selection.
CREATE TEMP VIEW chosen_problems AS
SELECT * FROM problems p
WHERE unit IN (SELECT unit FROM chosen) OR NOT EXISTS (SELECT 1 FROM parts WHERE parts.unit = p.unit);
