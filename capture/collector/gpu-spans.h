/* Sorts the spans of a GPU plug-in by their tracks, and writes them. */
#pragma once

#include "capture/channel/layout.h"
#include "capture/collector/trace-file.h"

/* spans holds RlsGpuSpan, and is emptied. */
void rls_gpu_spans_write(GArray *spans, RlsTraceFile *file, const RlsTraceLabels *labels, gint64 now_ns);
