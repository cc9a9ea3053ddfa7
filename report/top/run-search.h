/* Finds the run that rls-top is to show. */
#pragma once

#include <glib.h>

/* The folder of the one run that is being recorded in or below folder, else of the latest there. For NULL,
 * it looks below the current folder and then among this user's collectors on this host. The error is
 * RLS_ERROR_EMPTY if there is no run, and RLS_ERROR_USAGE if several are being recorded. */
char *rls_run_search(const char *folder, GError **error);
