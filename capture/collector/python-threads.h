/* Finds a process's Python threads from outside. */
#pragma once

#include "capture/collector/code-map.h"

/* The system id of each thread that Python knows, to its PyThreadState. It is empty if there are no more than
 * known_count, which spares the search. */
GHashTable *rls_python_threads_find(RlsCodeMap *code, gsize known_count);
