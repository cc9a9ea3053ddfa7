-- What the rules in report/findings read, and the table that they add to. Times are nanoseconds of a typical run.
--
-- @needs driving

-- A row for each workload and config. "span" is what a share is said to be of. "minor_process" is the name of the
-- process described, if it lasts for under half of the job.
CREATE TEMP TABLE subjects AS
WITH jobs AS MATERIALIZED (
    SELECT typical.run_id, max(end_ns) - min(start_ns) AS job_ns FROM typical JOIN chosen USING (position)
    WHERE typical.run_id IN (SELECT run_id FROM driving)
    GROUP BY typical.run_id HAVING count(DISTINCT bar) > 1)
SELECT bar, driving.workload, driving.config, total(weight * wall_ns) AS total, total(weight * steps) AS steps,
    iif(total(weight * steps) >= 2, 'each step', 'the run') AS span, total(weight * events) AS events,
    total(weight * gpu_busy_ns) AS gpu_busy, total(weight * gpu_busy_ns) > 0 AS has_gpu,
    total(weight * (gpu_busy_ns - gpu_compute_ns)) AS exposed_communication,
    max(ifnull(lost_launches > (SELECT total(count) FROM kernels WHERE part = driving.part), 0)) AS lacks_kernels,
    max(format GLOB 'rls*') AS is_own_recording,
    iif(total(weight * wall_ns) < avg(job_ns) / 2, bars.process, NULL) AS minor_process
FROM driving JOIN bars USING (bar) LEFT JOIN jobs USING (run_id)
LEFT JOIN (SELECT unit, max(count) AS lost_launches FROM problems WHERE kind = 'launches-without-kernels' GROUP BY unit)
    USING (unit)
GROUP BY bar;
CREATE UNIQUE INDEX subjects_by_bar ON subjects(bar);

-- Those whose GPU worked, and whose trace holds that work.
CREATE TEMP VIEW gpu_subjects AS SELECT * FROM subjects WHERE has_gpu AND NOT lacks_kernels;

-- Their cells. "activity" is 'loading', 'simulating' or 'other'. A cell is unexplained if the trace says nothing of it.
CREATE TEMP TABLE spent AS
SELECT bar, operation, category, resource, total(weight * ns) AS ns, total(samples) AS samples,
    resource IN ('CPU', 'Idle') AS gpu_is_idle,
    operation = '(none)' AND category = 'Untraced' AND resource NOT GLOB '*GPU' AS is_unexplained,
    CASE WHEN purpose IN ('loading', 'simulating') THEN purpose WHEN category = 'Simulator' THEN 'simulating'
        ELSE 'other' END AS activity
FROM driving CROSS JOIN cells USING (part) LEFT JOIN purposes USING (operation)
GROUP BY bar, operation, category, resource;
CREATE INDEX spent_by_bar ON spent(bar);

-- Their kernels and copies, without collectives.
CREATE TEMP TABLE launched AS
SELECT bar, kernel, total(weight * ns) AS ns, total(weight * count) AS count
FROM driving CROSS JOIN kernels USING (part)
WHERE kind != 'collective'
GROUP BY bar, kernel;
CREATE INDEX launched_by_bar ON launched(bar);

-- "share" is the part of the run that a fix could remove, from 0 to 1, and NULL for a caveat. The message has no full
-- stop: the bound on the gain is added to it, after the words of "fix". Findings rank by priority, else by share.
CREATE TEMP TABLE found(bar INTEGER, kind, share, message, fix, advice, priority);
CREATE INDEX found_by_bar ON found(bar);
