#include "capture/recorder/track.h"

#include <errno.h>
#include <stdlib.h>

#include "capture/recorder/connection.h"
#include "capture/recorder/sampler.h"
#include "capture/recorder/session-private.h"

#define EDGE_WORDS RLS_WORDS(sizeof(RlsEventHead))
#define LONGEST_EVENT_WORDS (EDGE_WORDS + 2)
/* An event is written only if RLS_EVENT_END_ALL and RLS_EVENT_THREAD can follow it. */
#define RESERVED_WORDS (3 * LONGEST_EVENT_WORDS)
#define RETRY_NS RLS_CLOCK_SECOND

void rls_track_interrupt(RlsTrack *self)
{
    atomic_store_explicit(&self->checkpoint_ticks, 0, memory_order_relaxed);
}

static bool is_connected(const RlsTrack *self)
{
    return self->generation == rls_connection_generation;
}

static void write_now(RlsTrack *self, RlsEventKind kind, uint32_t slot, uint32_t label, const int64_t *values)
{
    rls_track_write(self, (RlsEventHead){rls_clock_ticks(self->uses_tsc), label, kind, slot}, values);
}

void rls_track_connect(RlsTrack *self)
{
    if (!is_connected(self)) {
        rls_sampler_stop(self);
        self->is_announced = self->sampler.is_started = false;
        self->retry_due_ns = rls_clock_read(CLOCK_MONOTONIC) + RETRY_NS;
        if (rls_connection_add_thread(&self->area) != 0)
            return;
        self->generation = rls_connection_generation;
        self->retry_due_ns = 0;
    }
    self->area->track = self->number;
    self->has_gap = true;
    self->head_limit = 0;
    rls_sampler_start(self);
}

void rls_track_finish(RlsTrack *self)
{
    if (is_connected(self) && self->is_announced && !self->has_gap)
        write_now(self, RLS_EVENT_END_ALL, 0, RLS_NO_LABEL, NULL);
    rls_sampler_finish(self, is_connected(self));
    self->is_announced = false;
}

static int compare_slots(const void *a, const void *b, void *slots)
{
    uint64_t first = ((const RlsSpanSlot *)slots)[*(const uint32_t *)a].ticks;
    uint64_t second = ((const RlsSpanSlot *)slots)[*(const uint32_t *)b].ticks;
    return (first > second) - (first < second);
}

/* Begins again what is open, in its order, as far as it fits into half of the ring. */
static void reopen_spans(RlsTrack *self)
{
    uint32_t count = 0;
    for (uint32_t slot = 0; slot < self->slot_count; slot++)
        count += self->slots[slot].label != RLS_NO_LABEL;
    uint32_t *order = count ? calloc(count, sizeof *order) : NULL;
    if (!order)
        return;
    for (uint32_t slot = 0, i = 0; i < count; slot++)
        if (self->slots[slot].label != RLS_NO_LABEL)
            order[i++] = slot;
    qsort_r(order, count, sizeof *order, compare_slots, self->slots);
    RlsRing ring = RLS_RING(self->area->events);
    for (uint32_t i = 0; i < count && rls_ring_count(ring) + 2 * RESERVED_WORDS < ring.size; i++)
        write_now(self, RLS_EVENT_BEGIN, order[i], self->slots[order[i]].label, NULL);
    free(order);
}

static void close_gap(RlsTrack *self)
{
    if (!self->is_announced) {
        int64_t name[2];
        memcpy(name, self->name, sizeof name);
        write_now(self, RLS_EVENT_THREAD, 0, self->tid, name);
        self->is_announced = true;
    }
    if (self->depth[RLS_STACK_OPERATIONS] || self->depth[RLS_STACK_CATEGORIES] ||
        self->slot_count > RLS_STACK_SLOTS)
        reopen_spans(self);
    self->has_gap = false;
}

static void wake_collector(void)
{
    RLS_LOCKED;
    rls_connection_wake();
}

/* The collector is woken when the ring is half full, so a job seldom has to wait for it. */
static bool make_room(RlsTrack *self)
{
    RlsRing ring = RLS_RING(self->area->events);
    uint64_t head = rls_ring_get_head(ring), half = ring.size / 2, most = ring.size - RESERVED_WORDS;
    if (head < self->head_limit)
        return true;
    uint64_t used = head - rls_ring_get_tail(ring);
    if (used >= half && !(self->has_gap && used >= most))
        wake_collector();
    if (used >= most && !rls_connection_await_room(ring, half)) {
        if (!self->has_gap)
            write_now(self, RLS_EVENT_END_ALL, 0, RLS_NO_LABEL, NULL);
        self->has_gap = true;
        self->head_limit = 0;
        return false;
    }
    if (self->has_gap)
        close_gap(self);
    uint64_t tail = rls_ring_get_tail(ring);
    self->head_limit = tail + (rls_ring_get_head(ring) - tail < half ? half : most);
    return true;
}

/* Roughly, and low at first. */
static uint64_t count_ticks(int64_t ns, RlsInstant now)
{
    int64_t elapsed_ns = now.ns - rls_session.start.ns;
    float rate = elapsed_ns > RLS_CLOCK_MILLISECOND
                     ? (float)(now.ticks - rls_session.start.ticks) / (float)elapsed_ns
                     : 1;
    return (uint64_t)((float)ns * rate);
}

static bool pass_checkpoint(RlsTrack *self)
{
    RlsInstant now = {rls_clock_ticks(self->uses_tsc), rls_clock_read(CLOCK_MONOTONIC)};
    int64_t pause_ns = rls_session_poll(now.ns);
    if (!rls_session_is_active())
        return false;
    if (!is_connected(self) && now.ns >= self->retry_due_ns) {
        RLS_LOCKED;
        rls_track_connect(self);
    }
    if (!is_connected(self))
        return false;
    bool has_room = make_room(self);
    bool follows_gap = now.ticks - self->last_edge_ticks >= self->long_gap_ticks;
    RlsEdgePace pace = rls_sampler_read_clocks(self, now.ns, follows_gap);
    rls_sampler_check_room(self);
    self->long_gap_ticks = count_ticks(pace.gap_ns, now);
    self->checkpoint_ticks =
        now.ticks + count_ticks(pace.pause_ns < pause_ns ? pace.pause_ns : pause_ns, now);
    return has_room;
}

bool rls_track_checkpoint(RlsTrack *self)
{
    int saved_errno = errno;
    bool has_room = pass_checkpoint(self);
    if (!has_room)
        rls_track_interrupt(self);
    errno = saved_errno;
    return has_room;
}

bool rlscope_binding_admit_event(RlsTrack *track)
{
    bool has_room = rls_track_checkpoint(track);
    if (!has_room && rls_session_is_active())
        rls_connection_note(RLS_NOTE_LOST_EVENTS, 1);
    return has_room;
}

uint32_t rls_track_add_slot(RlsTrack *self)
{
    if (self->slot_count == self->slot_room) {
        int saved_errno = errno;
        bool is_first = self->slots == self->first_slots;
        uint32_t room = 2 * self->slot_room < RLS_MAX_SLOTS ? 2 * self->slot_room : RLS_MAX_SLOTS;
        RlsSpanSlot *grown =
            room > self->slot_room ? reallocarray(is_first ? NULL : self->slots, room, sizeof *grown) : NULL;
        errno = saved_errno;
        if (!grown)
            return RLS_NO_SPAN;
        self->slots = is_first ? memcpy(grown, self->first_slots, sizeof self->first_slots) : grown;
        self->slot_room = room;
    }
    self->slots[self->slot_count] = (RlsSpanSlot){0};
    return self->slot_count++;
}
