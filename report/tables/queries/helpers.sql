-- The helpers that a reader of a report might miss: those that last a tenth as long as their run's longest chosen part.
-- Those of one title are one row, the longest first.
--
-- @column name     text
-- @column count    integer
-- @column seconds  seconds
SELECT iif(count(DISTINCT process) = 1, process || ifnull(' (' || title || ')', ''), ifnull(title, 'untitled')) AS name,
    count(DISTINCT process) AS count, max(wall_ns) AS seconds
FROM (SELECT *, max(wall_ns) OVER (PARTITION BY run_id) AS longest_ns FROM chosen
    WHERE shown AND run_id IN (SELECT run_id FROM chosen WHERE role = 'helper'))
WHERE role = 'helper' AND 10 * wall_ns >= longest_ns
GROUP BY title
ORDER BY seconds DESC
