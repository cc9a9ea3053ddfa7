#include "report/tables/compare.h"

#include <math.h>

#include "common/format.h"
#include "report/tables/dataset-private.h"
#include "report/tables/side-private.h"

enum {
    WORKLOAD,
    CONFIG,
    BASE_WORKLOAD,
    BASE_CONFIG,
    BASIS,
    SAMPLES,
    BASE_COUNT,
    NEW_COUNT,
    BASE_SECONDS,
    NEW_SECONDS,
    CHANGE,
    CI_LOW,
    CI_HIGH,
    VERDICT,
    MESSAGE
};

static RlsComparison *comparison_new(void)
{
    RlsComparison *self = g_new0(RlsComparison, 1);
    self->verdicts = rls_table_new(
        "compare", COLUMNS(TEXT("workload"), TEXT("config"), TEXT("base_workload"), TEXT("base_config"),
                           TEXT("basis"), TEXT("samples"), INTEGER("base_count"), INTEGER("new_count"),
                           SECONDS("base_seconds"), SECONDS("new_seconds"), PERCENT("change_percent"),
                           PERCENT("ci_low"), PERCENT("ci_high"), TEXT("verdict"), TEXT("message")));
    self->cells = rls_table_new("compare-cells",
                                COLUMNS(TEXT("workload"), TEXT("config"), TEXT("operation"), TEXT("category"),
                                        TEXT("resource"), SECONDS("base_seconds"), SECONDS("new_seconds"),
                                        SECONDS("change_seconds"), PERCENT("change_percent")));
    return self;
}

void rls_comparison_free(RlsComparison *self)
{
    rls_table_free(self->verdicts);
    rls_table_free(self->cells);
    g_free(self);
}

/* Cells */

typedef struct {
    const char *names[3];
    double seconds[2];
} Change;

static int compare_changes(gconstpointer first, gconstpointer second)
{
    const Change *a = first, *b = second;
    double larger = fabs(b->seconds[1] - b->seconds[0]) - fabs(a->seconds[1] - a->seconds[0]);
    return (larger > 0) - (larger < 0);
}

static void add_cells(RlsComparison *self, const RlsSide *const sides[2], gboolean per_step)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    double whole = 0;
    per_step = per_step && sides[0]->step_count > 0 && sides[1]->step_count > 0;
    for (guint i = 0; i < 2; i++) {
        RlsDataset *dataset = sides[i]->dataset;
        sqlite3_stmt *row = rls_db_query(dataset->db,
                                         "SELECT operation, category, resource, total(weight * ns) FROM "
                                         "driving CROSS JOIN cells USING(part)"
                                         " WHERE bar = ? AND " RLS_ADMITS_CELL_SQL " GROUP BY 1, 2, 3",
                                         "i", sides[i]->bar);
        while (rls_db_next(dataset->db, row)) {
            Change change = {{rls_dataset_keep_text(dataset, row, 0), rls_dataset_keep_text(dataset, row, 1),
                              rls_dataset_keep_text(dataset, row, 2)}};
            char *key = g_strjoin("\xff", change.names[0], change.names[1], change.names[2], NULL);
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
            place = place ? place : g_array_append_val(changes, change)->len;
            g_hash_table_replace(places, key, GUINT_TO_POINTER(place));
            double seconds = sqlite3_column_double(row, 3) / 1e9 / (per_step ? sides[i]->step_count : 1);
            g_array_index(changes, Change, place - 1).seconds[i] = seconds;
            whole += i == 0 ? seconds : 0;
        }
    }
    g_array_sort(changes, compare_changes);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        const char *texts[] = {sides[1]->workload, sides[1]->config, change->names[0], change->names[1],
                               change->names[2]};
        double more = change->seconds[1] - change->seconds[0];
        const double numbers[] = {change->seconds[0], change->seconds[1], more, 100 * more / whole};
        guint row = rls_table_add_row(self->cells), column = 0;
        for (guint j = 0; j < G_N_ELEMENTS(texts); j++)
            rls_table_set_text(self->cells, row, column++, texts[j]);
        for (guint j = 0; j < G_N_ELEMENTS(numbers); j++)
            rls_table_set_number(self->cells, row, column++, numbers[j]);
    }
}

/* Verdicts */

G_GNUC_PRINTF(4, 5)
static void conclude(RlsComparison *self, guint row, const char *verdict, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    rls_table_set_text(self->verdicts, row, VERDICT, verdict);
    rls_table_set_text(self->verdicts, row, MESSAGE, message);
    if (g_str_equal(verdict, "regression"))
        self->status = RLS_EXIT_REGRESSION;
    else if (g_str_equal(verdict, "error"))
        self->status = MAX(self->status, RLS_EXIT_FAILED);
}

static guint add_row(RlsComparison *self, const RlsSide *base, const RlsSide *new)
{
    guint row = rls_table_add_row(self->verdicts);
    rls_table_set_text(self->verdicts, row, WORKLOAD, (new ? new : base)->workload);
    rls_table_set_text(self->verdicts, row, CONFIG, (new ? new : base)->config);
    rls_table_set_text(self->verdicts, row, BASE_WORKLOAD, base ? base->workload : NULL);
    rls_table_set_text(self->verdicts, row, BASE_CONFIG, base ? base->config : NULL);
    return row;
}

static char *format_change(double percent)
{
    g_autofree char *size = rls_format_percent(percent);
    return g_strconcat(percent >= 0.05 ? "+" : "", size, NULL);
}

static void judge(RlsComparison *self, guint row, const RlsSample *base, const RlsSample *new,
                  const char *unit, double threshold)
{
    double change = 100 * (new->mean - base->mean) / base->mean,
           margin = 100 * rls_sample_get_margin(base, new) / base->mean;
    rls_table_set_number(self->verdicts, row, BASE_SECONDS, base->mean);
    rls_table_set_number(self->verdicts, row, NEW_SECONDS, new->mean);
    rls_table_set_number(self->verdicts, row, CHANGE, change);
    rls_table_set_number(self->verdicts, row, CI_LOW, change - margin);
    rls_table_set_number(self->verdicts, row, CI_HIGH, change + margin);
    g_autofree char *before = rls_format_duration_among(base->mean, new->mean);
    g_autofree char *after = rls_format_duration_among(new->mean, base->mean);
    if (!isfinite(change) || !isfinite(margin)) {
        conclude(self, row, "error",
                 "%s went from %s to %s, but there are too few samples to tell that from noise; record "
                 "each side with --repetitions 3 or more, or mark its steps.",
                 unit, before, after);
        return;
    }
    const char *verdict = change - margin > 0   ? (change > threshold ? "regression" : "slower")
                          : change + margin < 0 ? "faster"
                                                : "no clear change";
    g_autofree char *size = format_change(change), *low = format_change(change - margin),
                    *high = format_change(change + margin);
    conclude(self, row, verdict, "%s went from %s to %s: %s (95%% interval %s to %s).", unit, before, after,
             size, low, high);
}

/* The first problem of the side's runs, or of a file that belongs to no run. NULL if there is none. */
static const char *find_problem(const RlsSide *side, gboolean unusable)
{
    const char *found = NULL;
    sqlite3_stmt *row =
        rls_db_query(side->dataset->db,
                     "SELECT file, message FROM chosen_problems p WHERE (kind = '" RLS_PROBLEM_UNUSABLE
                     "') = ? AND (unit IN"
                     " (SELECT unit FROM chosen WHERE workload = ? AND config = ?) OR unit NOT IN (SELECT "
                     "unit FROM chosen))"
                     " ORDER BY file, id LIMIT 1",
                     "iss", (gint64)unusable, side->workload, side->config);
    while (rls_db_next(side->dataset->db, row)) {
        g_autofree char *text =
            g_strconcat(rls_shorten_path(rls_db_get_text(row, 0)), ": ", rls_db_get_text(row, 1), NULL);
        found = g_string_chunk_insert_const(side->dataset->texts, text);
    }
    return found;
}

static void add_pair(RlsComparison *self, const RlsSide *base, const RlsSide *new, double threshold)
{
    const RlsSide *sides[] = {base, new};
    guint row = add_row(self, base, new);
    gboolean per_step = TRUE;
    for (guint i = 0; i < 2; i++) {
        if (sides[i]->failed_run || sides[i]->totals.count == 0) {
            conclude(self, row, "error", "The %s run %s did not finish (%s).", i ? "new" : "base",
                     sides[i]->failed_run ? sides[i]->failed_run : sides[i]->workload,
                     sides[i]->failure ? sides[i]->failure : "it has no wall time");
            return;
        }
        const char *unusable = find_problem(sides[i], TRUE);
        if (unusable) {
            conclude(self, row, "error", "A file of the %s side could not be used: %s.", i ? "new" : "base",
                     unusable);
            return;
        }
        per_step &= sides[i]->step_means.count == sides[i]->totals.count;
    }
    if (!per_step &&
        (rls_dataset_is_cut_by_time(base->dataset) || rls_dataset_is_cut_by_time(new->dataset))) {
        conclude(self, row, "error",
                 "Within --from and --to only whole marked steps can be compared, and a run has none "
                 "there; leave the window out.");
        return;
    }
    const RlsSample *samples[2];
    guint by_steps = 0;
    for (guint i = 0; i < 2; i++) {
        gboolean lone = per_step && sides[i]->totals.count == 1 && sides[i]->steps.count > 0;
        by_steps += lone;
        samples[i] = lone                                      ? &sides[i]->steps
                     : per_step                                ? &sides[i]->step_means
                     : base->extrapolated && new->extrapolated ? &sides[i]->totals
                                                               : &sides[i]->walls;
        rls_table_set_integer(self->verdicts, row, BASE_COUNT + i, samples[i]->count);
    }
    rls_table_set_text(self->verdicts, row, BASIS, per_step ? "step" : "total");
    rls_table_set_text(self->verdicts, row, SAMPLES,
                       (const char *[]){"repetitions", "steps and repetitions", "steps"}[by_steps]);
    judge(self, row, samples[0], samples[1], per_step ? "A step" : "The run", threshold);
    for (guint i = 0; i < 2; i++) {
        const char *problem = find_problem(sides[i], FALSE);
        g_autofree char *message = problem ? g_strdup_printf("%s The %s side has a problem: %s.",
                                                             rls_table_get_text(self->verdicts, row, MESSAGE),
                                                             i ? "new" : "base", problem)
                                           : NULL;
        if (message)
            rls_table_set_text(self->verdicts, row, MESSAGE, message);
    }
    if (base->bar && new->bar)
        add_cells(self, sides, per_step);
}

/* Matching */

static const RlsSide *side_at(const GArray *sides, guint place)
{
    return &g_array_index(sides, RlsSide, place);
}

static gboolean has_one_workload(const GArray *sides)
{
    return sides->len > 0 && side_at(sides, 0)->workload == side_at(sides, sides->len - 1)->workload;
}

static char *dup_key(const RlsSide *side, gboolean by_workload, gboolean by_config)
{
    return g_strjoin("\xff", by_workload ? side->workload : "", by_config ? side->config : "", NULL);
}

RlsComparison *rls_comparison_new(RlsDataset *base, RlsDataset *new, double threshold, GError **error)
{
    g_autoptr(GArray) before = rls_sides_load(base, error);
    g_autoptr(GArray) after = before ? rls_sides_load(new, error) : NULL;
    if (!after)
        return NULL;
    gboolean by_workload = !has_one_workload(before) || !has_one_workload(after);
    gboolean by_config = before->len != 1 || after->len != 1;
    g_autoptr(GHashTable) unmatched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < after->len; i++)
        g_hash_table_insert(unmatched, dup_key(side_at(after, i), by_workload, by_config),
                            (gpointer)side_at(after, i));

    g_autoptr(RlsComparison) self = comparison_new();
    for (guint i = 0; i < before->len; i++) {
        g_autofree char *key = dup_key(side_at(before, i), by_workload, by_config);
        const RlsSide *match = g_hash_table_lookup(unmatched, key);
        if (match)
            add_pair(self, side_at(before, i), match, threshold);
        else
            conclude(self, add_row(self, side_at(before, i), NULL), "error",
                     "The new side has no run of this workload and config; leave it out with --where if that "
                     "is intended.");
        g_hash_table_remove(unmatched, key);
    }
    for (guint i = 0; i < after->len; i++) {
        const RlsSide *side = side_at(after, i);
        g_autofree char *key = dup_key(side, by_workload, by_config);
        if (g_hash_table_contains(unmatched, key))
            conclude(self, add_row(self, NULL, side), side->failed_run ? "error" : "added",
                     "Only the new side has this workload and config%s.",
                     side->failed_run ? ", and it did not finish" : "");
    }
    return rls_db_check(base->db, error) && rls_db_check(new->db, error) ? g_steal_pointer(&self) : NULL;
}

static gboolean is_named(const RlsSide *side, const char *name)
{
    return g_strcmp0(side->config, name) == 0 || g_strcmp0(side->workload, name) == 0;
}

RlsComparison *rls_comparison_new_within(RlsDataset *dataset, GError **error)
{
    g_autoptr(GArray) sides = rls_sides_load(dataset, error);
    if (!sides)
        return NULL;
    for (guint i = sides->len; i-- > 0;)
        if (!side_at(sides, i)->bar)
            g_array_remove_index(sides, i);
    g_autoptr(RlsComparison) self = comparison_new();
    const char *asked = dataset->selection->baseline;
    for (guint first = 0, end = 0; first < sides->len; first = end) {
        while (end < sides->len &&
               (sides->len == 2 || side_at(sides, end)->workload == side_at(sides, first)->workload))
            end++;
        if (end - first != 2)
            continue;
        const RlsSide *a = side_at(sides, first), *b = side_at(sides, first + 1);
        gboolean swap =
            is_named(a, asked) != is_named(b, asked) ? is_named(b, asked) : b->start_ns < a->start_ns;
        add_pair(self, swap ? b : a, swap ? a : b, NAN);
    }
    if (rls_table_count_rows(self->verdicts) > 0)
        return rls_db_check(dataset->db, error) ? g_steal_pointer(&self) : NULL;
    g_set_error(
        error, RLS_ERROR, RLS_ERROR_EMPTY,
        "comparing needs two traced runs or configs, and there are %u; pick two by path or with --where",
        sides->len);
    return NULL;
}
