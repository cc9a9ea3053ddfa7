-- The parts that have stretches, and the length of the rows into which an abridged table adds up their time. That is a hundredth
-- of the part for the 8 longest, drivers and ranks first. It is NULL for the others, which get one row.
CREATE TEMP TABLE abridged_parts(position INTEGER PRIMARY KEY, row_ns);
INSERT INTO abridged_parts
SELECT position,
    iif(row_number() OVER (ORDER BY role NOT IN ('driver', 'rank') OR phase IS 'startup' OR phase IS 'shutdown', wall_ns DESC,
        position) <= 8, (end_ns - start_ns) / 100 + 1, NULL)
FROM chosen WHERE shown AND EXISTS (SELECT 1 FROM stretches WHERE part = chosen.part);
