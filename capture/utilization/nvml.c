/* NVML comes with the driver, so it is loaded at run time. Its interface is stable, and the little that we
 * use is declared here; the tests check that against NVIDIA's header. */
#include <dlfcn.h>
#include <limits.h>
#include <math.h>

#include "capture/utilization/gpus-private.h"

#define LIBRARY "libnvidia-ml.so.1"
#define SUCCESS 0
#define TEXT_SIZE 96

typedef void *Handle;

typedef struct {
    unsigned gpu, memory;
} Utilization;

typedef struct {
    unsigned long long total, free, used;
} Memory;

/* Unlike the first, it leaves what the driver reserves out of used, as nvidia-smi does. */
typedef struct {
    unsigned version;
    unsigned long long total, reserved, free, used;
} Memory2;
#define MEMORY_2_VERSION (sizeof(Memory2) | 2U << 24)

typedef struct {
    int (*init)(void), (*shutdown)(void);
    int (*get_count)(unsigned *count);
    int (*get_handle)(unsigned index, Handle *handle);
    int (*get_name)(Handle handle, char *text, unsigned size);
    int (*get_uuid)(Handle handle, char *text, unsigned size);
    int (*get_utilization)(Handle handle, Utilization *utilization);
    int (*get_power)(Handle handle, unsigned *milliwatts);
    int (*get_memory)(Handle handle, Memory *memory);
    int (*get_memory_2)(Handle handle, Memory2 *memory); /* NULL in older drivers */
} Api;

typedef struct {
    Handle handle;
    char *name, *uuid;
} Device;

typedef struct {
    RlsGpus base;
    Api api;
    GArray *devices;
} Nvml;

static gboolean load(Api *api)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return FALSE;
    api->get_memory_2 = dlsym(library, "nvmlDeviceGetMemoryInfo_v2");
    return (api->init = dlsym(library, "nvmlInit_v2")) && (api->shutdown = dlsym(library, "nvmlShutdown")) &&
           (api->get_count = dlsym(library, "nvmlDeviceGetCount_v2")) &&
           (api->get_handle = dlsym(library, "nvmlDeviceGetHandleByIndex_v2")) &&
           (api->get_name = dlsym(library, "nvmlDeviceGetName")) &&
           (api->get_uuid = dlsym(library, "nvmlDeviceGetUUID")) &&
           (api->get_utilization = dlsym(library, "nvmlDeviceGetUtilizationRates")) &&
           (api->get_power = dlsym(library, "nvmlDeviceGetPowerUsage")) &&
           (api->get_memory = dlsym(library, "nvmlDeviceGetMemoryInfo"));
}

/* A call may also succeed and give -1, for "not available". */
static double known(unsigned long long value, unsigned long long unavailable)
{
    return value == unavailable ? NAN : (double)value;
}

static void read_memory(const Api *api, Handle handle, RlsReading *reading)
{
    Memory2 newer = {MEMORY_2_VERSION};
    Memory memory;
    if (api->get_memory_2 && api->get_memory_2(handle, &newer) == SUCCESS)
        memory = (Memory){newer.total, newer.free, newer.used};
    else if (api->get_memory(handle, &memory) != SUCCESS)
        return;
    reading->memory_bytes = known(memory.used, ULLONG_MAX);
    reading->memory_limit_bytes = known(memory.total, ULLONG_MAX);
}

static void sample(RlsGpus *base, RlsLog *log)
{
    const Nvml *self = (Nvml *)base;
    for (guint i = 0; i < self->devices->len; i++) {
        const Device *device = &g_array_index(self->devices, Device, i);
        RlsReading reading = {device->name, device->uuid, NAN, NAN, NAN, NAN, NAN, NAN};
        Utilization utilization;
        unsigned milliwatts;
        if (self->api.get_utilization(device->handle, &utilization) == SUCCESS)
            reading.percent = known(utilization.gpu, UINT_MAX);
        if (self->api.get_power(device->handle, &milliwatts) == SUCCESS)
            reading.watts = known(milliwatts, UINT_MAX) / 1000;
        read_memory(&self->api, device->handle, &reading);
        rls_log_add(log, &reading);
    }
}

static void device_clear(gpointer device)
{
    g_free(((Device *)device)->name);
    g_free(((Device *)device)->uuid);
}

static void nvml_free(RlsGpus *base)
{
    Nvml *self = (Nvml *)base;
    self->api.shutdown();
    g_array_unref(self->devices);
    g_free(self);
}

RlsGpus *rls_nvml_open(void)
{
    Api api;
    if (!load(&api) || api.init() != SUCCESS)
        return NULL;
    Nvml *self = g_new(Nvml, 1);
    *self = (Nvml){{sample, nvml_free}, api, g_array_new(FALSE, FALSE, sizeof(Device))};
    g_array_set_clear_func(self->devices, device_clear);
    unsigned count = 0;
    api.get_count(&count);
    /* The count includes GPUs that this user may not open. */
    for (unsigned i = 0; i < count; i++) {
        Device device;
        char text[TEXT_SIZE];
        if (api.get_handle(i, &device.handle) != SUCCESS)
            continue;
        device.name =
            rls_gpu_dup_name(i, api.get_name(device.handle, text, sizeof text) == SUCCESS ? text : NULL);
        device.uuid = api.get_uuid(device.handle, text, sizeof text) == SUCCESS ? g_strdup(text) : NULL;
        g_array_append_val(self->devices, device);
    }
    return &self->base;
}
