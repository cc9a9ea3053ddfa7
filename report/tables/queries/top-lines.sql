-- The largest spots of each process of a typical run, grouped by operation: see typical-stacks.sql. They are the six
-- largest that take 2%, and the three largest outside any operation that take 1%, since nothing else explains that time.
-- A library's function is shown as the callee of the own line that called it.
--
-- @needs typical-stacks
-- @column bar        integer
-- @column operation  text
-- @column spot       text
-- @column callee     text
-- @column seconds    seconds
-- @column percent    percent
WITH callees AS (
    SELECT bar, operation, spot, file, spot_callee, iif(is_direct, NULL, own_name) AS caller, library_name,
        total(ns) AS ns
    FROM typical_stacks
    WHERE is_lead AND admits('operation', operation, 'category', category)
    GROUP BY bar, operation, spot, file, spot_callee),
spots AS (
    SELECT bar, operation, ifnull(caller, spot) AS spot, total(ns) AS ns,
        iif(caller NOT NULL, library_name, iif(max(ns) >= total(ns) / 2, spot_callee, NULL)) AS callee
    FROM callees GROUP BY bar, operation, callees.spot, file),
-- A line can reach one function both as its own work and as a library's.
merged AS (SELECT bar, operation, spot, callee, total(ns) AS ns FROM spots GROUP BY bar, operation, spot, callee),
ranked AS (
    SELECT *, 100 * ns / total(ns) OVER (PARTITION BY bar) AS percent,
        total(ns) OVER (PARTITION BY bar, operation) AS operation_ns,
        row_number() OVER (PARTITION BY bar ORDER BY spot IS NULL, ns DESC, spot, callee) AS place,
        row_number() OVER (PARTITION BY bar, operation ORDER BY spot IS NULL, ns DESC, spot, callee)
            AS place_in_operation
    FROM merged)
SELECT bar, operation, spot, callee, ns AS seconds, percent FROM ranked
WHERE spot NOT NULL AND (place <= 6 AND percent >= 2 OR operation = '(none)' AND place_in_operation <= 3 AND percent >= 1)
ORDER BY bar, operation_ns DESC, operation, place
