/* A binding's operations and steps, in the calling thread. Operations may end in any order. These functions
 * are inlined, as a call into the library would cost more than they do. */
#pragma once

#include "capture/recorder/track.h"

/* The thread's track, which then has a free slot. NULL if it cannot record one more operation. */
RLS_RARE __attribute__((visibility("default"))) RlsTrack *rlscope_binding_provide_slot(void);

/* RLS_NO_SPAN needs no end. */
static inline RlsSpanHandle rls_span_begin(uint32_t label, bool is_incidental)
{
    RlsTrack *track = rls_current_track;
    if (RLS_UNLIKELY(!track || !track->free_slot) && !(track = rlscope_binding_provide_slot()))
        return RLS_NO_SPAN;
    uint32_t slot = track->free_slot;
    track->free_slot = track->slots[slot].next_free;
    rls_track_begin(track, slot, label | (is_incidental & (label != RLS_NO_LABEL)) * RLS_INCIDENTAL);
    return slot;
}

/* A forked child may hold a handle of its parent's. */
static inline void rls_span_end(RlsSpanHandle span)
{
    RlsTrack *track = rls_current_track;
    if (RLS_UNLIKELY(!track) || RLS_UNLIKELY(span < RLS_STACK_SLOTS) ||
        RLS_UNLIKELY(span >= track->slot_count) || RLS_UNLIKELY(!track->slots[span].label))
        return;
    rls_track_end(track, span);
    track->slots[span].next_free = track->free_slot;
    track->free_slot = span;
}

static inline void rls_report_steps(RlsStepUnit unit, int64_t steps, int64_t total_steps)
{
    RlsTrack *track = rls_current_track;
    if (RLS_LIKELY(track && rls_records(RLS_RECORDS_PROGRESS) && !rls_records(RLS_RECORDS_LOOP)))
        rls_track_put(track, RLS_EVENT_PROGRESS, unit, RLS_NO_LABEL, (int64_t[]){steps, total_steps});
    else
        rlscope_binding_report_steps(unit, steps, total_steps);
}
