/* The frames of one of our own trace files, in order. capture/trace.proto describes them. */
#pragma once

#include "plot_index/readers/reader.h"
#include "trace.pb-c.h"

typedef struct RlsFrames RlsFrames;

/* Whether these bytes agree with the magic number as far as they go. */
gboolean rls_frames_match_magic(const void *data, gsize size);

/* Refuses a newer version of the format. Damage to the frames becomes a problem of summary, unless that is
 * NULL. */
RlsFrames *rls_frames_open(const char *path, RlsSummary *summary, GError **error);
void rls_frames_free(RlsFrames *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsFrames, rls_frames_free)

/* Moves to the next frame. NULL where the whole frames end. Its times lie in [0, RLS_TIME_LIMIT]. */
const Rls__Trace__Batch *rls_frames_next(RlsFrames *self);
/* Whether they ended in the middle of a frame or at damage, not at the end of the file. */
gboolean rls_frames_is_broken(const RlsFrames *self);
/* Hands over the batch that rls_frames_next() lent. Free it with protobuf-c. */
Rls__Trace__Batch *rls_frames_steal_batch(RlsFrames *self);

/* Decodes the frame's events, or gives NULL if it has none or they are damaged. They have a track, and spans,
 * samples or waits whose columns fit each other, the labels and the batch's bounds. Deltas are summed up into
 * times. Valid until the next frame. */
const Rls__Trace__Events *rls_frames_get_events(RlsFrames *self);
