/* Tells which part of a thread's time off the CPU it was ready, and only lacked a core. */
#pragma once

#include "capture/collector/drain.h"

typedef struct {
    GArray *stretches;  /* off the CPU, in this pass */
    gint64 counted_ns;  /* of the kernel's total for the thread, what has been given to stretches */
    gint64 gathered_ns; /* in pieces too small for a row each */
} RlsReadyTime;

void rls_ready_time_init(RlsReadyTime *self);
void rls_ready_time_clear(RlsReadyTime *self);
/* With has_waited, the thread also waited of its own choice in that stretch. */
void rls_ready_time_add(RlsReadyTime *self, RlsStretch stretch, gboolean has_waited);
/* Writes rows of the cause CPU. total_ns is the kernel's count of the thread's time in run queues, or
 * negative. It may include the last unwritten_ns, which no stretch covers yet. Returns the rest of the time
 * off the CPU, for which the thread waited of its own choice. */
gint64 rls_ready_time_write(RlsReadyTime *self, const RlsDrain *drain, Rls__Trace__Track *track,
                            gint64 total_ns, gint64 unwritten_ns);
