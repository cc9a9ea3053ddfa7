-- The category `Simulator`, or operations that simulate, take 20% with the GPU idle. A fix could remove that time. If the
-- time is over twice what a worker simulates, the pipes cost more than the simulation: 10% is then enough, and a fix could
-- remove the time beyond a worker's.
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
        ifnull(worker_ns > 0 AND total(ns) > 2 * worker_ns, 0) AS pipes_cost_more
    FROM subjects JOIN spent USING (bar) LEFT JOIN simulating_workers USING (bar)
    WHERE gpu_is_idle AND activity = 'simulating' GROUP BY bar)
INSERT INTO found(bar, kind, share, message, fix, advice)
SELECT bar, 'simulator-bound', share(ns - worker_ns, total),
    printf('Waiting for environment workers takes %s of the run (%s), yet each simulates for only %s: '
        || 'the pipes cost more than the simulation', percent(share), duration(ns), duration(worker_ns)),
    'without the pipes',
    'Step the environments in one process (DummyVecEnv, SyncVectorEnv), or give each worker several.'
FROM simulation WHERE pipes_cost_more AND share >= 0.1
UNION ALL
SELECT bar, 'simulator-bound', share,
    printf('The job is simulator-bound: %s takes %s of the run%s',
        iif(worker_ns > 0, 'waiting for environment workers', 'simulation'), percent(share),
        iif(has_gpu, ', with the GPU idle', '')),
    'without it',
    'Run more environments in parallel, overlap them with learning, or use a compiled or GPU simulator.'
FROM simulation WHERE NOT pipes_cost_more AND share >= 0.2
