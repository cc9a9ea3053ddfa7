/* Turns reports of progress into rows of steps, finds the slow ones, and groups the rest. docs/model.md has
 * the rules. */
#pragma once

#include "plot_index/readers/rls/segments.h"
#include "plot_index/readers/rls/sums.h"

/* Of a part: the reports that all keep rows of their own, and beyond them the slow ones that do. */
#define RLS_MAX_SINGLE_STEPS 2000
#define RLS_MAX_SLOW_STEPS 1000
/* Rows that may gather before they are grouped. */
#define RLS_ROOM_FOR_STEPS 16000

typedef void (*RlsStepFunc)(const RlsStepSum *step, gpointer data);

/* Visits the time from each report to the next, if it ends in the segment. Of steps that a window cuts, it
 * gives those inside, as if they were of equal length. Raises last_ns to the last report before the segment's
 * end. */
void rls_steps_foreach(const Rls__Trace__Steps *reports, const RlsSegment *segment, gint64 *last_ns,
                       RlsStepFunc visit, gpointer data);

typedef struct RlsStepRows RlsStepRows;

/* Groups lie within stretches of this many bits. */
RlsStepRows *rls_step_rows_new(guint stretch_bits);
void rls_step_rows_free(RlsStepRows *self);
/* An RlsStepFunc, whose data is the RlsStepRows. Steps come in the order of time. */
void rls_step_rows_add(const RlsStepSum *step, gpointer data);
/* The RlsStepSum rows, in that order. */
GArray *rls_step_rows_finish(RlsStepRows *self);

/* A copy of the table of steps, in the order of time. */
GArray *rls_sums_dup_steps(const RlsSums *self);
/* Removes the rows that start in this time. */
void rls_sums_drop_steps(RlsSums *self, gint64 from_ns, gint64 to_ns);
/* If they stand for more than max_single reports, groups all of them but the max_slow slowest. */
void rls_sums_group_steps(RlsSums *self, guint max_single, guint max_slow);
