#include "report/tables/step-pace.h"

#include <math.h>

#include "report/tables/statistics.h"

#define MOST_SLICES 100
/* Warm-up lies in the first tenth of a run, and is this much slower than nine tenths of the rest. */
#define WARM_UP_SLOWNESS 1.1
/* The noise is judged by this many of the slowest waves in the run. */
#define MOST_WAVES 12
/* A machine that wavers within a run also drifts more slowly than a run can show. So the margin is widened by
 * this factor, though not beyond this share of a step's time. Both were chosen on
 * tests/report/simulated_runs.py. */
#define DRIFT_FACTOR 3
#define MOST_DRIFT 0.075

static const RlsPaceRow *row_at(const GArray *rows, guint place)
{
    return &g_array_index(rows, RlsPaceRow, place);
}

/* Adds one process's mean step time in each of count slices of equally many steps, from the share skipped on.
 */
static void add_slices(const RlsPaceRow *row, const RlsPaceRow *end, double skipped, double *slices,
                       guint count)
{
    double steps = 0, done = 0;
    for (const RlsPaceRow *each = row; each < end; each++)
        steps += each->steps;
    double width = steps * (1 - skipped) / count;
    for (guint i = 0; i < count && row < end;) {
        double from = steps * skipped + i * width, to = from + width;
        double shared = fmin(to, done + row->steps) - fmax(from, done);
        slices[i] += fmax(shared, 0) / width * row->seconds / row->steps;
        if (done + row->steps <= to)
            done += row++->steps;
        else
            i++;
    }
}

/* Ranks take their steps together, so they are averaged. */
static void cut_slices(const GArray *rows, double skipped, double *slices, guint count)
{
    guint processes = 0;
    for (guint i = 0; i < count; i++)
        slices[i] = 0;
    for (guint first = 0, end = 0; first < rows->len; first = end, processes++) {
        while (end < rows->len && row_at(rows, end)->process == row_at(rows, first)->process)
            end++;
        add_slices(row_at(rows, first), row_at(rows, end), skipped, slices, count);
    }
    for (guint i = 0; i < count; i++)
        slices[i] /= processes;
}

static guint count_rows_of_a_process(const GArray *rows)
{
    return rows->len / (row_at(rows, rows->len - 1)->process + 1);
}

static double find_quantile(const double *values, guint count, double share)
{
    g_autoptr(GArray) sorted = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(double)), values, count);
    double median = rls_find_median(sorted);
    return share == 0.5 ? median : g_array_index(sorted, double, (guint)(share * (count - 1)));
}

/* How many of count slices are warm-up. The slow one need not be the first: an update compiles only after a
 * rollout. */
static guint find_warm_up(const GArray *rows, guint count)
{
    double slices[MOST_SLICES];
    cut_slices(rows, 0, slices, count);
    guint end = count < 4 ? 0 : MAX(count / 10, 1);
    double usual = find_quantile(slices + end, count - end, 0.9);
    while (end > 0 && slices[end - 1] <= WARM_UP_SLOWNESS * usual)
        end--;
    return end;
}

/* Half the 95% interval of the mean of values whose neighbours are alike. Such values mislead by their slow
 * waves, so only those tell the variance: this is the equal-weighted cosine estimator. For few values it is
 * Student's interval. */
static double get_margin(const double *values, guint count)
{
    guint waves = MIN(count - 1, MOST_WAVES);
    double squares = 0;
    for (guint wave = 1; wave <= waves; wave++) {
        double sum = 0;
        for (guint i = 0; i < count; i++)
            sum += values[i] * cos(G_PI * wave * (i + 0.5) / count);
        squares += 2 * sum * sum / count;
    }
    return rls_student_95(waves) * sqrt(squares / waves / count);
}

/* The margin below the mean for a sign of 1, and above it for -1. Between equal runs the differences scatter
 * alike both ways. So one that lies far beyond the scatter on the other side is a stall of the slower run: it
 * counts in the mean, and is no reason to doubt that this run is slower. */
static double get_margin_without_stalls(const double *differences, guint count, int sign)
{
    double median = find_quantile(differences, count, 0.5), squares = 0, clipped[MOST_SLICES];
    for (guint i = 0; i < count; i++)
        squares += pow(fmin(sign * (differences[i] - median), 0), 2);
    /* Four deviations for many slices, and far more for a few, which tell little of the scatter. */
    double reach = pow(rls_student_95(count / 2.0), 2) * sqrt(2 * squares / count);
    for (guint i = 0; i < count; i++)
        clipped[i] = fmin(sign * (differences[i] - median), reach);
    return get_margin(clipped, count);
}

static double allow_for_drift(double margin, double step_seconds)
{
    return fmax(margin, fmin(DRIFT_FACTOR * margin, MOST_DRIFT * step_seconds));
}

RlsPaces rls_paces_compare(const GArray *base, const GArray *new)
{
    guint count = CLAMP(MIN(count_rows_of_a_process(base), count_rows_of_a_process(new)), 1, MOST_SLICES);
    guint warm_up = MAX(find_warm_up(base, count), find_warm_up(new, count));
    RlsPaces paces = {.low = NAN, .high = NAN, .warm_up = (double)warm_up / count};
    count -= warm_up;

    double before[MOST_SLICES], after[MOST_SLICES], differences[MOST_SLICES];
    cut_slices(base, paces.warm_up, before, count);
    cut_slices(new, paces.warm_up, after, count);
    for (guint i = 0; i < count; i++) {
        paces.step_seconds[0] += before[i] / count;
        paces.step_seconds[1] += after[i] / count;
    }
    if (count < 2 || paces.step_seconds[0] <= 0)
        return paces;
    /* The same steps are set against each other, so what both runs do there cancels: the rhythm of rollout
     * and update, checkpoints, a growing buffer. */
    for (guint i = 0; i < count; i++)
        differences[i] = after[i] - before[i];
    double change = paces.step_seconds[1] - paces.step_seconds[0];
    paces.low =
        change - allow_for_drift(get_margin_without_stalls(differences, count, 1), paces.step_seconds[0]);
    paces.high =
        change + allow_for_drift(get_margin_without_stalls(differences, count, -1), paces.step_seconds[0]);
    return paces;
}
