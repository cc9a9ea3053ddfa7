-- What follows from the stored summaries. derive.c fills these tables anew at every change, so an upgrade just
-- runs this file again.
DROP VIEW IF EXISTS named_parts;
DROP TABLE IF EXISTS run_list;
DROP TABLE IF EXISTS run_metadata;
DROP TABLE IF EXISTS metadata_columns;
DROP TABLE IF EXISTS run_parts;
DROP TABLE IF EXISTS purposes;
DROP TABLE IF EXISTS deductions;

-- --from, --to and every start_seconds count from start_ns.
CREATE TABLE run_list(id INTEGER PRIMARY KEY, run TEXT, workload TEXT, config TEXT, repetition INTEGER,
                      status TEXT, folder TEXT, start_ns INTEGER);
CREATE TABLE run_metadata(run_id INTEGER, key TEXT, value, PRIMARY KEY(run_id, key)) WITHOUT ROWID;

-- The name of the column that shows each key of the metadata.
CREATE TABLE metadata_columns(key TEXT, name TEXT);

-- The run that each part belongs to, and what it is there. position is the order of every table.
--   role   'driver', 'rank', 'worker' or 'helper', the same in all phases of a process. A run has one driver, or
--          else ranks. Parts that are not shown speak for the whole run, and have the role of those.
--   title  never NULL for a worker, unless it is called "main". Workers of one title are averaged.
--   rank   NULL unless the role is 'rank'.
CREATE TABLE run_parts(position INTEGER PRIMARY KEY, part INTEGER, run_id INTEGER, process TEXT, phase TEXT,
                       shown INTEGER, role TEXT, title TEXT, rank INTEGER);
CREATE INDEX run_parts_by_run ON run_parts(run_id);

-- Every stored operation that has a purpose: see model/purpose.h.
CREATE TABLE purposes(operation TEXT PRIMARY KEY, purpose TEXT) WITHOUT ROWID;

-- What the correction took out of each part, by the source of the overhead.
CREATE TABLE deductions(part INTEGER, source TEXT, events REAL, ns INTEGER, PRIMARY KEY(part, source))
    WITHOUT ROWID;

CREATE VIEW named_parts AS
SELECT position, part, run_id, shown, run, workload, config, repetition, machine, run_parts.process,
       run_parts.phase, format, grade, status, folder, unit, path, parts.start_ns, end_ns, wall_ns, gpu_busy_ns,
       gpu_compute_ns, steps, events, progress_ns, progress_steps, total_steps, role, run_parts.title,
       run_parts.rank
FROM run_parts JOIN run_list ON run_list.id = run_id JOIN parts ON parts.id = part;
