#include "report/documents/overview.h"

#include <math.h>

#include "common/format.h"
#include "plot_index/model/vocabulary.h"

/* The columns of the mean breakdown. */
enum {
    WORKLOAD,
    CONFIG,
    PROCESS,
    OPERATION,
    CATEGORY,
    RESOURCE,
    SECONDS,
    STDDEV_SECONDS,
    PERCENT,
    CORRECTED_SECONDS,
};

/* No name holds the byte that joins them, as it is not UTF-8. */
static char *new_key(const char *workload, const char *config, const char *process)
{
    return g_strjoin("\xff", workload, config, process, NULL);
}

void rls_shares_add(GArray *shares, RlsShare share)
{
    for (guint i = 0; i < shares->len; i++) {
        RlsShare *known = &g_array_index(shares, RlsShare, i);
        if (known->name == share.name) {
            known->seconds += share.seconds;
            known->percent += share.percent;
            return;
        }
    }
    g_array_append_val(shares, share);
}

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    const RlsShare *x = a, *y = b;
    return x->percent != y->percent ? (x->percent < y->percent ? 1 : -1) : g_strcmp0(x->name, y->name);
}

void rls_shares_sort(GArray *shares)
{
    g_array_sort(shares, compare_sizes);
}

/* The rows' time by the names in one column. A trace may have a million operations, hence the hash. */
static GArray *new_shares(const RlsTable *cells, guint first, guint end, guint column)
{
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(RlsShare));
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL); /* name to position + 1 */
    for (guint row = first; row < end; row++) {
        const char *name = rls_table_get_text(cells, row, column);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
        if (count == 0) {
            count = g_array_append_vals(shares, &(RlsShare){name}, 1)->len;
            g_hash_table_insert(counts, (gpointer)name, GUINT_TO_POINTER(count));
        }
        RlsShare *share = &g_array_index(shares, RlsShare, count - 1);
        share->seconds += rls_table_get_number(cells, row, SECONDS);
        share->percent += fmax(rls_table_get_number(cells, row, PERCENT), 0);
    }
    rls_shares_sort(shares);
    return shares;
}

static void bar_clear(gpointer data)
{
    RlsProfileBar *bar = data;
    g_free(bar->label);
    g_free(bar->pieces);
}

/* The position of the name among the first count shares, or count. */
static guint find_share(const GArray *shares, guint count, const char *name)
{
    guint i = 0;
    while (i < count && g_array_index(shares, RlsShare, i).name != name)
        i++;
    return i;
}

GArray *rls_overview_new_bars(const RlsOverview *self, const RlsProfile *profile, gboolean by_operation,
                              guint limit)
{
    const GArray *shares = by_operation ? profile->operations : profile->categories;
    guint named = shares->len <= limit ? shares->len : limit - 1;
    GArray *bars = g_array_new(FALSE, FALSE, sizeof(RlsProfileBar));
    g_array_set_clear_func(bars, bar_clear);
    for (guint i = 0; i < MIN(shares->len, limit); i++) {
        RlsProfileBar bar = {i < named ? rls_format_line(g_array_index(shares, RlsShare, i).name)
                                       : rls_format_count(shares->len - named, "other"),
                             .pieces = g_new0(double, self->categories->len)};
        g_array_append_val(bars, bar);
    }
    for (guint row = profile->first; row < profile->end; row++) {
        const char *category = rls_table_get_text(self->cells, row, CATEGORY);
        const char *name = by_operation ? rls_table_get_text(self->cells, row, OPERATION) : category;
        RlsProfileBar *bar = &g_array_index(bars, RlsProfileBar, find_share(shares, named, name));
        double seconds = rls_table_get_number(self->cells, row, SECONDS);
        bar->seconds += seconds;
        bar->corrected_seconds += rls_table_get_number(self->cells, row, CORRECTED_SECONDS);
        bar->percent += fmax(rls_table_get_number(self->cells, row, PERCENT), 0);
        bar->pieces[find_share(self->categories, self->categories->len, category)] += seconds;
    }
    return bars;
}

static void profile_clear(gpointer data)
{
    RlsProfile *profile = data;
    g_free(profile->title);
    g_array_unref(profile->operations);
    g_array_unref(profile->categories);
}

/* Counts the runs, lists those that failed, and returns the keys of the processes that recorded the GPU. */
static GHashTable *survey_runs(RlsOverview *self, const RlsTable *runs)
{
    GHashTable *with_gpu = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) workloads = g_hash_table_new(NULL, NULL);
    for (guint row = 0; row < rls_table_count_rows(runs); row++) {
        RlsFailure run = {rls_text_at(runs, row, "run"), rls_text_at(runs, row, "status")};
        const char *workload = rls_text_at(runs, row, "workload");
        gboolean ok = g_str_equal(run.status, "ok");
        g_hash_table_add(workloads, (gpointer)workload);
        if (g_hash_table_add(seen, (gpointer)run.run) && !ok)
            g_array_append_val(self->failures, run);
        if (ok && !isnan(rls_number_at(runs, row, "gpu_busy_seconds")))
            g_hash_table_add(with_gpu, new_key(workload, rls_text_at(runs, row, "config"),
                                               rls_text_at(runs, row, "process")));
    }
    self->runs = g_hash_table_size(seen);
    self->workloads = g_hash_table_size(workloads);
    self->title = self->workloads == 1 ? rls_format_line(rls_text_at(runs, 0, "workload"))
                                       : rls_format_count(self->workloads, "workload");
    g_autofree char *count = rls_format_count(self->runs, "run");
    self->subtitle =
        self->failures->len ? g_strdup_printf("%s, %u failed", count, self->failures->len) : g_strdup(count);
    return with_gpu;
}

static void add_profile(RlsOverview *self, guint first, guint end, GHashTable *with_gpu)
{
    const RlsTable *cells = self->cells;
    RlsProfile profile = {rls_table_get_text(cells, first, WORKLOAD),
                          rls_table_get_text(cells, first, CONFIG),
                          rls_table_get_text(cells, first, PROCESS),
                          .operations = new_shares(cells, first, end, OPERATION),
                          .categories = new_shares(cells, first, end, CATEGORY),
                          .first = first,
                          .end = end};
    g_autofree char *key = new_key(profile.workload, profile.config, profile.process);
    profile.gpu_percent = g_hash_table_contains(with_gpu, key) ? 0 : NAN;
    for (guint row = first; row < end; row++) {
        profile.seconds += rls_table_get_number(cells, row, SECONDS);
        profile.corrected_seconds += rls_table_get_number(cells, row, CORRECTED_SECONDS);
        if (g_str_has_suffix(rls_table_get_text(cells, row, RESOURCE), RLS_GPU))
            profile.gpu_percent = fmax(profile.gpu_percent, 0) + rls_table_get_number(cells, row, PERCENT);
    }
    g_array_append_val(self->profiles, profile);
}

static void name_profiles(GArray *profiles)
{
    RlsProfile *all = (RlsProfile *)profiles->data;
    for (guint first = 0, end = 0; first < profiles->len; first = end) {
        gboolean by_config = FALSE, by_process = FALSE;
        for (; end < profiles->len && all[end].workload == all[first].workload; end++) {
            by_config |= all[end].config != all[first].config;
            by_process |= all[end].process != all[first].process;
        }
        for (guint i = first; i < end; i++) {
            g_autoptr(GString) title = g_string_new(all[i].workload);
            if (by_config)
                g_string_append_printf(title, " · %s", all[i].config);
            if (g_str_equal(all[i].process, "ranks") || g_str_equal(all[i].process, "workers"))
                g_string_append_printf(title, " · mean of %s", all[i].process);
            else if (by_process && *all[i].process)
                g_string_append_printf(title, " · %s", all[i].process);
            all[i].title = rls_format_line(title->str);
        }
    }
}

static int compare_ranks(gconstpointer a, gconstpointer b)
{
    return rls_palette_get_rank("category", ((const RlsShare *)a)->name) -
           rls_palette_get_rank("category", ((const RlsShare *)b)->name);
}

static void colour_categories(RlsOverview *self)
{
    self->categories = new_shares(self->cells, 0, rls_table_count_rows(self->cells), CATEGORY);
    g_array_sort(self->categories, compare_ranks);
    g_autofree const char **names = g_new(const char *, self->categories->len);
    for (guint i = 0; i < self->categories->len; i++)
        names[i] = g_array_index(self->categories, RlsShare, i).name;
    self->fills = g_new(RlsFill, self->categories->len);
    rls_palette_assign("category", names, self->categories->len, self->fills);
}

/* A job is shown by its ranks, else by its main process, else by its longest. */
static double weigh(const RlsProfile *profile)
{
    if (g_str_equal(profile->process, "ranks"))
        return INFINITY;
    return g_str_equal(profile->process, RLS_MAIN_PROCESS) ? G_MAXDOUBLE : profile->seconds;
}

static void add_jobs(RlsOverview *self, const RlsTable *overhead)
{
    g_autoptr(GHashTable) leads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < self->profiles->len; i++) {
        RlsProfile *profile = &g_array_index(self->profiles, RlsProfile, i);
        g_autofree char *key = new_key(profile->workload, profile->config, "");
        const RlsProfile *lead = g_hash_table_lookup(leads, key);
        if (!lead || weigh(profile) > weigh(lead))
            g_hash_table_insert(leads, g_steal_pointer(&key), profile);
    }
    for (guint row = 0; row < rls_table_count_rows(overhead); row++) {
        RlsJob job = {rls_text_at(overhead, row, "workload"),
                      rls_text_at(overhead, row, "config"),
                      (guint)rls_number_at(overhead, row, "repetitions"),
                      g_str_equal(rls_text_at(overhead, row, "basis"), "extrapolated"),
                      rls_text_at(overhead, row, "baseline") == rls_text_at(overhead, row, "config"),
                      rls_number_at(overhead, row, "seconds"),
                      rls_number_at(overhead, row, "stddev_seconds"),
                      rls_number_at(overhead, row, "overhead_percent"),
                      rls_number_at(overhead, row, "ci_low"),
                      rls_number_at(overhead, row, "ci_high")};
        g_autofree char *key = new_key(job.workload, job.config, "");
        RlsProfile *lead = g_hash_table_lookup(leads, key);
        if (lead)
            lead->is_lead = TRUE;
        job.profile = lead;
        g_array_append_val(self->jobs, job);
    }
}

/* Whoever ran a workload in several configs, failed ones included, meant to compare them. */
static char *dup_advice(const RlsTable *runs, const RlsTable *overhead)
{
    g_autoptr(GHashTable) compared = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint row = 1; row < rls_table_count_rows(runs); row++)
        if (rls_text_at(runs, row, "workload") == rls_text_at(runs, row - 1, "workload") &&
            rls_text_at(runs, row, "config") != rls_text_at(runs, row - 1, "config"))
            g_hash_table_add(compared, (gpointer)rls_text_at(runs, row, "workload"));

    g_autoptr(RlsTable) wanted = rls_table_new("overhead", NULL);
    guint columns = rls_table_count_columns(overhead);
    for (guint column = 0; column < columns; column++)
        rls_table_add_column(wanted, rls_table_get_column(overhead, column)->name,
                             rls_table_get_column(overhead, column)->type);
    for (guint row = 0; row < rls_table_count_rows(overhead); row++) {
        if (!g_hash_table_contains(compared, rls_text_at(overhead, row, "workload")))
            continue;
        guint at = rls_table_add_row(wanted);
        for (guint column = 0; column < columns; column++)
            rls_table_copy_value(wanted, at, column, overhead, row, column);
    }
    return rls_table_count_rows(wanted) ? rls_overhead_dup_advice(wanted) : NULL;
}

/* Typed timings have nothing to break down. */
static gboolean has_traces(const RlsTable *runs)
{
    for (guint row = 0; row < rls_table_count_rows(runs); row++)
        if (!g_str_equal(rls_text_at(runs, row, "format"), "timings"))
            return TRUE;
    return FALSE;
}

RlsOverview *rls_overview_new(RlsDataset *dataset, GError **error)
{
    const RlsTable *runs = rls_dataset_get_table(dataset, "runs", error);
    const RlsTable *overhead = runs ? rls_dataset_get_table(dataset, "overhead", error) : NULL;
    const RlsTable *problems = overhead ? rls_dataset_get_table(dataset, "problems", error) : NULL;
    static const char *const by[] = {"operation", "category", "resource", NULL};
    const RlsTable *findings = problems ? rls_dataset_get_table(dataset, "findings", error) : NULL;
    const RlsTable *corrections = findings ? rls_dataset_get_table(dataset, "correction", error) : NULL;
    RlsTable *cells = corrections ? rls_dataset_new_mean_breakdown(dataset, by, error) : NULL;
    if (!cells)
        return NULL;

    RlsOverview *self = g_new(RlsOverview, 1);
    *self = (RlsOverview){.advice = dup_advice(runs, overhead),
                          .jobs = g_array_new(FALSE, FALSE, sizeof(RlsJob)),
                          .profiles = g_array_new(FALSE, FALSE, sizeof(RlsProfile)),
                          .failures = g_array_new(FALSE, FALSE, sizeof(RlsFailure)),
                          .cells = cells,
                          .problems = problems,
                          .findings = findings,
                          .corrections = corrections};
    g_array_set_clear_func(self->profiles, profile_clear);
    g_autoptr(GHashTable) with_gpu = survey_runs(self, runs);
    guint rows = has_traces(runs) ? rls_table_count_rows(cells) : 0;
    for (guint first = 0, end = 0; first < rows; first = end) {
        end = rls_table_find_group_end(cells, first, WORKLOAD, PROCESS);
        add_profile(self, first, end, with_gpu);
    }
    name_profiles(self->profiles);
    colour_categories(self);
    add_jobs(self, overhead);
    return self;
}

void rls_overview_free(RlsOverview *self)
{
    g_free(self->title);
    g_free(self->subtitle);
    g_free(self->advice);
    g_array_unref(self->jobs);
    g_array_unref(self->profiles);
    g_array_unref(self->failures);
    rls_table_free(self->cells);
    g_array_unref(self->categories);
    g_free(self->fills);
    g_free(self);
}
