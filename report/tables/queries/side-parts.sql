-- The parts whose steps are their run's: those of the driver or the ranks, or all if --where leaves those out.
--
-- @needs counted
CREATE TEMP TABLE side_parts AS
SELECT run_id, part, position, start_ns, wall_ns, gpu_busy_ns, total_steps, progress_ns, progress_steps,
    ifnull(machine, '') || '/' || ifnull(process, '') AS process
FROM counted
WHERE role IN ('driver', 'rank') OR run_id NOT IN (SELECT run_id FROM counted WHERE role IN ('driver', 'rank'));
CREATE INDEX side_parts_by_run ON side_parts(run_id);
