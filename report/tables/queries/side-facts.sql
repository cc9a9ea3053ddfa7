-- What sides.sql joins, mostly with a row for each workload and config.
--
-- @needs run-totals driving
CREATE TEMP TABLE side_failures AS
SELECT workload, config, min(position), run AS failed_run, status AS failure
FROM working WHERE status != 'ok' GROUP BY workload, config;

CREATE TEMP TABLE side_totals AS
SELECT workload, config, basis = 'extrapolated' AS extrapolated,
    count(ns) AS totals_count, avg(ns) AS totals_mean, stddev(ns) AS totals_stddev,
    count(wall_ns) AS walls_count, avg(wall_ns) AS walls_mean, stddev(wall_ns) AS walls_stddev
FROM run_totals CROSS JOIN run_list ON id = run_id GROUP BY config_id;

-- Progress covers the whole loop; marked steps stand in where there is none.
CREATE TEMP TABLE side_step_means AS
SELECT workload, config, count(*) AS step_means_count, avg(ns) AS step_means_mean, stddev(ns) AS step_means_stddev
FROM (
    SELECT workload, config, ifnull(sum(1.0 * progress_ns) / sum(1.0 * progress_steps),
        total((SELECT total(ns) FROM steps WHERE part = c.part)) / sum((SELECT count(*) FROM steps WHERE part = c.part)))
        AS ns
    FROM counted c GROUP BY run_id)
WHERE ns NOT NULL GROUP BY workload, config;

-- Ranks take a step together, so it is one sample.
CREATE TEMP TABLE side_steps AS
SELECT workload, config, count(*) AS steps_count, avg(ns) AS steps_mean, stddev(ns) AS steps_stddev
FROM (SELECT workload, config, avg(ns) AS ns FROM counted CROSS JOIN steps USING (part) GROUP BY run_id, phase, step)
GROUP BY workload, config;

CREATE TEMP TABLE side_drivers AS
SELECT workload, config, bar, total(weight * steps) AS step_count FROM driving GROUP BY bar;

CREATE TEMP TABLE ordered_problems(number INTEGER PRIMARY KEY, unit INTEGER, is_unusable, text);
INSERT INTO ordered_problems
SELECT NULL, unit, kind = 'unusable', short_path(file) || ': ' || message FROM chosen_problems ORDER BY file, id;
CREATE INDEX ordered_problems_by_unit ON ordered_problems(unit, is_unusable);

-- The numbers of each side's first unusable file and first other problem. A file that gave no part belongs to every side.
CREATE TEMP TABLE side_problems AS
WITH shared AS MATERIALIZED (
    SELECT min(number) AS number, is_unusable FROM ordered_problems WHERE unit NOT IN (SELECT unit FROM chosen)
    GROUP BY is_unusable),
kinds(is_unusable) AS (VALUES (0), (1))
SELECT workload, config,
    min(number) FILTER (WHERE is_unusable) AS unusable, min(number) FILTER (WHERE NOT is_unusable) AS other
FROM (
    SELECT workload, config, is_unusable,
        (SELECT min(number) FROM ordered_problems WHERE unit = chosen.unit AND is_unusable = kinds.is_unusable) AS number
    FROM chosen CROSS JOIN kinds
    UNION ALL
    SELECT workload, config, is_unusable, number FROM shared CROSS JOIN chosen)
GROUP BY workload, config;

CREATE INDEX side_failures_by_side ON side_failures(workload, config);
CREATE INDEX side_totals_by_side ON side_totals(workload, config);
CREATE INDEX side_step_means_by_side ON side_step_means(workload, config);
CREATE INDEX side_steps_by_side ON side_steps(workload, config);
CREATE INDEX side_drivers_by_side ON side_drivers(workload, config);
CREATE INDEX side_problems_by_side ON side_problems(workload, config);
