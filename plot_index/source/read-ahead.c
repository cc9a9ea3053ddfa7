#include "plot_index/source/read-ahead.h"

#include <string.h>

enum {
    BLOCKS = 4,
    BLOCK_SIZE = 256 * 1024
};

typedef struct {
    gsize size, taken;
    char bytes[BLOCK_SIZE];
} Block;

struct RlsReadAhead {
    RlsFillFunc fill;
    gpointer data;
    GThread *thread;
    GAsyncQueue *empty, *full; /* Block; among the empty, self asks the thread to stop */
    Block *current;
    Block blocks[BLOCKS];
};

static int allowed, running;

void rls_read_ahead_allow(guint threads)
{
    g_atomic_int_set(&allowed, (int)threads);
}

static gpointer fill_blocks(gpointer data)
{
    RlsReadAhead *self = data;
    for (gsize size = BLOCK_SIZE; size == BLOCK_SIZE;) {
        Block *block = g_async_queue_pop(self->empty);
        if (block == data)
            break;
        block->size = size = self->fill(self->data, block->bytes, BLOCK_SIZE);
        block->taken = 0;
        g_async_queue_push(self->full, block);
    }
    return NULL;
}

RlsReadAhead *rls_read_ahead_new(RlsFillFunc fill, gpointer data)
{
    if (g_atomic_int_add(&running, 1) >= g_atomic_int_get(&allowed)) {
        g_atomic_int_add(&running, -1);
        return NULL;
    }
    RlsReadAhead *self = g_new0(RlsReadAhead, 1);
    self->fill = fill;
    self->data = data;
    self->empty = g_async_queue_new();
    self->full = g_async_queue_new();
    for (gsize i = 0; i < BLOCKS; i++)
        g_async_queue_push(self->empty, &self->blocks[i]);
    self->thread = g_thread_try_new("rls-inflate", fill_blocks, self, NULL);
    if (!self->thread)
        g_clear_pointer(&self, rls_read_ahead_free);
    return self;
}

void rls_read_ahead_free(RlsReadAhead *self)
{
    g_async_queue_push_front(self->empty, self);
    if (self->thread)
        g_thread_join(self->thread);
    g_async_queue_unref(self->empty);
    g_async_queue_unref(self->full);
    g_free(self);
    g_atomic_int_add(&running, -1);
}

gsize rls_read_ahead_take(RlsReadAhead *self, char *buffer, gsize size)
{
    gsize done = 0;
    while (done < size) {
        Block *block = self->current = self->current ? self->current : g_async_queue_pop(self->full);
        gsize count = MIN(size - done, block->size - block->taken);
        memcpy(buffer + done, block->bytes + block->taken, count);
        done += count;
        block->taken += count;
        if (block->taken == BLOCK_SIZE)
            g_async_queue_push(self->empty, g_steal_pointer(&self->current));
        else if (block->taken == block->size)
            break;
    }
    return done;
}
