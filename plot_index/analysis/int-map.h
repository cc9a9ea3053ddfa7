/* A map from 64-bit keys to 32-bit values for the sweep's inner loop, where GHashTable's calls through
 * pointers and its allocated keys would cost more than the rest of an event. Start it as {0}. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 key;
    guint32 value; /* 0: the slot is free */
} RlsIntSlot;

typedef struct {
    RlsIntSlot *slots;
    gsize size, used; /* size is a power of two */
} RlsIntMap;

static inline gsize rls_int_map_hash(guint64 key)
{
    return ((key ^ (key >> 32)) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)) >> 32;
}

static inline void rls_int_map_prefetch(const RlsIntMap *self, guint64 key)
{
    if (self->slots)
        __builtin_prefetch(&self->slots[rls_int_map_hash(key) & (self->size - 1)]);
}

static inline RlsIntSlot *rls_int_map_probe(const RlsIntMap *self, guint64 key)
{
    for (gsize at = rls_int_map_hash(key);; at++) {
        RlsIntSlot *slot = &self->slots[at & (self->size - 1)];
        if (slot->key == key || slot->value == 0)
            return slot;
    }
}

/* 0 if the key is absent. */
static inline guint32 rls_int_map_get(const RlsIntMap *self, guint64 key)
{
    return self->slots ? rls_int_map_probe(self, key)->value : 0;
}

/* value is not 0. */
void rls_int_map_set(RlsIntMap *self, guint64 key, guint32 value);
void rls_int_map_clear(RlsIntMap *self);
