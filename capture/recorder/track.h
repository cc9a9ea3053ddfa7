/* One thread's events. The thread writes them into its area with no lock, and now and then passes a
 * checkpoint, where all else that it has to do gets done. The binding inlines this too, through spans.h. */
#pragma once

#include "capture/channel/layout.h"
#include "capture/recorder/binding.h"
#include "capture/recorder/python-stacks.h"

#define RLS_LABEL_CACHE 64

typedef enum {
    RLS_STACK_OPERATIONS,
    RLS_STACK_CATEGORIES,
    RLS_STACKS,
} RlsStack;

/* The slots below these belong to the two stacks, in turns. The others are handed out one by one. */
#define RLS_STACK_SLOTS (RLS_STACKS * RLS_MAX_DEPTH)

/* Kept so that a span can be opened again after a gap. */
typedef struct {
    uint64_t ticks;
    uint32_t label; /* RLS_NO_LABEL while it is closed */
    uint32_t next_free;
} RlsSpanSlot;

/* What sampler.c keeps for a thread. */
typedef struct {
    atomic_bool has_timer, is_reading;
    bool is_started; /* readings are being written */
    bool lacks_room; /* for the first of them */
    bool has_waited; /* of its own choice, since the last sample */
    timer_t timer;
    void *signal_stack;
    uintptr_t stack_start, stack_end;
    int64_t due_ns, armed_ns; /* of the next sample on the clock that counts ticks, and its distance */
    uint32_t stride, random;
    int64_t sampled_cpu_ns, off_cpu_ns, alert_until_ns, watchful_until_ns;
    int64_t checked_cpu_ns;  /* sampled_cpu_ns at the last checkpoint */
    long waits, preemptions; /* as of the last reading that found a wait */
    RlsSampleRecord record;  /* these three spare the handler's stack, which may be the job's and small */
    uintptr_t chunk[RLS_WORDS(RLS_BLOCK_BYTES)];
    RlsPythonSampler python;
} RlsThreadSampler;

typedef struct RlsTrack RlsTrack;
struct RlsTrack {
    /* Its slots, until it needs more. The last are a binding's, and share a page with what follows. */
    RlsSpanSlot first_slots[RLS_STACK_SLOTS + 16];

    /* An edge passes a checkpoint when the ring's head reaches the first, the ticks reach the second, or the
     * ticks since the last edge reach the third. */
    uint64_t head_limit;
    _Atomic uint64_t checkpoint_ticks;
    uint64_t long_gap_ticks, last_edge_ticks;
    RlsThreadArea *area;
    RlsSpanSlot *slots;
    uint32_t slot_count, slot_room, free_slot;
    bool uses_tsc;
    uint64_t depth[RLS_STACKS];
    uint32_t cache[RLS_STACKS][RLS_LABEL_CACHE]; /* labels, by the address of the caller's string */

    uint32_t generation; /* of the connection that has the area, or 0 */
    int64_t retry_due_ns;
    bool is_announced; /* the collector knows which thread this is */
    bool has_gap;      /* events are being dropped */

    /* Written by the lock's holder. */
    RlsTrack *next, *next_free;
    pid_t tid;       /* 0 while it is free */
    bool is_helper;  /* the thread has not called the library, and is only sampled */
    uint32_t number; /* in the trace. 0 for the main thread, and for a track that only helpers have used */
    char name[RLS_THREAD_NAME_BYTES];
    char shown_name[RLS_SHOWN_NAME_BYTES]; /* of a helper, the one that Python gave it */

    RlsThreadSampler sampler;
};

#pragma GCC visibility push(default)

/* NULL until the thread has called the library. A binding relies on the layout of a track, so the symbol is
 * named for the release, and a binding of another release fails to load. */
extern _Thread_local RlsTrack *rls_current_track __asm__("rlscope_binding_track_" RLS_RELEASE);
/* As rls_track_checkpoint(), for an event that is otherwise counted as lost. */
RLS_RARE bool rlscope_binding_admit_event(RlsTrack *track);

#pragma GCC visibility pop

/* For any holder of the lock: the thread's next edge passes a checkpoint. */
void rls_track_interrupt(RlsTrack *self);

/* The rest is for the track's own thread. */

/* With the lock: sees that the collector has the area and knows the thread, and starts the sampler. */
void rls_track_connect(RlsTrack *self);
/* With the lock: the thread is ending, and so is what it has open. */
void rls_track_finish(RlsTrack *self);
/* Returns whether an event can be written. */
bool rls_track_checkpoint(RlsTrack *self);
/* RLS_NO_SPAN if there are too many. */
uint32_t rls_track_add_slot(RlsTrack *self);

/* values is NULL for a kind that has none. */
static inline void rls_track_write(RlsTrack *self, RlsEventHead head, const int64_t *values)
{
    struct {
        RlsEventHead head;
        int64_t values[2];
    } event = {head, {values ? values[0] : 0, values ? values[1] : 0}};
    RlsRing ring = RLS_RING(self->area->events);
    rls_ring_append(ring, &event, RLS_WORDS(values ? sizeof event : sizeof head));
    rls_ring_prefetch(ring);
}

/* Returns the event's ticks. */
static inline uint64_t rls_track_put(RlsTrack *self, RlsEventKind kind, uint32_t slot, uint32_t label,
                                     const int64_t *values)
{
    uint64_t ticks = rls_clock_ticks(self->uses_tsc);
    uint64_t head = atomic_load_explicit(&self->area->events.ends.head, memory_order_relaxed);
    if (RLS_UNLIKELY(ticks >= atomic_load_explicit(&self->checkpoint_ticks, memory_order_relaxed) ||
                     ticks - self->last_edge_ticks >= self->long_gap_ticks || head >= self->head_limit)) {
        if (!rlscope_binding_admit_event(self))
            return ticks;
        ticks = rls_clock_ticks(self->uses_tsc);
    }
    self->last_edge_ticks = ticks;
    rls_track_write(self, (RlsEventHead){ticks, label, kind, slot}, values);
    return ticks;
}

/* Ends what was in the slot. With RLS_NO_LABEL it begins nothing. */
static inline void rls_track_begin(RlsTrack *self, uint32_t slot, uint32_t label)
{
    self->slots[slot].label = RLS_NO_LABEL;
    uint64_t ticks = rls_track_put(self, RLS_EVENT_BEGIN, slot, label, NULL);
    self->slots[slot] = (RlsSpanSlot){ticks, label};
}

/* What was begun is ended even after recording has stopped, as it can start again. */
static inline void rls_track_end(RlsTrack *self, uint32_t slot)
{
    if (RLS_UNLIKELY(self->slots[slot].label == RLS_NO_LABEL))
        return;
    self->slots[slot].label = RLS_NO_LABEL;
    if (RLS_LIKELY(rls_records(RLS_RECORDS_PROGRESS)))
        rls_track_put(self, RLS_EVENT_END, slot, RLS_NO_LABEL, NULL);
}
