-- The parts of the process by which a run's total is corrected: the driver, else the first rank or process. Others run
-- meanwhile, so their overhead does not add to the run's. "scale" is the total for each second of these parts.
--
-- @needs run-totals
CREATE TEMP TABLE driver_parts AS
WITH candidates AS MATERIALIZED (
    SELECT * FROM counted
    WHERE run_id IN (SELECT run_id FROM chosen c WHERE config GLOB 'calibration_*'
        OR format != 'timings' AND EXISTS (SELECT 1 FROM cells WHERE part = c.part AND corrected_ns NOT NULL))),
drivers AS (
    SELECT run_id, machine, process FROM candidates WHERE position IN (
        SELECT ifnull(min(position) FILTER (WHERE role IN ('driver', 'rank')), min(position))
        FROM candidates GROUP BY run_id))
SELECT * FROM (
    SELECT c.run_id, part, config, format, t.ns / total(c.wall_ns) OVER (PARTITION BY c.run_id) AS scale
    FROM candidates c
    JOIN drivers d ON d.run_id = c.run_id AND d.machine IS c.machine AND d.process IS c.process
    JOIN run_totals t ON t.run_id = c.run_id)
WHERE scale > 0;
