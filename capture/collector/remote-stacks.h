/* Reads the stacks of a process's threads from outside, without stopping or waking them. */
#pragma once

#include "capture/collector/places.h"
#include "capture/collector/thread-info.h"
#include "capture/collector/wait-causes.h"

typedef struct RlsRemoteStacks RlsRemoteStacks;

/* See rls_thread_open_turns(). */
typedef struct {
    int file;
    guint64 count;
} RlsThreadTurns;

/* freed_code is that of RlsProcessArea, or NULL for a process that does not count them. */
RlsRemoteStacks *rls_remote_stacks_new(RlsCodeMap *code, const _Atomic uint32_t *freed_code);
void rls_remote_stacks_free(RlsRemoteStacks *self);

/* For a thread that had had so many turns on a CPU before its wait was read. The result is NULL if it has had
 * another since, as what was read may then be torn. state is its PyThreadState, or 0. */
GPtrArray *rls_remote_stacks_read_waiting(RlsRemoteStacks *self, guint64 state, const RlsThreadWait *wait,
                                          RlsThreadTurns turns);
/* For a thread that runs. Its frames are believed as far as two readings agree. NULL if none do. */
GPtrArray *rls_remote_stacks_read_running(RlsRemoteStacks *self, guint64 state);
