-- The chosen parts of the run ?1 that have a time.
SELECT part, ifnull(process, '') AS process, ifnull(phase, '') AS phase
FROM chosen
WHERE position IN (SELECT position FROM run_parts WHERE run_id = ?1) AND shown AND wall_ns NOT NULL
ORDER BY position
