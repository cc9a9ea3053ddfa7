/* The names and categories of Python frames, for every reader that meets them. */
#pragma once

#include "plot_index/readers/reader.h"

/* Whether a frame such as "<built-in function sleep>" or "time.sleep" is a known wait. */
gboolean rls_python_frame_waits(const char *name);
/* The same for a function in C whose module, and perhaps class, is not given: "lock.acquire", "sleep". */
gboolean rls_python_short_frame_waits(const char *name);

/* "function (file:line)", as every reader of profiles names a function in Python. */
const char *rls_python_name_function(RlsSummary *summary, const char *function, const char *file,
                                     gint64 line);
