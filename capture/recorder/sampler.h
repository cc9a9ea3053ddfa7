/* Keeps a timer on the CPU clock of every thread that works. Such a timer leaves a waiting thread alone.
 * Every function needs the lock, and all but the first do nothing unless the sampler has been started. */
#pragma once

#include "capture/recorder/track.h"

#define RLS_SAMPLER_MAX_HZ 250

/* With 0 hertz, each thread starts at the highest rate and slows down once it has settled. */
void rls_sampler_start(int hertz);
void rls_sampler_stop(void);
/* In a forked child, which has none of the timers. */
void rls_sampler_forget(void);

void rls_sampler_add_track(RlsTrack *track);
void rls_sampler_remove_track(RlsTrack *track, int64_t now_ns);
/* has_news: a new operation or phase has begun. */
void rls_sampler_drain(int64_t now_ns, bool has_news);

/* For the writer's thread: looks for new threads, new libraries and a job that has taken the signal. Returns
 * the nanoseconds until it should be called again. */
int64_t rls_sampler_watch(int64_t now_ns);
/* The job is about to set a handler for this signal. */
void rls_sampler_yield_signal(int number);
