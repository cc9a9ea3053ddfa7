/* Problems of a run that belong to no trace. Any process on any host can post one, and the rls-prof that
 * saves run.json takes them all in. */
#pragma once

#include "capture/cluster/shared-dir.h"

#define RLS_DELETED_TRACES "deleted-traces"
#define RLS_DELETED_TRACES_MESSAGE                                                                        \
    "trace files were deleted while the job ran, and what they held is lost; give rls a folder that the " \
    "job does not clear"

/* folder is the run's. Replaces what this process has posted of that kind. */
void rls_problems_post(const char *folder, const char *kind, guint count, const char *message);
/* The "problems" of run.json, or NULL if there are none. */
json_t *rls_problems_gather(const char *folder);
