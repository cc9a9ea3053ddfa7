/* Where the other parts of rls are installed, and the environment that makes a job record. */
#pragma once

#include "capture/launch/plan.h"
#include "capture/launch/window.h"

typedef enum {
    RLS_SCOPE_HOST,       /* the job stays on this host */
    RLS_SCOPE_RENDEZVOUS, /* each of its tasks or hosts has an rls-prof */
    RLS_SCOPE_REMOTE,     /* it may start processes on hosts that have none */
} RlsJobScope;

typedef struct {
    const char *folder; /* the run's */
    RlsRunWindow window;
    RlsJobScope scope;
    gint64 job;      /* the same in all tasks of the run, and in no other run */
    gint64 shift_ns; /* from this host's clock to the run's */
} RlsJobEnv;

/* Another of the rls commands, from the folder of this one. */
char *rls_find_command(const char *name);
/* Our own environment, changed so that every process of the job, in C or Python, records into the folder. */
GStrv rls_job_env_build(const RlsJobEnv *self, const RlsPlan *plan, const RlsConfig *config);
