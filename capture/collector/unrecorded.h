/* Finds the job's Pythons that rls could not enter, as something dropped or ignored its variables. */
#pragma once

#include <glib.h>

#include "capture/channel/procfs.h"

typedef struct RlsUnrecorded RlsUnrecorded;

RlsUnrecorded *rls_unrecorded_new(void);
void rls_unrecorded_free(RlsUnrecorded *self);
/* For each process of the job, as often as wanted. */
void rls_unrecorded_inspect(RlsUnrecorded *self, pid_t pid);
/* The process records after all. */
void rls_unrecorded_mark_recorded(RlsUnrecorded *self, RlsProcessId id);
/* Posts a problem in the run's folder, if any was found. */
void rls_unrecorded_report(const RlsUnrecorded *self, const char *folder);
