/* Notices when a job's progress has stopped for far longer than it ever has, and keeps the stacks of all
 * threads in the traces. docs/live.md has the rules. */
#pragma once

#include "capture/collector/live-process.h"

/* Start it as {0}. Its durations leave out the time for which the job or the collector was stopped. */
typedef struct {
    Rls__Trace__Hang hang; /* the one that the traces hold, if since_ns is not 0. It has no threads */
    gint64 looked_ns, progress_ns;
    gint64 pause_ns, longest_ns; /* since the last step, and the longest that ended */
    gint64 kept_pause_ns;

    /* What else the job has done in this pause. */
    gint64 checked_ns, checked_bytes;
    gint64 calm_ns;       /* since an operation last began */
    double busy_share;    /* of the last checks, in which it did other work */
    gint64 busy_since_ns; /* for which it has worked since the stacks were kept */
} RlsHangWatch;

/* For each tick. processes holds RlsLiveProcess. host_cores is what the job's whole tree of processes keeps
 * busy, or 0. elsewhere is a hang that another host has seen, or NULL. Returns whether it has written
 * to the traces. */
gboolean rls_hang_watch_look(RlsHangWatch *self, const GArray *processes, gint64 now_ns, double host_cores,
                             const Rls__Trace__Hang *elsewhere);

static inline gboolean rls_hang_watch_sees_progress(const RlsHangWatch *self)
{
    return self->progress_ns != 0;
}
