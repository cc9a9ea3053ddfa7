/* The work of the threads that get no signal, such as XLA's pool. /proc tells how much CPU time each has used
 * since the last look, and the library that started it gives the category. When within that stretch they
 * worked is known from a sampled thread, which reads the whole process's CPU clock whenever it has waited. */
#pragma once

#include "capture/collector/readings.h"
#include "capture/collector/waits.h"

typedef struct RlsOtherThreads RlsOtherThreads;

RlsOtherThreads *rls_other_threads_new(const RlsSampledThreads *sampled);
void rls_other_threads_free(RlsOtherThreads *self);
/* Writes their work since the last call as samples. points holds RlsTimingPoint, and may be empty. The first
 * call only notes their clocks. */
void rls_other_threads_drain(RlsOtherThreads *self, const RlsDrain *drain, const GArray *points);
/* Whether the process has many threads and none of these works, so that its clock is not worth reading. */
gboolean rls_other_threads_are_idle(const RlsOtherThreads *self);
/* Some of them run Python. This notes the stacks of those that are running, which their work then gets, and
 * adds them all to the RlsWatchedThread of the sampled threads. */
void rls_other_threads_look(RlsOtherThreads *self, pid_t pid, RlsRemoteStacks *stacks, GArray *watched);
