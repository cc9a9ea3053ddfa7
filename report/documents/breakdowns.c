#include "report/documents/breakdowns.h"

#include <math.h>

#include "common/format.h"
#include "plot_index/model/vocabulary.h"
#include "report/documents/pick.h"
#include "report/tables/reshape.h"

/* The row's workload and config, and process unless that is NULL. The separator is in no UTF-8 text. */
static char *new_key(const RlsTable *table, guint row, const char *process)
{
    return g_strjoin("\xff", rls_text_at(table, row, "workload"), rls_text_at(table, row, "config"), process,
                     NULL);
}

/* The keys of the processes that recorded the GPU, whether or not they used it. */
static GHashTable *find_gpu_recorders(const RlsTable *runs)
{
    GHashTable *keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint row = 0, busy = rls_table_column(runs, "gpu_busy_seconds"); row < rls_table_count_rows(runs);
         row++)
        if (!rls_table_is_empty(runs, row, busy) && g_str_equal(rls_text_at(runs, row, "status"), "ok"))
            g_hash_table_add(keys, new_key(runs, row, rls_text_at(runs, row, "process")));
    return keys;
}

static void free_breakdown(gpointer data)
{
    g_free(((RlsBreakdown *)data)->title);
    g_free(data);
}

static RlsBreakdown *new_breakdown(const RlsTable *cells, guint first, GHashTable *gpu_recorders)
{
    RlsBreakdown *one = g_new0(RlsBreakdown, 1);
    g_autofree char *key = new_key(cells, first, rls_text_at(cells, first, "process"));
    one->gpu_percent = g_hash_table_contains(gpu_recorders, key) ? 0 : NAN;
    one->first = first;
    one->end = rls_table_find_group_end(cells, first, rls_table_column(cells, "workload"),
                                        rls_table_column(cells, "process"));
    for (guint row = first; row < one->end; row++) {
        one->seconds += rls_number_at(cells, row, "seconds");
        one->corrected_seconds += rls_number_at(cells, row, "corrected_seconds");
        if (g_str_has_suffix(rls_text_at(cells, row, "resource"), RLS_GPU))
            one->gpu_percent = fmax(one->gpu_percent, 0) + rls_number_at(cells, row, "percent");
    }
    return one;
}

static double rank_as_driver(const RlsTable *cells, const RlsBreakdown *one)
{
    const char *process = rls_text_at(cells, one->first, "process");
    if (g_str_equal(process, "ranks"))
        return INFINITY;
    return g_str_equal(process, RLS_MAIN_PROCESS) ? G_MAXDOUBLE : one->seconds;
}

/* The rows from first to end are those of one workload. */
static void add_workload(RlsBreakdowns *self, guint first, guint end, GHashTable *gpu_recorders)
{
    const RlsTable *cells = self->cells;
    guint config = rls_table_column(cells, "config"), process = rls_table_column(cells, "process");
    gboolean by_config = FALSE, by_process = FALSE;
    for (guint row = first; row < end; row++) {
        by_config |= rls_table_get_text(cells, row, config) != rls_table_get_text(cells, first, config);
        by_process |= rls_table_get_text(cells, row, process) != rls_table_get_text(cells, first, process);
    }
    for (guint row = first; row < end;) {
        RlsBreakdown *one = new_breakdown(cells, row, gpu_recorders);
        const char *name = rls_table_get_text(cells, row, process);
        gboolean is_mean = g_str_equal(name, "ranks") || g_str_equal(name, "workers");
        GString *title = g_string_new(rls_text_at(cells, row, "workload"));
        if (by_config)
            g_string_append_printf(title, " · %s", rls_table_get_text(cells, row, config));
        if (is_mean || (by_process && *name))
            g_string_append_printf(title, " · %s%s", is_mean ? "mean of " : "", name);
        one->title = g_string_free(title, FALSE);
        g_ptr_array_add(self->all, one);
        RlsBreakdown *rival = (RlsBreakdown *)rls_breakdowns_find_driver(self, cells, row);
        one->is_driver = !rival || rank_as_driver(cells, one) > rank_as_driver(cells, rival);
        if (one->is_driver)
            g_hash_table_insert(self->drivers, new_key(cells, row, NULL), one);
        if (one->is_driver && rival)
            rival->is_driver = FALSE;
        row = one->end;
    }
}

/* Typed timings have nothing to break down. */
static gboolean has_traces(const RlsTable *runs)
{
    for (guint row = 0, format = rls_table_column(runs, "format"); row < rls_table_count_rows(runs); row++)
        if (!g_str_equal(rls_table_get_text(runs, row, format), "timings"))
            return TRUE;
    return FALSE;
}

RlsBreakdowns *rls_breakdowns_new(RlsDataset *dataset, GError **error)
{
    const RlsTable *runs = rls_dataset_get_table(dataset, "runs", error);
    if (!runs)
        return NULL;
    RlsTable *cells =
        has_traces(runs)
            ? rls_dataset_new_mean_breakdown(dataset, RLS_KEYS("operation", "category", "resource"), error)
            : rls_table_new("breakdown", NULL);
    if (!cells)
        return NULL;
    RlsBreakdowns *self = g_new(RlsBreakdowns, 1);
    *self = (RlsBreakdowns){cells, g_ptr_array_new_with_free_func(free_breakdown),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_autoptr(GHashTable) gpu_recorders = find_gpu_recorders(runs);
    for (guint first = 0, end = 0; first < rls_table_count_rows(cells); first = end) {
        guint workload = rls_table_column(cells, "workload");
        end = rls_table_find_group_end(cells, first, workload, workload);
        add_workload(self, first, end, gpu_recorders);
    }
    return self;
}

void rls_breakdowns_free(RlsBreakdowns *self)
{
    g_hash_table_unref(self->drivers);
    g_ptr_array_unref(self->all);
    rls_table_free(self->cells);
    g_free(self);
}

const RlsBreakdown *rls_breakdowns_find_driver(const RlsBreakdowns *self, const RlsTable *table, guint row)
{
    g_autofree char *key = new_key(table, row, NULL);
    return g_hash_table_lookup(self->drivers, key);
}

GPtrArray *rls_breakdowns_pick(const RlsBreakdowns *self, guint limit)
{
    g_autofree RlsPriority *priorities = g_new(RlsPriority, self->all->len);
    for (guint i = 0; i < self->all->len; i++) {
        const RlsBreakdown *one = self->all->pdata[i];
        priorities[i] = (RlsPriority){one->is_driver, one->seconds};
    }
    g_autofree gboolean *picked = rls_pick_highest(priorities, self->all->len, limit);
    GPtrArray *some = g_ptr_array_new();
    for (guint i = 0; i < self->all->len; i++)
        if (picked[i])
            g_ptr_array_add(some, self->all->pdata[i]);
    return some;
}

/* The time of one operation or category. */
typedef struct {
    const char *name; /* the table's own pointer, so equal names are equal pointers */
    double seconds, corrected_seconds, percent;
} NameTotal;

static void add_cell(NameTotal *total, const RlsTable *cells, guint row)
{
    total->seconds += rls_number_at(cells, row, "seconds");
    total->corrected_seconds += rls_number_at(cells, row, "corrected_seconds");
    total->percent += fmax(rls_number_at(cells, row, "percent"), 0);
}

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    const NameTotal *x = a, *y = b;
    return x->percent != y->percent ? (x->percent < y->percent ? 1 : -1) : g_strcmp0(x->name, y->name);
}

/* A NameTotal for each name in the column, over count breakdowns, largest first. */
static GArray *add_up(const RlsTable *cells, const RlsBreakdown *const *some, guint count, const char *column)
{
    GArray *totals = g_array_new(FALSE, FALSE, sizeof(NameTotal));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* counted from 1 */
    for (guint i = 0; i < count; i++) {
        for (guint row = some[i]->first; row < some[i]->end; row++) {
            const char *name = rls_text_at(cells, row, column);
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, name));
            if (place == 0) {
                place = g_array_append_vals(totals, &(NameTotal){name}, 1)->len;
                g_hash_table_insert(places, (gpointer)name, GUINT_TO_POINTER(place));
            }
            add_cell(&g_array_index(totals, NameTotal, place - 1), cells, row);
        }
    }
    g_array_sort(totals, compare_sizes);
    return totals;
}

char *rls_breakdowns_describe_largest(const RlsBreakdowns *self, const RlsBreakdown *one, const char *column)
{
    g_autoptr(GArray) totals = add_up(self->cells, &one, 1, column);
    g_autofree char *percent = rls_format_percent(g_array_index(totals, NameTotal, 0).percent);
    return g_strconcat(percent, " ", g_array_index(totals, NameTotal, 0).name, NULL);
}

static int compare_stack_order(gconstpointer a, gconstpointer b, gpointer column)
{
    return rls_palette_get_rank(column, ((const NameTotal *)a)->name) -
           rls_palette_get_rank(column, ((const NameTotal *)b)->name);
}

GArray *rls_breakdowns_new_series(const RlsBreakdowns *self, const GPtrArray *some, const char *column,
                                  guint limit)
{
    g_autoptr(GArray) totals =
        add_up(self->cells, (const RlsBreakdown *const *)some->pdata, some->len, column);
    guint count = MIN(totals->len, limit);
    g_array_set_size(totals, totals->len > limit ? limit - 1 : count);
    g_array_sort_with_data(totals, compare_stack_order, (gpointer)column);
    g_autofree const char **names = g_new0(const char *, count);
    for (guint i = 0; i < totals->len; i++)
        names[i] = g_array_index(totals, NameTotal, i).name;
    g_autofree RlsFill *fills = g_new(RlsFill, count);
    rls_palette_assign(column, names, count, fills);
    GArray *series = g_array_new(FALSE, FALSE, sizeof(RlsBarSeries));
    for (guint i = 0; i < count; i++)
        g_array_append_vals(series, &(RlsBarSeries){names[i] ? names[i] : "other", fills[i]}, 1);
    return series;
}

/* A name that has no series belongs to the last. */
static void add_piece(RlsBarList *list, guint bar, const char *name, double size)
{
    guint i = 0;
    while (i + 1 < list->series_count && list->series[i].name != name)
        i++;
    rls_bar_list_get_pieces(list, bar)[i] += size;
}

RlsBarList *rls_breakdowns_new_bars(const RlsBreakdowns *self, const RlsBreakdown *one, const char *column,
                                    const GArray *categories, guint limit)
{
    gboolean by_operation = g_str_equal(column, "operation");
    const RlsTextColumn heads[] = {{by_operation ? "Operation" : "Category"},
                                   {"Time", NULL, RLS_AS_DURATION, .longest = one->seconds},
                                   {"Corrected", NULL, RLS_AS_DURATION, 1, .longest = one->seconds},
                                   {"Share", NULL, RLS_AS_PERCENT},
                                   {NULL}};
    g_autoptr(GArray) totals = add_up(self->cells, &one, 1, column);
    NameTotal *bars = (NameTotal *)totals->data;
    guint count = MIN(totals->len, limit), named = totals->len > limit ? limit - 1 : count;
    g_autofree char *rest = rls_format_count(totals->len - named, "other");
    if (named < count)
        bars[named] = (NameTotal){rest};
    RlsTextTable *table = rls_text_table_new(heads, NULL, count);
    RlsBarList *list = rls_bar_list_new(by_operation ? "Time by operation" : "Time by category", table,
                                        RLS_AS_DURATION, categories);
    for (guint row = one->first; row < one->end; row++) {
        const char *name = rls_text_at(self->cells, row, column);
        guint bar = 0;
        while (bar < named && bars[bar].name != name)
            bar++;
        if (bar == named)
            add_cell(&bars[bar], self->cells, row);
        add_piece(list, bar, rls_text_at(self->cells, row, "category"),
                  rls_number_at(self->cells, row, "seconds"));
    }
    for (guint bar = 0; bar < count; bar++) {
        rls_text_table_set_text(table, bar, 0, bars[bar].name);
        rls_text_table_set_number(table, bar, 1, bars[bar].seconds);
        rls_text_table_set_number(table, bar, 2, bars[bar].corrected_seconds);
        rls_text_table_set_number(table, bar, 3, bars[bar].percent);
    }
    return list;
}

RlsBarList *rls_breakdowns_new_shares(const RlsBreakdowns *self, const GPtrArray *some, const char *column,
                                      guint limit)
{
    g_autoptr(GArray) series = rls_breakdowns_new_series(self, some, column, limit);
    RlsTextTable *table = rls_text_table_new((const RlsTextColumn[]){{"Process"}, {NULL}}, NULL, some->len);
    RlsBarList *list = rls_bar_list_new(NULL, table, RLS_AS_PERCENT, series);
    list->is_whole = TRUE;
    for (guint bar = 0; bar < some->len; bar++) {
        const RlsBreakdown *one = some->pdata[bar];
        rls_text_table_set_text(table, bar, 0, one->title);
        for (guint row = one->first; row < one->end; row++)
            add_piece(list, bar, rls_text_at(self->cells, row, column),
                      fmax(rls_number_at(self->cells, row, "percent"), 0));
    }
    return list;
}
