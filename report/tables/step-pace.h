/* Compares the pace of two single runs, from the variation of their steps. docs/findings.md has the method.
 */
#pragma once

#include <glib.h>

/* Consecutive steps of one process, and their time. */
typedef struct {
    guint process; /* counted from 0 */
    double steps, seconds;
} RlsPaceRow;

typedef struct {
    double step_seconds[2]; /* the mean after warm-up, of the base and of the new run */
    double low, high;       /* the 95% interval of their difference, in seconds; NaN for a single row */
    double warm_up;         /* the share of each run's steps that is left out */
} RlsPaces;

/* Each array has at least one RlsPaceRow, process after process and in order of time. */
RlsPaces rls_paces_compare(const GArray *base, const GArray *new);
