-- The rate of progress over time: a row for each [stretch](model.md#stretches), and at most 1,000 for a part.
-- The page, the workbook and the JSON [add up neighbouring rows](reports.md#tables-over-time).
--
-- @order 132
-- @abridged always
-- @needs abridged-parts
-- @part
-- @column start_seconds     seconds  When it began, from the start of the run.
-- @column seconds           seconds  The part's time in it.
-- @column steps             integer  The steps done in it. Empty if the part reports no progress.
-- @column steps_per_second  real     Their rate.
-- @column memory_bytes      bytes    What the process held.
WITH listed AS (
    SELECT position, run_id, s.start_ns, ns, s.steps, memory_bytes
    FROM chosen CROSS JOIN stretches s USING (part)
    WHERE shown AND NOT ?1
    UNION ALL
    SELECT position, run_id, min(s.start_ns), sum(ns), sum(s.steps), max(memory_bytes)
    FROM abridged_parts CROSS JOIN chosen USING (position) CROSS JOIN stretches s USING (part)
    WHERE ?1 AND row_ns NOT NULL
    GROUP BY position, (s.start_ns - chosen.start_ns) / row_ns
    UNION ALL
    SELECT position, run_id, min(s.start_ns), sum(ns), sum(s.steps), max(memory_bytes)
    FROM abridged_parts CROSS JOIN chosen USING (position) CROSS JOIN stretches s USING (part)
    WHERE ?1 AND row_ns IS NULL
    GROUP BY abridged_parts.position)
SELECT position, listed.start_ns - run_list.start_ns AS start_seconds, ns AS seconds, steps,
    round(1e9 * steps / ns, 6) AS steps_per_second, memory_bytes
FROM listed CROSS JOIN run_list ON run_list.id = run_id
ORDER BY position, listed.start_ns
