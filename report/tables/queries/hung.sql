-- The threads of the runs that ended in a hang. Failed runs count here.
--
-- Stacks were kept for a mere pause if any process of the run made a later step, or if the run succeeded and the processes
-- that report progress ended by themselves. A process that was evaluating, compiling or saving, and not waiting for
-- another, gets ten minutes.
CREATE TEMP TABLE hung_runs AS
WITH kept AS MATERIALIZED (
    SELECT run_id, status, since_ns, h.steps, h.total_steps, is_busy, is_cut_off, time_ns, end_ns,
        ifnull(purpose IN ('evaluating', 'compiling') OR operation LIKE '%checkpoint%' OR operation LIKE '%sav%', 0)
            AND state IN ('running', 'disk', 'sleep', 'child') AS is_excused
    FROM (SELECT part, run_id, status, end_ns FROM chosen WHERE shown) CROSS JOIN hung_threads h USING (part)
    LEFT JOIN purposes USING (operation)
    WHERE is_lead AND reports_progress),
latest AS MATERIALIZED (
    SELECT run_id, max(since_ns) AS since_ns, steps, total_steps, is_busy, time_ns FROM kept GROUP BY run_id),
ends AS (
    SELECT run_id, max(end_ns) AS end_ns, max(status != 'ok' OR is_cut_off) AS is_cut_off, max(is_excused) AS is_excused
    FROM kept GROUP BY run_id)
SELECT run_id, since_ns, steps, total_steps, is_busy, time_ns, end_ns
FROM latest JOIN ends USING (run_id)
WHERE is_cut_off AND NOT (is_excused AND end_ns - since_ns < 600e9)
    AND NOT EXISTS (SELECT 1 FROM run_parts r CROSS JOIN steps s USING (part)
        WHERE r.run_id = latest.run_id AND s.start_ns > latest.time_ns);
CREATE UNIQUE INDEX hung_runs_by_id ON hung_runs(run_id);

CREATE TEMP TABLE hung AS
SELECT position, run_id, process, role, title, h.*
FROM chosen CROSS JOIN hung_runs r USING (run_id) CROSS JOIN hung_threads h USING (part)
WHERE shown AND h.time_ns >= r.since_ns;
CREATE INDEX hung_by_run ON hung(run_id);
