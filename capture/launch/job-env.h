/* Where rls-prof's companions are installed, and the environment that makes a job record. */
#pragma once

#include "capture/launch/plan.h"
#include "capture/launch/window.h"

typedef enum {
    RLS_REACH_HOST,   /* the job stays on this host */
    RLS_REACH_TEAM,   /* each of its tasks or hosts has an rls-prof */
    RLS_REACH_SPREAD, /* it may start processes on hosts that have none */
} RlsReach;

typedef struct {
    const char *folder; /* the run's */
    RlsWindow window;
    RlsReach reach;
    gint64 shift_ns; /* from this host's clock to the run's */
} RlsSetting;

/* Another of the rls commands, from the folder of this one. */
char *rls_setting_find_command(const char *name);
/* Our own environment, changed so that every process of the job, in C or Python, records into the folder. */
GStrv rls_setting_new_environment(const RlsSetting *self, const RlsPlan *plan, const RlsConfig *config);
