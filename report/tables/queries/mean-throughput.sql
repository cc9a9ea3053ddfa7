-- The rate and the memory of each bar and run in each stretch, and then its stalls. The rate is the mean of the bar's
-- processes, and the memory their greatest.
--
-- The rate comes from the rows of steps, since those of stretches are whole numbers. It is empty where those rows do not
-- cover the stretch. After the last it is 0, if progress has stayed away for twice as long as it ever had.
--
-- @needs over-time stalls
-- @column workload          text
-- @column config            text
-- @column process           text
-- @column run_number        integer
-- @column kind              text
-- @column start_seconds     seconds
-- @column seconds           seconds
-- @column steps_per_second  real
-- @column memory_bytes      bytes
-- @column step              integer
-- @column repetitions       integer
-- @column bar               integer
WITH RECURSIVE progress AS (
    SELECT bar, run_number, stretch_ns, start_ns, start_ns + ns AS until_ns, 1e9 * count / ns AS rate
    FROM over_time CROSS JOIN steps USING (part) WHERE ns > 0
    UNION ALL
    SELECT bar, run_number, stretch_ns, max(start_ns + ns), end_ns, 0
    FROM over_time CROSS JOIN steps USING (part)
    GROUP BY over_time.rowid HAVING end_ns - max(start_ns + ns) > max(2 * max(ns), stretch_ns)),
pieces AS (
    SELECT *, start_ns / stretch_ns AS stretch FROM progress
    UNION ALL
    SELECT bar, run_number, stretch_ns, start_ns, until_ns, rate, stretch + 1 FROM pieces
    WHERE stretch < (until_ns - 1) / stretch_ns AND stretch < start_ns / stretch_ns + 1001),
both_kinds AS (
    SELECT bar, run_number, stretch, rate, NULL AS opens, NULL AS closes, NULL AS memory_bytes,
        min(until_ns - stretch * stretch_ns, stretch_ns) - max(start_ns - stretch * stretch_ns, 0) AS weight
    FROM pieces
    UNION ALL
    SELECT bar, run_number, start_ns / stretch_ns, NULL, start_ns - origin_ns, start_ns + ns - origin_ns, memory_bytes, NULL
    FROM over_time CROSS JOIN stretches USING (part) WHERE ns > 0),
listed AS (
    SELECT bar, run_number, 'stretch' AS kind, min(opens) AS opens, max(closes) - min(opens) AS ns,
        iif(total(weight) >= 0.9 * (max(closes) - min(opens)), round(total(rate * weight) / total(weight), 9), NULL) AS rate,
        max(memory_bytes) AS memory_bytes, NULL AS step
    FROM both_kinds GROUP BY bar, run_number, stretch HAVING min(opens) NOT NULL
    UNION ALL
    SELECT bar, run_number, 'stall', start_ns - origin_ns, ns, NULL, NULL, step FROM stalls JOIN over_time USING (position))
SELECT workload, config, process, run_number, kind, opens AS start_seconds, ns AS seconds, rate AS steps_per_second,
    memory_bytes, step, repetitions, bar
FROM listed CROSS JOIN bars USING (bar)
ORDER BY bar, run_number, kind DESC, opens
