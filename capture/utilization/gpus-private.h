/* For the files that read GPUs. */
#pragma once

#include "capture/utilization/gpus.h"

/* The first member of each one's own structure. */
struct RlsGpus {
    void (*sample)(RlsGpus *self, RlsLog *log);
    void (*free)(RlsGpus *self);
};

RlsGpus *rls_nvml_open(void);
RlsGpus *rls_smi_open(void);
void rls_smi_log_answer(const char *answer, RlsLog *log);

/* "GPU 1 (NVIDIA H100)". model may be NULL. */
char *rls_gpu_dup_name(guint index, const char *model);
