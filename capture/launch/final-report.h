/* The summary and the report with which rls-prof ends. */
#pragma once

#include "capture/launch/job.h"

/* Prints the summary of the runs in root, and saves it and the HTML report there. */
void rls_final_report_make(RlsJobRunner *runner, const char *root);
/* Removes the two files, which new runs make stale. */
void rls_final_report_remove(const char *root);
