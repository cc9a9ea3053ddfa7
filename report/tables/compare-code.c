#include <math.h>

#include "report/tables/compare-code-private.h"
#include "report/tables/compare-private.h"
#include "report/tables/dataset-private.h"
#include "report/tables/statistics.h"

/* Hundreds of lines are tested at once, so the usual two would call some of them changed in every comparison.
 */
#define STANDARD_ERRORS 4
/* Two runs of the same code differ by more than their sampling error. A change must exceed both of these
 * shares. */
#define LEAST_OF_ITSELF 0.1
#define LEAST_OF_THE_WHOLE 0.01

typedef struct {
    const RlsCodeSide *sides;
    double whole;
    guint runs[2];
    double sample_seconds[2]; /* what one sample adds to a mean; 0 if the times are measured */
} Pair;

typedef struct {
    const RlsCodeFunction *function;
    const RlsCodeLine *lines[2]; /* either may be NULL */
    double seconds[2], noise;
} Change;

/* Samples fall on a line as a Poisson process does. A line that got none may have just missed one. */
static double get_sampling_variance(const Pair *self, guint side, const RlsCodeTime *time)
{
    return time->samples > 0 ? time->seconds * time->seconds / (double)time->samples
                             : self->sample_seconds[side] * fmax(time->seconds, self->sample_seconds[side]);
}

static RlsSample get_runs(const Pair *self, guint side, const RlsCodeTime *time)
{
    double runs = self->runs[side], squares = runs * runs * (time->squares + time->in_run * time->in_run);
    return (RlsSample){self->runs[side], time->seconds,
                       fmax(squares - runs * time->seconds * time->seconds, 0)};
}

/* How far the repetitions leave the difference in doubt. With two, Welch's interval is so wide that it would
 * hide a line which has gone, so their two ranges stand in for it. */
static double get_spread(const RlsSample *before, const RlsSample *after)
{
    if (before->count > 2 && after->count > 2)
        return rls_sample_get_margin(before, after);
    return sqrt(2 * before->squares) + sqrt(2 * after->squares);
}

static void add_change(const Pair *self, GArray *changes, Change change, const RlsCodeTime *base,
                       const RlsCodeTime *new)
{
    RlsSample before = get_runs(self, 0, base), after = get_runs(self, 1, new);
    double sampling =
        STANDARD_ERRORS * sqrt(get_sampling_variance(self, 0, base) + get_sampling_variance(self, 1, new));
    double least =
        fmax(LEAST_OF_ITSELF * fmax(base->seconds, new->seconds), LEAST_OF_THE_WHOLE * self->whole);
    change.seconds[0] = base->seconds;
    change.seconds[1] = new->seconds;
    change.noise = fmax(fmax(sampling, least), get_spread(&before, &after));
    g_array_append_val(changes, change);
}

static void add_lines(const Pair *self, GArray *changes, const RlsCodeFunction *function)
{
    static const RlsCodeTime none = {0};
    if (!rls_code_match_lines(function)) {
        add_change(self, changes, (Change){function}, &function->times[0], &function->times[1]);
        return;
    }
    for (guint i = 0; i < function->lines[0]->len; i++) {
        const RlsCodeLine *line = function->lines[0]->pdata[i];
        add_change(self, changes, (Change){function, {line, line->partner}}, &line->time,
                   line->partner ? &line->partner->time : &none);
    }
    for (guint i = 0; i < function->lines[1]->len; i++) {
        const RlsCodeLine *line = function->lines[1]->pdata[i];
        if (!line->partner)
            add_change(self, changes, (Change){function, {NULL, line}}, &none, &line->time);
    }
}

static double get_difference(const Change *change)
{
    return change->seconds[1] - change->seconds[0];
}

static gboolean is_clear(const Change *change)
{
    return fabs(get_difference(change)) > change->noise;
}

static int compare_changes(gconstpointer a, gconstpointer b)
{
    double larger = is_clear(a) != is_clear(b) ? is_clear(b) - is_clear(a)
                                               : fabs(get_difference(b)) - fabs(get_difference(a));
    return (larger > 0) - (larger < 0);
}

static void add_row(const Pair *self, RlsTable *table, const Change *change)
{
    const RlsCodeFunction *function = change->function;
    double more = get_difference(change);
    rls_table_add_row(table);
    rls_last_row_set_text(table, "workload", self->sides[1].workload);
    rls_last_row_set_text(table, "config", self->sides[1].config);
    rls_last_row_set_text(table, "file", function->files[function->files[1] != NULL]);
    rls_last_row_set_text(table, "function", function->name);
    rls_last_row_set_number(table, "base_seconds", change->seconds[0]);
    rls_last_row_set_number(table, "new_seconds", change->seconds[1]);
    rls_last_row_set_number(table, "change_seconds", more);
    rls_last_row_set_number(table, "change_percent", 100 * more / self->whole);
    rls_last_row_set_number(table, "noise_seconds", change->noise);
    rls_last_row_set_text(table, "verdict",
                          !is_clear(change) ? "no clear change"
                          : more > 0        ? "slower"
                                            : "faster");
}

static void add_line_row(const Pair *self, RlsTable *table, const Change *change)
{
    const RlsCodeLine *longer = change->lines[change->seconds[1] > change->seconds[0]];
    add_row(self, table, change);
    rls_last_row_set_text(table, "callee", longer ? longer->callee : NULL);
    for (guint side = 0; side < 2; side++)
        if (change->lines[side] && change->lines[side]->number != RLS_UNKNOWN)
            rls_last_row_set_number(table, side ? "new_line" : "base_line",
                                    (double)change->lines[side]->number);
}

/* FALSE if a run of the side has no stacks. */
static gboolean load_sampling(Pair *self, guint side)
{
    RlsDataset *dataset = self->sides[side].dataset;
    gboolean has_stacks = FALSE;
    sqlite3_stmt *row = rls_dataset_query(dataset, "side-sampling", "i", self->sides[side].bar);
    while (rls_db_next(dataset->db, row)) {
        has_stacks = rls_db_flag(row, "has_stacks");
        self->runs[side] = rls_db_integer(row, "runs");
        self->sample_seconds[side] = fmax(rls_db_real(row, "sample_ns"), 0) / 1e9 / self->sides[side].steps;
    }
    return has_stacks;
}

void rls_comparison_add_code(RlsComparison *self, const RlsCodeSide sides[2], double whole)
{
    Pair pair = {sides, whole};
    if (!load_sampling(&pair, 0) || !load_sampling(&pair, 1))
        return;
    g_autoptr(GPtrArray) functions = rls_code_load_functions(sides);
    g_autoptr(GArray) of_lines = g_array_new(FALSE, FALSE, sizeof(Change));
    g_autoptr(GArray) of_functions = g_array_new(FALSE, FALSE, sizeof(Change));
    for (guint i = 0; i < functions->len; i++) {
        const RlsCodeFunction *function = functions->pdata[i];
        add_change(&pair, of_functions, (Change){function}, &function->times[0], &function->times[1]);
        add_lines(&pair, of_lines, function);
    }
    g_array_sort(of_lines, compare_changes);
    g_array_sort(of_functions, compare_changes);
    for (guint i = 0; i < of_lines->len; i++)
        add_line_row(&pair, self->lines, &g_array_index(of_lines, Change, i));
    for (guint i = 0; i < of_functions->len; i++) {
        const Change *change = &g_array_index(of_functions, Change, i);
        add_row(&pair, self->functions, change);
        rls_last_row_set_text(self->functions, "origin", change->function->origin);
    }
}
