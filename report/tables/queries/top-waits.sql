-- The causes that keep the lead of each process of a typical run off the CPU for 1%, each with the spot that waits most.
--
-- @needs typical-stacks
-- @column bar      integer
-- @column cause    text
-- @column spot     text
-- @column seconds  seconds
-- @column percent  percent
WITH spots AS (
    SELECT bar, wait, spot, total(ns) AS ns FROM typical_stacks
    WHERE is_lead AND admits('operation', operation, 'category', category)
    GROUP BY bar, wait, spot, file),
causes AS (SELECT bar, wait, spot, max(iif(spot IS NULL, 0, ns)), total(ns) AS ns FROM spots GROUP BY bar, wait)
SELECT bar, wait AS cause, iif(wait = 'cpu', NULL, spot) AS spot, ns AS seconds, percent
FROM (SELECT *, 100 * ns / total(ns) OVER (PARTITION BY bar) AS percent FROM causes)
WHERE wait NOT NULL AND percent >= 1
ORDER BY bar, ns DESC, wait
