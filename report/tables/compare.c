#include "report/tables/compare.h"

#include <math.h>

#include "common/format.h"
#include "report/tables/compare-code.h"
#include "report/tables/dataset-private.h"
#include "report/tables/statistics.h"

/* One side of a comparison: the repetitions of a workload and config. Times are seconds. */
typedef struct {
    RlsDataset *dataset;
    const char *workload, *config;
    const char *failed_run, *failure;    /* the first that did not finish, or "" */
    const char *unusable_file, *problem; /* the first of each, or "" */
    gint64 start_ns;
    RlsSample totals, walls; /* a value for each run */
    gboolean extrapolated;   /* whether the totals are */
    RlsSample step_means;    /* a value for each run that has steps */
    RlsSample steps;         /* a value for each marked step */
    double step_count;       /* of a typical run */
    gint64 bar;              /* in the table "driving"; 0 if it traced nothing */
} Side;

#define READ_SAMPLE(row, name)                                                                \
    rls_sample_from(rls_db_integer(row, name "_count"), rls_db_real(row, name "_mean") / 1e9, \
                    rls_db_real(row, name "_stddev") / 1e9)

/* NULL on failure. */
static GArray *load_sides(RlsDataset *dataset, GError **error)
{
    g_autoptr(GArray) sides = g_array_new(FALSE, FALSE, sizeof(Side));
    for (sqlite3_stmt *row = rls_dataset_query(dataset, "sides", ""); rls_db_next(dataset->db, row);) {
        Side side = {dataset,
                     rls_dataset_keep_text(dataset, row, "workload"),
                     rls_dataset_keep_text(dataset, row, "config"),
                     rls_dataset_keep_text(dataset, row, "failed_run"),
                     rls_dataset_keep_text(dataset, row, "failure"),
                     rls_dataset_keep_text(dataset, row, "unusable_file"),
                     rls_dataset_keep_text(dataset, row, "problem"),
                     rls_db_integer(row, "start_ns"),
                     READ_SAMPLE(row, "totals"),
                     READ_SAMPLE(row, "walls"),
                     rls_db_flag(row, "extrapolated"),
                     READ_SAMPLE(row, "step_means"),
                     READ_SAMPLE(row, "steps"),
                     rls_db_real(row, "step_count"),
                     MAX(0, rls_db_integer(row, "bar"))};
        g_array_append_val(sides, side);
    }
    return rls_db_check(dataset->db, error) ? g_steal_pointer(&sides) : NULL;
}

/* These set a value of the table's last row. */
static void set_text(RlsTable *table, const char *column, const char *text)
{
    rls_table_set_text(table, rls_table_count_rows(table) - 1, rls_table_column(table, column), text);
}

static void set_number(RlsTable *table, const char *column, double number)
{
    rls_table_set_number(table, rls_table_count_rows(table) - 1, rls_table_column(table, column), number);
}

static RlsComparison *comparison_new(void)
{
    RlsComparison *self = g_new0(RlsComparison, 1);
    self->verdicts = rls_query_new_table(rls_queries_find(RLS_QUERIES_DECLARED, "compare"));
    self->cells = rls_query_new_table(rls_queries_find(RLS_QUERIES_DECLARED, "compare-cells"));
    self->lines = rls_query_new_table(rls_queries_find(RLS_QUERIES_DECLARED, "compare-lines"));
    self->functions = rls_query_new_table(rls_queries_find(RLS_QUERIES_DECLARED, "compare-functions"));
    return self;
}

void rls_comparison_free(RlsComparison *self)
{
    rls_table_free(self->verdicts);
    rls_table_free(self->cells);
    rls_table_free(self->lines);
    rls_table_free(self->functions);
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

/* Returns the base's whole time. */
static double add_cells(RlsComparison *self, const Side *const sides[2], gboolean per_step)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    double whole = 0;
    for (guint i = 0; i < 2; i++) {
        RlsDataset *dataset = sides[i]->dataset;
        sqlite3_stmt *row = rls_dataset_query(dataset, "side-cells", "i", sides[i]->bar);
        while (rls_db_next(dataset->db, row)) {
            Change change = {{rls_dataset_keep_text(dataset, row, "operation"),
                              rls_dataset_keep_text(dataset, row, "category"),
                              rls_dataset_keep_text(dataset, row, "resource")}};
            char *key = g_strjoin("\xff", change.names[0], change.names[1], change.names[2], NULL);
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
            place = place ? place : g_array_append_val(changes, change)->len;
            g_hash_table_replace(places, key, GUINT_TO_POINTER(place));
            double seconds = rls_db_real(row, "ns") / 1e9 / (per_step ? sides[i]->step_count : 1);
            g_array_index(changes, Change, place - 1).seconds[i] = seconds;
            whole += i == 0 ? seconds : 0;
        }
    }
    g_array_sort(changes, compare_changes);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        double more = change->seconds[1] - change->seconds[0];
        rls_table_add_row(self->cells);
        set_text(self->cells, "workload", sides[1]->workload);
        set_text(self->cells, "config", sides[1]->config);
        set_text(self->cells, "operation", change->names[0]);
        set_text(self->cells, "category", change->names[1]);
        set_text(self->cells, "resource", change->names[2]);
        set_number(self->cells, "base_seconds", change->seconds[0]);
        set_number(self->cells, "new_seconds", change->seconds[1]);
        set_number(self->cells, "change_seconds", more);
        set_number(self->cells, "change_percent", 100 * more / whole);
    }
    return whole;
}

static void add_changes(RlsComparison *self, const Side *const sides[2], gboolean per_step,
                        gboolean with_code)
{
    per_step = per_step && sides[0]->step_count > 0 && sides[1]->step_count > 0;
    double whole = add_cells(self, sides, per_step);
    RlsCodeSide code[2];
    for (guint i = 0; i < 2; i++)
        code[i] = (RlsCodeSide){sides[i]->dataset, sides[i]->workload, sides[i]->config, sides[i]->bar,
                                per_step ? sides[i]->step_count : 1};
    if (with_code)
        rls_comparison_add_code(self, code, whole);
}

/* Verdicts */

G_GNUC_PRINTF(3, 4)
static void conclude(RlsComparison *self, const char *verdict, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    set_text(self->verdicts, "verdict", verdict);
    set_text(self->verdicts, "message", message);
    if (g_str_equal(verdict, "regression"))
        self->status = RLS_EXIT_REGRESSION;
    else if (g_str_equal(verdict, "error"))
        self->status = MAX(self->status, RLS_EXIT_FAILED);
}

static void add_row(RlsComparison *self, const Side *base, const Side *new)
{
    rls_table_add_row(self->verdicts);
    set_text(self->verdicts, "workload", (new ? new : base)->workload);
    set_text(self->verdicts, "config", (new ? new : base)->config);
    set_text(self->verdicts, "base_workload", base ? base->workload : NULL);
    set_text(self->verdicts, "base_config", base ? base->config : NULL);
}

static char *format_change(double percent)
{
    g_autofree char *size = rls_format_percent(percent);
    return g_strconcat(percent >= 0.05 ? "+" : "", size, NULL);
}

static void judge(RlsComparison *self, const RlsSample *base, const RlsSample *new, const char *unit,
                  double threshold)
{
    double change = 100 * (new->mean - base->mean) / base->mean,
           margin = 100 * rls_sample_get_margin(base, new) / base->mean;
    set_number(self->verdicts, "base_seconds", base->mean);
    set_number(self->verdicts, "new_seconds", new->mean);
    set_number(self->verdicts, "change_percent", change);
    set_number(self->verdicts, "ci_low", change - margin);
    set_number(self->verdicts, "ci_high", change + margin);
    g_autofree char *before = rls_format_duration_among(base->mean, new->mean);
    g_autofree char *after = rls_format_duration_among(new->mean, base->mean);
    if (!isfinite(change) || !isfinite(margin)) {
        conclude(self, "error",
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
    conclude(self, verdict, "%s went from %s to %s: %s (95%% interval %s to %s).", unit, before, after, size,
             low, high);
}

static void compare_pair(RlsComparison *self, const Side *base, const Side *new, double threshold,
                         gboolean with_code)
{
    const Side *sides[] = {base, new};
    gboolean per_step = TRUE;
    for (guint i = 0; i < 2; i++) {
        if (*sides[i]->failed_run || sides[i]->totals.count == 0) {
            conclude(self, "error", "The %s run %s did not finish (%s).", i ? "new" : "base",
                     *sides[i]->failed_run ? sides[i]->failed_run : sides[i]->workload,
                     *sides[i]->failure ? sides[i]->failure : "it has no wall time");
            return;
        }
        if (*sides[i]->unusable_file) {
            conclude(self, "error", "A file of the %s side could not be used: %s.", i ? "new" : "base",
                     sides[i]->unusable_file);
            return;
        }
        per_step &= sides[i]->step_means.count == sides[i]->totals.count;
    }
    if (!per_step && (base->dataset->selection->from || base->dataset->selection->to)) {
        conclude(self, "error",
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
        set_number(self->verdicts, i ? "new_count" : "base_count", samples[i]->count);
    }
    set_text(self->verdicts, "basis", per_step ? "step" : "total");
    set_text(self->verdicts, "samples",
             (const char *[]){"repetitions", "steps and repetitions", "steps"}[by_steps]);
    judge(self, samples[0], samples[1], per_step ? "A step" : "The run", threshold);
    for (guint i = 0; i < 2; i++) {
        const char *said = rls_table_get_text(self->verdicts, rls_table_count_rows(self->verdicts) - 1,
                                              rls_table_column(self->verdicts, "message"));
        g_autofree char *message =
            g_strdup_printf("%s The %s side has a problem: %s.", said, i ? "new" : "base", sides[i]->problem);
        if (*sides[i]->problem)
            set_text(self->verdicts, "message", message);
    }
    if (base->bar && new->bar)
        add_changes(self, sides, per_step, with_code);
}

/* Matching */

static const Side *side_at(const GArray *sides, guint place)
{
    return &g_array_index(sides, Side, place);
}

static gboolean has_one_workload(const GArray *sides)
{
    return sides->len > 0 && side_at(sides, 0)->workload == side_at(sides, sides->len - 1)->workload;
}

static char *dup_key(const Side *side, gboolean by_workload, gboolean by_config)
{
    return g_strjoin("\xff", by_workload ? side->workload : "", by_config ? side->config : "", NULL);
}

RlsComparison *rls_comparison_new(RlsDataset *base, RlsDataset *new, double threshold, GError **error)
{
    g_autoptr(GArray) before = load_sides(base, error);
    g_autoptr(GArray) after = before ? load_sides(new, error) : NULL;
    if (!after)
        return NULL;
    if (before->len == 0 || after->len == 0) {
        rls_fail(error, "only helpers are chosen on the %s side, and they enter no comparison",
                 before->len ? "new" : "base");
        return NULL;
    }
    gboolean by_workload = !has_one_workload(before) || !has_one_workload(after);
    gboolean by_config = before->len != 1 || after->len != 1;
    g_autoptr(GHashTable) unmatched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < after->len; i++)
        g_hash_table_insert(unmatched, dup_key(side_at(after, i), by_workload, by_config),
                            (gpointer)side_at(after, i));

    g_autoptr(RlsComparison) self = comparison_new();
    for (guint i = 0; i < before->len; i++) {
        g_autofree char *key = dup_key(side_at(before, i), by_workload, by_config);
        const Side *match = g_hash_table_lookup(unmatched, key);
        add_row(self, side_at(before, i), match);
        if (match)
            compare_pair(self, side_at(before, i), match, threshold, TRUE);
        else
            conclude(self, "error",
                     "The new side has no run of this workload and config; leave it out with --where if that "
                     "is intended.");
        g_hash_table_remove(unmatched, key);
    }
    for (guint i = 0; i < after->len; i++) {
        const Side *side = side_at(after, i);
        g_autofree char *key = dup_key(side, by_workload, by_config);
        if (!g_hash_table_contains(unmatched, key))
            continue;
        add_row(self, NULL, side);
        conclude(self, *side->failed_run ? "error" : "added",
                 "Only the new side has this workload and config%s.",
                 *side->failed_run ? ", and it did not finish" : "");
    }
    return rls_db_check(base->db, error) && rls_db_check(new->db, error) ? g_steal_pointer(&self) : NULL;
}

static gboolean is_named(const Side *side, const char *name)
{
    return g_strcmp0(side->config, name) == 0 || g_strcmp0(side->workload, name) == 0;
}

RlsComparison *rls_comparison_new_within(RlsDataset *dataset, GError **error)
{
    g_autoptr(GArray) sides = load_sides(dataset, error);
    if (!sides)
        return NULL;
    guint traced = 0;
    for (guint i = 0; i < sides->len; i++)
        if (side_at(sides, i)->bar)
            g_array_index(sides, Side, traced++) = *side_at(sides, i);
    g_array_set_size(sides, traced);
    g_autoptr(RlsComparison) self = comparison_new();
    const char *asked = dataset->selection->baseline;
    for (guint first = 0, end = 0; first < sides->len; first = end) {
        while (end < sides->len &&
               (sides->len == 2 || side_at(sides, end)->workload == side_at(sides, first)->workload))
            end++;
        if (end - first != 2)
            continue;
        const Side *a = side_at(sides, first), *b = side_at(sides, first + 1);
        gboolean swap =
            is_named(a, asked) != is_named(b, asked) ? is_named(b, asked) : b->start_ns < a->start_ns;
        add_row(self, swap ? b : a, swap ? a : b);
        compare_pair(self, swap ? b : a, swap ? a : b, NAN, FALSE);
    }
    if (rls_table_count_rows(self->verdicts) > 0)
        return rls_db_check(dataset->db, error) ? g_steal_pointer(&self) : NULL;
    g_set_error(
        error, RLS_ERROR, RLS_ERROR_EMPTY,
        "comparing needs two traced runs or configs, and there are %u; pick two by path or with --where",
        sides->len);
    return NULL;
}
