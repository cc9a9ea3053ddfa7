#include "plot_index/source/s3/cache.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* Blocks go to memory, then to a temporary file, and past that are fetched again. */
#define MEMORY_LIMIT ((gsize)64 << 20)
#define SPOOL_LIMIT ((gint64)2 << 30)

typedef struct {
    char *etag;
    gint64 size;
    gsize length;
    char *bytes; /* NULL if they are in the spool */
    gint64 spooled_at;
} Entry;

static struct {
    GMutex lock;
    GHashTable *blocks, *faults; /* by path; NULL outside a pass */
    gsize in_memory;
    int spool;
    gint64 spool_size;
} cache = {.spool = -1};

static void entry_free(gpointer data)
{
    Entry *entry = data;
    cache.in_memory -= entry->bytes ? entry->length : 0;
    g_free(entry->bytes);
    g_free(entry->etag);
    g_free(entry);
}

void rls_s3_cache_begin(void)
{
    cache.blocks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    cache.faults = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_error_free);
}

void rls_s3_cache_end(void)
{
    g_clear_pointer(&cache.blocks, g_hash_table_unref);
    g_clear_pointer(&cache.faults, g_hash_table_unref);
    if (cache.spool >= 0)
        close(cache.spool);
    cache.spool = -1;
    cache.spool_size = 0;
}

static gboolean spool(const GString *bytes)
{
    g_autofree char *name = NULL;
    if (cache.spool < 0 && (cache.spool = g_file_open_tmp("rls-s3-XXXXXX", &name, NULL)) >= 0)
        g_unlink(name);
    if (cache.spool_size > SPOOL_LIMIT ||
        pwrite(cache.spool, bytes->str, bytes->len, cache.spool_size) != (gssize)bytes->len)
        return FALSE;
    cache.spool_size += (gint64)bytes->len;
    return TRUE;
}

void rls_s3_cache_keep_block(const char *path, const RlsS3Block *block)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache.lock);
    Entry entry = {NULL, block->size, block->bytes->len, NULL, cache.spool_size};
    gboolean fits = cache.in_memory + entry.length <= MEMORY_LIMIT;
    if (!cache.blocks || (!fits && !spool(block->bytes)))
        return;
    entry.etag = g_strdup(block->etag);
    entry.bytes = fits ? g_memdup2(block->bytes->str, entry.length + 1) : NULL;
    cache.in_memory += fits ? entry.length : 0;
    g_hash_table_insert(cache.blocks, g_strdup(path), g_memdup2(&entry, sizeof entry));
}

gboolean rls_s3_cache_find_block(const char *path, RlsS3Block *block)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache.lock);
    const Entry *entry = cache.blocks ? g_hash_table_lookup(cache.blocks, path) : NULL;
    if (!entry)
        return FALSE;
    *block = (RlsS3Block){0, g_string_sized_new(entry->length), g_strdup(entry->etag), entry->size};
    if (entry->bytes) {
        g_string_append_len(block->bytes, entry->bytes, (gssize)entry->length);
    } else if (pread(cache.spool, g_string_set_size(block->bytes, entry->length)->str, entry->length,
                     entry->spooled_at) != (gssize)entry->length) {
        rls_s3_block_clear(block);
    }
    return block->bytes != NULL;
}

void rls_s3_cache_release(const char *path)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache.lock);
    if (cache.blocks)
        g_hash_table_remove(cache.blocks, path);
}

void rls_s3_cache_keep_fault(const char *path, const GError *fault)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache.lock);
    if (cache.faults)
        g_hash_table_insert(cache.faults, g_strdup(path), g_error_copy(fault));
}

gboolean rls_s3_cache_check_transfer(const char *path, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache.lock);
    const GError *fault = cache.faults ? g_hash_table_lookup(cache.faults, path) : NULL;
    if (fault)
        g_propagate_error(error, g_error_copy(fault));
    return fault == NULL;
}
