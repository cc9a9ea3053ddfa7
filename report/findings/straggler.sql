-- A rank's time, less its waits for the others, exceeds the median rank's by 10% of the run. A fix could remove the
-- difference. With stacks, the finding names that rank's largest own line.
--
-- @order 0

-- Ranks end a step together, so the slow one is that which waits least for the others. Where no wait is known to be for a
-- collective, any is taken for one.
CREATE TEMP TABLE stragglers AS
WITH ranks AS (
    SELECT bar, process, total(wall_ns) / count(DISTINCT run_id) AS wall_ns,
        total(wall_ns - ifnull(gpu_busy_ns - gpu_compute_ns, iif(
            bar IN (SELECT bar FROM sampled WHERE is_lead AND wait = 'collective'),
            (SELECT total(ns) FROM stack_times WHERE part = driving.part AND is_lead AND wait = 'collective'),
            (SELECT total(ns) FROM cells LEFT JOIN purposes USING (operation)
                WHERE part = driving.part AND (category = 'Blocked' OR purpose = 'communicating')))))
            / count(DISTINCT run_id) AS own_ns
    FROM driving WHERE role = 'rank' GROUP BY bar, process),
ordered AS (
    SELECT *, row_number() OVER job AS place, count(*) OVER job AS count, max(wall_ns) OVER job AS longest_ns,
        first_value(process) OVER job AS slowest, max(own_ns) OVER job AS slowest_ns
    FROM ranks
    WINDOW job AS (PARTITION BY bar ORDER BY own_ns DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING))
SELECT bar, count, slowest, slowest_ns, own_ns, (slowest_ns - own_ns) / longest_ns AS share
FROM ordered WHERE place = count / 2 + 1 AND share >= 0.1;

-- The slow rank's largest own line, if that takes half as long as the rank lags.
CREATE TEMP TABLE straggler_lines AS
SELECT bar, file, line, function, max(ns) AS ns FROM (
    SELECT bar, file, line, function, total(weight * members * ns) AS ns, slowest_ns - own_ns AS lag_ns
    FROM stragglers CROSS JOIN driving USING (bar) CROSS JOIN stack_times t USING (part)
    CROSS JOIN stack_places p ON p.part = t.part AND place = own
    WHERE process = slowest AND is_lead AND began IS NULL AND wait IS NOT 'collective' AND category != 'GPU wait'
    GROUP BY bar, file, line)
WHERE ns >= lag_ns / 2 GROUP BY bar;

INSERT INTO found(bar, kind, share, message, fix, advice, priority, detail, file, line)
SELECT bar, 'straggler', share,
    printf('Of %d ranks, %s is a straggler: apart from waiting for the others it takes %s, and the median rank %s',
        count, slowest, duration(slowest_ns), duration(own_ns)),
    'if it kept pace',
    iif(file IS NULL, 'Balance the data and the model''s shards, and check that rank''s machine.',
        'See whether that line takes as long on the other ranks. If so, balance the data and check that rank''s machine.'),
    iif(file IS NULL, NULL, 3 * share),
    iif(file IS NULL, NULL, printf('It spends %s at %s.', duration(ns), line_name(function, file, line))), file, line
FROM stragglers LEFT JOIN straggler_lines USING (bar)
