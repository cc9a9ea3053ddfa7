/* Measures how long one thread is seen to work, from its events in order of start.
 *
 * A thread works while its innermost activity is not Blocked. Outside all activities, it works during its
 * operations, steps and samples. It never works during a Blocked sample. */
#pragma once

#include "plot_index/analysis/catalog-private.h"

/* A profiler of Python cannot tell every wait from work: it misses a call in C that began before it started,
 * and it knows such calls only by name. So time in a Python or Native function counts as work only for this
 * long after the thread's latest event, or the latest return. */
#define RLS_WORK_AFTER_EVENT_NS 1000000

typedef struct {
    gint64 end;
    gint64 most_ns; /* of work in one stretch between events: 0, RLS_WORK_AFTER_EVENT_NS or G_MAXINT64 */
} RlsWorkFrame;

typedef struct {
    gint64 ns;                          /* the result, up to now */
    gint64 now;                         /* G_MININT64 before the first event */
    gint64 active_until, blocked_until; /* by events that are no activities */
    RlsWorkFrame *stack; /* the open activities, innermost last; each ends before the one below */
    guint depth, allocated;
} RlsWorkMeter;

#define RLS_WORK_METER_INIT ((RlsWorkMeter){0, G_MININT64, G_MININT64, G_MININT64})

/* role is that of an operation, a step, an activity or a sample. */
void rls_work_meter_add(RlsWorkMeter *self, const RlsCatalog *catalog, guint32 label, RlsRole role,
                        gint64 start, gint64 end);
/* Counts what is still open. */
void rls_work_meter_finish(RlsWorkMeter *self);
void rls_work_meter_clear(RlsWorkMeter *self);
