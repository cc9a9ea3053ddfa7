/* Threads that come and go, and forks. A thread that ends gives its track to a later one of the same name, so
 * a job has as many tracks as it had threads at once. */
#pragma once

#include "capture/recorder/track.h"

/* Returns the calling thread's track, or NULL if it cannot record. Takes the lock if there is none yet. */
RlsTrack *rls_threads_attach(void);

/* These need the lock. The first is called once, and returns 0 or an errno value. */
int rls_threads_follow(void);
void rls_threads_for_each(void (*visit)(RlsTrack *track));
