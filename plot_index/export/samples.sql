-- The chosen runs' utilisation from ?1 to ?2 nanoseconds after each run's start. run_starts is query/window-bounds.sql's.
SELECT run, trim(ifnull(u.machine, '') || ' ' || device) AS device_name, time_ns - run_start_ns AS ns, percent
FROM chosen CROSS JOIN run_starts USING (run_id) CROSS JOIN utilization u USING (part)
WHERE percent NOT NULL AND ns BETWEEN ?1 AND ?2
ORDER BY run_id, time_ns
