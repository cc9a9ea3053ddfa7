-- The kernels of a typical run. ?1 says whether to tell devices apart.
--
-- @needs typical
-- @column workload     text
-- @column config       text
-- @column process      text
-- @column device       text
-- @column kind         text
-- @column operation    text
-- @column kernel       text
-- @column count        real
-- @column seconds      seconds
-- @column repetitions  integer
SELECT workload, config, process, device, kind, operation, kernel, total(weight * count) AS count,
    round(total(weight * ns)) AS seconds, repetitions
FROM typical CROSS JOIN kernels USING (part) CROSS JOIN bars USING (bar)
WHERE admits('device', device, 'kind', kind, 'operation', operation, 'kernel', kernel)
GROUP BY bar, iif(?1, device, NULL), kind, operation, kernel
ORDER BY bar, seconds DESC
