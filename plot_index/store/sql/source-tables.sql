-- What was read. schema.c adds a table for each structure of a summary.

-- The folder in which the index was last written. It has at most one row.
CREATE TABLE home(folder TEXT);

-- The paths that were given to rls-index.
CREATE TABLE roots(path TEXT PRIMARY KEY) WITHOUT ROWID;

-- Every file under them. The stamp changes with the file. reader and unit_path are NULL if it is no trace.
CREATE TABLE files(path TEXT PRIMARY KEY, stamp TEXT NOT NULL, reader TEXT, unit_path TEXT) WITHOUT ROWID;
CREATE INDEX files_by_unit ON files(unit_path) WHERE unit_path IS NOT NULL;

-- A unit is the files that a reader reads together.
CREATE TABLE units(id INTEGER PRIMARY KEY, reader TEXT NOT NULL, path TEXT NOT NULL, first_file TEXT NOT NULL,
                   status TEXT, UNIQUE(path, reader));

-- What a reader needs to go on from where it stopped in a file that may still grow.
CREATE TABLE checkpoints(path TEXT PRIMARY KEY, state BLOB NOT NULL);
