-- Chooses the parts that have the value ?1, and their runs' hidden parts, which hold utilisation and recorded totals.
WITH own AS (SELECT position, run_id FROM all_chosen JOIN facets USING (position, shown) WHERE shown AND value = ?1)
INSERT INTO chosen SELECT * FROM all_chosen
WHERE position IN (SELECT position FROM own) OR NOT shown AND run_id IN (SELECT run_id FROM own)
