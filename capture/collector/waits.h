/* Looks at a process's threads now and then, and notes why and where those wait that do. The time that they
 * wait is measured elsewhere, and these looks only divide it. */
#pragma once

#include "capture/collector/drain.h"
#include "capture/collector/remote-stacks.h"

/* Between two looks at threads that have waited lately, and at the others. */
#define RLS_FAST_LOOK_NS (16 * RLS_CLOCK_MILLISECOND)
#define RLS_SLOW_LOOK_NS (100 * RLS_CLOCK_MILLISECOND)

typedef struct {
    pid_t tid;
    gboolean is_helper;
    guint32 track; /* unless it is a helper */
    guint64 state; /* its PyThreadState, or 0 */
    char name[RLS_SHOWN_NAME_BYTES];
    gboolean has_moved; /* it has had events since the last pass */
} RlsWatchedThread;

typedef struct RlsWaitSampler RlsWaitSampler;

/* Borrows both. */
RlsWaitSampler *rls_wait_sampler_new(RlsCodeMap *code, RlsRemoteStacks *stacks);
void rls_wait_sampler_free(RlsWaitSampler *self);

/* Looks at those of the threads, which are RlsWatchedThread, that are due. Each look has its own time, as
 * many threads take milliseconds. Returns whether any wants the fast pace. */
gboolean rls_wait_sampler_look(RlsWaitSampler *self, const GArray *threads, gint64 epoch_offset_ns);
/* Looks at one thread, for this stretch of time. Returns whether it waits. */
gboolean rls_wait_sampler_look_at(RlsWaitSampler *self, const GArray *threads, guint index,
                                  RlsStretch stretch);
void rls_wait_sampler_drain(RlsWaitSampler *self, const RlsDrain *drain);

Rls__Trace__Track rls_watched_thread_get_track(const RlsWatchedThread *self);
