-- The span of the steps ?1 to ?2 in each process that has any steps, and in its whole run, which has no process.
-- It is that of their markers, in which the host did their operations.
WITH spans AS (
    SELECT run_id, ifnull(process, '') AS process,
        ifnull((SELECT min(first_ns) FROM exact_steps e WHERE e.position = run_parts.position),
            min(start_ns - lag_ns) FILTER (WHERE step + count > ?1 AND step <= ?2)) AS first_ns,
        ifnull((SELECT max(last_ns) FROM exact_steps e WHERE e.position = run_parts.position),
            max(start_ns - lag_ns + ns - extra_ns) FILTER (WHERE step + count > ?1 AND step <= ?2)) AS last_ns
    FROM run_starts CROSS JOIN run_parts USING (run_id) CROSS JOIN steps USING (part)
    GROUP BY position),
own AS MATERIALIZED (SELECT run_id, process, min(first_ns) AS first_ns, max(last_ns) AS last_ns FROM spans GROUP BY run_id, process)
INSERT INTO step_spans
SELECT * FROM own UNION ALL SELECT run_id, NULL, min(first_ns), max(last_ns) FROM own GROUP BY run_id
