-- The cells of those slices, as the mean of the bar's processes. Operations past a bar's 24 largest have no name.
--
-- @needs over-time
-- @column bar        integer
-- @column slice      integer
-- @column operation  text
-- @column category   text
-- @column seconds    seconds
WITH sums AS (
    SELECT bar, start_ns / slice_ns AS slice, operation, category, total(ns) / members AS ns,
        total(total(ns)) OVER (PARTITION BY bar, operation) AS operation_ns
    FROM over_time CROSS JOIN history USING (part)
    WHERE run_number = 1 AND admits('operation', operation, 'category', category)
    GROUP BY bar, slice, operation, category),
named AS (
    SELECT bar, slice, category, ns,
        iif(dense_rank() OVER (PARTITION BY bar ORDER BY operation_ns DESC, operation) <= 24, operation, NULL) AS operation
    FROM sums)
SELECT bar, slice, operation, category, total(ns) AS seconds
FROM named
GROUP BY bar, operation, category, slice
ORDER BY bar, operation, category, slice
