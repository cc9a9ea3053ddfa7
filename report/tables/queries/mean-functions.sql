-- The functions of a typical run, over all threads.
--
-- @needs typical
-- @column workload      text
-- @column config        text
-- @column process       text
-- @column operation     text
-- @column category      text
-- @column function      text
-- @column count         real
-- @column seconds       seconds
-- @column self_seconds  seconds
-- @column repetitions   integer
SELECT workload, config, process, operation, category, function, sum(weight * count) AS count,
    sum(weight * ns) AS seconds, round(sum(weight * self_ns)) AS self_seconds, repetitions
FROM typical CROSS JOIN functions USING (part) CROSS JOIN bars USING (bar)
WHERE admits('thread', thread, 'operation', operation, 'category', category, 'function', function)
GROUP BY bar, operation, category, function
ORDER BY bar, self_seconds DESC
