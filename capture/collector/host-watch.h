/* Watches the job's whole tree of processes on this host, recording or not: samples its utilisation, and
 * looks for Pythons that rls could not enter. It has a thread of its own, as reading PSS is slow and a GPU
 * driver may hang. */
#pragma once

#include "capture/channel/layout.h"
#include "capture/collector/run.h"

typedef struct RlsHostWatch RlsHostWatch;

typedef struct {
    gboolean samples_utilization, seeks_unrecorded;
} RlsHostWatchTasks;

/* notify is an eventfd, which is written whenever a flush is done. */
RlsHostWatch *rls_host_watch_new(const RlsCollectedRun *run, RlsHostWatchTasks tasks, int notify);
/* Takes a last sample. Returns FALSE, and frees nothing, if its thread hangs. */
gboolean rls_host_watch_free(RlsHostWatch *self);

/* Follows this process and its descendants. */
void rls_host_watch_add_root(RlsHostWatch *self, pid_t pid);
/* A process that records. It becomes a root unless it descends from one. */
void rls_host_watch_add_recorder(RlsHostWatch *self, pid_t pid, const RlsLineage *lineage);
/* Has it take a sample now, and post its problems. Returns a ticket. */
guint64 rls_host_watch_flush(RlsHostWatch *self);
gboolean rls_host_watch_is_flushed(RlsHostWatch *self, guint64 ticket);
