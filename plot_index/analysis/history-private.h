/* Follows the totals of a sweep from one period to the next, so that they can be told stretch by stretch. */
#pragma once

#include "plot_index/analysis/timeline.h"
#include "plot_index/analysis/totals-private.h"

typedef struct RlsHistory RlsHistory;

/* start is the part's. sink outlives the result. */
RlsHistory *rls_history_new(const RlsCatalog *catalog, const RlsHistorySink *sink, gint64 start);
void rls_history_free(RlsHistory *self);

/* The number of the current period, from 1, and its end. After the last there is one that never ends. */
guint rls_history_get_period(const RlsHistory *self);
gint64 rls_history_get_period_end(const RlsHistory *self);
/* The first period of the unbroken run that has the current one's slice and slow step, or 0 after the last.
 */
guint rls_history_get_bin(const RlsHistory *self);

/* Must come before the first change to an operation's cells in each period. Sets their period. */
void rls_history_touch(RlsHistory *self, RlsOperationCells *cells);
/* The lead was given no core for ns from about now on. */
void rls_history_add_ready_time(RlsHistory *self, gint64 ns);
/* gpu_busy_ns is the part's so far. */
void rls_history_end_period(RlsHistory *self, gint64 gpu_busy_ns);
/* After rls_totals_write(). Hands the sink each stretch's cells, which add up to those of the part. */
void rls_history_write(const RlsHistory *self);
