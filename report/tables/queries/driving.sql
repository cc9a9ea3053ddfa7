-- The parts of "typical" that findings and comparisons describe: the ranks or the driver, or the first bar that is left
-- if --where leaves those out. Typed timings have no process.
--
-- @needs typical
CREATE TEMP TABLE driving AS
SELECT bar, members, weight, chosen.*
FROM chosen CROSS JOIN typical USING (position)
WHERE format != 'timings' AND bar IN (
    SELECT ifnull(min(bar) FILTER (WHERE role IN ('driver', 'rank')), min(bar)) FROM bars GROUP BY workload, config);
CREATE INDEX driving_by_bar ON driving(bar);
