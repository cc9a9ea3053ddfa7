-- Samples of utilisation, with their time since the run began: those within the run (whole = 1), and again those within
-- its counted parts (whole = 0). If none lies within, the clocks must differ: all are kept, and count from the first.
--
-- @needs counted
CREATE TEMP TABLE run_samples AS
WITH sampled AS MATERIALIZED (
    SELECT run_id, u.machine, device, time_ns, percent, memory_bytes
    FROM chosen CROSS JOIN utilization u USING (part)
    WHERE percent NOT NULL AND admits('device', device, 'uuid', uuid)),
sampled_runs AS MATERIALIZED (SELECT DISTINCT run_id FROM sampled),
spans AS MATERIALIZED (
    SELECT 1 AS whole, run_id, min(start_ns) AS opens, max(end_ns) AS closes
    FROM chosen WHERE shown AND run_id IN sampled_runs GROUP BY run_id
    UNION ALL
    SELECT 0, run_id, min(start_ns), max(end_ns) FROM counted WHERE run_id IN sampled_runs GROUP BY run_id),
placed AS MATERIALIZED (
    SELECT whole, sampled.*, ifnull(time_ns BETWEEN opens AND closes, 0) AS inside
    FROM sampled CROSS JOIN (SELECT 0 AS whole UNION ALL SELECT 1) LEFT JOIN spans USING (run_id, whole)),
clocks AS MATERIALIZED (
    SELECT whole, run_id, max(inside) AS agree, min(time_ns) AS first,
        (SELECT min(start_ns) FROM named_parts WHERE run_id = placed.run_id AND shown AND wall_ns NOT NULL
            AND role != 'helper') AS origin
    FROM placed GROUP BY whole, run_id)
SELECT whole, run_id, machine, device, time_ns - iif(agree, origin, first) AS ns, percent, memory_bytes
FROM placed JOIN clocks USING (whole, run_id)
WHERE inside OR NOT agree
ORDER BY run_id, length(machine), machine, length(device), device, time_ns;
