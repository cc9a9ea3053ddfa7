-- The columns that name a part, which a table gets with @part.
--
-- @column run         text     The run's name.
-- @column workload    text     The job, such as `PPO/CartPole-v1`.
-- @column config      text     How it was run, such as `sample` or `uninstrumented`.
-- @column repetition  integer  The run's number among those of this workload and config.
-- @column machine     text     The host.
-- @column process     text     Such as `main`, `rank 3` or `worker 2`.
-- @column phase       text     Such as `startup` or `training`.
SELECT run, workload, config, repetition, machine, process, phase, run_id FROM chosen WHERE position = ?1
