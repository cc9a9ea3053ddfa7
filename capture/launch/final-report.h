/* The summary and the report with which rls-prof ends. */
#pragma once

#include "capture/launch/job.h"

/* Prints the summary of the runs in root, and saves it and the HTML report there. */
void rls_closing_report(RlsJobs *jobs, const char *root);
/* Removes the two files, which new runs make stale. */
void rls_closing_withdraw(const char *root);
