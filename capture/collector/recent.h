/* What the threads of one trace file did in the last ten seconds, for rls-top and for telling a hang from
 * work. Rows are only noted as they are written, and added up when somebody asks. */
#pragma once

#include "capture/collector/labels.h"
#include "capture/collector/stack-table.h"

#define RLS_RECENT_NS (10 * G_GINT64_CONSTANT(1000000000))

typedef struct RlsRecent RlsRecent;

typedef enum {
    RLS_RECENT_OPERATION, /* its own time */
    RLS_RECENT_OPEN,      /* the innermost operation at the end of the pass */
    RLS_RECENT_RUNNING,
    RLS_RECENT_WAITING,
    RLS_RECENT_BLOCKED,
    RLS_RECENT_READY,
} RlsRecentKind;

typedef struct {
    gint64 pass_ns; /* the end of the pass that brought it */
    gint64 ns;
    const RlsTraceLabel *operation;
    guint32 tid, stack;
    guint8 kind, cause, is_helper;
} RlsRecentRow;

/* Borrows the file's table of stacks. */
RlsRecent *rls_recent_new(const RlsStackTable *stacks, gint64 start_ns);
void rls_recent_free(RlsRecent *self);

/* These three take the rows of a frame, as trace-file.h describes them. The labels of spans have their
 * indices in it, which are below label_count. are_reported means that the program timed them itself. */
void rls_recent_add_spans(RlsRecent *self, const Rls__Trace__Track *track, gint64 from_ns, gint64 to_ns,
                          const GArray *rows, guint label_count, gboolean are_reported);
void rls_recent_add_samples(RlsRecent *self, const Rls__Trace__Track *track, gint64 to_ns,
                            const GArray *rows);
void rls_recent_add_waits(RlsRecent *self, const Rls__Trace__Track *track, gint64 to_ns, const GArray *rows);
/* For the end of a pass, at least once a second. Reads the process's CPU time, and forgets what is old. */
void rls_recent_advance(RlsRecent *self, gint64 ns, pid_t pid);

/* Where the time that it knows of begins. */
gint64 rls_recent_get_start(const RlsRecent *self);
/* How many cores the process has kept busy since about then. Negative if unknown. */
double rls_recent_get_cores(const RlsRecent *self, gint64 since_ns);
/* When an operation last began, or 0. */
gint64 rls_recent_get_last_beginning(const RlsRecent *self);
/* How many different stacks were seen to run since then. */
guint rls_recent_count_stacks(RlsRecent *self, gint64 since_ns);
/* The thread that does the job's work. It is the main thread until another has clearly done more. */
guint32 rls_recent_choose_lead(RlsRecent *self, guint32 main_tid);
/* The thread's rows, with those that differ only in their times added up. */
GArray *rls_recent_sum(RlsRecent *self, guint32 tid);
/* The thread's last row of that kind, if it came since then, or NULL. It lasts until the next is added. */
const RlsRecentRow *rls_recent_find_last(RlsRecent *self, guint32 tid, RlsRecentKind kind, gint64 since_ns);
