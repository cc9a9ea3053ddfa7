-- A rank's time, less its waits for the others, exceeds the median rank's by 10% of the run. A fix could remove the
-- difference.
--
-- @order 0

-- Ranks end a step together, so the slow one is that which waits least for the others.
WITH ranks AS (
    SELECT bar, process, total(wall_ns) / count(DISTINCT run_id) AS wall_ns,
        total(wall_ns - ifnull(gpu_busy_ns - gpu_compute_ns, (
            SELECT total(ns) FROM cells LEFT JOIN purposes USING (operation)
            WHERE part = driving.part AND (category = 'Blocked' OR purpose = 'communicating'))))
            / count(DISTINCT run_id) AS own_ns
    FROM driving WHERE role = 'rank' GROUP BY bar, process),
ordered AS (
    SELECT *, row_number() OVER job AS place, count(*) OVER job AS count, max(wall_ns) OVER job AS longest_ns,
        first_value(process) OVER job AS slowest, max(own_ns) OVER job AS slowest_ns
    FROM ranks
    WINDOW job AS (PARTITION BY bar ORDER BY own_ns DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING))
INSERT INTO found(bar, kind, share, message, fix, advice)
SELECT bar, 'straggler', (slowest_ns - own_ns) / longest_ns AS share,
    printf('Of %d ranks, %s is a straggler: apart from waiting for the others it takes %s, and the median rank %s',
        count, slowest, duration(slowest_ns), duration(own_ns)),
    'if it kept pace',
    'Balance the data and the model''s shards, and check that rank''s machine.'
FROM ordered
WHERE place = count / 2 + 1 AND share >= 0.1
