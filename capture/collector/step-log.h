/* The reports of progress that a file's next frame of steps will hold. */
#pragma once

#include <glib.h>

#include "trace.pb-c.h"

/* Start it as {0}. */
typedef struct {
    GArray *times, *steps; /* gint64; the first of each is in the frame before, if there was one */
} RlsStepLog;

void rls_step_log_clear(RlsStepLog *self);
void rls_step_log_add(RlsStepLog *self, gint64 ns, gint64 steps);
/* Forgets all but the last report. If there was another, first calls write with a batch that holds them. */
void rls_step_log_flush(RlsStepLog *self, void (*write)(Rls__Trace__Batch *batch, gpointer data),
                        gpointer data);
