/* What a process or its collector had to drop, in the words of the trace. */
#pragma once

#include "capture/channel/layout.h"
#include "capture/collector/trace-file.h"

/* Starts zeroed. */
typedef struct {
    guint64 counted[RLS_NOTE_KINDS];  /* by the collector; the process counts in its area */
    guint64 reported[RLS_NOTE_KINDS]; /* in earlier files */
    char *messages[RLS_NOTE_KINDS];   /* in place of the usual ones */
} RlsNotes;

void rls_notes_clear(RlsNotes *self);
/* Counts the note once, with a message of its own, which it takes. */
void rls_notes_explain(RlsNotes *self, RlsNote note, char *message);
/* Writes a status with the notes that no earlier file has. end may be NULL. A file that ends before the
 * window is never read, so its notes carry over. */
void rls_notes_write_status(RlsNotes *self, const RlsProcessArea *area, RlsTraceFile *file, gint64 now_ns,
                            Rls__Trace__End *end);
