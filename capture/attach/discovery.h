/* Opens a process that was started without rls, and finds its interpreter. */
#pragma once

#include "capture/collector/code-map.h"

/* Opens the process's maps and memory for reading. The error says what permission is lacking. */
gboolean rls_discovery_open(RlsCodeMap *code, RlsProcessArea *area, pid_t pid, GError **error);
/* Fills the area's interpreter. FALSE with no error for a process that runs no Python, or none yet. */
gboolean rls_discovery_find_python(RlsCodeMap *code, GError **error);
/* What the collector would have been told by the process itself. */
void rls_discovery_trace_lineage(RlsLineage *lineage, pid_t pid);
