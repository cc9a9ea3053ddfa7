#include "plot_index/readers/rls/periods.h"

typedef struct {
    gint64 start_ns, ns;
    RlsStepSum *step; /* may be NULL */
} Origin;

struct RlsPeriods {
    RlsSums *sums;
    GArray *steps, *periods, *origins; /* the last has an entry for each period */
    guint next_step;
    RlsHistorySink sink;
};

RlsPeriods *rls_periods_new(RlsSums *sums, GArray *steps)
{
    RlsPeriods self = {sums, steps, g_array_new(FALSE, FALSE, sizeof(RlsPeriod)),
                       g_array_new(FALSE, FALSE, sizeof(Origin))};
    return g_memdup2(&self, sizeof self);
}

void rls_periods_free(RlsPeriods *self)
{
    g_array_unref(self->periods);
    g_array_unref(self->origins);
    g_free(self);
}

/* The first row that ends after the time, or NULL. */
static RlsStepSum *find_step(RlsPeriods *self, gint64 ns)
{
    for (; self->next_step < self->steps->len; self->next_step++) {
        RlsStepSum *step = &g_array_index(self->steps, RlsStepSum, self->next_step);
        if (step->start_ns + step->ns > ns)
            return step;
    }
    return NULL;
}

void rls_periods_cover(RlsPeriods *self, gint64 start_ns, gint64 end_ns, gint64 shift)
{
    RlsGrid grid = rls_sums_get_grid(self->sums);
    for (gint64 ns = start_ns, next = 0; ns < end_ns; ns = next) {
        gint64 stretch = ns >> grid.stretch_bits;
        next = stretch == end_ns >> grid.stretch_bits ? end_ns : (stretch + 1) << grid.stretch_bits;
        RlsStepSum *step = find_step(self, ns);
        if (step)
            next = MIN(next, step->start_ns > ns ? step->start_ns : step->start_ns + step->ns);
        step = step && step->start_ns <= ns ? step : NULL;
        RlsPeriod period = {next + shift, stretch, ns >> grid.slice_bits,
                            step && rls_step_sum_may_be_slow(step) ? step->start_ns : 0};
        g_array_append_val(self->periods, period);
        g_array_append_vals(self->origins, &(Origin){ns, next - ns, step}, 1);
    }
}

static void add_cell(gint64 stretch, const char *operation, const char *category, gint64 ns, gpointer sums)
{
    rls_sums_add(sums, RLS_SUMS_HISTORY, &(RlsHistorySum){stretch, operation, category, ns});
}

static void add_to_step(gint64 slow_step, const char *operation, gint64 ns, gpointer sums)
{
    rls_sums_add(sums, RLS_SUMS_STEP_OPERATIONS, &(RlsStepOperationSum){slow_step, operation, ns});
}

const RlsHistorySink *rls_periods_get_sink(RlsPeriods *self)
{
    self->sink = (RlsHistorySink){(RlsPeriod *)self->periods->data, self->periods->len, add_cell, add_to_step,
                                  self->sums};
    return &self->sink;
}

void rls_periods_finish(RlsPeriods *self)
{
    for (guint i = 0; i < self->periods->len; i++) {
        const RlsPeriod *period = &g_array_index(self->periods, RlsPeriod, i);
        const Origin *origin = &g_array_index(self->origins, Origin, i);
        rls_sums_add(self->sums, RLS_SUMS_STRETCHES,
                     &(RlsStretchSum){period->stretch, origin->start_ns, origin->ns, period->ready_ns,
                                      period->gpu_busy_ns, RLS_NO_SUM, RLS_NO_SUM});
        if (origin->step) {
            origin->step->gpu_busy_ns += period->gpu_busy_ns;
            origin->step->ready_ns += period->ready_ns;
        }
    }
    for (guint i = 0; i < self->steps->len; i++)
        rls_sums_add(self->sums, RLS_SUMS_STEPS, &g_array_index(self->steps, RlsStepSum, i));
}
