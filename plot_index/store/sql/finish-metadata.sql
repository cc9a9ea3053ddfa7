-- Adds what single parts state to the metadata of their runs.
REPLACE INTO run_metadata
SELECT run_id, key, value FROM run_parts CROSS JOIN part_metadata USING(part) WHERE EXISTS (SELECT 1 FROM part_metadata);

-- The workload has a column of its own.
DELETE FROM run_metadata WHERE key = 'workload';

-- A value is a number where that loses nothing: 4 and 0.5, but not 007.
UPDATE run_metadata SET value = value + 0 WHERE CAST(value + 0 AS TEXT) = value;
