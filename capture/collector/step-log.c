#include "capture/collector/step-log.h"

/* Reports that are closer than this to both their neighbours are left out. */
#define LEAST_SPACING_NS 5000

void rls_step_log_clear(RlsStepLog *self)
{
    g_clear_pointer(&self->times, g_array_unref);
    g_clear_pointer(&self->steps, g_array_unref);
}

void rls_step_log_add(RlsStepLog *self, gint64 ns, gint64 steps)
{
    if (!self->times)
        *self = (RlsStepLog){g_array_new(FALSE, FALSE, sizeof ns), g_array_new(FALSE, FALSE, sizeof steps)};
    guint count = self->times->len;
    gint64 *times = (gint64 *)self->times->data, *counts = (gint64 *)self->steps->data;
    /* Threads are drained one after another, so a report can be older than the one before. */
    if (count > 0 && (steps == counts[count - 1] || ns <= times[count - 1]))
        return;
    if (count > 1 && ns - times[count - 2] < LEAST_SPACING_NS && steps > counts[count - 1] &&
        counts[count - 1] > counts[count - 2]) {
        times[count - 1] = ns;
        counts[count - 1] = steps;
        return;
    }
    g_array_append_val(self->times, ns);
    g_array_append_val(self->steps, steps);
}

/* Turns the column into differences, and returns its last value. */
static gint64 take_differences(GArray *column)
{
    gint64 last = 0;
    for (guint i = 0; i < column->len; i++) {
        g_array_index(column, gint64, i) -= last;
        last += g_array_index(column, gint64, i);
    }
    return last;
}

void rls_step_log_flush(RlsStepLog *self, void (*write)(Rls__Trace__Batch *batch, gpointer data),
                        gpointer data)
{
    if (!self->times || self->times->len < 2)
        return;
    gint64 last_ns = take_differences(self->times), last_steps = take_differences(self->steps);
    Rls__Trace__Steps steps = RLS__TRACE__STEPS__INIT;
    steps.n_time_delta_ns = steps.n_steps_delta = self->times->len;
    steps.time_delta_ns = (gint64 *)self->times->data;
    steps.steps_delta = (gint64 *)self->steps->data;
    Rls__Trace__Batch batch = RLS__TRACE__BATCH__INIT;
    batch.start_ns = steps.time_delta_ns[0];
    batch.end_ns = batch.written_ns = last_ns;
    batch.steps = &steps;
    write(&batch, data);
    g_array_set_size(self->times, 0);
    g_array_set_size(self->steps, 0);
    rls_step_log_add(self, last_ns, last_steps);
}
