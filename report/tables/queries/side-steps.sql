-- The rows of steps of run ?1, for a comparison of single runs.
--
-- @needs side-parts
SELECT dense_rank() OVER (ORDER BY process) - 1 AS process, count, ns, min(ready_ns, ns) AS ready_ns
FROM side_parts CROSS JOIN steps USING (part)
WHERE run_id = ?1 AND count > 0
ORDER BY side_parts.process, steps.start_ns, steps.id
