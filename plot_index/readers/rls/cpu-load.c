#include "plot_index/readers/rls/cpu-load.h"

#include "plot_index/model/times.h"

void rls_load_share_add(RlsLoadShare *self, const Rls__Trace__Batch *batch)
{
    self->time_ns = self->time_ns ? self->time_ns : batch->written_ns;
    const Rls__Trace__Load *load = batch->status ? batch->status->load : NULL;
    if (!load || batch->written_ns <= self->time_ns)
        return;
    RlsCpuLoad *total = self->total;
    gint64 overlap = MAX(MIN(batch->written_ns, self->to) - MAX(self->time_ns, self->from), 0);
    double share = (double)overlap / (double)(batch->written_ns - self->time_ns);
    const gint64 stated[] = {load->cpu_ns, load->ready_ns, load->throttled_ns};
    gint64 *const sums[] = {&total->cpu_ns, &total->ready_ns, &total->throttled_ns};
    for (guint i = 0; i < G_N_ELEMENTS(stated); i++) {
        gint64 so_far = CLAMP(stated[i], self->so_far[i], RLS_TIME_LIMIT);
        *sums[i] = rls_add_times(*sums[i], llround(share * (double)(so_far - self->so_far[i])));
        self->so_far[i] = so_far;
    }
    self->time_ns = batch->written_ns;
    if (overlap == 0)
        return;
    total->ns = rls_add_times(total->ns, overlap);
    total->cores = load->cores ? load->cores : RLS_UNKNOWN;
    total->busy_threads = MAX(total->busy_threads, (gint64)load->busy_threads);
    total->quota_cores = load->quota_cores > 0 && isfinite(load->quota_cores) ? load->quota_cores : NAN;
}
