/* What /proc says that a thread is waiting for. Reading it does not wake the thread. */
#pragma once

#include "capture/collector/code-map.h"
#include "trace.pb-c.h"

typedef struct {
    Rls__Trace__Waits__Cause cause;
    guint64 futex;                  /* that it waits on, or 0 */
    guint64 stack_pointer, address; /* 0 if the system does not tell */
} RlsThreadWait;

/* FALSE if the thread runs, is ready to, or is gone. */
gboolean rls_thread_is_waiting(pid_t pid, pid_t tid);
/* The same, and fills wait. */
gboolean rls_thread_read_wait(const RlsCodeMap *code, pid_t tid, RlsThreadWait *wait);
