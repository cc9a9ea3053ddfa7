/* run.json: what rls-prof knows of a run. docs/trace-format.md lists its keys. */
#pragma once

#include "capture/cluster/shared-dir.h"
#include "capture/launch/job.h"

/* The keys that all runs of one call share. workload may be NULL; metadata holds KEY=VALUE words, or is NULL.
 */
json_t *rls_record_new(char **command, const char *workload, char **metadata);
/* duration_ns 0: to the end. */
void rls_record_set_window(json_t *self, gint64 delay_ns, gint64 duration_ns);
/* Marks the record as that of a run which is starting. */
void rls_record_begin(json_t *self, const char *mode, const char *config, int repetition);
/* An outcome with no wall time is that of a command which ended before its window opened. */
void rls_record_end(json_t *self, const RlsOutcome *outcome, gboolean interrupted);
/* The run has succeeded, though the command goes on. */
void rls_record_end_window(json_t *self, gint64 start_ns, gint64 end_ns);
/* The job matters more than its record, so a full disk is only a warning. */
void rls_record_save(const json_t *self, const char *folder);

/* Gives NULL with no error if the folder has no record. */
json_t *rls_record_load(const char *folder, GError **error);
gboolean rls_record_is_ok(const json_t *self);
/* By the command's own status. */
gboolean rls_record_has_failed(const json_t *self);
int rls_record_get_exit_status(const json_t *self);
/* The first of "command", "workload", "metadata" and "window" in which the two differ, or NULL. */
const char *rls_record_find_difference(const json_t *self, const json_t *other);
