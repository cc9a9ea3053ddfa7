/* One record of a run from the reports of its tasks. */
#pragma once

#include "capture/launch/record.h"

/* What a task tells its team, from a record in which its own end is marked. */
json_t *rls_tasks_new_report(const json_t *record, int task);
/* Gives the record the end of the whole run. failure is the report of the first task to fail, or NULL. */
void rls_tasks_fold(json_t *record, json_t *reports, const json_t *failure, int expected);
/* Whether any task's command runs on after its window. */
gboolean rls_tasks_run_on(const json_t *record);
/* Says what the record's tasks and clocks came to. */
void rls_tasks_tell(const json_t *record, const char *folder);
