/* Pairs the B (begin) and E (end) records of trace-event JSON into intervals. They may come in any order. */
#pragma once

#include "plot_index/analysis/timeline.h"

typedef struct RlsBeginEnd RlsBeginEnd;

RlsBeginEnd *rls_begin_end_new(gsize memory);
void rls_begin_end_free(RlsBeginEnd *self);
/* mark has no length. Returns FALSE once the disk is full; rls_begin_end_finish() then gives the error. */
gboolean rls_begin_end_add(RlsBeginEnd *self, const RlsEvent *mark, gboolean opens);
/* Adds the intervals to the timeline. Those that were never closed end at trace_end. */
gboolean rls_begin_end_finish(RlsBeginEnd *self, RlsTimeline *timeline, const char *path, RlsSummary *summary,
                              gint64 trace_end, GError **error);
