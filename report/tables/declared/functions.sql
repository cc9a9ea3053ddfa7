-- Python and C functions, operators and CUDA calls, where the trace has them.
--
-- @order 150
-- @part
-- @column thread        text     The thread that called it.
-- @column operation     text     The operation that was open.
-- @column function      text     Its name.
-- @column category      text     Its layer.
-- @column count         integer  Its calls. Empty in a sampled profile.
-- @column seconds       seconds  Its time, with what it called. Recursion counts once.
-- @column self_seconds  seconds  Its own time.
SELECT position, thread, operation, function, category, count, ns AS seconds, self_ns AS self_seconds
FROM chosen CROSS JOIN functions USING (part)
WHERE shown
ORDER BY position, self_ns DESC, functions.id
