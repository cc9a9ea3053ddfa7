-- A row for each workload and config, as one side of a comparison: see RlsSide in compare-private.h.
--
-- @needs side-facts
SELECT *, (SELECT text FROM ordered_problems WHERE number = unusable) AS unusable_file,
    (SELECT text FROM ordered_problems WHERE number = other) AS problem
FROM (SELECT workload, config, min(position) AS first, min(start_ns) AS start_ns FROM working GROUP BY workload, config)
LEFT JOIN side_failures USING (workload, config)
LEFT JOIN side_configs USING (workload, config)
LEFT JOIN side_drivers USING (workload, config)
LEFT JOIN side_problems USING (workload, config)
ORDER BY first
