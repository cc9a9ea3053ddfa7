/* One record of a run from the reports of its tasks. */
#pragma once

#include "capture/launch/record.h"

/* What a task tells the others, from a record in which its own end is marked. */
json_t *rls_task_report_new(const json_t *record, int task);
/* Gives the record the end of the whole run. failure is the report of the first task to fail, or NULL. */
void rls_task_reports_merge(json_t *record, json_t *reports, const json_t *failure, int expected);
/* Whether any task's command runs on after its window. */
gboolean rls_task_reports_has_running(const json_t *record);
/* Prints how well the clocks agree, and which task was lost. */
void rls_task_reports_print(const json_t *record, const char *folder);
