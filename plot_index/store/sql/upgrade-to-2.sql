-- Version 2 stores what a process is and where the index lies, and keeps no JSON.
DROP TABLE places;
CREATE TABLE home(folder TEXT);

-- ALTER TABLE would stumble over any view that the user has built on ours, so the table is made anew.
CREATE TEMP TABLE old_parts AS SELECT * FROM parts;
DROP TABLE parts;
CREATE TABLE parts(
    id INTEGER PRIMARY KEY, unit INTEGER NOT NULL, path TEXT, format TEXT, grade INTEGER, grouping INTEGER,
    machine TEXT, process TEXT, phase TEXT, rank INTEGER, pid INTEGER, start_ns INTEGER, end_ns INTEGER,
    wall_ns INTEGER, gpu_busy_ns INTEGER, gpu_compute_ns INTEGER, steps INTEGER, events INTEGER,
    progress_ns INTEGER, progress_steps INTEGER, total_steps INTEGER, title TEXT, parent TEXT, loop_ns INTEGER,
    cpu_ns INTEGER, stated_workload TEXT, stated_config TEXT, stated_status TEXT, stated_repetition INTEGER,
    is_driver INTEGER);
CREATE INDEX parts_by_unit ON parts(unit);
INSERT INTO parts
SELECT id, unit, path, format, grade, place, machine, process, phase, rank, pid, start_ns, end_ns, wall_ns,
       gpu_busy_ns, gpu_compute_ns, steps, events, progress_ns, progress_steps, total_steps, NULL, NULL, NULL, NULL,
       json_extract(stated_run, '$.workload'), json_extract(stated_run, '$.config'),
       json_extract(stated_run, '$.status'), json_extract(stated_run, '$.repetition'), 0
FROM old_parts;

CREATE TABLE part_metadata(id INTEGER PRIMARY KEY, part INTEGER NOT NULL, key TEXT, value TEXT);
CREATE INDEX part_metadata_by_part ON part_metadata(part);
INSERT INTO part_metadata(part, key, value)
SELECT old_parts.id, entry.key, entry.value FROM old_parts, json_each(stated_run, '$.metadata') entry;
DROP TABLE old_parts;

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
