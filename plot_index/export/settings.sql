-- What experiment_config.json holds for the run ?1.
SELECT key, value FROM run_metadata WHERE run_id = ?1
UNION
SELECT 'workload', workload FROM run_list WHERE id = ?1
