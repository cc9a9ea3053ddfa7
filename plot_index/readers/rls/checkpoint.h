/* Reads a large trace as summaries of all but its last few megabytes. They are its checkpoint, so the next
 * reading of a growing trace begins where they end. */
#pragma once

#include "plot_index/readers/rls/frames.h"

/* How to read the file, which must outlive the result. Brings its checkpoint in the unit up to date. */
RlsTraceInput *rls_checkpoint_advance(const RlsUnit *unit, const char *path);
void rls_trace_input_free(gpointer self);
