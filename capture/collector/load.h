/* What a process asks of the processors, and what it is allowed: the evidence for why it gets no core. */
#pragma once

#include "capture/collector/thread-info.h"
#include "trace.pb-c.h"

/* Starts zeroed. */
typedef struct {
    GHashTable *threads; /* system id to what it had used */
    gint64 read_ns, sought_quota_ns;
    gint64 cpu_ns, throttled_ns; /* the totals at the last reading */
    gint64 recent_ready_ns;      /* of the threads, since the quota was last sought */
    char *quota_group;           /* the folder of the cgroup with the tightest quota, or NULL */
    double quota_cores;
} RlsLoadMeter;

void rls_load_meter_clear(RlsLoadMeter *self);
/* Adds to load what has happened since the last call. Reading many threads takes long, so unless it is urgent
 * that may be left for a later one. */
void rls_load_meter_read(RlsLoadMeter *self, pid_t pid, gint64 ns, Rls__Trace__Load *load,
                         gboolean is_urgent);
