/* The runs that a command was asked about, as named tables. */
#pragma once

#include "plot_index/query/selection.h"
#include "report/tables/table.h"

typedef struct RlsDataset RlsDataset;

/* Reads the index or, when there are paths, just those, leaving no index behind. Inputs that cannot be used
 * are named on standard error. Fails, saying what to do next, when no run is left. selection outlives
 * the dataset. */
RlsDataset *rls_dataset_open(const RlsSelection *selection, char **paths, GError **error);
void rls_dataset_free(RlsDataset *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsDataset, rls_dataset_free)

/* The status to exit with once the outputs are written: 1 if one of the paths could not be used. */
int rls_dataset_get_status(RlsDataset *self);

/* The names that rls_dataset_get_table() knows, in the order for a workbook. NULL-terminated. */
const char *const *rls_dataset_list_tables(void);
/* Made on first use and owned by the dataset. Each is declared in report/tables/declared. */
const RlsTable *rls_dataset_get_table(RlsDataset *self, const char *name, GError **error);
/* The same for a page or a workbook, in which a table that is declared @abridged adds up its smallest rows.
 */
const RlsTable *rls_dataset_get_abridged_table(RlsDataset *self, const char *name, GError **error);
/* The same for --json, which abridges only a table that is declared "@abridged always". */
const RlsTable *rls_dataset_get_json_table(RlsDataset *self, const char *name, GError **error);

/* For printing or saving a table: those of its rows that every condition of --where keeps. A table from
 * rls_dataset_get_table() may hold more, so that a report keeps its findings, problems and totals. The result
 * is table itself, or the dataset's. */
const RlsTable *rls_dataset_select_rows(RlsDataset *self, const RlsTable *table);

/* Where the time of a typical run went, split by any of "operation", "category" and "resource".
 *
 * Columns: workload, config, process, then those in by, then seconds, stddev_seconds, percent,
 * corrected_seconds and repetitions. Rows of one (workload, config, process) are adjacent and their percents
 * add up to 100. process is a part's own name, or a name such as "workers" or "ranks" for the mean of like
 * processes. Helpers, failed runs, startup, shutdown and runs that traced nothing (baselines) are left out.
 */
RlsTable *rls_dataset_new_mean_breakdown(RlsDataset *self, const char *const *by, GError **error);

/* What to do about the first workload of an overhead table that has no baseline. NULL if all have one. */
char *rls_overhead_dup_advice(const RlsTable *overhead);
