-- A row for each distinct stack. Those of the lead thread add up to the time of the part's operations. The page and the
-- workbook hold the 2,000 longest, and add up the rest as `(other stacks)`.
--
-- @order 152
-- @abridged
-- @part
-- @column thread     text     The thread that stood there.
-- @column operation  text     The operation that was open.
-- @column category   text     The layer that was at work.
-- @column wait       text     Why the thread was off the CPU: a cause of the table `waits`. Empty while it ran.
-- @column stack      text     Frames such as `name (file:line)`, root first, joined by `;`. Empty if it is not known.
-- @column seconds    seconds  The time spent with this as the whole stack.
-- @column samples    integer  The samples that it rests on.
-- @column lead       boolean  Whether this is time of the lead thread, which the breakdown divides.
WITH distinct_stacks AS (
    SELECT position, part, thread, operation, category, wait, node, is_lead, sum(ns) AS ns, sum(samples) AS samples,
        row_number() OVER (ORDER BY sum(ns) DESC, position, min(stack_times.id)) AS size_rank
    FROM chosen CROSS JOIN stack_times USING (part)
    WHERE shown AND admits('thread', thread, 'operation', operation, 'category', category, 'wait', wait)
    GROUP BY position, thread, operation, category, wait, node, is_lead),
kept AS (
    SELECT position, part, thread, operation, category, wait, is_lead, sum(ns) AS ns, sum(samples) AS samples,
        iif(?1 AND size_rank > 2000 AND node, NULL, node) AS kept_node, min(size_rank) AS size_rank
    FROM distinct_stacks
    GROUP BY position, thread, operation, category, wait, kept_node, is_lead
    ORDER BY position, ns DESC, size_rank LIMIT -1)
SELECT position, thread, operation, category, wait, ns AS seconds, samples, is_lead AS lead,
    iif(kept_node IS NULL, '(other stacks)', stack_text(part, kept_node)) AS stack
FROM kept
ORDER BY position, ns DESC, size_rank
