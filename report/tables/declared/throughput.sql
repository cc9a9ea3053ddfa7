-- The rate of progress over time: a row for each [stretch](model.md#stretches), and at most 1,000 for a part.
--
-- @order 132
-- @part
-- @column start_seconds     seconds  When it began, from the start of the run.
-- @column seconds           seconds  The part's time in it.
-- @column steps             integer  The steps done in it. Empty if the part reports no progress.
-- @column steps_per_second  real     Their rate.
-- @column memory_bytes      bytes    What the process held.
SELECT position, stretches.start_ns - run_list.start_ns AS start_seconds, ns AS seconds, stretches.steps,
    round(1e9 * stretches.steps / ns, 6) AS steps_per_second, memory_bytes
FROM chosen CROSS JOIN stretches USING (part) CROSS JOIN run_list ON run_list.id = run_id
WHERE shown
ORDER BY position, stretches.id
