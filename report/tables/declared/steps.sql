-- A row for each [step](model.md#steps), or group of short ones. A step far slower than its neighbours keeps its own row.
-- The page, the workbook and the JSON [add up neighbouring rows](reports.md#tables-over-time) of our own recordings.
--
-- @order 130
-- @abridged always
-- @needs abridged-parts
-- @part
-- @column step              integer  The number of its first step.
-- @column seconds           seconds  The length of all its steps together.
-- @column gpu_busy_seconds  seconds  The GPU's busy time meanwhile.
-- @column count             integer  The steps in the row.
-- @column start_seconds     seconds  When it began, from the start of the run.
WITH listed AS (
    SELECT position, run_id, steps.id, step, ns, steps.gpu_busy_ns, count, steps.start_ns
    FROM chosen CROSS JOIN steps USING (part)
    WHERE shown AND NOT (?1 AND position IN (SELECT position FROM abridged_parts))
    UNION ALL
    SELECT position, run_id, min(id), min(step), sum(ns), sum(gpu_busy_ns), sum(count), min(start_ns)
    FROM (
        SELECT position, run_id, steps.id, step, ns, steps.gpu_busy_ns, count, steps.start_ns,
            (steps.start_ns - chosen.start_ns) / row_ns AS row_number, ns >= row_ns AS is_long
        FROM abridged_parts CROSS JOIN chosen USING (position) CROSS JOIN steps USING (part)
        WHERE ?1 AND row_ns NOT NULL)
    GROUP BY position, row_number, is_long
    UNION ALL
    SELECT position, run_id, min(steps.id), min(step), sum(ns), sum(steps.gpu_busy_ns), sum(count), min(steps.start_ns)
    FROM abridged_parts CROSS JOIN chosen USING (position) CROSS JOIN steps USING (part)
    WHERE ?1 AND row_ns IS NULL
    GROUP BY abridged_parts.position)
SELECT position, step, ns AS seconds, gpu_busy_ns AS gpu_busy_seconds, count,
    listed.start_ns - run_list.start_ns AS start_seconds
FROM listed CROSS JOIN run_list ON run_list.id = run_id
ORDER BY position, listed.id
