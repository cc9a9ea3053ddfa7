-- The steps of a typical run, over its like processes and repetitions. Their times are those of one step.
--
-- Where a bar has rows of several steps, which differ from part to part, each row's time is spread over its steps, and these are
-- put into at most 200 groups of "count" steps. Of our own recordings it holds those of "over_time".
--
-- @needs over-time
-- @column workload          text
-- @column config            text
-- @column process           text
-- @column step              integer
-- @column seconds           seconds
-- @column least_seconds     seconds
-- @column most_seconds      seconds
-- @column gpu_busy_seconds  seconds
-- @column repetitions       integer
-- @column count             integer
WITH RECURSIVE ranges AS (
    SELECT bar, run_id, part, min(min(step)) OVER one AS first,
        iif(max(max(count)) OVER one > 1, (max(max(step + count)) OVER one - min(min(step)) OVER one + 199) / 200, 1) AS width
    FROM typical CROSS JOIN steps USING (part)
    WHERE position IN (SELECT position FROM over_time) OR position NOT IN (SELECT position FROM timed_parts)
    GROUP BY typical.rowid
    WINDOW one AS (PARTITION BY bar)),
pieces AS (
    SELECT bar, run_id, part, width, step AS opens, step + count AS closes, 1.0 * ns / count AS ns,
        1.0 * gpu_busy_ns / count AS gpu_busy_ns, iif(width = 1, step, step - (step - first) % width) AS step
    FROM ranges CROSS JOIN steps USING (part) WHERE count > 0
    UNION ALL
    SELECT bar, run_id, part, width, opens, closes, ns, gpu_busy_ns, step + width FROM pieces WHERE step + width < closes),
of_parts AS (
    SELECT bar, run_id, step, sum(count) AS count, total(ns * count) / total(count) AS ns,
        sum(1.0 * gpu_busy_ns * count) / total(count) AS gpu_busy_ns
    FROM (SELECT *, min(closes, step + width) - max(opens, step) AS count FROM pieces)
    WHERE admits('step', step)
    GROUP BY bar, step, part)
SELECT workload, config, process, step, avg(ns) AS seconds, min(ns) AS least_seconds, max(ns) AS most_seconds,
    avg(gpu_busy_ns) AS gpu_busy_seconds, max(count) AS count,
    iif(bar IN (SELECT bar FROM over_time), max(count(DISTINCT run_id)) OVER (PARTITION BY bar), repetitions) AS repetitions
FROM of_parts CROSS JOIN bars USING (bar)
GROUP BY bar, step
ORDER BY bar, step
