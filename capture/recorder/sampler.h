/* Samples a thread by a timer on its own CPU clock, which leaves it alone while it waits, and reads its
 * clocks to find those waits. Only a thread with an alternate stack gets a timer, and only the thread itself
 * can see to that. The collector watches all others from outside.
 *
 * A timer fires once, and our handler sets it again. So a job that takes the signal for itself, or removes
 * the alternate stack, gets one signal in a thread at most. */
#pragma once

#include "capture/recorder/track.h"

/* An edge is to read the clocks again after the first, or if the second has passed since the edge before. */
typedef struct {
    int64_t pause_ns, gap_ns;
} RlsEdgePace;

/* Whether threads are to have timers now. Mode "trace" uses them to notice that its window has opened. */
bool rls_sampler_is_wanted(void);

/* For the track's own thread, with the lock. */
void rls_sampler_start(RlsTrack *track);
void rls_sampler_finish(RlsTrack *track, bool is_connected);

/* For any thread, with the lock. */
void rls_sampler_stop(RlsTrack *track);
/* In a forked child. */
void rls_sampler_forget(RlsTrack *track);
/* The job is about to set a handler for this signal. */
void rls_sampler_yield_signal(int number);

/* For the track's own thread, without the lock. */

/* Unless it must look, it may leave that to the samples. Also starts a timer again that has fallen silent. */
RlsEdgePace rls_sampler_read_clocks(RlsTrack *track, int64_t now_ns, bool must_look);
/* Wakes the collector if the ring of readings is half full, and starts what had to wait for room. */
void rls_sampler_check_room(RlsTrack *track);
