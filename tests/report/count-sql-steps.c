/* Prints how many instructions SQLite ran for each statement behind the tables and figures of some paths.
 * Unlike a time, the count is the same in every run. */
#include <stdio.h>

#include "report/tables/compare.h"
#include "report/tables/dataset-private.h"

static int print_steps(G_GNUC_UNUSED unsigned event, G_GNUC_UNUSED void *data, void *statement,
                       G_GNUC_UNUSED void *time)
{
    g_autofree char *sql = g_strescape(sqlite3_sql(statement), NULL);
    printf("%d %s\n", sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, TRUE), sql);
    return 0;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    const RlsSelection selection = {.quiet = TRUE};
    g_autoptr(RlsDataset) dataset = rls_dataset_open(&selection, argv + 1, &error);
    g_assert_no_error(error);
    sqlite3_trace_v2(rls_db_get_handle(dataset->db), SQLITE_TRACE_PROFILE, print_steps, NULL);
    for (const char *const *name = rls_dataset_list_tables(); *name && !error; name++)
        rls_dataset_get_table(dataset, *name, &error);
    const GPtrArray *queries = rls_queries_list(RLS_QUERIES_INTERNAL);
    for (guint i = 0; i < queries->len && !error; i++) {
        const RlsQuery *query = queries->pdata[i];
        for (guint flags = 0; flags < 2 && query->needs && query->columns->len > 0 && !error; flags++)
            rls_dataset_get_view(dataset, query->name, flags, &error);
    }
    g_assert_no_error(error);
    g_autoptr(RlsComparison) comparison = rls_comparison_new(dataset, dataset, 5, &error);
    g_assert_no_error(error);
    return 0;
}
