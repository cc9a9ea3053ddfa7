/* The hosts of one run, and their clocks.
 *
 * Each host compares its clock with the time that the shared file system stamps on a file. One host is the
 * reference, and the others shift their times to agree with it. */
#pragma once

#include "capture/cluster/shared-dir.h"

/* Makes this host the reference. Must precede every other host's rls_host_clocks_align(). folder is the
 * run's, here and below. */
void rls_host_clocks_set_reference(const char *folder);
/* What to add to this host's times. The first process to ask measures it for all on the host. */
gint64 rls_host_clocks_align(const char *folder);
/* The "clocks" of run.json, or NULL if only one host took part. */
json_t *rls_host_clocks_describe(const char *folder);
