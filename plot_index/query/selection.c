#include "plot_index/query/selection.h"

#include <string.h>

#include "plot_index/indexer/indexer.h"
#include "plot_index/query/reread.h"

static const char *const part_columns[] = {"run",     "workload", "config", "repetition", "machine",
                                           "process", "phase",    "format", "status",     NULL};
static const char *const row_columns[] = {
    "operation", "category", "resource",     "thread",           "parent", "device", "kernel",
    "kind",      "function", "overlap_type", "resource_overlap", "path",   "file",   NULL};

GOptionEntry *rls_selection_new_options(RlsSelection *self)
{
    const GOptionEntry options[] = {
        {"index", 0, 0, G_OPTION_ARG_FILENAME, &self->index,
         "The index to read (default: $RLS_INDEX, else " RLS_DEFAULT_INDEX ")", "FILE"},
        {"where", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->where,
         "Keep what matches; repeat a column for alternatives", "COLUMN=GLOB"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &self->baseline,
         "The config that overhead is measured against (default: uninstrumented)", "CONFIG"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &self->from,
         "Leave out the first TIME of each run, such as 500ms or 2min", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &self->to,
         "Leave out what comes later than TIME after each run's start", "TIME"},
        {"steps", 0, 0, G_OPTION_ARG_FILENAME, &self->steps, "Keep only these steps, such as 7, 7-9 or 7-",
         "RANGE"},
        {"all-phases", 0, 0, G_OPTION_ARG_NONE, &self->all_phases, "Count startup and shutdown in totals too",
         NULL},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &self->strict, "Exit with status 1 if the data has any problem",
         NULL},
        {NULL},
    };
    return g_memdup2(options, sizeof options);
}

void rls_selection_clear(RlsSelection *self)
{
    g_clear_pointer(&self->index, g_free);
    g_clear_pointer(&self->where, g_strfreev);
    g_clear_pointer(&self->baseline, g_free);
    g_clear_pointer(&self->from, g_free);
    g_clear_pointer(&self->to, g_free);
    g_clear_pointer(&self->steps, g_free);
}

/* The pattern of a condition on that column, or NULL. */
static const char *pattern_for(const char *condition, const char *column)
{
    gsize size = strlen(column);
    return g_ascii_strncasecmp(condition, column, size) == 0 && condition[size] == '=' ? condition + size + 1
                                                                                       : NULL;
}

gboolean rls_selection_admits(const RlsSelection *self, const char *column, const char *value)
{
    gboolean asked = FALSE;
    for (guint i = 0; self->where && self->where[i]; i++) {
        const char *pattern = pattern_for(self->where[i], column);
        if (!pattern || !g_strv_contains(row_columns, column))
            continue;
        if (g_str_equal(pattern, value) || sqlite3_strglob(pattern, value) == 0)
            return TRUE;
        asked = TRUE;
    }
    return !asked;
}

static gboolean fail_column(RlsDb *db, const char *column, GError **error)
{
    g_autofree char *parts = g_strjoinv(", ", (char **)part_columns),
                    *rows = g_strjoinv(", ", (char **)row_columns);
    g_autoptr(GString) known = g_string_new(parts);
    sqlite3_stmt *row = rls_db_query(db, "SELECT name FROM metadata_columns LIMIT 20", "");
    while (rls_db_next(db, row))
        g_string_append_printf(known, ", %s", rls_db_get_text(row, 0));
    g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE, "--where: there is no column '%s'; choose from %s, %s",
                column, known->str, rows);
    return FALSE;
}

/* A name such as "conv[0]" also matches itself. */
static void append_alternatives(const RlsSelection *self, const char *column, const char *value,
                                sqlite3_str *sql)
{
    sqlite3_str_appendall(sql, "(0");
    for (guint i = 0; self->where[i]; i++) {
        const char *pattern = pattern_for(self->where[i], column);
        if (pattern)
            sqlite3_str_appendf(sql, " OR %s GLOB %Q OR %s = %Q", value, pattern, value, pattern);
    }
    sqlite3_str_appendall(sql, ")");
}

static gboolean append_condition(const RlsSelection *self, RlsDb *db, const char *condition, sqlite3_str *sql,
                                 GError **error)
{
    g_autofree char *column = g_ascii_strdown(condition, (gssize)strcspn(condition, "="));
    if (g_strv_contains(row_columns, column))
        return TRUE;
    if (g_strv_contains(part_columns, column)) {
        g_autofree char *value = g_strdup_printf("ifnull(CAST(%s AS TEXT), '')", column);
        /* A condition on a run's own column is tried on the short list of runs first. */
        gboolean of_run =
            !g_strv_contains((const char *[]){"machine", "process", "phase", "format", NULL}, column);
        sqlite3_str_appendall(sql, of_run ? " AND run_id IN (SELECT id FROM run_list WHERE " : " AND (");
        append_alternatives(self, column, value, sql);
        sqlite3_str_appendall(sql, ")");
        return TRUE;
    }
    static const char key[] = "lower(ifnull((SELECT name FROM metadata_columns c WHERE c.key = m.key), key))";
    g_autofree char *exists = g_strdup_printf("SELECT 1 FROM run_metadata m WHERE %s = ? LIMIT 1", key);
    if (!rls_db_run(db, exists, "s", column))
        return rls_db_check(db, error) && fail_column(db, column, error);
    sqlite3_str_appendf(sql, " AND run_id IN (SELECT run_id FROM run_metadata m WHERE %s = %Q AND ", key,
                        column);
    append_alternatives(self, column, "CAST(value AS TEXT)", sql);
    sqlite3_str_appendall(sql, ")");
    return TRUE;
}

static gboolean choose(const RlsSelection *self, RlsDb *db, GError **error)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "CREATE TEMP TABLE chosen AS SELECT * FROM named_parts WHERE 1");
    gboolean understood = TRUE;
    for (guint i = 0; understood && self->where && self->where[i]; i++)
        understood = append_condition(self, db, self->where[i], sql, error);
    /* The problems of a file that gave no part belong to no run, and so to every selection. */
    sqlite3_str_appendall(sql, " ORDER BY position;"
                               "CREATE TEMP VIEW chosen_problems AS SELECT * FROM problems p"
                               " WHERE unit IN (SELECT unit FROM chosen)"
                               " OR NOT EXISTS (SELECT 1 FROM parts WHERE parts.unit = p.unit)");
    char *text = sqlite3_str_finish(sql);
    if (understood)
        rls_db_script(db, text);
    sqlite3_free(text);
    return understood && rls_db_check(db, error);
}

static RlsDb *open_paths(char **paths, gboolean quiet, int *status, GError **error)
{
    if (!paths[1] && g_file_test(paths[0], G_FILE_TEST_IS_REGULAR) && rls_store_recognise(paths[0]))
        return rls_store_open_for_reading(paths[0], error);
    g_autoptr(RlsDb) db = rls_store_open_for_writing(NULL, "the given paths", error);
    if (!db)
        return NULL;
    RlsIndexTally tally = rls_indexer_run(db, paths, &(RlsIndexOptions){.quiet = quiet});
    if (tally.errors > 0)
        *status = RLS_EXIT_FAILED;
    if (!rls_store_commit(db, TRUE, error))
        return NULL;
    if (rls_db_run(db, "SELECT count(*) FROM run_parts", "") > 0)
        return g_steal_pointer(&db);
    g_set_error(error, RLS_ERROR, RLS_ERROR_EMPTY, "found no run in %s%s; " RLS_NOTHING_FOUND_ADVICE,
                paths[0], paths[1] ? " or the other paths" : "");
    return NULL;
}

static RlsDb *open_index(const char *path, GError **error)
{
    static const char advice[] =
        "record a run with 'rls-prof -o out -- COMMAND' and index it with 'rls-index out', "
        "or name a trace or its folder on the command line";
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        rls_fail(error, "%s: there is no index yet; %s", path, advice);
        return NULL;
    }
    g_autoptr(RlsDb) db = rls_store_open_for_reading(path, error);
    if (!db || rls_db_run(db, "SELECT 1 FROM run_parts LIMIT 1", ""))
        return g_steal_pointer(&db);
    if (rls_db_check(db, error))
        g_set_error(error, RLS_ERROR, RLS_ERROR_EMPTY, "%s: the index holds no run; %s", path, advice);
    return NULL;
}

RlsDb *rls_selection_open(const RlsSelection *self, char **paths, int *status, GError **error)
{
    for (guint i = 0; self->where && self->where[i]; i++) {
        if (!strchr(self->where[i], '=')) {
            g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE,
                        "--where needs COLUMN=GLOB, such as 'workload=ppo*', not '%s'", self->where[i]);
            return NULL;
        }
    }
    RlsWindow window;
    if (!rls_window_parse(&window, self->from, self->to, self->steps, error))
        return NULL;
    *status = RLS_EXIT_OK;
    g_autoptr(RlsDb) db = paths && *paths ? open_paths(paths, self->quiet, status, error)
                                          : open_index(rls_store_choose_path(self->index), error);
    if (!db || !choose(self, db, error))
        return NULL;
    if (self->where && !rls_db_run(db, "SELECT 1 FROM chosen LIMIT 1", "")) {
        g_autofree char *conditions = g_strjoinv(" --where ", self->where);
        g_set_error(error, RLS_ERROR, RLS_ERROR_EMPTY,
                    "no run matches --where %s; 'rls-report --table runs' lists them all", conditions);
        return NULL;
    }
    if (self->from || self->to || self->steps) {
        g_autoptr(RlsDb) whole = db;
        db = rls_reread_narrow(whole, &window, error);
        if (!db || !choose(self, db, error))
            return NULL;
    }
    if (self->strict &&
        rls_db_run(db, "SELECT 1 FROM chosen_problems WHERE " RLS_IS_FAULT_SQL " LIMIT 1", ""))
        *status = RLS_EXIT_FAILED;
    return g_steal_pointer(&db);
}
