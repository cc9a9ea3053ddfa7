/* Where the time of a typical run went, as the summary shows it. */
#pragma once

#include "report/documents/document.h"
#include "report/tables/dataset.h"

/* The time of one process, or the mean of like workers or ranks. */
typedef struct {
    char *title; /* as many of its workload, config and process as tell it from the others */
    double seconds;
    double corrected_seconds; /* NaN without a calibration */
    double gpu_percent;       /* NaN: not recorded */
    gboolean is_driver;       /* it stands for its workload and config */
    guint first, end;         /* its rows in RlsBreakdowns.cells */
} RlsBreakdown;

typedef struct {
    RlsTable *cells;     /* the mean breakdown by operation, category and resource */
    GPtrArray *all;      /* RlsBreakdown */
    GHashTable *drivers; /* those that are drivers, for rls_breakdowns_find_driver() */
} RlsBreakdowns;

RlsBreakdowns *rls_breakdowns_new(RlsDataset *dataset, GError **error);
void rls_breakdowns_free(RlsBreakdowns *self);

/* That of the workload and config in a row of any table. NULL if nothing of it was traced. */
const RlsBreakdown *rls_breakdowns_find_driver(const RlsBreakdowns *self, const RlsTable *table, guint row);
/* At most limit of them, in their own order: the longest drivers, then the longest others. */
GPtrArray *rls_breakdowns_pick(const RlsBreakdowns *self, guint limit);

/* In these, column is "operation" or "category". */

/* "75% update": the name that took the most time. The caller frees it. */
char *rls_breakdowns_describe_largest(const RlsBreakdowns *self, const RlsBreakdown *one, const char *column);
/* RlsBarSeries for the names that take the largest shares of some breakdowns, in the order for stacks. If
 * they are more than limit, the last stands for all the rest. */
GArray *rls_breakdowns_new_series(const RlsBreakdowns *self, const GPtrArray *some, const char *column,
                                  guint limit);
/* A bar of seconds for each name in one breakdown, largest first, divided into the series of categories. If
 * they are more than limit, the last stands for all the rest. */
RlsBarList *rls_breakdowns_new_bars(const RlsBreakdowns *self, const RlsBreakdown *one, const char *column,
                                    const GArray *categories, guint limit);
/* A bar of 100% for each of some breakdowns, divided into at most limit series. */
RlsBarList *rls_breakdowns_new_shares(const RlsBreakdowns *self, const GPtrArray *some, const char *column,
                                      guint limit);
