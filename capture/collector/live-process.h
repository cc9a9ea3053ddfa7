/* A process that records, as the live view and the watch for hangs see it. All of it is borrowed. */
#pragma once

#include "capture/collector/code-map.h"
#include "capture/collector/process-naming.h"

typedef struct {
    const RlsProcessNaming *naming;
    RlsTraceFile *file;
    RlsCodeMap *code;
    pid_t pid;         /* 0 if it is in another namespace */
    gint64 drained_ns; /* the end of the last pass */
    /* Adds the RlsWatchedThread that the process has told of. May be NULL. */
    void (*list_threads)(gconstpointer data, GArray *threads);
    gconstpointer data;
} RlsLiveProcess;

/* As by Ctrl-Z or a debugger. */
static inline gboolean rls_live_process_is_stopped(const RlsLiveProcess *self)
{
    return self->pid && g_ascii_toupper(rls_procfs_read_state(self->pid)) == 'T';
}

static inline guint32 rls_live_process_choose_lead(const RlsLiveProcess *self)
{
    return rls_recent_choose_lead(self->file->recent, (guint32)self->naming->greeting->lineage.id.pid);
}
