/* How fast a process has made progress lately. */
#pragma once

#include <glib.h>

#define RLS_STEP_MARKS 16

typedef struct {
    gint64 ns, steps;
} RlsStepMark;

/* Start it as {0}. */
typedef struct {
    RlsStepMark last; /* at which the steps last changed; its time is 0 before the first report */
    gint64 total_steps, last_step_ns;
    guint64 changes;
    RlsStepMark marks[RLS_STEP_MARKS]; /* a ring, at least a second apart */
    guint64 mark_count;
    RlsStepMark old, older; /* minutes apart */
} RlsStepRate;

void rls_step_rate_note(RlsStepRate *self, gint64 ns, gint64 steps, gint64 total_steps);
/* Steps per second over about span_ns, or over the last step if that is longer. Negative if unknown. */
double rls_step_rate_get_recent(const RlsStepRate *self, gint64 now_ns, gint64 span_ns);
/* The same over the last five to ten minutes. */
double rls_step_rate_get_lasting(const RlsStepRate *self, gint64 now_ns);
