/* The runs of one call of rls-prof, from the first to the closing report. */
#pragma once

#include "capture/cluster/rendezvous.h"
#include "capture/launch/plan.h"
#include "capture/launch/record.h"

typedef struct {
    const RlsPlan *plan;
    RlsJobs *jobs;
    RlsTeam *team;             /* NULL if this rls-prof is alone */
    const json_t *record;      /* the keys that the runs share */
    const json_t *calibration; /* to reuse, or NULL */
    const char *root;          /* set by rls_series_run() */
} RlsSeries;

/* Prepares the output folder, and does the planned runs that it lacks. Returns the outcome of the last. */
RlsOutcome rls_series_run(RlsSeries *self);
/* Calibrates, if all runs are complete, and reports. */
void rls_series_conclude(const RlsSeries *self, gboolean complete);
/* For an rls-prof that waited in vain for the one of its team that had to prepare the folder. */
RlsOutcome rls_series_give_up(RlsJobs *jobs, const char *folder);
