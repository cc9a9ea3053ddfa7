-- A row for each [step](model.md#steps), or group of short ones. A step far slower than its neighbours keeps its own row.
--
-- @order 130
-- @part
-- @column step              integer  The number of its first step.
-- @column seconds           seconds  The length of all its steps together.
-- @column gpu_busy_seconds  seconds  The GPU's busy time meanwhile.
-- @column count             integer  The steps in the row.
-- @column start_seconds     seconds  When it began, from the start of the run.
SELECT position, step, ns AS seconds, steps.gpu_busy_ns AS gpu_busy_seconds, count,
    steps.start_ns - run_list.start_ns AS start_seconds
FROM chosen CROSS JOIN steps USING (part) CROSS JOIN run_list ON run_list.id = run_id
WHERE shown
ORDER BY position, steps.id
