-- The 500 lines of own code that take the largest shares of a typical run, as the innermost own line of a thread. Those of
-- drivers come first. The waits of a thread count only if it is the lead thread.
--
-- @needs typical
-- @column workload   text
-- @column config     text
-- @column process    text
-- @column thread     text
-- @column function   text
-- @column file       text
-- @column line       integer
-- @column line_hash  integer
-- @column seconds    seconds
-- @column percent    percent
WITH times AS MATERIALIZED (
    SELECT bar, part, iif(is_lead, NULL, thread) AS thread, own AS place, weight * total(ns) AS ns
    FROM typical CROSS JOIN stack_times USING (part)
    WHERE own NOT NULL AND (is_lead OR wait IS NULL)
        AND admits('thread', thread, 'operation', operation, 'category', category, 'wait', wait)
    GROUP BY position, 3, own),
walls AS MATERIALIZED (
    SELECT bar, total(weight * wall_ns) AS wall_ns FROM typical CROSS JOIN chosen USING (position) GROUP BY bar),
lines AS MATERIALIZED (
    SELECT bar, thread, function, file, line, line_hash, total(ns) AS ns
    FROM times CROSS JOIN stack_places USING (part, place)
    WHERE line_hash NOT NULL
    GROUP BY bar, thread, file, line, line_hash)
SELECT workload, config, process, thread, function, file, line, line_hash, ns AS seconds, 100 * ns / wall_ns AS percent
FROM lines CROSS JOIN bars USING (bar) JOIN walls USING (bar)
WHERE percent >= 0.5
ORDER BY role IN ('driver', 'rank') DESC, percent DESC, bar, file, line
LIMIT 500
