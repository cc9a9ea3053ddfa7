/* One Python process that is read from outside, by looks at its threads that come by the wall clock. */
#pragma once

#include "capture/collector/live-process.h"

typedef struct RlsAttachedProcess RlsAttachedProcess;

/* NULL with no error for a process that runs no Python, or has ended. write_error is as for
 * rls_run_folder_claim(). */
RlsAttachedProcess *rls_attached_process_new(const RlsCollectedRun *run, RlsProcessNames *names, pid_t pid,
                                             gint *write_error, GError **error);
/* Ends its trace at the last look. */
void rls_attached_process_free(RlsAttachedProcess *self);
/* Returns FALSE once it has ended or called exec(). */
gboolean rls_attached_process_look(RlsAttachedProcess *self);
/* Writes what the looks have found. */
void rls_attached_process_drain(RlsAttachedProcess *self);
RlsLiveProcess rls_attached_process_get_live(RlsAttachedProcess *self);
