-- The finished runs of config ?1, for a comparison: see RlsSideRun in compare-private.h.
--
-- @needs side-facts
WITH measured AS (
    SELECT p.run_id, process, p.wall_ns, p.gpu_busy_ns, p.total_steps,
        (SELECT step_unit FROM parts WHERE id = p.part) AS step_unit,
        -- A trace may state its progress and have no rows of steps.
        ifnull(sum(1.0 * count), progress_steps) AS steps, ifnull(sum(1.0 * s.ns), progress_ns) AS in_steps_ns,
        total(min(ready_ns, s.ns)) AS coreless_ns,
        (SELECT total(ready_ns) FROM stretches WHERE part = p.part) AS all_coreless_ns,
        ifnull(min(s.start_ns) - p.start_ns, 0) AS before_steps_ns,
        EXISTS (SELECT 1 FROM cpu_loads WHERE part = p.part GROUP BY part
            HAVING max(busy_threads) > min(cores) OR total(cpu_ns + ready_ns) > 1.05 * min(cores) * total(ns)
                OR total(throttled_ns) > 0.01 * total(ns)) AS crowds_itself
    FROM side_run_totals CROSS JOIN side_parts p USING (run_id) LEFT JOIN steps s ON s.part = p.part AND count > 0
    WHERE config_id = ?1 GROUP BY position),
runs AS MATERIALIZED (
    SELECT run_id, 1.0 * count(DISTINCT process) FILTER (WHERE steps > 0) AS processes, total(steps) AS steps,
        max(total_steps) AS planned_steps, max(step_unit) AS step_unit, total(in_steps_ns) AS in_steps_ns,
        total(wall_ns) - total(in_steps_ns) - total(before_steps_ns) AS after_steps_ns,
        total(coreless_ns) AS coreless_ns, total(all_coreless_ns) AS all_coreless_ns,
        total(gpu_busy_ns) = 0 AND NOT max(crowds_itself) AS is_alone
    FROM (SELECT *, max(steps) OVER (PARTITION BY run_id, process) AS most FROM measured)
    WHERE most > 0 GROUP BY run_id)
SELECT run_id, total_ns, steps / processes AS steps, planned_steps, step_unit, in_steps_ns / processes AS in_steps_ns,
    after_steps_ns / processes AS after_steps_ns, coreless_ns / processes AS coreless_ns,
    (all_coreless_ns - coreless_ns) / processes AS coreless_after_ns, is_alone AND is_one_process AS is_alone
FROM runs JOIN side_run_totals USING (run_id)
UNION ALL
SELECT run_id, total_ns, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0
FROM side_run_totals WHERE config_id = ?1 AND run_id NOT IN (SELECT run_id FROM runs)
ORDER BY run_id
