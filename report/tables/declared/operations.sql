-- A row for each operation, thread and parent.
--
-- @order 110
-- @part
-- @column thread        text     The thread that ran it.
-- @column operation     text     Its name.
-- @column parent        text     The operation around it.
-- @column count         integer  How often it ran.
-- @column seconds       seconds  Its time, with nested operations.
-- @column self_seconds  seconds  Its time without them.
-- @column p50_seconds   seconds  Its median length. Percentiles come from histograms, and are within 1.6%.
-- @column p99_seconds   seconds  The 99th percentile.
-- @column gpu_seconds   seconds  The union of the GPU work that it launched itself, so nothing counts at two levels.
SELECT position, thread, operation, parent, count, ns AS seconds, self_ns AS self_seconds, p50_ns AS p50_seconds,
    p99_ns AS p99_seconds, gpu_ns AS gpu_seconds
FROM chosen CROSS JOIN operations USING (part)
WHERE shown
ORDER BY position, ns DESC, operations.id
