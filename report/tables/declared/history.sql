-- The breakdown over time: a row for each stretch of `throughput` and each cell.
--
-- @order 134
-- @part
-- @column start_seconds  seconds  When the stretch began, from the start of the run.
-- @column operation      text     The innermost operation.
-- @column category       text     The layer that was at work.
-- @column seconds        seconds  Their time in the stretch.
SELECT position, history.start_ns - run_list.start_ns AS start_seconds, operation, category, ns AS seconds
FROM chosen CROSS JOIN history USING (part) CROSS JOIN run_list ON run_list.id = run_id
WHERE shown
ORDER BY position, history.id
