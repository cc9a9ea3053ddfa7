-- Version 4 stores how a run changed over time, and where the reading of a growing trace ended.
ALTER TABLE parts ADD step_unit TEXT;
ALTER TABLE parts ADD memory_limit_bytes INTEGER;
ALTER TABLE parts ADD summarised_ns INTEGER;

ALTER TABLE steps ADD count INTEGER;
ALTER TABLE steps ADD reports INTEGER;
ALTER TABLE steps ADD slow_reports INTEGER;
ALTER TABLE steps ADD longest_ns INTEGER;
ALTER TABLE steps ADD ready_ns INTEGER;
ALTER TABLE steps ADD lag_ns INTEGER;
ALTER TABLE steps ADD extra_ns INTEGER;
ALTER TABLE steps ADD slow_ns INTEGER;
UPDATE steps SET count = 1, reports = 1, lag_ns = 0, extra_ns = 0, slow_ns = 0;

CREATE TABLE stretches(
    id INTEGER PRIMARY KEY, part INTEGER NOT NULL, start_ns INTEGER, ns INTEGER, steps INTEGER, memory_bytes INTEGER,
    ready_ns INTEGER, gpu_busy_ns INTEGER, reserved_bytes INTEGER);
CREATE INDEX stretches_by_part ON stretches(part);

CREATE TABLE history(
    id INTEGER PRIMARY KEY, part INTEGER NOT NULL, start_ns INTEGER, operation TEXT, category TEXT, ns INTEGER);
CREATE INDEX history_by_part ON history(part);

CREATE TABLE step_operations(
    id INTEGER PRIMARY KEY, part INTEGER NOT NULL, start_ns INTEGER, operation TEXT, ns INTEGER);
CREATE INDEX step_operations_by_part ON step_operations(part);

CREATE TABLE stack_history(
    id INTEGER PRIMARY KEY, part INTEGER NOT NULL, start_ns INTEGER, end_ns INTEGER, step_start_ns INTEGER, operation TEXT,
    category TEXT, wait TEXT, node INTEGER, ns INTEGER, samples INTEGER, own INTEGER, callee INTEGER, library INTEGER,
    library_callee INTEGER);
CREATE INDEX stack_history_by_part ON stack_history(part);

CREATE TABLE memory_growth(
    id INTEGER PRIMARY KEY, part INTEGER NOT NULL, start_ns INTEGER, operation TEXT, bytes INTEGER);
CREATE INDEX memory_growth_by_part ON memory_growth(part);

CREATE TABLE hung_threads(
    id INTEGER PRIMARY KEY, part INTEGER NOT NULL, since_ns INTEGER, time_ns INTEGER, steps INTEGER, total_steps INTEGER,
    is_busy INTEGER, reports_progress INTEGER, is_cut_off INTEGER, thread TEXT, is_lead INTEGER, state TEXT, operation TEXT,
    file TEXT, line INTEGER, spot TEXT, callee TEXT, stack TEXT);
CREATE INDEX hung_threads_by_part ON hung_threads(part);

CREATE TABLE checkpoints(path TEXT PRIMARY KEY, state BLOB NOT NULL);
