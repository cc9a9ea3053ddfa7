-- Version 3 stores stacks, and what each process asked of the processors.
CREATE TABLE stack_places(
    id INTEGER PRIMARY KEY, part INTEGER NOT NULL, place INTEGER, origin TEXT, function TEXT, file TEXT, line INTEGER,
    first_line INTEGER, line_hash INTEGER, frame TEXT, name TEXT);
CREATE INDEX stack_places_by_part ON stack_places(part, place);

CREATE TABLE stack_nodes(id INTEGER PRIMARY KEY, part INTEGER NOT NULL, node INTEGER, caller INTEGER, place INTEGER);
CREATE INDEX stack_nodes_by_part ON stack_nodes(part, node);

CREATE TABLE stack_times(
    id INTEGER PRIMARY KEY, part INTEGER NOT NULL, thread TEXT, operation TEXT, category TEXT, wait TEXT, holder TEXT,
    node INTEGER, is_lead INTEGER, ns INTEGER, samples INTEGER, own INTEGER, callee INTEGER, library INTEGER,
    library_callee INTEGER, began TEXT);
CREATE INDEX stack_times_by_part ON stack_times(part);

CREATE TABLE cpu_loads(
    id INTEGER PRIMARY KEY, part INTEGER NOT NULL, ns INTEGER, cpu_ns INTEGER, ready_ns INTEGER, throttled_ns INTEGER,
    cores INTEGER, busy_threads INTEGER, quota_cores REAL);
CREATE INDEX cpu_loads_by_part ON cpu_loads(part);
