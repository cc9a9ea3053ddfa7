#include "capture/utilization/gpus-private.h"

RlsGpus *rls_gpus_open(void)
{
    RlsGpus *self = rls_nvml_open();
    return self ? self : rls_smi_open();
}

void rls_gpus_sample(RlsGpus *self, RlsLog *log)
{
    self->sample(self, log);
}

void rls_gpus_free(RlsGpus *self)
{
    self->free(self);
}

char *rls_gpu_dup_name(guint index, const char *model)
{
    return model ? g_strdup_printf("GPU %u (%s)", index, model) : g_strdup_printf("GPU %u", index);
}
