#include "plot_index/source/s3/object.h"

#include <string.h>

#include "plot_index/source/s3/cache.h"

enum {
    /* Enough to recognise any object, and the whole of most that are not traces of events. */
    FIRST_BLOCK_SIZE = 256 << 10,
    BLOCK_SIZE = 4 << 20,
    /* Blocks on their way: for one object, and for all. Each object may have one whatever the others have. */
    MAX_AHEAD = 8,
    MAX_AHEAD_IN_ALL = 24
};

typedef struct {
    RlsS3Object *object;
    RlsS3Block block;
    gint64 length;
    GError *fault;
    gboolean finished;
} Fetch;

struct RlsS3Object {
    char *path;
    RlsS3Block current;
    gint64 next, end; /* what has not been asked for yet */
    GQueue ahead;     /* of Fetch */
    guint depth;
    gint closing;
    GMutex lock;
    GCond arrived;
};

static gint ahead_in_all;

static void run_fetch(gpointer data, G_GNUC_UNUSED gpointer unused)
{
    Fetch *fetch = data;
    RlsS3Object *object = fetch->object;
    if (!g_atomic_int_get(&object->closing))
        rls_s3_block_fetch(&fetch->block, object->path, fetch->length, &fetch->fault);
    g_mutex_lock(&object->lock);
    fetch->finished = TRUE;
    g_cond_signal(&object->arrived);
    g_mutex_unlock(&object->lock);
}

static gpointer make_pool(G_GNUC_UNUSED gpointer unused)
{
    return g_thread_pool_new(run_fetch, NULL, -1, FALSE, NULL);
}

/* The depth doubles with each block read, so a reader that stops early has wasted little. */
static void ask_ahead(RlsS3Object *self)
{
    static GOnce pool = G_ONCE_INIT;
    self->depth = CLAMP(2 * self->depth, 2, MAX_AHEAD);
    while (self->next < self->end && self->ahead.length < self->depth &&
           (self->ahead.length == 0 || g_atomic_int_get(&ahead_in_all) < MAX_AHEAD_IN_ALL)) {
        Fetch *fetch = g_new(Fetch, 1);
        *fetch = (Fetch){self,
                         {self->next, NULL, g_strdup(self->current.etag), self->current.size},
                         MIN(BLOCK_SIZE, self->end - self->next)};
        self->next += fetch->length;
        g_atomic_int_inc(&ahead_in_all);
        g_queue_push_tail(&self->ahead, fetch);
        g_thread_pool_push(g_once(&pool, make_pool, NULL), fetch, NULL);
    }
}

/* Waits for the next block, and makes it the current one. */
static gboolean advance(RlsS3Object *self, GError **error)
{
    g_autofree Fetch *fetch = g_queue_pop_head(&self->ahead);
    g_mutex_lock(&self->lock);
    while (!fetch->finished)
        g_cond_wait(&self->arrived, &self->lock);
    g_mutex_unlock(&self->lock);
    g_atomic_int_add(&ahead_in_all, -1);
    rls_s3_block_clear(&self->current);
    self->current = fetch->block;
    if (fetch->fault)
        g_propagate_error(error, fetch->fault);
    return fetch->fault == NULL;
}

RlsS3Object *rls_s3_object_open(const char *path, gint64 offset, gint64 end, GError **error)
{
    g_autoptr(RlsS3Object) self = g_new0(RlsS3Object, 1);
    self->path = g_strdup(path);
    g_mutex_init(&self->lock);
    g_cond_init(&self->arrived);
    gboolean whole = offset == 0 && end == G_MAXINT64;
    if (!whole || !rls_s3_cache_find_block(path, &self->current)) {
        self->current.offset = offset;
        if (!rls_s3_block_fetch(&self->current, path, CLAMP(end - offset, 1, FIRST_BLOCK_SIZE), error))
            return NULL;
        if (whole)
            rls_s3_cache_keep_block(path, &self->current);
    }
    self->next = offset + (gint64)self->current.bytes->len;
    self->end = MIN(end, self->current.size);
    return g_steal_pointer(&self);
}

void rls_s3_object_free(RlsS3Object *self)
{
    g_atomic_int_set(&self->closing, TRUE);
    while (self->ahead.length > 0)
        advance(self, NULL);
    rls_s3_block_clear(&self->current);
    g_cond_clear(&self->arrived);
    g_mutex_clear(&self->lock);
    g_free(self->path);
    g_free(self);
}

gssize rls_s3_object_read(RlsS3Object *self, void *buffer, gsize size, gint64 offset, GError **error)
{
    if (offset >= self->end)
        return 0;
    if (offset == self->current.offset + (gint64)self->current.bytes->len) {
        g_autoptr(GError) fault = NULL;
        ask_ahead(self);
        if (!advance(self, &fault)) {
            rls_s3_cache_keep_fault(self->path, fault);
            g_propagate_error(error, g_steal_pointer(&fault));
            return -1;
        }
    }
    gsize start = offset - self->current.offset;
    size = MIN(size, self->current.bytes->len - start);
    memcpy(buffer, self->current.bytes->str + start, size);
    return (gssize)size;
}

gint64 rls_s3_object_get_size(const RlsS3Object *self)
{
    return self->current.size;
}
