#include "report/figures/flame-history.h"

#include <math.h>
#include <stdlib.h>

#define FIRST_SHARE 1e-4 /* of a slice, below which frames are the first to go */
#define DIGITS 4

typedef struct {
    guint *callers; /* of each frame. An operation is its own */
    double *totals; /* of each frame in one slice; all 0 between slices */
} Tree;

static guint *list_callers(const RlsTable *frames)
{
    guint count = rls_table_count_rows(frames), depths = rls_table_column(frames, "depth");
    guint *callers = g_new0(guint, count + 1);
    g_autofree guint *path = g_new0(guint, count + 1);
    for (guint row = 0; row < count; row++) {
        gint64 depth = rls_table_get_integer(frames, row, depths);
        path[depth] = row;
        callers[row] = path[MAX(depth - 1, 0)];
    }
    return callers;
}

static int compare_slices(const RlsFrameTime *a, const RlsFrameTime *b)
{
    return a->bar != b->bar ? (a->bar > b->bar) - (a->bar < b->bar)
                            : (a->slice > b->slice) - (a->slice < b->slice);
}

static int compare_times(const void *first, const void *second)
{
    const RlsFrameTime *a = first, *b = second;
    int order = compare_slices(a, b);
    order = order || a->category == b->category ? order : g_strcmp0(a->category, b->category);
    return order ? order : (a->frame > b->frame) - (a->frame < b->frame);
}

/* Adds up equal rows, and returns how many are left. */
static guint merge(RlsFrameTime *times, guint count)
{
    qsort(times, count, sizeof *times, compare_times);
    guint left = 0;
    for (guint i = 0; i < count; i++) {
        if (left > 0 && compare_times(&times[left - 1], &times[i]) == 0)
            times[left - 1].ns += times[i].ns;
        else
            times[left++] = times[i];
    }
    return left;
}

/* Gives the time of the narrowest frames of one slice to their callers, and returns how many rows are left.
 */
static guint prune(const Tree *tree, RlsFrameTime *times, guint count, guint most_rows)
{
    g_autoptr(GArray) touched = g_array_new(FALSE, FALSE, sizeof(guint));
    double whole = 0;
    for (guint i = 0; i < count; i++) {
        whole += times[i].ns;
        for (guint frame = times[i].frame, last = G_MAXUINT; frame != last;
             last = frame, frame = tree->callers[frame]) {
            if (tree->totals[frame] == 0)
                g_array_append_val(touched, frame);
            tree->totals[frame] += times[i].ns;
        }
    }
    for (int round = 0; count > most_rows && ldexp(FIRST_SHARE, round) < 1; round++) {
        for (RlsFrameTime *time = times; time < times + count; time++)
            while (tree->totals[time->frame] < ldexp(FIRST_SHARE, round) * whole &&
                   tree->callers[time->frame] != time->frame)
                time->frame = tree->callers[time->frame];
        count = merge(times, count);
    }
    for (guint i = 0; i < touched->len; i++)
        tree->totals[g_array_index(touched, guint, i)] = 0;
    return count;
}

static double round_to_digits(double number)
{
    double scale = pow(10, DIGITS - 1 - floor(log10(number)));
    return round(number * scale) / scale;
}

RlsTable *rls_flame_new_history(const char *name, const RlsTable *frames, const gboolean *kept, GArray *array,
                                guint most_rows)
{
    guint frame_count = rls_table_count_rows(frames), count = 0, slices = 0;
    g_autofree guint *callers = list_callers(frames), *places = g_new0(guint, frame_count + 1);
    g_autofree double *totals = g_new0(double, frame_count + 1);
    for (guint frame = 0, place = 0; frame < frame_count; place += kept[frame++] != FALSE)
        places[frame] = place;
    RlsFrameTime *times = (RlsFrameTime *)array->data;
    for (guint i = 0; i < array->len; i++) {
        RlsFrameTime time = times[i];
        while (!kept[time.frame] && callers[time.frame] != time.frame)
            time.frame = callers[time.frame];
        if (kept[time.frame])
            times[count++] = time;
    }
    count = count ? merge(times, count) : 0;
    for (guint i = 0; i < count; i++)
        slices += i == 0 || compare_slices(&times[i - 1], &times[i]) != 0;

    RlsTable *table = rls_table_new(name, (const RlsColumn[]){{"bar", RLS_TYPE_INTEGER},
                                                              {"slice", RLS_TYPE_INTEGER},
                                                              {"frame", RLS_TYPE_INTEGER},
                                                              {"category"},
                                                              {"seconds", RLS_TYPE_REAL},
                                                              {NULL}});
    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_slices(&times[first], &times[end]) == 0)
            end++;
        guint left = prune(&(Tree){callers, totals}, &times[first], end - first, most_rows / MAX(slices, 1));
        for (const RlsFrameTime *time = &times[first]; time < &times[first + left]; time++) {
            guint row = rls_table_add_row(table);
            rls_table_set_integer(table, row, 0, time->bar);
            rls_table_set_integer(table, row, 1, time->slice);
            rls_table_set_integer(table, row, 2, places[time->frame]);
            rls_table_set_text(table, row, 3, time->category);
            rls_table_set_number(table, row, 4, round_to_digits(time->ns / 1e9));
        }
    }
    return table;
}
