/* The machine's NVIDIA GPUs, read through NVML, else through nvidia-smi. */
#pragma once

#include "capture/utilization/log.h"

typedef struct RlsGpus RlsGpus;

/* NULL if the machine has neither. */
RlsGpus *rls_gpus_open(void);
/* Logs what is new, without waiting for nvidia-smi. */
void rls_gpus_sample(RlsGpus *self, RlsLog *log);
void rls_gpus_free(RlsGpus *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsGpus, rls_gpus_free)
