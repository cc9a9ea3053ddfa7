/* Numbers the frames of one trace and hands them to the disk: as they are until the process has used up
 * --keep-events, and from then on through a summariser. */
#pragma once

#include "capture/collector/run.h"
#include "trace.pb-c.h"

typedef struct RlsFrameWriter RlsFrameWriter;

/* See rls_trace_file_claim(). */
RlsFrameWriter *rls_frame_writer_claim(const RlsCollectedRun *run, const char *name,
                                       Rls__Trace__Header *header, gint64 start_ns, gint *error);
/* Writes what it still holds. */
void rls_frame_writer_free(RlsFrameWriter *self);
/* Says that the process's last file was that one, so that they share one budget. */
void rls_frame_writer_follow(RlsFrameWriter *self, const RlsFrameWriter *earlier);

/* events may be NULL. TRUE if summaries begin after this frame, which is a status: all stacks must then be
 * defined anew. */
gboolean rls_frame_writer_add(RlsFrameWriter *self, const Rls__Trace__Batch *batch,
                              const Rls__Trace__Events *events);
/* Writes the frame at once, and with catches_up also all that came before the last status. It must need no
 * other. */
void rls_frame_writer_add_now(RlsFrameWriter *self, const Rls__Trace__Batch *batch, gboolean catches_up);
/* Says that frames may have been lost on their way to the disk. */
void rls_frame_writer_note_loss(RlsFrameWriter *self);
/* Whether it keeps all events again, as it met some that cannot be summarised. */
gboolean rls_frame_writer_has_given_up(RlsFrameWriter *self);
