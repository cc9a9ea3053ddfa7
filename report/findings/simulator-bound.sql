-- The category `Simulator`, or operations that simulate, take 20% with the GPU idle. A fix could remove that time. If the
-- time is over twice what a worker simulates, the pipes cost more than the simulation: 10% is then enough, and a fix could
-- remove the time beyond a worker's. It gives way to lines and causes that explain half of the time.
--
-- @order 20
CREATE TEMP TABLE driver_spans AS
SELECT bar, run_id, min(start_ns) AS first, max(end_ns) AS last FROM driving WHERE role != 'worker' GROUP BY run_id;

-- Only workers that run beside the driver can be what it waits for.
CREATE TEMP TABLE simulating_workers AS
SELECT bar, avg(ns) AS worker_ns FROM (
    SELECT bar, total(ns) AS ns
    FROM counted CROSS JOIN driver_spans USING (run_id) CROSS JOIN cells USING (part) LEFT JOIN purposes USING (operation)
    WHERE role = 'worker' AND ifnull(start_ns < last AND first < end_ns, 1)
        AND (category = 'Simulator' OR purpose = 'simulating')
    GROUP BY run_id, machine, process)
GROUP BY bar;

WITH simulation AS (
    SELECT subjects.*, total(ns) AS ns, worker_ns, share(total(ns), total) AS share,
        -- Waiting for a core is no cost of the pipes, nor of the simulator.
        total(ns) - (SELECT total(ns) FROM sampled WHERE bar = subjects.bar AND is_lead AND activity = 'simulating'
            AND wait = 'cpu') AS own_ns
    FROM subjects JOIN spent USING (bar) LEFT JOIN simulating_workers USING (bar)
    WHERE gpu_is_idle AND activity = 'simulating' GROUP BY bar),
unexplained AS (
    SELECT *, ifnull(worker_ns > 0, 0) AS has_workers, ifnull(worker_ns > 0 AND own_ns > 2 * worker_ns, 0) AS pipes_cost_more
    FROM simulation
    WHERE own_ns > 2 * (SELECT total(ns) FROM explained
        WHERE bar = simulation.bar AND activity = 'simulating' AND category NOT NULL))
INSERT INTO found(bar, kind, share, message, fix, advice, detail, file, line, priority)
SELECT bar, 'simulator-bound', share(ns - worker_ns, total),
    printf('Waiting for environment workers takes %s of the run (%s), yet each simulates for only %s: '
        || 'the pipes cost more than the simulation', percent(share), duration(ns), duration(worker_ns)),
    'without the pipes',
    'Step the environments in one process (DummyVecEnv, SyncVectorEnv), or give each worker several.',
    NULL, NULL, NULL, NULL
FROM unexplained WHERE pipes_cost_more AND share >= 0.1
UNION ALL
SELECT u.bar, 'simulator-bound', share,
    printf('The job is simulator-bound: %s takes %s of the run%s',
        iif(has_workers, 'waiting for environment workers', 'simulation'), percent(share),
        iif(has_gpu, ', with the GPU idle', '')),
    'without it',
    CASE WHEN w.file NOT NULL THEN 'Make that line of the workers faster.'
        WHEN t.is_direct THEN 'The time is in your own code: start with that line.'
        ELSE printf('%s, or use a %s simulator.',
            iif(has_workers, 'Overlap the environments with learning',
                'Run more environments in parallel, overlap them with learning'),
            iif(ifnull(w.native_share, l.native_share) >= 0.5, 'batched or GPU', 'compiled or GPU')) END,
    ifnull(w.clause, t.clause), ifnull(w.file, t.file), ifnull(w.line, t.line), iif(w.file IS NULL, NULL, 3 * share)
FROM unexplained u LEFT JOIN worker_work w ON w.bar = u.bar AND has_workers
LEFT JOIN topic_work t ON t.bar = u.bar AND t.topic = 'simulating' AND NOT has_workers
LEFT JOIN leading l ON l.bar = u.bar AND l.topic = 'simulating'
WHERE NOT pipes_cost_more AND share >= 0.2
