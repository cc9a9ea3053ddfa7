/* Keeps the readers' checkpoints: see RlsUnit. Each table here leads from a path to GBytes. */
#pragma once

#include "plot_index/store/db.h"

GHashTable *rls_checkpoints_new(void);
/* Forgets those of files that are gone, and returns whether any are left. */
gboolean rls_store_prune_checkpoints(RlsDb *db);
/* Removes those of a unit's files from the index. */
GHashTable *rls_store_take_checkpoints(RlsDb *db, const char *reader, const char *unit_path);
void rls_store_save_checkpoints(RlsDb *db, GHashTable *checkpoints);
/* Its bytes, or 0 if the file has none. */
gint64 rls_store_measure_checkpoint(RlsDb *db, const char *path);
