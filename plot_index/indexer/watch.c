/* What a watcher remembers from one pass to the next, and which changes it leaves for later. */
#include <string.h>

#include "plot_index/indexer/indexer-private.h"
#include "plot_index/indexer/pace.h"
#include "plot_index/store/checkpoints.h"

#define BYTES_AFTER_CHECKPOINT (6 << 20) /* usually */

enum {
    PATIENCE_IN_INTERVALS = 10,
    MAX_RETRY_DOUBLINGS = 6
};

/* A file that the index was not up to date with at the last pass. */
typedef struct {
    char *stamp; /* NULL if it had vanished */
    const RlsReader *found;
    gboolean recognised;
    guint failures;
    gint64 retry_at;
} Sighting;

struct RlsWatch {
    RlsPace *pace;
    gint64 patience;
    GHashTable *sightings; /* by path */
    GHashTable *told;
    gboolean begun, ending;
};

typedef struct {
    gint64 size;
    gboolean moving, due;
} Unit;

static void sighting_free(gpointer data)
{
    g_free(((Sighting *)data)->stamp);
    g_free(data);
}

static GHashTable *new_sightings(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, sighting_free);
}

RlsWatch *rls_watch_new(gint64 interval_us)
{
    gint64 patience = PATIENCE_IN_INTERVALS * interval_us;
    return g_memdup2(&(RlsWatch){rls_pace_new(patience), patience, new_sightings(),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)},
                     sizeof(RlsWatch));
}

void rls_watch_free(RlsWatch *self)
{
    g_hash_table_unref(self->told);
    g_hash_table_unref(self->sightings);
    rls_pace_free(self->pace);
    g_free(self);
}

void rls_watch_end(RlsWatch *self)
{
    self->ending = TRUE;
}

gboolean rls_watch_goes_on(const RlsWatch *self)
{
    return self && !self->ending;
}

gboolean rls_watch_is_news(RlsWatch *self, const char *message)
{
    return !self || g_hash_table_add(self->told, g_strdup(message));
}

static const char *get_stamp(const RlsFile *file)
{
    return file->state == RLS_FILE_VANISHED ? NULL : file->stamp;
}

/* NULL unless the file is as it was at the last pass. */
static const Sighting *find_same(const RlsWatch *self, const RlsFile *file)
{
    const Sighting *last = g_hash_table_lookup(self->sightings, file->path);
    return last && g_strcmp0(last->stamp, get_stamp(file)) == 0 ? last : NULL;
}

void rls_watch_recall(const RlsWatch *self, const GPtrArray *changes)
{
    gint64 now = g_get_monotonic_time();
    for (guint i = 0; i < changes->len; i++) {
        RlsFile *file = changes->pdata[i];
        const Sighting *last = find_same(self, file);
        if (!last)
            continue;
        file->found = last->found;
        file->recognised = last->recognised;
        file->waits = !self->ending && now < last->retry_at;
    }
}

/* The bytes that reading the file would take. */
static gint64 estimate_cost(RlsDb *db, const RlsFile *file)
{
    gint64 size = rls_file_get_size(file);
    gint64 checkpoint = size > BYTES_AFTER_CHECKPOINT ? rls_store_measure_checkpoint(db, file->path) : 0;
    return checkpoint > 0 ? MIN(size, checkpoint + BYTES_AFTER_CHECKPOINT) : size;
}

static void add_sizes(RlsDb *db, GHashTable *files, GHashTable *units)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, files);
    for (gpointer file = NULL; g_hash_table_iter_next(&iter, NULL, &file);) {
        Unit *unit = g_hash_table_lookup(units, rls_file_get_unit(file));
        if (unit && get_stamp(file))
            unit->size += estimate_cost(db, file);
    }
}

void rls_watch_postpone(RlsWatch *self, RlsDb *db, GHashTable *files, const GPtrArray *changes)
{
    g_autoptr(GHashTable) units = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < changes->len; i++) {
        const RlsFile *file = changes->pdata[i];
        if (file->waits)
            continue;
        Unit *unit = g_hash_table_lookup(units, rls_file_get_unit(file));
        if (!unit)
            g_hash_table_insert(units, (gpointer)rls_file_get_unit(file), unit = g_new0(Unit, 1));
        /* An S3 object appears whole, and need not wait. A vanished file waits for one pass, so that a
         * renamed file is forgotten in the same pass that reads it under its new name. */
        unit->moving |= !rls_source_is_remote(file->path) && !find_same(self, file);
    }
    if (g_hash_table_size(units) > 0)
        add_sizes(db, files, units);

    gint64 now = g_get_monotonic_time();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, units);
    for (gpointer name = NULL, data = NULL; g_hash_table_iter_next(&iter, &name, &data);) {
        Unit *unit = data;
        unit->due =
            !self->begun || self->ending || rls_pace_is_due(self->pace, name, unit->size, !unit->moving, now);
        if (unit->due)
            rls_pace_note_read(self->pace, name, unit->size, now);
    }
    for (guint i = 0; i < changes->len; i++) {
        RlsFile *file = changes->pdata[i];
        file->waits = file->waits || !((Unit *)g_hash_table_lookup(units, rls_file_get_unit(file)))->due;
    }
}

void rls_watch_remember(RlsWatch *self, const GPtrArray *changes)
{
    GHashTable *sightings = new_sightings();
    for (guint i = 0; i < changes->len; i++) {
        const RlsFile *file = changes->pdata[i];
        if (!file->waits && !file->unusable)
            continue;
        const Sighting *last = find_same(self, file);
        Sighting next = {g_strdup(get_stamp(file)), file->found, file->recognised && !file->fault,
                         last ? last->failures : 0, last ? last->retry_at : 0};
        if (!file->waits)
            next.retry_at =
                g_get_monotonic_time() + (self->patience << MIN(next.failures, MAX_RETRY_DOUBLINGS));
        next.failures += !file->waits;
        g_hash_table_insert(sightings, g_strdup(file->path), g_memdup2(&next, sizeof next));
    }
    g_hash_table_unref(self->sightings);
    self->sightings = sightings;
    self->begun = TRUE;
}
