-- A typical run of each workload and config: phases are added, and like processes and repetitions are averaged.
--
-- Like processes are the ranks, the workers of one title, or the driver alone. They make one bar of a figure, and "bar"
-- is a number that also gives its order. A sum over a bar's parts in "typical", each times its weight, is such a mean.
--
-- @needs counted

-- A run is traced if any of its time has an operation, a category or a busy GPU. A calibration run records only some
-- of that. Untraced runs, such as baselines, are left out unless all are untraced.
CREATE TEMP TABLE traced_runs AS
SELECT DISTINCT run_id FROM counted CROSS JOIN cells USING (part)
WHERE format != 'timings' AND config NOT GLOB 'calibration_*'
    AND (operation != '(none)' OR category != 'Untraced' OR resource GLOB '*GPU');

CREATE TEMP VIEW typical_candidates AS
SELECT *, iif(role IN ('driver', 'rank'), '', ifnull(title, '')) AS shared_title
FROM counted
WHERE (format != 'timings' OR NOT (SELECT is_for_report FROM options))
    AND (NOT EXISTS (SELECT 1 FROM traced_runs) OR run_id IN traced_runs);

CREATE TEMP TABLE bars(bar INTEGER PRIMARY KEY, workload, config, role, shared_title, repetitions, is_single, process);
INSERT INTO bars
SELECT min(position), workload, config, role, shared_title, count(DISTINCT run_id), min(process) IS max(process),
    min(process)
FROM typical_candidates
GROUP BY workload, config, role, shared_title;
CREATE INDEX bars_by_name ON bars(workload, config, role, shared_title);

-- A bar of several processes is called "ranks" or "workers", after their title if that alone would be ambiguous.
UPDATE bars SET process = ltrim(iif(namesakes > 1, shared_title, '') || ' ' || role || iif(role = 'driver', '', 's'))
FROM (SELECT bar AS shared_bar, count(*) OVER (PARTITION BY workload, config, role) AS namesakes
    FROM bars WHERE NOT is_single)
WHERE bar = shared_bar;

CREATE TEMP TABLE typical AS
WITH sizes AS MATERIALIZED (
    SELECT run_id, role, shared_title, count(DISTINCT ifnull(machine, '') || '/' || ifnull(process, '')) AS size
    FROM typical_candidates WHERE role != 'driver' GROUP BY run_id, role, shared_title)
SELECT bar, run_id, part, position, ifnull(size, 1) AS members, 1.0 / ifnull(size, 1) / repetitions AS weight
FROM typical_candidates CROSS JOIN bars USING (workload, config, role, shared_title)
LEFT JOIN sizes USING (run_id, role, shared_title);
