/* Each corrected config's mean total as a stack: the corrected time, then every source of overhead. */
#include <math.h>

#include "common/format.h"
#include "report/tables/correction-private.h"
#include "report/tables/statistics.h"

#define CORRECTED "Corrected time"
#define UNNAMED_SOURCE "Profiling" /* of a correction that another tool made */

enum {
    WORKLOAD,
    CONFIG,
    REPETITIONS,
    BASIS,
    SOURCE,
    EVENTS,
    SECONDS,
    TOTAL_SECONDS,
    CORRECTED_SECONDS,
    BASELINE_SECONDS,
    BIAS,
    CI_LOW,
    CI_HIGH
};

static const RlsColumn columns[] = {
    {"workload", RLS_TYPE_TEXT},
    {"config", RLS_TYPE_TEXT},
    {"repetitions", RLS_TYPE_INTEGER},
    {"basis", RLS_TYPE_TEXT},
    {"source", RLS_TYPE_TEXT},
    {"events", RLS_TYPE_INTEGER},
    {"seconds", RLS_TYPE_SECONDS},
    {"total_seconds", RLS_TYPE_SECONDS},
    {"corrected_seconds", RLS_TYPE_SECONDS},
    {"baseline_seconds", RLS_TYPE_SECONDS},
    {"bias_percent", RLS_TYPE_PERCENT},
    {"ci_low", RLS_TYPE_PERCENT},
    {"ci_high", RLS_TYPE_PERCENT},
    {NULL},
};

/* Summed over the repetitions. */
typedef struct {
    double events, seconds;
} Source;

typedef struct {
    RlsTable *table;
    const RlsDrivenConfig *config;
    RlsSample totals, corrected, baseline;
    GTree *sources; /* by name */
} Stack;

static int compare_names(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    return rls_compare_natural(a, b);
}

/* Leaves out a run that was not corrected. */
static void add_run(Stack *self, RlsDb *db, const RlsDrivenRun *run)
{
    static const char query[] =
        "SELECT source, events, ns FROM deductions WHERE part = ?1 UNION ALL"
        " SELECT '" UNNAMED_SOURCE
        "', NULL, removed FROM (SELECT sum(1.0 * (ns - corrected_ns)) AS removed FROM cells"
        " WHERE part = ?1) WHERE removed NOT NULL AND ?1 NOT IN (SELECT id FROM "
        "parts WHERE id = ?1 AND format = 'rls')";
    gboolean is_corrected = FALSE;
    double overhead = 0;
    for (guint i = 0; i < run->parts->len; i++) {
        sqlite3_stmt *row = rls_db_query(db, query, "i", g_array_index(run->parts, gint64, i));
        while (rls_db_next(db, row)) {
            Source *source = g_tree_lookup(self->sources, rls_db_get_text(row, 0));
            if (!source)
                g_tree_insert(self->sources, g_strdup(rls_db_get_text(row, 0)), source = g_new0(Source, 1));
            double seconds = run->scale * sqlite3_column_double(row, 2) / 1e9;
            source->events +=
                sqlite3_column_type(row, 1) == SQLITE_NULL ? NAN : sqlite3_column_double(row, 1);
            source->seconds += seconds;
            overhead += seconds;
            is_corrected = TRUE;
        }
    }
    if (is_corrected) {
        rls_sample_add(&self->totals, run->total);
        rls_sample_add(&self->corrected, run->total - overhead);
    }
}

static void add_row(const Stack *self, const char *source, double events, double seconds)
{
    RlsTable *table = self->table;
    guint row = rls_table_add_row(table);
    rls_table_set_text(table, row, WORKLOAD, self->config->workload);
    rls_table_set_text(table, row, CONFIG, self->config->config);
    rls_table_set_integer(table, row, REPETITIONS, self->totals.count);
    rls_table_set_text(table, row, BASIS, self->config->basis);
    rls_table_set_text(table, row, SOURCE, source);
    rls_table_set_number(table, row, EVENTS, round(events));
    rls_table_set_number(table, row, SECONDS, seconds);
    rls_table_set_number(table, row, TOTAL_SECONDS, self->totals.mean);
    rls_table_set_number(table, row, CORRECTED_SECONDS, self->corrected.mean);
    if (self->baseline.count == 0)
        return;
    double base = self->baseline.mean, bias = self->corrected.mean - base;
    double margin = rls_sample_get_margin(&self->corrected, &self->baseline);
    rls_table_set_number(table, row, BASELINE_SECONDS, base);
    rls_table_set_number(table, row, BIAS, 100 * bias / base);
    rls_table_set_number(table, row, CI_LOW, 100 * (bias - margin) / base);
    rls_table_set_number(table, row, CI_HIGH, 100 * (bias + margin) / base);
}

static void add_config(RlsDb *db, RlsTable *table, const RlsDrivenConfig *config)
{
    g_autoptr(GTree) sources = g_tree_new_full(compare_names, NULL, g_free, g_free);
    Stack stack = {table, config, .sources = sources};
    for (guint i = 0; i < config->runs->len; i++)
        add_run(&stack, db, &g_array_index(config->runs, RlsDrivenRun, i));
    if (stack.totals.count == 0)
        return;
    for (guint i = 0; config->baseline && i < config->baseline->len; i++)
        rls_sample_add(&stack.baseline, g_array_index(config->baseline, RlsDrivenRun, i).total);

    add_row(&stack, CORRECTED, NAN, stack.corrected.mean);
    for (GTreeNode *node = g_tree_node_first(sources); node; node = g_tree_node_next(node)) {
        const Source *source = g_tree_node_value(node);
        add_row(&stack, g_tree_node_key(node), source->events / stack.totals.count,
                source->seconds / stack.totals.count);
    }
}

RlsTable *rls_make_correction(RlsDataset *dataset, GError **error)
{
    g_autoptr(GArray) configs = rls_dataset_new_driven_configs(dataset, error);
    if (!configs)
        return NULL;
    RlsTable *table = rls_table_new("correction", columns);
    for (guint i = 0; i < configs->len; i++) {
        const RlsDrivenConfig *config = &g_array_index(configs, RlsDrivenConfig, i);
        if (config->runs != config->baseline)
            add_config(dataset->db, table, config);
    }
    return table;
}
