/* Takes the sweep's times for one part of our own traces, and writes its stacks. It marks the waits of
 * collectives and the samples that could not be read. */
#pragma once

#include "plot_index/analysis/timeline.h"
#include "plot_index/readers/rls/attached.h"

typedef struct {
    RlsSummary *summary;
    RlsStacks *stacks;
    RlsAttached *attached; /* NULL unless the operations come from the stacks */
    guint32 unread;        /* the stack that says so, once there is one */
    gint64 samples, unread_samples;
} RlsStackTimes;

void rls_stack_times_init(RlsStackTimes *self, RlsSummary *summary, RlsTimeline *timeline,
                          gboolean is_attached);
void rls_stack_times_clear(RlsStackTimes *self);

/* The stack to give a sample whose own could not be read. */
guint32 rls_stack_times_get_unread(RlsStackTimes *self);
/* After the timeline has been summarised. */
void rls_stack_times_write(RlsStackTimes *self, RlsPart *part);
