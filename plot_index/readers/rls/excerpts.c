#include "plot_index/readers/rls/excerpts.h"

#define LEAST_NS 100000000
#define MARGIN_NS 100000000
#define FRAME_NS 600000000 /* a frame is written at most this long after its events, unless it is late */

/* Room grows with time, and what is unused is saved up to a limit. */
#define BYTES_AN_HOUR 400e3
#define MOST_ROOM 1e6

struct RlsExcerpts {
    GPtrArray *bounds;
    double room;
    double usual_ns; /* of the slowest step in each of the times so far */
};

RlsExcerpts *rls_excerpts_new(void)
{
    return g_memdup2(&(RlsExcerpts){g_ptr_array_new_with_free_func(g_free), BYTES_AN_HOUR},
                     sizeof(RlsExcerpts));
}

void rls_excerpts_free(RlsExcerpts *self)
{
    g_ptr_array_unref(self->bounds);
    g_free(self);
}

GPtrArray *rls_excerpts_steal_bounds(RlsExcerpts *self)
{
    GPtrArray *bounds = self->bounds;
    self->bounds = g_ptr_array_new_with_free_func(g_free);
    return bounds;
}

static gboolean belongs(const RlsHeldFrame *frame, const Rls__Trace__Bounds *bounds)
{
    const Rls__Trace__Batch *batch = frame->batch;
    if (batch->late || batch->steps)
        return batch->end_ns >= bounds->start_ns && batch->start_ns <= bounds->end_ns;
    return frame->events && batch->written_ns >= bounds->start_ns &&
           batch->written_ns <= bounds->end_ns + FRAME_NS;
}

void rls_excerpts_choose(RlsExcerpts *self, const RlsSums *sums, gint64 start_ns, gint64 end_ns,
                         RlsHeldFrame *const *frames, guint count, RlsKeptFrames *kept)
{
    self->room = MIN(self->room + BYTES_AN_HOUR * (double)(end_ns - start_ns) / 3600e9, MOST_ROOM);
    const RlsStepSum *slowest = &(RlsStepSum){0};
    RLS_FOREACH_SUM (RlsStepSum, row, sums, RLS_SUMS_STEPS)
        slowest = row->reports == 1 && row->slow_reports > 0 && row->ns > slowest->ns ? row : slowest;
    /* An update after each rollout is slow too, and would use up the room. */
    gboolean stands_out = slowest->ns >= LEAST_NS && (double)slowest->ns > 2 * self->usual_ns;
    self->usual_ns += (MIN((double)slowest->ns, 4 * self->usual_ns + LEAST_NS) - self->usual_ns) / 4;
    if (!stands_out)
        return;
    Rls__Trace__Bounds bounds = RLS__TRACE__BOUNDS__INIT;
    bounds.start_ns = MAX(slowest->start_ns - MARGIN_NS, start_ns);
    bounds.end_ns = MIN(slowest->start_ns + slowest->ns + MARGIN_NS, end_ns);
    double size = 0;
    for (guint i = 0; i < count; i++)
        if (belongs(frames[i], &bounds))
            size += (double)(rls__trace__batch__get_packed_size(frames[i]->batch) +
                             (frames[i]->events ? g_bytes_get_size(frames[i]->events) : 0));
    if (size > self->room)
        return;
    self->room -= size;
    g_ptr_array_add(self->bounds, g_memdup2(&bounds, sizeof bounds));
    for (guint i = 0; i < count; i++)
        if (belongs(frames[i], &bounds))
            rls_kept_frames_add_excerpt(kept, frames[i]);
}
