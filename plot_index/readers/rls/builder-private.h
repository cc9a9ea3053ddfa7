/* What the files that turn one part of our own traces into a timeline share. */
#pragma once

#include "plot_index/analysis/timeline.h"
#include "plot_index/readers/rls/file-stacks.h"
#include "plot_index/readers/rls/segments.h"
#include "plot_index/readers/rls/stack-times.h"

typedef struct {
    guint32 number;
    GArray *open;                         /* RlsEvent: the spans that the track's latest frame left open */
    gint64 sampled_from, sampled_until;   /* in the segment being read; 0 before its first samples */
    gint64 annotated_ns, annotated_until; /* only in a process that used a GPU, or was attached to */
} RlsBuilderTrack;

/* What the timeline calls one of a frame's labels. */
typedef struct {
    guint32 number;
    guint32 parent; /* the link of a task's operation, or 0 */
} RlsFrameLabel;

/* One part in the making. Its segments are laid end to end, so the time between them counts as nothing. */
typedef struct {
    RlsTimeline *timeline;
    GHashTable *labels;   /* kind, category and name, as one text, to number */
    GHashTable *tracks;   /* id to RlsBuilderTrack */
    GArray *frame_labels; /* RlsFrameLabel */
    guint32 order;

    GHashTable *threads;     /* system id to RlsBuilderTrack */
    guint callers;           /* threads known only by their CUDA calls */
    RlsBuilderTrack *driver; /* the most annotated, or NULL */
    gint64 proxies;          /* events that were made up: see add_proxy() and appoint_lead() */

    RlsStackTimes times;      /* all 0 in a part without stacks */
    RlsFileStacks *stacks;    /* of the file being read */
    GHashTable *helper_names; /* to their numbers */
    RlsCpuLoad load;

    const RlsSegment *segment;
    gint64 shift, outside;
} RlsPartBuilder;

static inline void rls_builder_add_event(RlsPartBuilder *self, RlsEvent event)
{
    const RlsSegment *segment = self->segment;
    if (event.start < segment->start_ns && event.end <= segment->start_ns) {
        self->outside += segment->first && event.end < segment->start_ns - RLS_REPORTED_PRECISION_NS;
    } else if (event.start > segment->end_ns || (event.start == segment->end_ns && !segment->last)) {
        self->outside += segment->last;
    } else {
        event.start = MAX(event.start, segment->start_ns) + self->shift;
        event.end = MIN(event.end, segment->end_ns) + self->shift;
        rls_timeline_add(self->timeline, &event);
    }
}

/* labels.c. With sampled, the labels are those of samples. */
guint32 rls_builder_find_category(RlsPartBuilder *self, const char *category, gboolean sampled);
/* One for each label of the frame, valid until the next call. */
const RlsFrameLabel *rls_builder_find_labels(RlsPartBuilder *self, const Rls__Trace__Events *events,
                                             gboolean sampled);
/* holder may be NULL. */
guint32 rls_builder_find_wait_label(RlsPartBuilder *self, guint32 cause, const Rls__Trace__Track *holder);

/* tracks.c */
RlsBuilderTrack *rls_builder_find_track(RlsPartBuilder *self, const Rls__Trace__Track *source);
RlsBuilderTrack *rls_builder_find_main_track(RlsPartBuilder *self);

/* samples.c */
void rls_builder_add_samples(RlsPartBuilder *self, const Rls__Trace__Events *events,
                             const Rls__Trace__Batch *batch);
void rls_builder_add_waits(RlsPartBuilder *self, const Rls__Trace__Events *events);
void rls_builder_add_absence(RlsPartBuilder *self, RlsBuilderTrack *track);
