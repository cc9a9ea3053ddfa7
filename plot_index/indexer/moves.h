/* Notices that traces which the index knows now lie elsewhere, so that they are not indexed a second time. */
#pragma once

#include "plot_index/store/db.h"

/* The new path of each root that has moved, by its old one. index is the index's own path, and paths are
 * those about to be indexed. Changes nothing. */
GHashTable *rls_moves_find(RlsDb *db, const char *index, char **paths);
/* Changes the stored paths. The runs must then be named anew. */
void rls_moves_apply(RlsDb *db, GHashTable *moves);
/* Stores where the index lies, by which a later rls_moves_find() knows that it was moved or copied. */
void rls_moves_remember_home(RlsDb *db, const char *index);
