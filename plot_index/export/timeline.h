/* Writes the events of runs as one Chrome trace, for Perfetto. */
#pragma once

#include "plot_index/query/reread.h"

/* Times count from each run's start. */
gboolean rls_export_timeline(RlsDb *db, const RlsWindow *window, const char *path, GError **error);
