-- The slices of each bar's first run, of which the page lets its reader choose some. A slice's number is its place on the grid.
--
-- @needs over-time
-- @column bar            integer
-- @column slice          integer
-- @column start_seconds  seconds
-- @column end_seconds    seconds
-- @column repetitions    integer
-- @column members        integer
-- @column all_members    integer
SELECT bar, start_ns / slice_ns AS slice, min(start_ns) - origin_ns AS start_seconds,
    max(start_ns + ns) - origin_ns AS end_seconds, repetitions, members, all_members
FROM over_time CROSS JOIN stretches USING (part) CROSS JOIN bars USING (bar)
WHERE run_number = 1 AND ns > 0
GROUP BY bar, slice
ORDER BY bar, slice
