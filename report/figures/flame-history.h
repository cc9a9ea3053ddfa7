/* The time of a flame graph's frames in each slice, made small enough for a web page. */
#pragma once

#include "report/tables/flame.h"

/* frames is a table of tables/flame.h, and array holds the RlsFrameTime that came with it. The page holds the
 * frames that are kept.
 *
 * The result has about most_rows rows at most: bar, slice, frame (a row among those kept), category and
 * seconds. It gives the time of the frame itself, and of those below it that are too narrow in that slice to
 * have rows. A wait for a core has no category. */
RlsTable *rls_flame_new_history(const char *name, const RlsTable *frames, const gboolean *kept, GArray *array,
                                guint most_rows);
