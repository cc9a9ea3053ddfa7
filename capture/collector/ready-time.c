#include "capture/collector/ready-time.h"

#define LEAST_ROW_NS RLS_CLOCK_MILLISECOND
/* The kernel's count and the thread's readings are taken at different moments, and time that a hypervisor
 * takes is only in the readings. So they may differ by this much before the difference is dropped. */
#define SLACK_NS (20 * RLS_CLOCK_MILLISECOND)

typedef struct {
    RlsStretch stretch;
    gboolean has_waited;
} OffCpu;

void rls_ready_time_init(RlsReadyTime *self)
{
    *self = (RlsReadyTime){g_array_new(FALSE, FALSE, sizeof(OffCpu))};
}

void rls_ready_time_clear(RlsReadyTime *self)
{
    g_array_unref(self->stretches);
}

void rls_ready_time_add(RlsReadyTime *self, RlsStretch stretch, gboolean has_waited)
{
    g_array_append_vals(self->stretches, &(OffCpu){stretch, has_waited}, 1);
}

/* A stretch without a wait was all spent ready. What the kernel counts beyond those is spread over the
 * others: it is the delay in waking up, and preemptions between the waits. */
gint64 rls_ready_time_write(RlsReadyTime *self, const RlsDrain *drain, Rls__Trace__Track *track,
                            gint64 total_ns, gint64 unwritten_ns)
{
    const OffCpu *all = (const OffCpu *)self->stretches->data;
    gint64 sums_ns[2] = {0};
    for (guint i = 0; i < self->stretches->len; i++)
        sums_ns[all[i].has_waited] += all[i].stretch.to_ns - all[i].stretch.from_ns;
    self->counted_ns = CLAMP(self->counted_ns, 0, G_MAXINT64 / 4) + sums_ns[FALSE];
    gint64 rest_ns = CLAMP(total_ns - self->counted_ns, 0, sums_ns[TRUE]);
    self->counted_ns += rest_ns;
    if (total_ns >= 0)
        self->counted_ns = CLAMP(self->counted_ns, total_ns - unwritten_ns - SLACK_NS, total_ns + SLACK_NS);

    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(RlsWaitRow));
    for (guint i = 0; i < self->stretches->len; i++) {
        RlsStretch stretch = all[i].stretch;
        double share = all[i].has_waited ? (double)rest_ns / (double)sums_ns[TRUE] : 1;
        gint64 ready_ns = (gint64)(share * (double)(stretch.to_ns - stretch.from_ns));
        self->gathered_ns += ready_ns;
        if (self->gathered_ns < LEAST_ROW_NS)
            continue;
        RlsWaitRow row = {RLS__TRACE__WAITS__CAUSE__CPU, stretch.to_ns - ready_ns, self->gathered_ns};
        g_array_append_val(rows, row);
        self->gathered_ns = 0;
    }
    g_array_set_size(self->stretches, 0);
    rls_trace_file_add_waits(drain->file, track, (RlsStretch){drain->from.ns, drain->to.ns}, rows);
    return sums_ns[TRUE] - rest_ns;
}
