#include "plot_index/readers/rls/part-history.h"

#include <math.h>

#include "plot_index/readers/rls/part-sums.h"
#include "plot_index/readers/rls/step-rows.h"

/* Past this many rows of stacks, slices are made wider. */
#define MAX_STACK_ROWS 100000
#define LEAST_SLICES 16

gint64 rls_slice_get_start(const RlsSums *sums, gint64 slice, const RlsPart *part)
{
    guint bits = rls_sums_get_grid(sums).slice_bits;
    return slice > part->end_ns >> bits ? part->end_ns : MAX(slice << bits, part->start_ns);
}

static void limit_slices(RlsSums *sums, gint64 start_ns, gint64 end_ns, guint rows)
{
    for (guint slices = RLS_MAX_SLICES / 2;
         slices >= LEAST_SLICES && rls_sums_get(sums, RLS_SUMS_STACKS)->len > rows; slices /= 2)
        rls_sums_widen(sums, rls_grid_fit(start_ns, end_ns, RLS_MAX_STRETCHES, slices));
}

void rls_sums_make_room(RlsSums *sums, gint64 start_ns, gint64 end_ns)
{
    if (rls_sums_get(sums, RLS_SUMS_STEPS)->len > RLS_ROOM_FOR_STEPS)
        rls_sums_group_steps(sums, RLS_MAX_SINGLE_STEPS, RLS_MAX_SLOW_STEPS);
    limit_slices(sums, start_ns, end_ns, 2 * MAX_STACK_ROWS);
}

static void fit_grid(RlsSums *sums, const RlsPart *part)
{
    rls_sums_widen(sums, rls_grid_fit(part->start_ns, part->end_ns, RLS_MAX_STRETCHES, RLS_MAX_SLICES));
    rls_sums_group_steps(sums, RLS_MAX_SINGLE_STEPS, RLS_MAX_SLOW_STEPS);
    limit_slices(sums, part->start_ns, part->end_ns, MAX_STACK_ROWS);
}

static void write_steps(const RlsSums *sums, RlsPart *part, gboolean has_waits)
{
    g_autoptr(GArray) rows = rls_sums_dup_steps(sums);
    RLS_FOREACH_IN (RlsStepSum, row, rows)
        if (row->reports > 0 && row->count > 0 && row->ns > 0)
            RLS_PART_ADD(part, RLS_ROWS_STEPS, RlsStep, row->step, row->start_ns, row->ns,
                         part->gpu_busy_ns == RLS_UNKNOWN ? RLS_UNKNOWN : MAX(row->gpu_busy_ns, 0),
                         row->count, row->reports, MAX(row->slow_reports, 0), MAX(row->longest_ns, 0),
                         has_waits ? MAX(row->ready_ns, 0) : RLS_UNKNOWN, .slow_ns = MAX(row->slow_ns, 0));
    RLS_FOREACH_SUM (RlsStepOperationSum, row, sums, RLS_SUMS_STEP_OPERATIONS)
        RLS_PART_ADD(part, RLS_ROWS_STEP_OPERATIONS, RlsStepOperation, row->slow_step, row->operation,
                     row->ns);
}

/* Gives each stretch the steps that were done between its start and the next one's. */
static void spread_steps(const GArray *steps, RlsStretchRow *stretches, guint count)
{
    guint at = 0;
    RLS_FOREACH_IN (RlsStep, row, steps) {
        gint64 given = 0;
        for (; at + 1 < count && stretches[at + 1].start_ns < row->start_ns + row->ns; at++) {
            double share = (double)MAX(stretches[at + 1].start_ns - row->start_ns, 0) / (double)row->ns;
            gint64 done = CLAMP((gint64)(share * (double)row->count), given, row->count);
            stretches[at].steps = rls_add_times(stretches[at].steps, done - given);
            given = done;
        }
        stretches[at].steps = rls_add_times(stretches[at].steps, row->count - given);
    }
}

/* Memory is read less often than a short run has stretches. */
static void fill_memory(RlsStretchRow *stretches, guint count)
{
    const RlsStretchRow *before = NULL;
    for (RlsStretchRow *after = stretches; after < stretches + count; after++) {
        if (after->memory_bytes == RLS_UNKNOWN)
            continue;
        for (RlsStretchRow *row = after - 1; before && row > before; row--) {
            double share = (double)(row->start_ns - before->start_ns) /
                           (double)MAX(after->start_ns - before->start_ns, 1);
            row->memory_bytes =
                before->memory_bytes +
                llround(CLAMP(share, 0, 1) * (double)(after->memory_bytes - before->memory_bytes));
        }
        before = after;
    }
}

/* Stretches and history both begin with the stretch. */
static int compare_stretches(gconstpointer a, gconstpointer b)
{
    gint64 x = *(const gint64 *)a, y = *(const gint64 *)b;
    return (x > y) - (x < y);
}

static int compare_cells(gconstpointer first, gconstpointer second)
{
    const RlsHistorySum *a = first, *b = second;
    int order = compare_stretches(a, b);
    order = order ? order : g_strcmp0(a->operation, b->operation);
    return order ? order : rls_category_compare(a->category, b->category);
}

static void write_stretches(const RlsSums *sums, RlsPart *part, gboolean has_waits)
{
    g_autoptr(GArray) stretches = g_array_copy((GArray *)rls_sums_get(sums, RLS_SUMS_STRETCHES));
    g_autoptr(GArray) cells = g_array_copy((GArray *)rls_sums_get(sums, RLS_SUMS_HISTORY));
    g_array_sort(stretches, compare_stretches);
    g_array_sort(cells, compare_cells);
    guint next = 0;
    RLS_FOREACH_IN (RlsStretchSum, row, stretches) {
        if (row->ns <= 0 || row->start_ns < 0)
            continue;
        RLS_PART_ADD(part, RLS_ROWS_STRETCHES, RlsStretchRow, row->start_ns, row->ns,
                     part->rows[RLS_ROWS_STEPS] ? 0 : RLS_UNKNOWN, rls_sum_to_value(row->memory_bytes),
                     has_waits ? MAX(row->ready_ns, 0) : RLS_UNKNOWN,
                     part->gpu_busy_ns == RLS_UNKNOWN ? RLS_UNKNOWN : MAX(row->gpu_busy_ns, 0),
                     rls_sum_to_value(row->reserved_bytes));
        for (; next < cells->len && g_array_index(cells, RlsHistorySum, next).stretch <= row->stretch;
             next++) {
            const RlsHistorySum *cell = &g_array_index(cells, RlsHistorySum, next);
            RLS_PART_ADD(part, RLS_ROWS_HISTORY, RlsHistoryRow, row->start_ns, cell->operation,
                         cell->category, cell->ns);
        }
    }
}

void rls_part_history_write(RlsSums *sums, RlsPart *part)
{
    gboolean has_waits = rls_sums_get(sums, RLS_SUMS_STACKS)->len > 0;
    fit_grid(sums, part);
    write_steps(sums, part, has_waits);
    write_stretches(sums, part, has_waits);
    GArray *stretches = part->rows[RLS_ROWS_STRETCHES];
    if (stretches && part->rows[RLS_ROWS_STEPS])
        spread_steps(part->rows[RLS_ROWS_STEPS], (RlsStretchRow *)stretches->data, stretches->len);
    if (stretches)
        fill_memory((RlsStretchRow *)stretches->data, stretches->len);
    RLS_FOREACH_SUM (RlsGrowthSum, row, sums, RLS_SUMS_GROWTH)
        RLS_PART_ADD(part, RLS_ROWS_MEMORY_GROWTH, RlsMemoryGrowth,
                     rls_slice_get_start(sums, row->slice, part), row->operation, row->bytes);
}
