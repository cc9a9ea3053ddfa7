/* One pass over a process's rings, from where the last one ended to an instant. */
#pragma once

#include "capture/collector/code-map.h"
#include "capture/collector/memory-study.h"
#include "capture/collector/trace-file.h"

typedef struct {
    RlsTraceFile *file;
    RlsTraceLabels *labels;
    RlsCodeMap *code;
    RlsInstant from, to; /* with ns on the run's clock */
    const char *process; /* its name */
    pid_t pid;           /* 0 if /proc does not show its threads as it knows them */
    gboolean is_cut;     /* the file ends here */
    gboolean is_gone;    /* and so has the process */
    gboolean has_gpu, is_sampled;
    gint64 process_cpu_ns; /* 0 if unknown */
    RlsMemoryStudy *study; /* wants to know of this thread's operations, or NULL */
} RlsDrain;
