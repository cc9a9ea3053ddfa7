/* Records a Python job that was started without rls, with its children. It only reads: the job is not
 * stopped, signalled, traced or written to, so nothing is left to undo if the reader dies. */
#pragma once

#include <glib.h>
#include <signal.h>

typedef struct {
    pid_t pid;
    const char *directory;
    gint64 duration_ns;       /* 0 for as long as the job lasts */
    const sigset_t *stopping; /* signals that are blocked, and end the recording */
    gboolean samples_utilization;
} RlsAttachPlan;

/* Whether the process, or a descendant, runs a Python that may be read. */
gboolean rls_attach_check(pid_t pid, GError **error);
/* Fails if the traces could not be written whole. */
gboolean rls_attach_record(const RlsAttachPlan *plan, GError **error);
