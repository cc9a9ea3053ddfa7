-- Samples of utilisation. ?1 says whether to keep those of startup and shutdown.
--
-- @needs run-samples
-- @column workload      text
-- @column config        text
-- @column run           text
-- @column machine       text
-- @column device        text
-- @column seconds       seconds
-- @column percent       percent
-- @column memory_bytes  bytes
SELECT workload, config, run, machine, device, ns AS seconds, percent, memory_bytes
FROM run_samples CROSS JOIN run_list ON id = run_id
WHERE whole = ?1
ORDER BY run_samples.rowid
