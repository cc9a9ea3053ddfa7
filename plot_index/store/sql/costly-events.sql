-- The events of the part ?1 that cost something to record, at the prices of the run record ?2, which may be NULL.
--
--   kind                 the kind of cost
--   source               its name in the correction table
--   operation, category  the cells into which the cost went
--   events               how many there were
--   priced_events, ns    those that have a price, and what they cost together
WITH
-- Of two layers, the one with the higher level is taken for the caller.
layers(category, level) AS (VALUES ('Simulator', 1), ('Native', 2), ('Python', 3), ('Untraced', 4)),
crossings AS (
    SELECT *, ifnull((SELECT level FROM layers WHERE category = target), 0) >
              ifnull((SELECT level FROM layers WHERE category = source), 0) AS is_return
    FROM transitions
    WHERE part = ?1 AND source NOT IN ('CUDA', 'GPU wait') AND target NOT IN ('CUDA', 'GPU wait')),
cuda_shares AS (
    SELECT operation, total(ns) / sum(total(ns)) OVER () AS share
    FROM cells WHERE part = ?1 AND category = 'CUDA' GROUP BY operation),
costly(kind, call, source, operation, category, events) AS (
    -- An operation is paid for half inside itself, and half in its parent.
    SELECT 'operations', NULL, 'Operations', operation, 'Python', count / 2.0 FROM operations WHERE part = ?1
    UNION ALL
    SELECT 'operations', NULL, 'Operations', ifnull(parent, '(none)'), 'Python', count / 2.0
    FROM operations WHERE part = ?1
    UNION ALL
    -- A call between layers is two transitions, and the caller pays.
    SELECT 'hooks', NULL, iif(is_return, source, target) || ' calls', operation, iif(is_return, target, source),
           count / 2.0
    FROM crossings
    UNION ALL
    -- A CUDA call pays for itself, and may have a price of its own. The calls of a thread without operations are
    -- shared among the operations as their CUDA time is.
    SELECT 'cuda', function, 'CUDA calls', ifnull(cuda_shares.operation, functions.operation), 'CUDA',
           count * ifnull(share, 1)
    FROM functions LEFT JOIN cuda_shares ON thread NOT IN (SELECT thread FROM operations WHERE part = ?1)
    WHERE part = ?1 AND category IN ('CUDA', 'GPU wait') AND count NOT NULL)
SELECT costly.kind, source, operation, category, total(events) AS events,
       total(events) FILTER (WHERE ns NOT NULL) AS priced_events, round(sum(events * ns)) AS ns
FROM costly LEFT JOIN costs
    ON costs.part = ?2 AND costs.kind = iif(call IN (SELECT kind FROM costs WHERE part = ?2), call, costly.kind)
GROUP BY source, operation, category
ORDER BY source, operation, category
