/* The stretch of a job that --delay and --duration select. */
#pragma once

#include <glib.h>

/* Since the Unix epoch. */
typedef struct {
    gint64 start_ns, end_ns; /* end_ns may be RLS_NEVER */
} RlsRunWindow;

/* After the window's end: waits a few seconds at most for the run's processes to complete their traces. */
void rls_run_window_await_traces(const char *folder);
