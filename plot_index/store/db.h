/* One SQLite connection. The first failure stays on it and later statements do nothing, so callers check
 * once. */
#pragma once

#include <sqlite3.h>

#include "common/message.h"

typedef struct RlsDb RlsDb;

/* path NULL gives an empty database in memory. Errors call the file shown_as. */
RlsDb *rls_db_open(const char *path, const char *shown_as, gboolean create, GError **error);
/* Opens path, as above, and puts all of self into it. self must have no uncommitted change. */
RlsDb *rls_db_copy(RlsDb *self, const char *path, GError **error);
/* Rolls back what was not committed. */
void rls_db_free(RlsDb *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsDb, rls_db_free)

/* Runs sql, which starts a transaction and takes its lock. If rls-index --replace swaps the file during the
 * wait for that lock, this opens the new file, and all earlier statements become invalid. */
void rls_db_begin(RlsDb *self, const char *sql);

const char *rls_db_get_name(const RlsDb *self);
sqlite3 *rls_db_get_handle(const RlsDb *self);
gboolean rls_db_check(const RlsDb *self, GError **error);

/* Starts one statement, which is prepared once and must not be in use. types has a letter for each value
 * bound: s for text or NULL, i for a gint64 or RLS_UNKNOWN. */
sqlite3_stmt *rls_db_query(RlsDb *self, const char *sql, const char *types, ...);
/* TRUE while there is a row. */
gboolean rls_db_next(RlsDb *self, sqlite3_stmt *statement);
/* Runs a statement to its end, and returns the first value that it gave, or 0. */
gint64 rls_db_finish(RlsDb *self, sqlite3_stmt *statement);
#define rls_db_run(self, ...) rls_db_finish(self, rls_db_query(self, __VA_ARGS__))
/* Several statements without values. */
void rls_db_script(RlsDb *self, const char *sql);
/* Waits until what has been committed is on the disk. */
void rls_db_sync(RlsDb *self);

void rls_db_bind_integer(sqlite3_stmt *statement, int place, gint64 value);
/* NULL and RLS_UNKNOWN stand for SQL's NULL. The text lasts until the next row. */
const char *rls_db_get_text(sqlite3_stmt *statement, int column);
gint64 rls_db_get_integer(sqlite3_stmt *statement, int column);

/* The row's values by the name of their column, which must exist. SQL's NULL gives NULL, RLS_UNKNOWN, NaN and
 * FALSE. The text lasts until the next row. Queries come from .sql files: see cmake/sql.cmake. */
const char *rls_db_text(sqlite3_stmt *row, const char *name);
gint64 rls_db_integer(sqlite3_stmt *row, const char *name);
double rls_db_real(sqlite3_stmt *row, const char *name);
gboolean rls_db_flag(sqlite3_stmt *row, const char *name);
/* The position of that column. */
int rls_db_column(sqlite3_stmt *row, const char *name);
