/* The processes of all hosts at one moment, with their stacks in one call tree. */
#pragma once

#include "plot_index/model/stack-spots.h"
#include "plot_index/readers/rls/file-stacks.h"
#include "report/top/watched-run.h"

typedef struct {
    const Rls__Live__Process *state;
    const RlsWatchedHost *host;
    const RlsFileStacks *numbers; /* of its host */
} RlsWatchedProcess;

typedef struct {
    const RlsWatchedRun *run;
    GArray *processes; /* RlsWatchedProcess, by name */
    RlsSummary *texts;
    RlsStacks *stacks;
    RlsSpots *spots;
    GPtrArray *numbers;
} RlsSnapshot;

/* It lasts until the run is refreshed. */
RlsSnapshot *rls_snapshot_new(const RlsWatchedRun *run);
void rls_snapshot_free(RlsSnapshot *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsSnapshot, rls_snapshot_free)

static inline const RlsWatchedProcess *rls_snapshot_get_process(const RlsSnapshot *self, guint index)
{
    return &g_array_index(self->processes, RlsWatchedProcess, index);
}

/* The number in the snapshot's tree, or RLS_NO_STACK. */
guint32 rls_watched_process_find_stack(const RlsWatchedProcess *self, guint32 number);
gboolean rls_watched_process_has_mode(const RlsWatchedProcess *self, const char *mode);
