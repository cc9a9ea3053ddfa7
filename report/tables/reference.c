#include "report/tables/reference.h"

#include <string.h>

#include "report/tables/query.h"

enum {
    HELP_INDENT = 17,
    HELP_WIDTH = 80
};

static const char introduction[] =
    "# Tables\n\n"
    "<!-- Written by `rls-report --describe all > docs/tables.md`, from report/tables/declared and "
    "report/findings. -->\n\n"
    "Every figure, sheet and page is made from these tables, so they cannot disagree. `rls-report --table "
    "NAME` prints one as\nCSV, with every phase and every failed run, and `--where COLUMN=GLOB` selects by "
    "any column. [model.md](model.md) defines\nthe terms.\n\n"
    "Seconds have nine decimals, and percents run from 0 to 100. An empty value was not recorded. In CSV, "
    "text that a\nspreadsheet would run as a formula, such as `=2+3`, gets an apostrophe before it. Later "
    "releases may add columns at the end.\n\n"
    "Many tables begin with the columns of a *part*:\n\n";

static const char metadata_row[] =
    "| *metadata* | | A column for each key. A key with the name of a column of *part*, `runs` or "
    "`breakdown` gets "
    "`meta_` before it, except that `role`, `title` and `rank` themselves give way, as `process_rank`. |\n";

/* The columns from first to before end. */
static void append_columns(GString *out, const RlsQuery *query, guint first, guint end)
{
    g_string_append(out, "| Column | Type | Meaning |\n|---|---|---|\n");
    if (first > 0)
        g_string_append(out, "| *part* | | |\n");
    for (guint i = first; i < end; i++) {
        const RlsDeclaredColumn *column = &g_array_index(query->columns, RlsDeclaredColumn, i);
        g_string_append_printf(out, "| `%s` | %s | %s |\n", column->head.name, column->type_name,
                               column->description);
        if (i + 1 == query->metadata_place)
            g_string_append(out, metadata_row);
    }
}

static void append_table(GString *out, const RlsQuery *table, gboolean with_part_columns)
{
    g_string_append_printf(out, "## %s\n\n%s\n\n", table->name, table->description);
    append_columns(out, table, with_part_columns ? 0 : table->part_columns, table->columns->len);
    if (!g_str_equal(table->name, "findings"))
        return;
    g_string_append(out, "\n### Kinds of finding\n\n| Kind | Is found when |\n|---|---|\n");
    const GPtrArray *rules = rls_queries_list(RLS_QUERIES_FINDINGS);
    for (guint i = 0; i < rules->len; i++) {
        const RlsQuery *rule = rules->pdata[i];
        g_string_append_printf(out, "| `%s` | %s |\n", rule->name, rule->description);
    }
}

char *rls_tables_dup_reference(const char *name)
{
    const RlsQuery *table = name ? rls_queries_find(RLS_QUERIES_DECLARED, name) : NULL;
    if (name && !table)
        return NULL;
    const RlsQuery *runs = rls_queries_find(RLS_QUERIES_DECLARED, "runs");
    GString *out = g_string_new(table ? NULL : introduction);
    if (table)
        append_table(out, table, TRUE);
    else
        append_columns(out, runs, 0, runs->part_columns);
    const GPtrArray *tables = rls_queries_list(RLS_QUERIES_DECLARED);
    for (guint i = 0; !table && i < tables->len; i++)
        append_table(g_string_append_c(out, '\n'), tables->pdata[i], FALSE);
    return g_string_free(out, FALSE);
}

static void append_help(GString *out, const char *name, const RlsQuery *query, guint first, guint end)
{
    gsize line = out->len;
    g_string_append_printf(out, "  %-*s%s", HELP_INDENT - 3, name, first > 0 ? " PART" : "");
    for (guint i = first; i < end; i++) {
        const char *column = g_array_index(query->columns, RlsDeclaredColumn, i).head.name;
        if (out->len - line + strlen(column) >= HELP_WIDTH) {
            line = out->len + 1;
            g_string_append_printf(out, "\n%*s", HELP_INDENT - 1, "");
        }
        g_string_append_printf(out, " %s", column);
    }
    g_string_append_c(out, '\n');
}

char *rls_tables_dup_help(void)
{
    GString *out = g_string_new("Tables, and their columns:\n");
    const GPtrArray *tables = rls_queries_list(RLS_QUERIES_DECLARED);
    for (guint i = 0; i < tables->len; i++) {
        const RlsQuery *table = tables->pdata[i];
        append_help(out, table->name, table, table->part_columns, table->columns->len);
    }
    const RlsQuery *runs = rls_queries_find(RLS_QUERIES_DECLARED, "runs");
    append_help(out, "PART is", runs, 0, runs->part_columns);
    return g_string_free(out, FALSE);
}
