-- The calls of a typical run into a deeper layer. Returns and waits are left out.
--
-- @needs typical
-- @column workload     text
-- @column config       text
-- @column process      text
-- @column operation    text
-- @column to_category  text
-- @column count        real
-- @column per_step     real
-- @column repetitions  integer
WITH sizes AS MATERIALIZED (
    SELECT bar, sum(weight * steps) AS steps FROM typical JOIN chosen USING (position) GROUP BY bar),
-- The user's own categories lie at depth 2, beside Backend and Simulator.
depths(category, depth) AS (VALUES ('Python', 0), ('Untraced', 0), ('Native', 1), ('CUDA', 3), ('GPU wait', 3))
SELECT workload, config, process, operation, target AS to_category, total(weight * count) AS count,
    total(weight * count) / steps AS per_step, repetitions
FROM typical CROSS JOIN transitions USING (part) JOIN bars USING (bar) JOIN sizes USING (bar)
LEFT JOIN depths caller ON caller.category = source
LEFT JOIN depths callee ON callee.category = target
WHERE 'Blocked' NOT IN (source, target) AND ifnull(callee.depth, 2) >= max(1, ifnull(caller.depth, 2))
    AND admits('operation', operation, 'category', target, 'from_category', source, 'to_category', target)
GROUP BY bar, operation, target
ORDER BY bar, count DESC
