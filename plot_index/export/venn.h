/* Writes runs as RL-Scope's venn and overlap files, from which indexing gives the same cells. */
#pragma once

#include "plot_index/query/selection.h"

/* Each chosen run goes to folder/<run>/, whole or not at all. A run's folder that is there already is an
 * error. */
gboolean rls_export_venn(RlsDb *db, const RlsSelection *selection, const char *folder, GError **error);
