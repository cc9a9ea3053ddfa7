/* One thread's events. The thread writes edges into a ring with no lock; the lock's holder drains the ring,
 * pairs the edges and hands the writer a batch. */
#pragma once

#include <stdatomic.h>

#include "capture/recorder/clock.h"
#include "capture/recorder/labels.h"

#define RLS_RING_SLOTS 4096
#define RLS_MAX_DEPTH 1024
#define RLS_LABEL_CACHE 64

typedef enum {
    RLS_EDGE_PUSH,   /* of RLS_NO_LABEL, only keeps a place on the stack */
    RLS_EDGE_POP,    /* in place of a label, how many later pushes stay open */
    RLS_EDGE_SWITCH, /* a pop and a push */
    RLS_EDGE_ACTIVE, /* an operation began or ended that is not itself recorded */
    /* The slot after each of these holds its two values. */
    RLS_EDGE_SPAN,     /* start and duration in ns. Of RLS_NO_LABEL, counts as RLS_EDGE_ACTIVE does */
    RLS_EDGE_PROGRESS, /* steps and total */
    RLS_EDGE_COUNT,    /* amount, and whether it belongs to the innermost operation */
} RlsEdge;

typedef union {
    struct {
        uint64_t ticks;
        uint32_t label;
        uint16_t edge;
        uint16_t stack;
    };
    int64_t values[2];
} RlsSlot;

typedef struct {
    uint32_t label;
    uint32_t row; /* in the batch being made */
    int64_t start_ns;
} RlsOpenSpan;

typedef struct RlsSamples RlsSamples;
typedef struct RlsTrack RlsTrack;
struct RlsTrack {
    /* Written by the thread alone. */
    _Atomic uint64_t head;
    uint64_t depth[RLS_STACKS];
    void *signal_stack;
    bool takes_signals;
    uint64_t reading_due, last_edge, long_wait;   /* in ticks: see samples.h */
    RlsLabel *cache[RLS_STACKS][RLS_LABEL_CACHE]; /* by the address of the caller's string */

    /* Written by the lock's holder. */
    _Atomic uint64_t tail;
    _Atomic(RlsSamples *) samples; /* NULL unless sampled */
    RlsTrack *next, **link;
    Rls__Trace__Track message;
    char name[16];
    RlsInstant drained;
    uint32_t open_count[RLS_STACKS];
    RlsOpenSpan open[RLS_STACKS][RLS_MAX_DEPTH];

    RlsSlot ring[RLS_RING_SLOTS];
};

/* What draining learns about the process as a whole. Times are 0 until known. */
typedef struct {
    Rls__Trace__Progress first_progress, last_progress, window_progress;
    int64_t first_operation_ns, last_operation_ns;
    bool has_pushed, has_reported;
    bool has_new_operation;      /* since the sampler last asked */
    Rls__Trace__Bounds reported; /* of the spans that the program timed itself */
} RlsMilestones;

typedef enum {
    RLS_DRAIN_UNTIL_NOW, /* the thread may be running: its later edges stay in the ring */
    RLS_DRAIN_ALL,
    RLS_DRAIN_AND_CLOSE, /* the thread is ending, and so is what it has open */
} RlsDrain;

/* These need the lock. */
/* Makes a zeroed track the calling thread's. */
void rls_track_init(RlsTrack *self, uint64_t id, RlsInstant now);
void rls_track_drain(RlsTrack *self, RlsInstant now, RlsDrain how, RlsMilestones *milestones);

/* These are for the track's own thread. */
static inline bool rls_track_is_full(const RlsTrack *self)
{
    return atomic_load_explicit(&self->head, memory_order_relaxed) -
               atomic_load_explicit(&self->tail, memory_order_acquire) >
           RLS_RING_SLOTS - 2;
}

/* values is NULL for an edge that has none. */
static inline void rls_track_put(RlsTrack *self, uint64_t ticks, RlsEdge edge, RlsStack stack, uint32_t label,
                                 const int64_t *values)
{
    uint64_t head = atomic_load_explicit(&self->head, memory_order_relaxed);
    self->ring[head++ % RLS_RING_SLOTS] =
        (RlsSlot){.ticks = ticks, .label = label, .edge = edge, .stack = stack};
    if (values)
        self->ring[head++ % RLS_RING_SLOTS] = (RlsSlot){.values = {values[0], values[1]}};
    atomic_store_explicit(&self->head, head, memory_order_release);
}
