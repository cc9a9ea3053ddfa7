/* Chooses the slow steps whose events are kept beside a summary. */
#pragma once

#include "plot_index/readers/rls/kept-frames.h"
#include "plot_index/readers/rls/sums.h"

typedef struct RlsExcerpts RlsExcerpts;

RlsExcerpts *rls_excerpts_new(void);
void rls_excerpts_free(RlsExcerpts *self);

/* sums are those of the frames from start_ns to end_ns. If their slowest step stands out and there is room,
 * its frames go to kept. */
void rls_excerpts_choose(RlsExcerpts *self, const RlsSums *sums, gint64 start_ns, gint64 end_ns,
                         RlsHeldFrame *const *frames, guint count, RlsKeptFrames *kept);
/* The Rls__Trace__Bounds of those that were chosen since the last call. */
GPtrArray *rls_excerpts_steal_bounds(RlsExcerpts *self);
