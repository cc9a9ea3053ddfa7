/* The frames of one of our own trace files, in order. capture/trace.proto describes them. */
#pragma once

#include "plot_index/readers/reader.h"
#include "trace.pb-c.h"

typedef struct RlsFrames RlsFrames;

/* A frame that is kept in memory. */
typedef struct {
    Rls__Trace__Batch *batch;
    GBytes *events; /* still packed; may be NULL */
} RlsHeldFrame;

/* A place between two frames of a file. */
typedef struct {
    gint64 offset;
    guint64 sequence; /* that the next frame should have */
    gint64 missing;   /* frames so far */
    guint64 check;    /* a hash of the next frame's batch, which holds its time */
} RlsFramePosition;

/* Where frames come from. With only a path, they are all those of the file. */
typedef struct {
    const char *path;
    RlsHeldFrame *const *held; /* instead of the file's */
    guint n_held;
    GBytes *head; /* packed frames that stand for the file's up to position */
    RlsFramePosition position;
} RlsTraceInput;

/* A frame as a file holds it. events may be NULL. */
void rls_frame_pack(GByteArray *bytes, const Rls__Trace__Batch *batch, GBytes *events);
/* Copies batch. Takes a reference to events, which may be NULL. */
RlsHeldFrame *rls_held_frame_new(const Rls__Trace__Batch *batch, GBytes *events);
void rls_held_frame_free(gpointer self);

/* Whether these bytes agree with the magic number as far as they go. */
gboolean rls_frames_match_magic(const void *data, gsize size);

/* Refuses a newer version of the format. Damage to the frames becomes a problem of summary, unless that is
 * NULL. */
RlsFrames *rls_frames_open(const RlsTraceInput *input, RlsSummary *summary, GError **error);
void rls_frames_free(RlsFrames *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsFrames, rls_frames_free)

/* Moves to the next frame. NULL where the whole frames end. Its times lie in [0, RLS_TIME_LIMIT]. */
const Rls__Trace__Batch *rls_frames_next(RlsFrames *self);
/* Whether they ended in the middle of a frame or at damage, not at the end of the file. */
gboolean rls_frames_is_broken(const RlsFrames *self);
/* The frames that gaps in the sequence have shown to be lost. */
gint64 rls_frames_count_missing(const RlsFrames *self);
/* The place before the frame. Its offset is 0 unless that came from the file. */
RlsFramePosition rls_frames_get_position(const RlsFrames *self);
/* Hands over the whole frame. */
RlsHeldFrame *rls_frames_steal_frame(RlsFrames *self);
/* Hands over the batch that rls_frames_next() lent. Free it with protobuf-c. */
Rls__Trace__Batch *rls_frames_steal_batch(RlsFrames *self);

/* Decodes the frame's events, or gives NULL if it has none or they are damaged. They have a track, and spans,
 * samples or waits whose columns fit each other, the labels and the batch's bounds. Deltas are summed up into
 * times. Valid until the next frame. */
const Rls__Trace__Events *rls_frames_get_events(RlsFrames *self);
/* The same for the frame of a summary, whose tables are not checked. */
const Rls__Trace__Events *rls_frames_get_tables(RlsFrames *self);
