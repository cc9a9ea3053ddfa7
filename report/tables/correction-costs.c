/* What one event of each kind costs, from the runs "calibration_<kind>", which record only that kind. The
 * runs "calibration_gpu" split the kind "cuda" by function. */
#include <math.h>
#include <string.h>

#include "plot_index/store/correct.h"
#include "report/tables/correction-private.h"
#include "report/tables/statistics.h"

#define CONFIG_PREFIX "calibration_"
#define CUDA_KIND "cuda"
#define GPU_KIND "gpu"
#define OF_CALL_SQL "FROM functions WHERE part = ? AND function = ? AND category = '" RLS_CUDA "'"
/* For normal noise: the deviation for each median absolute deviation, times the median's error for the
 * mean's. */
#define MEDIAN_ERROR_FACTOR (1.4826 * 1.2533)

enum {
    WORKLOAD,
    KIND,
    REPETITIONS,
    EVENTS,
    COST,
    ERROR
};

static const RlsColumn columns[] = {
    {"workload", RLS_TYPE_TEXT},
    {"kind", RLS_TYPE_TEXT},
    {"repetitions", RLS_TYPE_INTEGER},
    {"events", RLS_TYPE_INTEGER},
    {"cost_ns", RLS_TYPE_REAL},
    {"error_ns", RLS_TYPE_REAL},
    {NULL},
};

static gint64 count_events(RlsDb *db, const RlsDrivenRun *run, const char *kind)
{
    gint64 events = 0;
    for (guint i = 0; i < run->parts->len; i++)
        events += rls_correct_count_events(db, g_array_index(run->parts, gint64, i), kind);
    return events;
}

static const RlsDrivenRun *find_repetition(const GArray *runs, gint64 repetition)
{
    for (guint i = 0; i < runs->len; i++)
        if (g_array_index(runs, RlsDrivenRun, i).repetition == repetition)
            return &g_array_index(runs, RlsDrivenRun, i);
    return NULL;
}

static int compare_numbers(gconstpointer a, gconstpointer b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double find_median(GArray *numbers)
{
    g_array_sort(numbers, compare_numbers);
    return (g_array_index(numbers, double, (numbers->len - 1) / 2) +
            g_array_index(numbers, double, numbers->len / 2)) /
           2;
}

/* One kind's costs, a repetition at a time. */
typedef struct {
    GArray *values; /* double */
    RlsSample counts;
} Costs;

static void costs_add(Costs *self, double cost, double events)
{
    if (!self->values)
        self->values = g_array_new(FALSE, FALSE, sizeof(double));
    g_array_append_val(self->values, cost);
    rls_sample_add(&self->counts, events);
}

/* Frees the values. The median passes over a disturbed repetition. */
static void costs_finish(Costs *self, RlsTable *table, const char *workload, const char *kind)
{
    g_autoptr(GArray) costs = self->values;
    if (!costs)
        return;
    double median = find_median(costs);
    for (guint i = 0; i < costs->len; i++)
        g_array_index(costs, double, i) = fabs(g_array_index(costs, double, i) - median);
    guint row = rls_table_add_row(table);
    rls_table_set_text(table, row, WORKLOAD, workload);
    rls_table_set_text(table, row, KIND, kind);
    rls_table_set_integer(table, row, REPETITIONS, costs->len);
    rls_table_set_integer(table, row, EVENTS, llround(self->counts.mean));
    rls_table_set_number(table, row, COST, median);
    if (costs->len > 1)
        rls_table_set_number(table, row, ERROR, MEDIAN_ERROR_FACTOR * find_median(costs) / sqrt(costs->len));
}

/* Sets the run against the baseline that ran next to it. Returns its events, or 0 if it gives no cost. */
static double measure(RlsDb *db, const RlsDrivenConfig *config, const RlsDrivenRun *run, const char *kind,
                      double *cost)
{
    const RlsDrivenRun *baseline = run ? find_repetition(config->baseline, run->repetition) : NULL;
    double events = baseline ? (double)count_events(db, run, kind) : 0;
    *cost = baseline && events > 0 ? 1e9 * (run->total - baseline->total) / (events * run->scale) : 0;
    return events;
}

static void add_cost(RlsDb *db, RlsTable *table, const RlsDrivenConfig *config, const char *kind)
{
    Costs costs = {0};
    for (guint i = 0; i < config->runs->len; i++) {
        double cost, events = measure(db, config, &g_array_index(config->runs, RlsDrivenRun, i), kind, &cost);
        if (events > 0)
            costs_add(&costs, cost, events);
    }
    costs_finish(&costs, table, config->workload, kind);
}

/* Returns how often the run called the function. */
static double time_call(RlsDb *db, const RlsDrivenRun *run, const char *function, double *mean_ns)
{
    double count = 0, ns = 0;
    for (guint i = 0; run && i < run->parts->len; i++) {
        gint64 part = g_array_index(run->parts, gint64, i);
        count += (double)rls_db_run(db, "SELECT total(count) " OF_CALL_SQL, "is", part, function);
        ns += (double)rls_db_run(db, "SELECT round(total(self_ns)) " OF_CALL_SQL, "is", part, function);
    }
    *mean_ns = count > 0 ? ns / count : 0;
    return count;
}

/* A function costs what every CUDA call does, plus the time by which it grows once the GPU's work is recorded
 * too. One that waits for the GPU can shrink instead, which is no gain. */
static void add_call_cost(RlsDb *db, RlsTable *table, const RlsDrivenConfig *calls,
                          const RlsDrivenConfig *all, const char *function)
{
    Costs costs = {0};
    for (guint i = 0; i < all->runs->len; i++) {
        const RlsDrivenRun *with = &g_array_index(all->runs, RlsDrivenRun, i);
        const RlsDrivenRun *without = find_repetition(calls->runs, with->repetition);
        double common, with_ns, without_ns, events = time_call(db, with, function, &with_ns);
        if (events > 0 && time_call(db, without, function, &without_ns) > 0 &&
            measure(db, calls, without, CUDA_KIND, &common) > 0)
            costs_add(&costs, common + fmax(with_ns - without_ns, 0), events);
    }
    costs_finish(&costs, table, all->workload, function);
}

static void add_call_costs(RlsDb *db, RlsTable *table, const GArray *configs, const RlsDrivenConfig *all)
{
    for (guint i = 0; i < configs->len; i++) {
        const RlsDrivenConfig *calls = &g_array_index(configs, RlsDrivenConfig, i);
        if (!g_str_equal(calls->workload, all->workload) ||
            !g_str_equal(calls->config, CONFIG_PREFIX CUDA_KIND))
            continue;
        sqlite3_stmt *row = rls_db_query(
            db, "SELECT DISTINCT function FROM functions WHERE category = '" RLS_CUDA "' ORDER BY 1", "");
        while (rls_db_next(db, row))
            add_call_cost(db, table, calls, all, rls_db_get_text(row, 0));
    }
}

RlsTable *rls_make_calibration(RlsDataset *dataset, GError **error)
{
    g_autoptr(GArray) configs = rls_dataset_new_driven_configs(dataset, error);
    if (!configs)
        return NULL;
    RlsTable *table = rls_table_new("calibration", columns);
    for (guint i = 0; i < configs->len; i++) {
        const RlsDrivenConfig *config = &g_array_index(configs, RlsDrivenConfig, i);
        if (config->baseline && g_str_equal(config->config, CONFIG_PREFIX GPU_KIND))
            add_call_costs(dataset->db, table, configs, config);
        else if (config->baseline && g_str_has_prefix(config->config, CONFIG_PREFIX))
            add_cost(dataset->db, table, config, config->config + strlen(CONFIG_PREFIX));
    }
    return table;
}
