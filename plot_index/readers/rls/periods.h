/* Divides a timeline's time where a stretch or a row of steps ends, and adds to the sums what the sweep finds
 * in each period. */
#pragma once

#include "plot_index/readers/rls/sums.h"

typedef struct RlsPeriods RlsPeriods;

/* steps holds RlsStepSum in the order of time. Both outlive the result. */
RlsPeriods *rls_periods_new(RlsSums *sums, GArray *steps);
void rls_periods_free(RlsPeriods *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsPeriods, rls_periods_free)

/* The timeline goes on with this time, at shift from where it really lies. */
void rls_periods_cover(RlsPeriods *self, gint64 start_ns, gint64 end_ns, gint64 shift);
const RlsHistorySink *rls_periods_get_sink(RlsPeriods *self);
/* After the sweep, adds the stretches and the steps. */
void rls_periods_finish(RlsPeriods *self);
