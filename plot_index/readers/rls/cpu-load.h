/* The share of a file's Load that falls into one stretch of it. Each status gives the load so far. */
#pragma once

#include <math.h>

#include "plot_index/model/summary.h"
#include "trace.pb-c.h"

typedef struct {
    gint64 from, to;           /* the stretch */
    gint64 time_ns, so_far[3]; /* by the latest status */
    RlsCpuLoad *total;
} RlsLoadShare;

#define RLS_NO_CPU_LOAD ((RlsCpuLoad){0, 0, 0, 0, RLS_UNKNOWN, RLS_UNKNOWN, NAN})

/* Takes each batch of the file in turn. */
void rls_load_share_add(RlsLoadShare *self, const Rls__Trace__Batch *batch);
