/* What to tell a user whose workload has no baseline. */
#include "report/tables/dataset.h"

enum {
    MOST_CONFIGS_NAMED = 20
};

char *rls_overhead_dup_advice(const RlsTable *overhead)
{
    guint rows = rls_table_count_rows(overhead), row = 0;
    guint workload = rls_table_column(overhead, "workload"), config = rls_table_column(overhead, "config");
    while (row < rows && !rls_table_is_empty(overhead, row, rls_table_column(overhead, "baseline")))
        row++;
    if (rows == 0)
        return g_strdup(
            "no run finished, so there is no overhead; 'rls-report --table runs' shows each run's status");
    if (row == rows)
        return NULL;
    g_autoptr(GString) configs = g_string_new(NULL);
    guint count = rls_table_find_group_end(overhead, row, workload, workload) - row;
    for (guint i = 0; i < MIN(count, MOST_CONFIGS_NAMED); i++)
        g_string_append_printf(configs, "%s%s", i ? ", " : "", rls_table_get_text(overhead, row + i, config));
    if (count > MOST_CONFIGS_NAMED)
        g_string_append_printf(configs, " and %u more", count - MOST_CONFIGS_NAMED);
    return g_strdup_printf(
        "workload '%s' has no baseline to measure overhead against; record one with "
        "'rls-prof --mode off,trace -- COMMAND', or pick one with --baseline from: %s. --where can leave "
        "a baseline out, and a window of --from and --to has none",
        rls_table_get_text(overhead, row, workload), configs->str);
}
