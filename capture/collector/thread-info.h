/* What can be learnt of a process's threads from outside, without stopping or waking them. */
#pragma once

#include "capture/collector/code-map.h"

/* By the scheduler's count. The first is negative if the thread is gone, and the second if the kernel does
 * not count it. */
typedef struct {
    gint64 cpu_ns, ready_ns;
    gint64 turns; /* on a CPU, or 0 without the second */
} RlsThreadTimes;

/* As rls_procfs_read(), from the thread's folder. */
gsize rls_thread_read_entry(pid_t pid, pid_t tid, const char *name, char *text, gsize room);
RlsThreadTimes rls_thread_read_times(pid_t pid, pid_t tid);
/* How many turns on a CPU the thread has had, or 0 if the kernel does not count them. The file stays open for
 * a second reading within microseconds, and is -1 on failure. */
int rls_thread_open_turns(pid_t pid, pid_t tid);
guint64 rls_thread_read_turns(int file);
/* Of all its threads, also those that have ended; 0 if it is unknown. */
gint64 rls_process_read_cpu(pid_t pid);
/* Of pid_t. */
GArray *rls_thread_list(pid_t pid);
/* An address inside glibc's descriptor of the thread, which starts at its pthread_t; or 0. */
guint64 rls_thread_locate_descriptor(pid_t tid);
/* The label of the category of the library that started it. RLS_NO_LABEL for the threads of a pool that spins
 * while it waits, and for our own: their CPU time is not the job's work. */
guint32 rls_thread_categorise(RlsCodeMap *code, pid_t tid);
