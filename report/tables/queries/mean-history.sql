-- The cells of each bar in each stretch of its first run, as the mean of its processes.
--
-- @needs over-time
-- @column workload         text
-- @column config           text
-- @column process          text
-- @column start_seconds    seconds
-- @column stretch_seconds  seconds
-- @column operation        text
-- @column category         text
-- @column seconds          seconds
-- @column repetitions      integer
-- @column bar              integer
WITH both_kinds AS (
    SELECT bar, start_ns / stretch_ns AS stretch, operation, category, 1.0 * ns / members AS ns, NULL AS opens, NULL AS closes
    FROM over_time CROSS JOIN history USING (part)
    WHERE run_number = 1 AND admits('operation', operation, 'category', category)
    UNION ALL
    SELECT bar, start_ns / stretch_ns, NULL, NULL, NULL, start_ns - origin_ns, start_ns + ns - origin_ns
    FROM over_time CROSS JOIN stretches USING (part) WHERE run_number = 1 AND ns > 0),
sums AS (
    SELECT bar, operation, category, sum(ns) AS ns, min(min(opens)) OVER one AS opens, max(max(closes)) OVER one AS closes
    FROM both_kinds GROUP BY bar, stretch, operation, category
    WINDOW one AS (PARTITION BY bar, stretch))
SELECT workload, config, process, opens AS start_seconds, closes - opens AS stretch_seconds, operation, category,
    ns AS seconds, repetitions, bar
FROM sums CROSS JOIN bars USING (bar)
WHERE ns > 0 AND opens NOT NULL
ORDER BY bar, opens, operation, category
