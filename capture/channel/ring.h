/* A queue of 64-bit words from one writer to one reader, who may be in different processes. Neither takes a
 * lock or makes a system call, so a signal handler can write. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "capture/channel/hints.h"
#include "capture/cpython/frames.h"

#define RLS_CACHE_LINE 64
#define RLS_WORDS(BYTES) (((BYTES) + sizeof(uint64_t) - 1) / sizeof(uint64_t))

/* Both count words since the start, and never wrap. */
typedef struct {
    _Alignas(RLS_CACHE_LINE) _Atomic uint64_t head; /* written */
    _Alignas(RLS_CACHE_LINE) _Atomic uint64_t tail; /* read */
} RlsRingEnds;

/* SIZE is a power of two. Zeroed memory is an empty ring. */
#define RLS_RING_STORAGE(SIZE) \
    struct {                   \
        RlsRingEnds ends;      \
        uint64_t words[SIZE];  \
    }

typedef struct {
    RlsRingEnds *ends;
    uint64_t *words;
    uint64_t size;
} RlsRing;

#define RLS_RING(STORAGE) ((RlsRing){&(STORAGE).ends, (STORAGE).words, RLS_WORDS(sizeof(STORAGE).words)})

static inline uint64_t rls_ring_get_head(RlsRing ring)
{
    return atomic_load_explicit(&ring.ends->head, memory_order_acquire);
}

static inline uint64_t rls_ring_get_tail(RlsRing ring)
{
    return atomic_load_explicit(&ring.ends->tail, memory_order_acquire);
}

/* For the writer: how many words have not been read. */
static inline uint64_t rls_ring_count(RlsRing ring)
{
    return rls_ring_get_head(ring) - rls_ring_get_tail(ring);
}

/* For a writer that knows there is room. The reader sees all of the words or none. */
static inline void rls_ring_append(RlsRing ring, const void *record, size_t words)
{
    uint64_t head = atomic_load_explicit(&ring.ends->head, memory_order_relaxed);
    /* If a new page is first read, its fault maps the pages around it too. A write would map only the one. */
    const volatile uint64_t *last = &ring.words[(head + words - 1) & (ring.size - 1)];
    if (RLS_UNLIKELY((uintptr_t)last % RLS_BLOCK_BYTES < words * sizeof head))
        (void)*last;
    for (size_t i = 0; i < words; i++)
        memcpy(&ring.words[(head + i) & (ring.size - 1)], (const char *)record + i * sizeof head,
               sizeof head);
    atomic_store_explicit(&ring.ends->head, head + words, memory_order_release);
}

/* For a writer that will be back soon: the reader has had the next line last, or nobody has. */
static inline void rls_ring_prefetch(RlsRing ring)
{
    uint64_t ahead = atomic_load_explicit(&ring.ends->head, memory_order_relaxed) + RLS_WORDS(RLS_CACHE_LINE);
    __builtin_prefetch(&ring.words[ahead & (ring.size - 1)], 1);
}

/* Returns false, and writes nothing, if there is no room. */
static inline bool rls_ring_write(RlsRing ring, const void *record, size_t words)
{
    if (rls_ring_count(ring) + words > ring.size)
        return false;
    rls_ring_append(ring, record, words);
    return true;
}

/* For the reader: copies words from a position between the tail and the head. */
static inline void rls_ring_peek(RlsRing ring, uint64_t position, void *record, size_t words)
{
    for (size_t i = 0; i < words; i++)
        memcpy((char *)record + i * sizeof position, &ring.words[(position + i) & (ring.size - 1)],
               sizeof position);
}

/* For the reader: gives the room before this position back to the writer. */
static inline void rls_ring_release(RlsRing ring, uint64_t position)
{
    atomic_store_explicit(&ring.ends->tail, position, memory_order_release);
}
