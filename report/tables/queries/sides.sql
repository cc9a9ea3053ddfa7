-- A row for each workload and config, as one side of a comparison: see Side in compare.c.
--
-- @needs run-totals driving
WITH configs AS (
    SELECT workload, config, min(position) AS first, min(start_ns) AS start_ns FROM working GROUP BY workload, config),
failures AS MATERIALIZED (
    SELECT workload, config, min(position), run AS failed_run, status AS failure
    FROM working WHERE status != 'ok' GROUP BY workload, config),
totals AS MATERIALIZED (
    SELECT workload, config, basis = 'extrapolated' AS extrapolated,
        count(ns) AS totals_count, avg(ns) AS totals_mean, stddev(ns) AS totals_stddev,
        count(wall_ns) AS walls_count, avg(wall_ns) AS walls_mean, stddev(wall_ns) AS walls_stddev
    FROM run_totals CROSS JOIN run_list ON id = run_id GROUP BY config_id),
-- Progress covers the whole loop; marked steps stand in where there is none.
paces AS (
    SELECT workload, config, ifnull(sum(1.0 * progress_ns) / sum(1.0 * progress_steps),
        total((SELECT total(ns) FROM steps WHERE part = c.part)) / sum((SELECT count(*) FROM steps WHERE part = c.part)))
        AS ns
    FROM counted c GROUP BY run_id),
step_means AS MATERIALIZED (
    SELECT workload, config, count(*) AS step_means_count, avg(ns) AS step_means_mean, stddev(ns) AS step_means_stddev
    FROM paces WHERE ns NOT NULL GROUP BY workload, config),
-- Ranks take a step together, so it is one sample.
marked AS MATERIALIZED (
    SELECT workload, config, count(*) AS steps_count, avg(ns) AS steps_mean, stddev(ns) AS steps_stddev
    FROM (SELECT workload, config, avg(ns) AS ns FROM counted CROSS JOIN steps USING (part) GROUP BY run_id, phase, step)
    GROUP BY workload, config),
drivers AS MATERIALIZED (SELECT workload, config, bar, total(weight * steps) AS step_count FROM driving GROUP BY bar),
-- The problems of a file that gave no part belong to every side.
numbered AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY file, id) AS number, unit, kind = 'unusable' AS is_unusable,
        short_path(file) || ': ' || message AS text
    FROM chosen_problems),
shared AS MATERIALIZED (
    SELECT min(number) FILTER (WHERE is_unusable) AS unusable, min(number) FILTER (WHERE NOT is_unusable) AS other
    FROM numbered WHERE unit NOT IN (SELECT unit FROM chosen)),
own AS MATERIALIZED (
    SELECT workload, config,
        min(number) FILTER (WHERE is_unusable) AS unusable, min(number) FILTER (WHERE NOT is_unusable) AS other
    FROM chosen JOIN (SELECT unit, is_unusable, min(number) AS number FROM numbered GROUP BY unit, is_unusable)
        USING (unit)
    GROUP BY workload, config)
SELECT *, a.text AS unusable_file, b.text AS problem
FROM configs
LEFT JOIN failures USING (workload, config)
LEFT JOIN totals USING (workload, config)
LEFT JOIN step_means USING (workload, config)
LEFT JOIN marked USING (workload, config)
LEFT JOIN drivers USING (workload, config)
LEFT JOIN own USING (workload, config)
CROSS JOIN shared
LEFT JOIN numbered a ON a.number = coalesce(min(own.unusable, shared.unusable), own.unusable, shared.unusable)
LEFT JOIN numbered b ON b.number = coalesce(min(own.other, shared.other), own.other, shared.other)
ORDER BY first
