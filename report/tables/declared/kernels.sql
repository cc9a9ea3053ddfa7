-- The GPU's work, with a row for each kernel and the operation that launched it.
--
-- @order 120
-- @part
-- @column device     text     The GPU.
-- @column operation  text     The operation that launched it.
-- @column kernel     text     Its name.
-- @column kind       text     `kernel`, `collective`, `memcpy` or `memset`.
-- @column count      integer  How often it ran.
-- @column seconds    seconds  The sum of its lengths, which exceeds the busy time where streams overlap.
SELECT position, device, operation, kernel, kind, sum(count) AS count, total(ns) AS seconds
FROM chosen CROSS JOIN kernels USING (part)
WHERE shown
GROUP BY position, device, operation, kernel, kind
ORDER BY position, seconds DESC, kernel, operation, device
