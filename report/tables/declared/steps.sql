-- A row for each marked step.
--
-- @order 130
-- @part
-- @column step              integer  Its number.
-- @column seconds           seconds  The length of its marker on the host.
-- @column gpu_busy_seconds  seconds  The GPU's busy time between the marker's ends.
SELECT position, step, ns AS seconds, steps.gpu_busy_ns AS gpu_busy_seconds
FROM chosen CROSS JOIN steps USING (part)
WHERE shown
ORDER BY position, steps.id
