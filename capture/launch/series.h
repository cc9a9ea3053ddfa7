/* The runs of one call of rls-prof, from the first to the final report. */
#pragma once

#include "capture/cluster/rendezvous.h"
#include "capture/launch/plan.h"
#include "capture/launch/record.h"

typedef struct {
    const RlsPlan *plan;
    RlsJobRunner *runner;
    RlsRendezvous *rendezvous; /* NULL if this rls-prof is alone */
    const json_t *record;      /* the keys that the runs share */
    const json_t *calibration; /* to reuse, or NULL */
    const char *root;          /* set by rls_run_series_run() */
} RlsRunSeries;

/* Other ranks are awaited for the plan's patience, or until a signal asks rls-prof to stop. */
RlsWaitLimit rls_run_series_get_wait_limit(const RlsPlan *plan, RlsJobRunner *runner);
/* Prepares the output folder, and does the planned runs that it lacks. Returns the outcome of the last. */
RlsOutcome rls_run_series_run(RlsRunSeries *self);
/* Calibrates, if all runs are complete, and reports. */
void rls_run_series_conclude(const RlsRunSeries *self, gboolean complete);
/* For an rls-prof that waited in vain for the rank that had to prepare the folder. */
RlsOutcome rls_run_series_give_up(RlsJobRunner *runner, const char *folder);
