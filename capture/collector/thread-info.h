/* What can be learnt of a thread from outside, without stopping or waking it. */
#pragma once

#include "capture/collector/code-map.h"

/* Its CPU time in nanoseconds, or -1 if it is gone. */
gint64 rls_thread_read_cpu(pid_t pid, pid_t tid);
/* The label of the category of the library that started it. RLS_NO_LABEL for the threads of a pool that spins
 * while it waits, and for our own: their CPU time is not the job's work. */
guint32 rls_thread_categorise(RlsCodeMap *code, pid_t tid);
