/* The overview in words, which are the same in every kind of report. */
#include <math.h>

#include "common/format.h"
#include "plot_index/model/summary.h"
#include "report/documents/overview.h"
#include "report/documents/screen.h"

#define MOST_SUBJECT_WIDTH 100
#define MOST_CORRECTIONS 3
#define GOOD_BIAS_PERCENT 3

/* Takes over the sentence. */
static void add_sentence(GStrvBuilder *list, char *sentence)
{
    g_autofree char *line = rls_format_line(sentence);
    g_strv_builder_add(list, line);
    g_free(sentence);
}

/* "and 3 more runs", or NULL when count is within limit. */
static char *describe_rest(guint count, guint limit, const char *noun)
{
    if (count <= limit)
        return NULL;
    g_autofree char *more = g_strconcat("more ", noun, NULL);
    g_autofree char *rest = rls_format_count(count - limit, more);
    return g_strconcat("and ", rest, NULL);
}

static guint count_extrapolated(const RlsOverview *self)
{
    guint count = 0;
    for (guint i = 0; i < self->jobs->len; i++)
        count += g_array_index(self->jobs, RlsJob, i).extrapolated;
    return count;
}

static char *name_subject(const RlsOverview *self, const RlsTable *table, guint row)
{
    const char *workload = rls_text_at(table, row, "workload"), *config = rls_text_at(table, row, "config");
    g_autofree char *both = g_strconcat(workload, " · ", config, NULL);
    g_autofree char *line = rls_format_line(self->workloads == 1             ? config
                                            : g_str_equal(config, "default") ? workload
                                                                             : both);
    return rls_screen_shorten(line, MOST_SUBJECT_WIDTH);
}

static char *describe_correction(const RlsOverview *self, guint row)
{
    const RlsTable *table = self->corrections;
    double longest = rls_number_at(table, row, "total_seconds"),
           bias = rls_number_at(table, row, "bias_percent");
    g_autofree char *total = rls_format_duration(longest);
    g_autofree char *corrected = rls_format_duration_among(rls_number_at(table, row, "seconds"), longest);
    g_autofree char *baseline =
        rls_format_duration_among(rls_number_at(table, row, "baseline_seconds"), longest);
    g_autofree char *subject = name_subject(self, table, row);
    if (isnan(bias))
        return g_strdup_printf("%s: corrected from %s to %s; an uninstrumented run (--mode off,trace) "
                               "would show the bias that remains.",
                               subject, total, corrected);
    return g_strdup_printf("%s: corrected from %s to %s; uninstrumented %s, so a bias of %+.1f%% remains.",
                           subject, total, corrected, baseline, bias);
}

static void add_corrections(GStrvBuilder *list, const RlsOverview *self)
{
    guint count = 0;
    gboolean any_biased = FALSE;
    for (guint row = 0; row < rls_table_count_rows(self->corrections); row++) {
        if (!g_str_equal(rls_text_at(self->corrections, row, "source"), "Corrected time"))
            continue;
        any_biased |= fabs(rls_number_at(self->corrections, row, "bias_percent")) > GOOD_BIAS_PERCENT;
        if (count++ < MOST_CORRECTIONS)
            add_sentence(list, describe_correction(self, row));
    }
    g_autofree char *rest = describe_rest(count, MOST_CORRECTIONS, "corrected time");
    if (rest)
        add_sentence(list, g_strconcat("… ", rest, " in the table 'correction'.", NULL));
    if (any_biased)
        g_strv_builder_add(
            list, "For less bias, calibrate on an idle machine, with a fixed seed and more --repetitions.");
}

GStrv rls_overview_list_footnotes(const RlsOverview *self, guint limit)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    g_autofree char *rest = describe_rest(self->jobs->len, limit, "row");
    if (rest)
        add_sentence(list, g_strconcat("… ", rest, " in the table 'overhead'.", NULL));
    guint extrapolated = count_extrapolated(self);
    if (extrapolated > 0)
        add_sentence(list, g_strconcat(extrapolated == self->jobs->len ? "Time is that" : "~ marks the time",
                                       " of the whole training, extrapolated from its progress. Without a "
                                       "dependency.json, the order of phases is inferred from their times.",
                                       NULL));
    gboolean any_lone = FALSE, any_noise = FALSE;
    for (guint i = 0; i < MIN(self->jobs->len, limit); i++) {
        const RlsJob *job = &g_array_index(self->jobs, RlsJob, i);
        any_lone |= !isnan(job->overhead) && isnan(job->overhead_low);
        any_noise |= job->overhead_low < 0 && job->overhead_high > 0;
    }
    if (any_lone)
        g_strv_builder_add(list, "A single run gives no interval; record with --repetitions 3 or more.");
    if (any_noise)
        g_strv_builder_add(
            list,
            "An interval that spans 0 cannot tell the overhead from noise; more repetitions narrow it.");
    add_corrections(list, self);
    if (self->advice)
        add_sentence(list, g_strconcat("Note: ", self->advice, NULL));
    return g_strv_builder_end(list);
}

static void add_leader(RlsGrid *grid, const GArray *shares)
{
    const RlsShare *first = shares ? &g_array_index(shares, RlsShare, 0) : NULL;
    g_autofree char *percent = first ? rls_format_percent(first->percent) : NULL;
    rls_grid_take(grid, first ? g_strconcat(percent, " ", first->name, NULL) : NULL);
}

RlsGrid *rls_overview_new_jobs_grid(const RlsOverview *self, guint limit, gboolean with_leaders)
{
    static const RlsHeading headings[] = {
        {"Workload"},
        {"Config"},
        {"Runs", TRUE, 5},
        {"Time", TRUE},
        {"Std dev", TRUE, 7},
        {"GPU busy", TRUE, 1},
        {"Overhead", TRUE},
        {"95% interval", TRUE, 2},
        {"Top operation", FALSE, 3},
        {"Top category", FALSE, 6},
        {NULL},
    };
    RlsGrid *grid = rls_grid_new(headings);
    gboolean mixed = count_extrapolated(self) < self->jobs->len, any_config = FALSE;
    for (guint i = 0; i < self->jobs->len; i++)
        any_config |= !g_str_equal(g_array_index(self->jobs, RlsJob, i).config, "default");
    double longest = 0, widest = 0;
    for (guint i = 0; i < MIN(self->jobs->len, limit); i++) {
        longest = fmax(longest, g_array_index(self->jobs, RlsJob, i).seconds);
        widest = fmax(widest, g_array_index(self->jobs, RlsJob, i).deviation);
    }
    for (guint i = 0; i < MIN(self->jobs->len, limit); i++) {
        const RlsJob *job = &g_array_index(self->jobs, RlsJob, i);
        const RlsProfile *profile = job->profile;
        g_autofree char *time = rls_format_duration_among(job->seconds, longest);
        rls_grid_add(grid, job->workload);
        rls_grid_add(grid, any_config ? job->config : NULL);
        rls_grid_take(grid, self->runs > self->jobs->len ? g_strdup_printf("%u", job->repetitions) : NULL);
        rls_grid_take(grid, g_strconcat(mixed && job->extrapolated ? "~" : "", time, NULL));
        rls_grid_add_duration(grid, job->deviation, widest);
        if (profile && !isnan(profile->gpu_percent))
            rls_grid_add_percent(grid, profile->gpu_percent);
        else
            rls_grid_add(grid, "not recorded");
        if (job->is_baseline)
            rls_grid_add(grid, "baseline");
        else
            rls_grid_add_change(grid, job->overhead);
        rls_grid_add_interval(grid, job->overhead_low, job->overhead_high);
        add_leader(grid, with_leaders && profile ? profile->operations : NULL);
        add_leader(grid, with_leaders && profile ? profile->categories : NULL);
    }
    rls_grid_remove_empty_columns(grid);
    if (self->workloads == 1 && any_config)
        rls_grid_remove_column(grid, 0); /* it is the title */
    return grid;
}

static GStrv end_list(GStrvBuilder *list, guint count, guint limit, const char *noun, const char *table)
{
    g_autofree char *rest = describe_rest(count, limit, noun);
    if (rest)
        add_sentence(list, g_strdup_printf("%s; 'rls-report --table %s' lists all", rest, table));
    return g_strv_builder_end(list);
}

GStrv rls_overview_list_failures(const RlsOverview *self, guint limit)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (guint i = 0; i < MIN(self->failures->len, limit); i++) {
        const RlsFailure *failure = &g_array_index(self->failures, RlsFailure, i);
        add_sentence(list, g_strdup_printf("%s (%s)", failure->run, failure->status));
    }
    return end_list(list, self->failures->len, limit, "run", "runs");
}

/* The first problem of each kind comes before any second, so that 256 ranks of one kind hide no other. */
GStrv rls_overview_list_problems(const RlsOverview *self, guint limit)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    guint count = 0;
    for (int firsts = TRUE; firsts >= FALSE; firsts--) {
        g_autoptr(GHashTable) kinds = g_hash_table_new(NULL, NULL);
        for (guint row = 0; row < rls_table_count_rows(self->problems); row++) {
            const char *kind = rls_text_at(self->problems, row, "kind"),
                       *place = rls_text_at(self->problems, row, "place");
            gboolean is_listed = (self->failures->len > 0 && g_str_equal(kind, "failed-run")) ||
                                 (!firsts && g_str_equal(kind, RLS_PROBLEM_HOOK_BLIND));
            if (is_listed || g_hash_table_add(kinds, (gpointer)kind) != firsts || count++ >= limit)
                continue;
            add_sentence(list, g_strdup_printf(
                                   "%s: %s%s%s", rls_shorten_path(rls_text_at(self->problems, row, "file")),
                                   place, *place ? ": " : "", rls_text_at(self->problems, row, "message")));
        }
    }
    return end_list(list, count, limit, "problem", "problems");
}

char *rls_profile_describe(const RlsProfile *profile)
{
    g_autofree char *time = rls_format_duration(profile->seconds);
    g_autofree char *corrected = rls_format_duration_among(profile->corrected_seconds, profile->seconds);
    g_autofree char *busy = rls_format_percent(profile->gpu_percent);
    GString *text = g_string_new(time);
    g_string_append(text, " measured, ");
    if (!isnan(profile->corrected_seconds))
        g_string_append_printf(text, "%s corrected, ", corrected);
    if (isnan(profile->gpu_percent))
        g_string_append(text, "GPU not recorded");
    else
        g_string_append_printf(text, "GPU busy %s", busy);
    return g_string_free(text, FALSE);
}

char *rls_overview_describe_other_profiles(const RlsOverview *self, guint limit)
{
    g_autofree char *rest = describe_rest(self->profiles->len, limit, "breakdown");
    return rest ? g_strconcat("… ", rest, "; pick some with --where, by workload, config or process.", NULL)
                : NULL;
}

static void finding_clear(gpointer data)
{
    RlsFinding *finding = data;
    g_free(finding->subject);
    g_free(finding->kind);
    g_free(finding->message);
    g_free(finding->advice);
}

static int compare_worth(gconstpointer a, gconstpointer b, gpointer findings)
{
    guint x = *(const guint *)a, y = *(const guint *)b;
    double later = rls_number_at(findings, x, "rank") - rls_number_at(findings, y, "rank");
    if (later == 0)
        later =
            fmax(rls_number_at(findings, y, "percent"), 0) - fmax(rls_number_at(findings, x, "percent"), 0);
    return (later > 0) - (later < 0);
}

static gboolean is_same_job(const RlsTable *findings, guint a, guint b)
{
    return rls_text_at(findings, a, "workload") == rls_text_at(findings, b, "workload") &&
           rls_text_at(findings, a, "config") == rls_text_at(findings, b, "config");
}

GArray *rls_overview_new_findings(const RlsOverview *self, guint limit, char **rest)
{
    const RlsTable *table = self->findings;
    guint rows = rls_table_count_rows(table);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint row = 0; row < rows; row++)
        g_array_append_val(order, row);
    g_array_sort_with_data(order, compare_worth, (gpointer)table);
    g_autofree gboolean *chosen = g_new0(gboolean, rows);
    for (guint i = 0; i < MIN(rows, limit); i++)
        chosen[g_array_index(order, guint, i)] = TRUE;

    GArray *findings = g_array_new(FALSE, FALSE, sizeof(RlsFinding));
    g_array_set_clear_func(findings, finding_clear);
    g_autoptr(GHashTable) given = g_hash_table_new(NULL, NULL);
    gboolean is_lone = self->workloads == 1 && (rows == 0 || is_same_job(table, 0, rows - 1));
    for (guint row = 0; row < rows; row++) {
        if (!chosen[row])
            continue;
        const char *advice = rls_text_at(table, row, "advice");
        RlsFinding finding = {
            is_lone || (row > 0 && is_same_job(table, row - 1, row)) ? NULL : name_subject(self, table, row),
            rls_format_line(rls_text_at(table, row, "kind")),
            rls_format_line(rls_text_at(table, row, "message")),
            *advice && g_hash_table_add(given, (gpointer)advice) ? rls_format_line(advice) : NULL,
            rls_number_at(table, row, "max_speedup")};
        g_array_append_val(findings, finding);
    }
    g_autofree char *more = describe_rest(rows, limit, "row");
    *rest = more ? g_strconcat("… ", more, " in the table 'findings'.", NULL) : NULL;
    return findings;
}
