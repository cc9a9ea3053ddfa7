-- How long each finished run took.
--
-- @order 70
-- @needs run-totals
-- @whole
-- @column run                   text     The run's name.
-- @column workload              text     The job.
-- @column config                text     How it was run.
-- @column repetition            integer  Its number among the runs of this workload and config.
-- @column basis                 text     `extrapolated` if every run of the workload reports progress, else `wall`.
-- @column seconds               seconds  The total on that basis.
-- @column wall_seconds          seconds  The wall time that its parts cover.
-- @column extrapolated_seconds  seconds  Its extrapolated training time.
SELECT run, workload, config, repetition, basis, ns AS seconds, wall_ns AS wall_seconds,
    extrapolated_ns AS extrapolated_seconds
FROM run_totals CROSS JOIN run_list ON id = run_id
ORDER BY run_id
