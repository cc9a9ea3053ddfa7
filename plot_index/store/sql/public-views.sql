-- The views that users query. derive.c puts the columns of the metadata, and the names of three columns, where the
-- percent signs stand.
DROP VIEW IF EXISTS runs;
CREATE VIEW runs AS
SELECT run, workload, config, repetition, machine, process, phase, format, status,
       wall_ns / 1e9 AS wall_seconds, gpu_busy_ns / 1e9 AS gpu_busy_seconds,
       gpu_compute_ns / 1e9 AS gpu_compute_seconds, steps, events%s, role AS %s, title AS %s, rank AS %s
FROM named_parts p WHERE shown ORDER BY position;

DROP VIEW IF EXISTS breakdown;
CREATE VIEW breakdown AS
SELECT run, workload, config, repetition, machine, process, phase, operation, category, resource,
       ns / 1e9 AS seconds, 100.0 * ns / wall_ns AS percent, corrected_ns / 1e9 AS corrected_seconds, samples%s
FROM named_parts p JOIN cells USING(part) WHERE shown
ORDER BY position, ns DESC, operation, category, resource;
