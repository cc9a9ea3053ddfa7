-- A row for each part that has collectives on the GPU.
--
-- @order 100
-- @part
-- @column collectives      integer  Their number.
-- @column summed_seconds   seconds  The sum of their lengths.
-- @column exposed_seconds  seconds  The time in which they were the GPU's only work.
-- @column exposed_percent  percent  Its share of the part.
SELECT position, sum(count) AS collectives, total(ns) AS summed_seconds,
    gpu_busy_ns - gpu_compute_ns AS exposed_seconds,
    100.0 * (gpu_busy_ns - gpu_compute_ns) / wall_ns AS exposed_percent
FROM chosen CROSS JOIN kernels USING (part)
WHERE shown AND kind = 'collective'
GROUP BY position
ORDER BY position
