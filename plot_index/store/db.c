#include "plot_index/store/db.h"

#include <math.h>

#include "plot_index/model/summary.h"

enum {
    WAIT_STEP_MS = 20,
    WAIT_QUIETLY = 2000 / WAIT_STEP_MS,
    WAIT_AT_MOST = 600000 / WAIT_STEP_MS,
    MAX_REOPENINGS = 16
};

struct RlsDb {
    sqlite3 *handle;
    char *name, *file;
    int flags;
    GHashTable *statements;
    GError *fault;
};

static gboolean note(RlsDb *self, int result)
{
    int kind = result & 0xff;
    if (self->fault || kind == SQLITE_OK || kind == SQLITE_ROW || kind == SQLITE_DONE)
        return self->fault == NULL;
    int cause = sqlite3_system_errno(self->handle);
    if (kind == SQLITE_NOTADB || kind == SQLITE_CORRUPT)
        return rls_fail(
            &self->fault,
            "%s: is no rls index, or is damaged; name another with --index, or make it afresh with "
            "rls-index --replace PATH...",
            self->name);
    if (kind == SQLITE_BUSY)
        return rls_fail(&self->fault,
                        "%s: another process has held the index for ten minutes; try again later",
                        self->name);
    if (sqlite3_extended_errcode(self->handle) == SQLITE_READONLY_ROLLBACK)
        return rls_fail(&self->fault,
                        "%s: an rls-index was killed while writing it; any rls command mends that, if run by "
                        "someone who may write to it",
                        self->name);
    return rls_fail(&self->fault, "%s: cannot use the index: %s", self->name,
                    cause && (kind == SQLITE_CANTOPEN || kind == SQLITE_IOERR)
                        ? g_strerror(cause)
                        : sqlite3_errmsg(self->handle));
}

static gboolean was_replaced(const RlsDb *self)
{
    int moved = FALSE;
    sqlite3_file_control(self->handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

static int wait_for_lock(void *data, int tries)
{
    const RlsDb *self = data;
    if (tries == WAIT_QUIETLY)
        rls_note("waiting for another process to finish with %s", self->name);
    sqlite3_sleep(WAIT_STEP_MS);
    return tries < WAIT_AT_MOST && !was_replaced(self);
}

static void finalize(gpointer statement)
{
    sqlite3_finalize(statement);
}

static void connect_to_file(RlsDb *self)
{
    if (note(self, sqlite3_open_v2(self->file, &self->handle, self->flags, NULL)))
        sqlite3_busy_handler(self->handle, wait_for_lock, self);
}

RlsDb *rls_db_open(const char *path, const char *shown_as, gboolean create, GError **error)
{
    /* Counting its memory takes SQLite a lock for each allocation. Only the first call has an effect. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    g_autoptr(RlsDb) self = g_new0(RlsDb, 1);
    self->name = g_strdup(shown_as);
    self->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    /* An absolute path is never taken for a URI. Readers open for writing too, where they may, since only so
     * can SQLite roll back after a killed writer. */
    self->file = path ? g_canonicalize_filename(path, NULL) : g_strdup(":memory:");
    self->flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
    connect_to_file(self);
    return rls_db_check(self, error) ? g_steal_pointer(&self) : NULL;
}

RlsDb *rls_db_copy(RlsDb *self, const char *path, GError **error)
{
    g_autoptr(RlsDb) copy = rls_db_open(path, self->name, TRUE, error);
    if (!copy)
        return NULL;
    /* A copy that fails is thrown away, and needs no journal. */
    if (path)
        rls_db_script(copy, "PRAGMA journal_mode = OFF");
    sqlite3_backup *backup = sqlite3_backup_init(copy->handle, "main", self->handle, "main");
    int result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy->handle);
    sqlite3_backup_finish(backup);
    note(copy, result);
    return rls_db_check(copy, error) ? g_steal_pointer(&copy) : NULL;
}

void rls_db_begin(RlsDb *self, const char *sql)
{
    rls_db_script(self, sql);
    for (guint i = 0; i < MAX_REOPENINGS && was_replaced(self); i++) {
        /* A statement would keep the old file open, and locked. */
        g_hash_table_remove_all(self->statements);
        sqlite3_close(self->handle);
        g_clear_error(&self->fault);
        connect_to_file(self);
        if (self->fault)
            return;
        rls_db_script(self, sql);
    }
}

void rls_db_free(RlsDb *self)
{
    g_hash_table_unref(self->statements);
    sqlite3_close(self->handle);
    g_clear_error(&self->fault);
    g_free(self->name);
    g_free(self->file);
    g_free(self);
}

const char *rls_db_get_name(const RlsDb *self)
{
    return self->name;
}

sqlite3 *rls_db_get_handle(const RlsDb *self)
{
    return self->handle;
}

gboolean rls_db_check(const RlsDb *self, GError **error)
{
    if (self->fault)
        g_propagate_error(error, g_error_copy(self->fault));
    return self->fault == NULL;
}

sqlite3_stmt *rls_db_query(RlsDb *self, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = g_hash_table_lookup(self->statements, sql);
    if (!statement && !self->fault && note(self, sqlite3_prepare_v2(self->handle, sql, -1, &statement, NULL)))
        g_hash_table_insert(self->statements, g_strdup(sql), statement);
    if (self->fault)
        return NULL;
    sqlite3_reset(statement);
    va_list values;
    va_start(values, types);
    for (int i = 0; types[i]; i++) {
        if (types[i] == 's')
            sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_TRANSIENT);
        else
            rls_db_bind_integer(statement, i + 1, va_arg(values, gint64));
    }
    va_end(values);
    return statement;
}

gboolean rls_db_next(RlsDb *self, sqlite3_stmt *statement)
{
    if (!statement || self->fault)
        return FALSE;
    int result = sqlite3_step(statement);
    note(self, result);
    if (result != SQLITE_ROW)
        sqlite3_reset(statement);
    return result == SQLITE_ROW;
}

gint64 rls_db_finish(RlsDb *self, sqlite3_stmt *statement)
{
    if (!rls_db_next(self, statement))
        return 0;
    gint64 first = sqlite3_column_int64(statement, 0);
    while (rls_db_next(self, statement))
        continue;
    return first;
}

void rls_db_script(RlsDb *self, const char *sql)
{
    if (!self->fault)
        note(self, sqlite3_exec(self->handle, sql, NULL, NULL, NULL));
}

void rls_db_sync(RlsDb *self)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(self->handle, NULL, SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    if (!self->fault && file && file->pMethods &&
        file->pMethods->xSync(file, SQLITE_SYNC_NORMAL) != SQLITE_OK)
        rls_fail_errno(&self->fault, self->name, "write");
}

void rls_db_bind_integer(sqlite3_stmt *statement, int place, gint64 value)
{
    if (value == RLS_UNKNOWN)
        sqlite3_bind_null(statement, place);
    else
        sqlite3_bind_int64(statement, place, value);
}

const char *rls_db_get_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

gint64 rls_db_get_integer(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL ? RLS_UNKNOWN
                                                                 : sqlite3_column_int64(statement, column);
}

int rls_db_column(sqlite3_stmt *row, const char *name)
{
    /* Callers mostly read columns from left to right, so the search starts after the last one found. */
    static _Thread_local int last;
    int count = sqlite3_column_count(row);
    for (int i = 1; i <= count; i++)
        if (g_strcmp0(sqlite3_column_name(row, (last + i) % count), name) == 0)
            return last = (last + i) % count;
    g_error("no column %s in: %s", name, sqlite3_sql(row));
}

const char *rls_db_text(sqlite3_stmt *row, const char *name)
{
    return rls_db_get_text(row, rls_db_column(row, name));
}

gint64 rls_db_integer(sqlite3_stmt *row, const char *name)
{
    return rls_db_get_integer(row, rls_db_column(row, name));
}

double rls_db_real(sqlite3_stmt *row, const char *name)
{
    int column = rls_db_column(row, name);
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN : sqlite3_column_double(row, column);
}

gboolean rls_db_flag(sqlite3_stmt *row, const char *name)
{
    return sqlite3_column_int(row, rls_db_column(row, name)) != 0;
}
