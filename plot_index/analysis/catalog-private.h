/* A timeline's labels and tracks once they are final, numbered for the sweep. */
#pragma once

#include "plot_index/analysis/event.h"
#include "plot_index/model/summary.h"

typedef struct {
    guint32 name; /* the first label that is the same operation, or function */
    guint8 role, flags;
    guint8 category; /* place in the order in which categories win */
} RlsLabelInfo;

typedef struct {
    RlsSummary *summary;
    const RlsLabel *labels;
    const RlsTimelineTrack *tracks;
    RlsLabelInfo *infos;   /* for each label */
    guint32 *slots;        /* for each track, its place among those of its process */
    GPtrArray *processes;  /* for each process, a GArray of its tracks' numbers */
    GPtrArray *categories; /* names, in winning order: Blocked and Untraced are last */
    guint8 gpu_wait, blocked, untraced;
    guint32 no_operation, backward; /* labels */
} RlsCatalog;

/* labels holds the operations RLS_NO_OPERATION and "backward", in that order, as its last two. */
gboolean rls_catalog_init(RlsCatalog *self, RlsSummary *summary, GArray *labels, GArray *tracks,
                          GError **error);
void rls_catalog_clear(RlsCatalog *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RlsCatalog, rls_catalog_clear)

static inline RlsRole rls_catalog_get_role(const RlsCatalog *self, const RlsEvent *event)
{
    const RlsTimelineTrack *track = &self->tracks[event->track];
    RlsRole role = self->infos[event->label].role;
    if (track->ignored || role == RLS_ROLE_IGNORED)
        return RLS_ROLE_IGNORED;
    return rls_role_is_gpu(track->role) && !rls_role_is_gpu(role) ? track->role : role;
}
