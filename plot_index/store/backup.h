/* Numbered backups of an index: <index>.bak.1, <index>.bak.2, ... */
#pragma once

#include "common/output.h"

/* Puts fresh in the place of path, and keeps what was there. *backup names that, or is NULL if there was
 * none. */
gboolean rls_backup_replace(const char *path, RlsOutput *fresh, char **backup, GError **error);
/* Copies path to its next backup, and returns the name of that. The caller keeps other writers out. */
char *rls_backup_make(const char *path, GError **error);
/* The latest backup. An error if there is none. */
char *rls_backup_dup_latest(const char *path, GError **error);
/* Moves backup to path, and what was there to <index>.undone. */
gboolean rls_backup_recover(const char *path, const char *backup, GError **error);
