/* How much of the machine a process may use. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct {
    double cores, memory_bytes;
} RlsLimits;

/* The least of the machine's size, the processes' CPU affinities taken together, and the limits of the first
 * one's cgroups. */
RlsLimits rls_limits_read(const pid_t *pids, guint count);
/* Lowers them to those of the cgroups, version 1 or 2, and of their ancestors. membership is the text of
 * /proc/PID/cgroup, and mount the folder that holds the hierarchies. */
void rls_limits_apply_cgroups(RlsLimits *self, const char *membership, const char *mount);
/* By the processes' CPU affinities alone. */
int rls_limits_count_cores(const pid_t *pids, guint count);
/* The folder of the cgroup that gives the process its tightest CPU quota, or NULL. */
char *rls_limits_find_quota(pid_t pid, double *cores);
/* For how long that quota has stopped the cgroup, added up over the cores. */
gint64 rls_limits_read_throttled_ns(const char *folder);
