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

/* The present use of the CPUs or of a GPU. NaN means unknown. */
typedef struct {
    guint id, readings;
    gboolean is_gpu;
    double cores, memory_limit_bytes, memory_bytes;
    double repeated_bytes; /* of those, what several processes share and each counts */
    double percent;        /* over about ten seconds */
} RlsDeviceUse;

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

/* Of RlsDeviceUse. It is empty where utilisation is not sampled. */
GArray *rls_host_watch_dup_devices(RlsHostWatch *self);
/* How many cores the job kept busy in the last sample, or 0. */
double rls_host_watch_get_cores(RlsHostWatch *self);
