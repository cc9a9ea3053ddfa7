/* Profiles: files that hold the total time of each function, and no timeline. */
#pragma once

#include "plot_index/readers/python.h"

/* Adds a part, to which the reader then adds RLS_ROWS_FUNCTIONS. In SageMaker Debugger's folders, the path
 * gives its node, steps and bounds. */
RlsPart *rls_profile_add_part(RlsSummary *summary, const char *path, const char *format);
/* Makes the cells from the functions' own times. samples is RLS_UNKNOWN if these are exact. */
void rls_profile_finish_part(RlsPart *part, gint64 samples);
