-- What an export of stacks holds: for each part its lead time, under the thread that has most of it, and the other time
-- of each thread. Helpers are left out unless nothing else is chosen. So are startup and shutdown, unless ?1 is true.
WITH stacked AS MATERIALIZED (
    SELECT *, phase IS 'startup' OR phase IS 'shutdown' AS is_startup_or_shutdown
    FROM chosen WHERE shown AND EXISTS (SELECT 1 FROM stack_times WHERE part = chosen.part)),
working AS MATERIALIZED (
    SELECT * FROM stacked WHERE role != 'helper' OR NOT EXISTS (SELECT 1 FROM stacked WHERE role != 'helper')),
wanted AS MATERIALIZED (
    SELECT * FROM working
    WHERE ?1 OR NOT is_startup_or_shutdown OR run_id NOT IN (SELECT run_id FROM working WHERE NOT is_startup_or_shutdown)),
threads AS (
    SELECT position, part, run, machine, process, phase, role, title, rank, is_startup_or_shutdown, thread, is_lead,
        total(ns) AS ns
    FROM wanted CROSS JOIN stack_times USING (part) GROUP BY position, thread, is_lead)
SELECT part, phase, role, title, rank, thread, is_lead, max(ns) AS ns,
    iif((SELECT count(DISTINCT run_id) FROM wanted) > 1, run || ': ', '')
        || iif((SELECT count(DISTINCT machine) FROM wanted) > 1, ifnull(machine || ' ', ''), '')
        || ifnull(process, 'main') AS process,
    (SELECT count(DISTINCT run_id) FROM wanted) = 1 AND role = 'driver' AS is_only_driver
FROM threads
GROUP BY position, is_lead, iif(is_lead, NULL, thread)
ORDER BY is_startup_or_shutdown, role NOT IN ('driver', 'rank'), position, is_lead DESC, thread
