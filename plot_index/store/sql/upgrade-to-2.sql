-- Version 2 stores what a process is and where the index lies, and keeps no JSON.
DROP VIEW named_parts;
DROP TABLE places;
CREATE TABLE home(folder TEXT);

ALTER TABLE parts RENAME COLUMN place TO grouping;
ALTER TABLE parts ADD COLUMN title TEXT;
ALTER TABLE parts ADD COLUMN parent TEXT;
ALTER TABLE parts ADD COLUMN loop_ns INTEGER;
ALTER TABLE parts ADD COLUMN cpu_ns INTEGER;
ALTER TABLE parts ADD COLUMN is_driver INTEGER DEFAULT 0;

-- What a row of a table of timings states was one JSON object.
ALTER TABLE parts ADD COLUMN stated_workload TEXT;
ALTER TABLE parts ADD COLUMN stated_config TEXT;
ALTER TABLE parts ADD COLUMN stated_status TEXT;
ALTER TABLE parts ADD COLUMN stated_repetition INTEGER;
CREATE TABLE part_metadata(id INTEGER PRIMARY KEY, part INTEGER NOT NULL, key TEXT, value TEXT);
CREATE INDEX part_metadata_by_part ON part_metadata(part);
UPDATE parts SET stated_workload = json_extract(stated_run, '$.workload'),
                 stated_config = json_extract(stated_run, '$.config'),
                 stated_status = json_extract(stated_run, '$.status'),
                 stated_repetition = json_extract(stated_run, '$.repetition')
WHERE stated_run NOT NULL;
INSERT INTO part_metadata(part, key, value)
SELECT parts.id, entry.key, entry.value FROM parts, json_each(stated_run, '$.metadata') entry;
ALTER TABLE parts DROP COLUMN stated_run;

-- Of our own processes, version 1 kept only the names that the collector gave. The facts are recovered from those
-- here, once.
UPDATE parts SET rank = CAST(substr(process, 6) AS INTEGER)
WHERE format = 'rls' AND process GLOB 'rank [0-9]*' AND process NOT GLOB '*worker*';

UPDATE parts SET parent = CASE
    WHEN process GLOB '*worker [0-9]*.[0-9]*' THEN rtrim(rtrim(process, '0123456789'), '.')
    WHEN process GLOB 'worker [0-9]*' THEN 'main'
    WHEN process GLOB '* worker [0-9]*' THEN substr(process, 1, instr(process, ' worker ') - 1) END
WHERE format = 'rls';

-- Mode "off" records no operations, but the phase "training" follows a start-up only if there were some.
UPDATE parts SET loop_ns = wall_ns
WHERE format = 'rls' AND phase = 'training' AND id NOT IN (SELECT part FROM cells WHERE category != 'Untraced')
  AND (unit, machine, process) IN (SELECT unit, machine, process FROM parts WHERE phase = 'startup');
