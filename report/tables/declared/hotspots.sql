-- A row for each line of [own code](model.md#own-code), with the time during which it was the innermost own line. That
-- includes the libraries that it called and, on the lead thread, its waits.
--
-- @order 151
-- @part
-- @column operation  text     The operation that was open.
-- @column file       text     The line's file.
-- @column line       integer  Its number.
-- @column function   text     The function that holds it.
-- @column callee     text     What the line spent most time in. Empty if that was the line itself.
-- @column seconds    seconds  Its time.
-- @column percent    percent  Its share of the part.
-- @column samples    integer  The samples that it rests on.
-- @column thread     text     The thread that ran it.
WITH calls AS (
    SELECT position, t.part, wall_ns, thread, operation, own, iif(origin = 'native', frame, name) AS called,
        sum(ns) AS ns, sum(samples) AS samples
    FROM chosen CROSS JOIN stack_times t USING (part) LEFT JOIN stack_places p ON p.part = t.part AND place = callee
    WHERE shown AND own NOT NULL AND (is_lead OR wait IS NULL)
    GROUP BY position, thread, operation, own, called),
lines AS (
    SELECT position, part, wall_ns, thread, operation, own AS place, called AS callee, max(ns), sum(ns) AS seconds,
        sum(samples) AS samples
    FROM calls GROUP BY position, thread, operation, own)
SELECT position, operation, file, line, function, callee, seconds, 100.0 * seconds / wall_ns AS percent, samples, thread
FROM lines CROSS JOIN stack_places USING (part, place)
ORDER BY position, seconds DESC, file, line, operation, thread
