/* The rows of rls-top's table of processes, and how each has spent its last seconds. */
#pragma once

#include "report/top/snapshot.h"

/* A process, all ranks, or the workers of one kind. Figures are means over its members, or NaN. */
typedef struct {
    const char *name;
    const char *key;    /* which stays the same as members come and go */
    GPtrArray *members; /* RlsWatchedProcess */
    double cores, memory_bytes, recent_seconds;
    /* Of those that report progress. */
    guint reporters;
    double steps, total_steps, rate, lasting_rate;
    double pause_seconds; /* since the latest step of any */
    gboolean has_stalled; /* that is unusually long */
} RlsProcessGroup;

/* Of RlsProcessGroup. The first is the one that drives the job. */
GPtrArray *rls_process_groups_new(RlsSnapshot *snapshot);

/* Its texts belong to the snapshot. */
typedef struct {
    const char *name, *callee; /* the second may be NULL */
    gboolean is_own;
    double share; /* of the time, from 0 to 1 */
} RlsRecentShare;

/* Each array holds RlsRecentShare, the largest first. */
typedef struct {
    GArray *operations, *waits, *lines;
    double waiting_share; /* NaN if it is not recorded */
} RlsRecentProfile;

RlsRecentProfile rls_process_group_profile(const RlsProcessGroup *self, RlsSnapshot *snapshot);
void rls_recent_profile_clear(RlsRecentProfile *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RlsRecentProfile, rls_recent_profile_clear)
