-- Version 2 stores what a process is. Of our own traces, version 1 kept only the names that the collector gave,
-- so the facts are recovered from those here, once.
DROP VIEW named_parts;
DROP TABLE places;

ALTER TABLE parts RENAME COLUMN place TO grouping;
ALTER TABLE parts ADD COLUMN title TEXT;
ALTER TABLE parts ADD COLUMN parent TEXT;
ALTER TABLE parts ADD COLUMN loop_ns INTEGER;
ALTER TABLE parts ADD COLUMN cpu_ns INTEGER;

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
