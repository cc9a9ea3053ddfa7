-- The breakdown over time: a row for each stretch of `throughput` and each cell.
-- The page, the workbook and the JSON [add up neighbouring rows](reports.md#tables-over-time).
--
-- @order 134
-- @abridged always
-- @needs abridged-parts
-- @part
-- @column start_seconds  seconds  When the stretch began, from the start of the run.
-- @column operation      text     The innermost operation.
-- @column category       text     The layer that was at work.
-- @column seconds        seconds  Their time in the stretch.
WITH listed AS (
    SELECT position, run_id, h.id, h.start_ns, operation, category, ns
    FROM chosen CROSS JOIN history h USING (part)
    WHERE shown AND NOT ?1
    UNION ALL
    SELECT position, run_id, min(h.id),
        min(min(h.start_ns)) OVER (PARTITION BY position, (min(h.start_ns) - chosen.start_ns) / row_ns), operation, category,
        sum(ns)
    FROM abridged_parts CROSS JOIN chosen USING (position) CROSS JOIN history h USING (part)
    WHERE ?1 AND row_ns NOT NULL
    GROUP BY position, (h.start_ns - chosen.start_ns) / row_ns, operation, category
    UNION ALL
    SELECT position, run_id, min(cells.id), (SELECT start_ns FROM stretches WHERE part = chosen.part ORDER BY id LIMIT 1),
        operation, category, sum(ns)
    FROM abridged_parts CROSS JOIN chosen USING (position) CROSS JOIN cells USING (part)
    WHERE ?1 AND row_ns IS NULL AND ns > 0
    GROUP BY position, operation, category)
SELECT position, listed.start_ns - run_list.start_ns AS start_seconds, operation, category, ns AS seconds
FROM listed CROSS JOIN run_list ON run_list.id = run_id
ORDER BY position, listed.start_ns, listed.id
