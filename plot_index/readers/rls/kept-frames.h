/* What is left of the frames of a time that has been summarised: all that a summary does not tell, in few
 * frames. */
#pragma once

#include "plot_index/readers/rls/frames.h"

typedef struct RlsKeptFrames RlsKeptFrames;

RlsKeptFrames *rls_kept_frames_new(void);
void rls_kept_frames_free(RlsKeptFrames *self);

/* Keeps a copy without the events, steps and memory, unless it is late and has events before from_ns.
 */
void rls_kept_frames_add(RlsKeptFrames *self, const RlsHeldFrame *frame, gint64 from_ns);
/* Keeps a copy with nothing but those, as an excerpt. */
void rls_kept_frames_add_excerpt(RlsKeptFrames *self, const RlsHeldFrame *frame);
/* One of these two follows each series of frames. The first drops the series' statuses but for the last and
 * perhaps the first, and joins its definitions of stacks. */
void rls_kept_frames_thin(RlsKeptFrames *self, gboolean keeps_first_status);
void rls_kept_frames_leave(RlsKeptFrames *self);

/* Hands over all the frames, and forgets them. */
void rls_kept_frames_write(RlsKeptFrames *self, void (*write)(const RlsHeldFrame *frame, gpointer data),
                           gpointer data);
