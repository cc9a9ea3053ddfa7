-- The steps of a typical run, over its like processes and repetitions.
--
-- @needs typical
-- @column workload          text
-- @column config            text
-- @column process           text
-- @column step              integer
-- @column seconds           seconds
-- @column least_seconds     seconds
-- @column most_seconds      seconds
-- @column gpu_busy_seconds  seconds
-- @column repetitions       integer
SELECT workload, config, process, step, avg(ns) AS seconds, min(ns) AS least_seconds, max(ns) AS most_seconds,
    avg(gpu_busy_ns) AS gpu_busy_seconds, repetitions
FROM typical CROSS JOIN steps USING (part) CROSS JOIN bars USING (bar)
WHERE admits('step', step)
GROUP BY bar, step
ORDER BY bar, step
