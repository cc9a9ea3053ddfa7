#include "plot_index/query/where.h"

#include <string.h>

#include "plot_index/query/chosen.sql.h"
#include "plot_index/query/metadata-key.sql.h"

/* These columns never mean a key of the metadata. Any other does, if there is such a key. */
static const char *const run_columns[] = {"run", "workload", "config", "repetition", "status", NULL};
static const char *const part_columns[] = {"machine", "process", "phase", "format", NULL};
static const char *const name_columns[] = {
    "operation", "category", "resource",     "thread",           "parent", "device", "kernel",
    "kind",      "function", "overlap_type", "resource_overlap", "path",   "file",   NULL};
/* The other columns that choose parts. */
static const char *const process_columns[] = {"role", "title", "rank", "steps", "events", NULL};

static gboolean lists(GPtrArray *columns, const char *column)
{
    return g_ptr_array_find_with_equal_func(columns, column, g_str_equal, NULL);
}

void rls_row_filter_init(RlsRowFilter *self)
{
    *self = (RlsRowFilter){g_ptr_array_new(), g_ptr_array_new()};
    const char *const *const known[] = {run_columns, part_columns, process_columns, name_columns};
    for (guint i = 0; i < G_N_ELEMENTS(known); i++)
        for (const char *const *column = known[i]; *column; column++)
            rls_row_filter_declare(self, *column, FALSE);
}

void rls_row_filter_clear(RlsRowFilter *self)
{
    g_ptr_array_unref(self->columns);
    g_ptr_array_unref(self->printed_columns);
    g_free(self->conditions);
}

void rls_row_filter_declare(RlsRowFilter *self, const char *column, gboolean is_printed)
{
    if (!lists(self->columns, column))
        g_ptr_array_add(self->columns, (gpointer)column);
    if (is_printed)
        g_ptr_array_add(self->printed_columns, (gpointer)column);
}

/* The pattern of a condition on that column, or NULL. */
static const char *pattern_for(const char *condition, const char *column)
{
    gsize size = strlen(column);
    return g_ascii_strncasecmp(condition, column, size) == 0 && condition[size] == '=' ? condition + size + 1
                                                                                       : NULL;
}

gboolean rls_row_filter_mentions(const RlsRowFilter *self, const char *column)
{
    for (char *const *condition = self->conditions; *condition; condition++)
        if (pattern_for(*condition, column))
            return TRUE;
    return FALSE;
}

static gboolean is_same_number(const char *pattern, const char *value)
{
    char *pattern_end = NULL, *value_end = NULL;
    return g_ascii_strtod(pattern, &pattern_end) == g_ascii_strtod(value, &value_end) &&
           pattern_end > pattern && value_end > value && !*pattern_end && !*value_end;
}

/* A name such as "conv[0]" also matches itself. */
gboolean rls_where_admits(char *const *where, const char *column, const char *value, gboolean is_number)
{
    gboolean asked = FALSE;
    for (; where && *where; where++) {
        const char *pattern = pattern_for(*where, column);
        if (pattern && (g_str_equal(pattern, value) || sqlite3_strglob(pattern, value) == 0 ||
                        (is_number && is_same_number(pattern, value))))
            return TRUE;
        asked |= pattern != NULL;
    }
    return !asked;
}

gboolean rls_where_check(char *const *where, GError **error)
{
    for (; where && *where; where++) {
        if (!strchr(*where, '=')) {
            g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE,
                        "--where needs COLUMN=GLOB, such as 'workload=ppo*', not '%s'", *where);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean fail_column(RlsDb *db, const RlsRowFilter *rows, const char *column, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (guint i = 0; i < rows->columns->len; i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "", (const char *)rows->columns->pdata[i]);
    for (sqlite3_stmt *row = rls_db_query(db, "SELECT name FROM metadata_columns LIMIT 20", "");
         rls_db_next(db, row);)
        g_string_append_printf(known, ", %s", rls_db_text(row, "name"));
    g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE, "--where: there is no column '%s'; choose from %s", column,
                known->str);
    return FALSE;
}

static void give_matches(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    int type = sqlite3_value_type(values[1]);
    const char *value = (const char *)sqlite3_value_text(values[1]);
    sqlite3_result_int(
        context, rls_where_admits(sqlite3_user_data(context), (const char *)sqlite3_value_text(values[0]),
                                  value ? value : "", type == SQLITE_INTEGER || type == SQLITE_FLOAT));
}

/* The key of the metadata that the column shows, or NULL. */
static char *dup_metadata_key(RlsDb *db, const char *column)
{
    char *key = NULL;
    for (sqlite3_stmt *row = rls_db_query(db, metadata_key_sql, "s", column); rls_db_next(db, row);)
        key = g_strdup(rls_db_text(row, "key"));
    return key;
}

const char *rls_where_skip_prefix(const char *column)
{
    while (g_str_has_prefix(column, "process_"))
        column += strlen("process_");
    return column;
}

static gboolean add_condition(char *condition, RlsDb *db, RlsRowFilter *rows, sqlite3_str *sql,
                              GError **error)
{
    g_autofree char *column = g_ascii_strdown(condition, (gssize)strcspn(condition, "="));
    g_autofree char *key = NULL;
    const char *fact = rls_where_skip_prefix(column);
    if (g_strv_contains(run_columns, column))
        sqlite3_str_appendf(sql, " AND run_id IN (SELECT id FROM run_list WHERE matches(%Q, %s))", column,
                            column);
    else if (g_strv_contains(part_columns, column))
        sqlite3_str_appendf(sql, " AND matches(%Q, %s)", column, column);
    else if (!g_strv_contains(name_columns, column) && (key = dup_metadata_key(db, column)))
        sqlite3_str_appendf(
            sql, " AND run_id IN (SELECT run_id FROM run_metadata WHERE key = %Q AND matches(%Q, value))",
            key, column);
    else if (g_strv_contains(process_columns, fact) && !lists(rows->printed_columns, column))
        sqlite3_str_appendf(sql, " AND matches(%Q, %s)", column, fact);
    else if (lists(rows->columns, column))
        rows->conditions[g_strv_length(rows->conditions)] = condition;
    else
        return rls_db_check(db, error) && fail_column(db, rows, column, error);
    return TRUE;
}

gboolean rls_where_choose(char *const *where, RlsDb *db, RlsRowFilter *rows, GError **error)
{
    g_free(rows->conditions);
    rows->conditions = g_new0(char *, where ? g_strv_length((char **)where) + 1 : 1);
    sqlite3_create_function(rls_db_get_handle(db), "matches", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                            (gpointer)where, give_matches, NULL, NULL);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "CREATE TEMP TABLE chosen AS SELECT * FROM named_parts WHERE 1");
    gboolean understood = TRUE;
    for (; understood && where && *where; where++)
        understood = add_condition(*where, db, rows, sql, error);
    sqlite3_str_appendf(sql, " ORDER BY position;\n%s", chosen_sql);
    char *text = sqlite3_str_finish(sql);
    if (understood)
        rls_db_script(db, text);
    sqlite3_free(text);
    return understood && rls_db_check(db, error);
}
