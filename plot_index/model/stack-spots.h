/* Names a single stack as the lists of hot lines do. report/tables/queries/typical-stacks.sql and
 * top-lines.sql apply the same rule to the stacks of an index. */
#pragma once

#include "plot_index/model/stacks.h"

/* Its texts belong to the summary. Any field may be NULL. */
typedef struct {
    const RlsStackFrame *own; /* the innermost line of own code */
    const char *name;         /* of that line, else of the library's function */
    const char *callee;       /* what it spends the time in */
    const char *operation;    /* as far as the stack tells */
} RlsSpot;

typedef struct RlsSpots RlsSpots;

/* Borrows both. No stack may be added after the first is named. */
RlsSpots *rls_spots_new(RlsSummary *summary, const RlsStacks *stacks);
void rls_spots_free(RlsSpots *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsSpots, rls_spots_free)

RlsSpot rls_spots_find(RlsSpots *self, guint32 stack, gboolean is_waiting);
