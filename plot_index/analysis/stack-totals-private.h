/* Divides the time of each operation among the stacks that were seen in it. docs/model.md has the rules. */
#pragma once

#include "plot_index/analysis/timeline.h"
#include "plot_index/analysis/totals-private.h"

/* A thread at the instant of one of its samples or waits. */
typedef struct {
    const RlsOperationCells *operation;
    guint8 activity; /* the category of its innermost activity, or Untraced */
    gboolean is_lead;
    guint bin; /* see rls_history_get_bin(); 0 without a history */
} RlsSighting;

typedef struct RlsStackTotals RlsStackTotals;

RlsStackTotals *rls_stack_totals_new(const RlsCatalog *catalog);
void rls_stack_totals_free(RlsStackTotals *self);

/* event is a wait, or a sample that is not Blocked. */
void rls_stack_totals_add(RlsStackTotals *self, const RlsSighting *sighting, const RlsEvent *event);
/* Hands every time to the sink. Those of the lead add up to the running_ns and waiting_ns of the totals. */
void rls_stack_totals_write(RlsStackTotals *self, const RlsTotals *totals, const RlsStackSink *sink);
