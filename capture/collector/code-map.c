#include "capture/collector/code-map.h"

#include <unistd.h>

#include "capture/collector/code-files.h"

/* An unloaded library's place can go to another without any sample noticing. */
#define MAX_AGE_US (10 * G_USEC_PER_SEC)
#define FILTER_STEP (1 << 16)
#define FILTER_WORDS G_N_ELEMENTS(((RlsAddressFilter *)NULL)->bits)

static gboolean has_mappings(int maps)
{
    char first;
    return pread(maps, &first, 1, 0) == 1;
}

void rls_code_map_init(RlsCodeMap *self, RlsProcessArea *area, pid_t pid, int maps, int memory)
{
    *self = (RlsCodeMap){.area = area, .pid = pid, .maps = maps, .memory = memory};
}

void rls_code_map_clear(RlsCodeMap *self)
{
    rls_libraries_clear(&self->libraries);
    if (self->maps >= 0)
        close(self->maps);
    if (self->memory >= 0)
        close(self->memory);
}

static void publish(const RlsLibraries *libraries, RlsAddressFilter *filter, gboolean shared_only)
{
    guint64 bits[FILTER_WORDS] = {0};
    for (const RlsLibrary *library = libraries->libraries; library < libraries->libraries + libraries->count;
         library++) {
        if (library->end >> RLS_ADDRESS_BITS || (shared_only && library->kind == RLS_LIBRARY_OWNED))
            continue;
        for (guint64 address = library->start & -FILTER_STEP; address < library->end;
             address += FILTER_STEP) {
            guint bit = rls_address_filter_locate(address);
            bits[bit / 64] |= G_GUINT64_CONSTANT(1) << bit % 64;
        }
    }
    for (gsize i = 0; i < FILTER_WORDS; i++)
        if (atomic_load_explicit(&filter->bits[i], memory_order_relaxed) != bits[i])
            atomic_store_explicit(&filter->bits[i], bits[i], memory_order_relaxed);
}

void rls_code_map_refresh(RlsCodeMap *self)
{
    self->is_fresh = TRUE;
    rls_code_files_doubt();
    self->read_us = g_get_monotonic_time();
    FILE *maps = self->maps >= 0 && lseek(self->maps, 0, SEEK_SET) == 0 ? fdopen(dup(self->maps), "r") : NULL;
    if (!maps)
        return;
    rls_libraries_read(&self->libraries, maps);
    fclose(maps);
    if (!self->libraries.count)
        return;
    publish(&self->libraries, &self->area->shared_code, TRUE);
    publish(&self->libraries, &self->area->code, FALSE);
}

void rls_code_map_begin_pass(RlsCodeMap *self)
{
    self->is_fresh = FALSE;
    rls_code_files_doubt();
    self->interpreter = self->area->interpreter;
}

void rls_code_map_doubt(RlsCodeMap *self)
{
    if (g_get_monotonic_time() - self->read_us >= G_USEC_PER_SEC)
        self->read_us = 0;
}

const RlsLibrary *rls_code_map_find(RlsCodeMap *self, guint64 address)
{
    const RlsLibrary *library = rls_libraries_find(&self->libraries, address);
    if (self->is_fresh ||
        (library && !self->libraries.has_new_rules && g_get_monotonic_time() - self->read_us < MAX_AGE_US))
        return library;
    rls_code_map_refresh(self);
    return rls_libraries_find(&self->libraries, address);
}

/* The descriptor holds on to the address space that the process had when it was opened. */
gboolean rls_code_map_is_current(const RlsCodeMap *self)
{
    return self->maps < 0 || has_mappings(self->maps);
}

gsize rls_code_map_read_some(const RlsCodeMap *self, guint64 address, gpointer buffer, gsize size)
{
    gssize count =
        self->memory >= 0 && address <= G_MAXINT64 ? pread(self->memory, buffer, size, (off_t)address) : 0;
    return MAX(count, 0);
}

gboolean rls_code_map_read_memory(const RlsCodeMap *self, guint64 address, gpointer buffer, gsize size)
{
    return rls_code_map_read_some(self, address, buffer, size) == size;
}

static bool read_memory(void *self, uint64_t address, void *buffer, size_t size)
{
    return rls_code_map_read_memory(self, address, buffer, size);
}

RlsMemory rls_code_map_get_memory(RlsCodeMap *self)
{
    return (RlsMemory){read_memory, self};
}
