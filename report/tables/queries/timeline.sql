-- The parts, dependencies and samples of a timeline: see views.h. ?1 says whether to extrapolate.
--
-- @needs typical scheduled run-samples
-- @column workload       text
-- @column config         text
-- @column run            text
-- @column kind           text
-- @column machine        text
-- @column process        text
-- @column phase          text
-- @column start_seconds  seconds
-- @column end_seconds    seconds
-- @column seconds        seconds
-- @column percent        percent
-- @column critical       boolean
-- @column after_machine  text
-- @column after_process  text
-- @column order          text
-- @column role           text
-- @column title          text
WITH placed AS MATERIALIZED (
    SELECT position, run_id, machine, process, phase, role, title, critical, "order",
        100.0 * gpu_busy_ns / s.wall_ns AS percent,
        iif(?1, earliest_ns, ifnull(recorded_start_ns, earliest_ns)) AS start, iif(?1, ns, s.wall_ns) AS ns
    FROM scheduled s JOIN chosen USING (position)),
shapes AS (
    SELECT 1 AS layer, position AS place, run_id, 'part' AS kind, machine, process, phase, start, start + ns AS finish,
        percent, critical, NULL AS after_machine, NULL AS after_process, "order", role, title
    FROM placed
    UNION ALL
    SELECT 2, e.rowid, b.run_id, 'dependency', b.machine, b.process, b.phase, a.start + a.ns, b.start,
        NULL, a.critical AND b.critical, a.machine, a.process, b."order", NULL, NULL
    FROM scheduled_edges e JOIN placed a ON a.position = earlier JOIN placed b ON b.position = later
    UNION ALL
    -- A sample tells of the time since the one before.
    SELECT 3, rowid, run_id, 'sample', machine, device, NULL,
        ifnull(lag(ns) OVER series, max(0, 2 * ns - lead(ns, 1, ns) OVER series)), ns, percent,
        NULL, NULL, NULL, NULL, NULL, NULL
    FROM run_samples
    WHERE whole AND NOT ?1 AND EXISTS (SELECT 1 FROM placed)
    WINDOW series AS (PARTITION BY run_id, machine, device ORDER BY rowid))
SELECT workload, config, run, shapes.*, start AS start_seconds, finish AS end_seconds, finish - start AS seconds
FROM shapes CROSS JOIN run_list ON id = run_id
WHERE NOT EXISTS (SELECT 1 FROM typical) OR run_id IN (SELECT run_id FROM typical)
ORDER BY layer, place
