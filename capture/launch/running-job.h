/* rls-prof --pid: the folder, the record and the report of a job that is already running. */
#pragma once

#include "capture/launch/plan.h"

/* argv is that of main(). */
RlsExit rls_running_job_record(const RlsPlan *plan, char **argv);
