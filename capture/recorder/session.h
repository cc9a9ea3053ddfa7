/* The recording of this process: its start, names, phases, threads, forks and end.
 * Functions take the lock themselves. Those that return int give 0 or an errno value. */
#pragma once

#include "capture/recorder/track.h"

/* NULL until the thread has called rls_session_attach(). */
extern _Thread_local RlsTrack *rls_session_track;

/* Returns the calling thread's new track, or NULL if it cannot record. */
RlsTrack *rls_session_attach(void);
/* Empties the calling thread's rings. */
void rls_session_drain(RlsTrack *track);

/* For the holder of the lock, who has queued frames: the threads with tracks may all have ended. */
void rls_session_keep_writing(void);

/* Whether operations and categories are left out, from now on. */
void rls_session_pause(bool paused);
/* Progress has advanced, which tells where the training loop is. */
void rls_session_see_progress(void);

/* Starts recording into directory if need be, and goes on under these names. NULL keeps what there is. */
int rls_session_move(const char *directory, const char *process, const char *machine, const char *phase);
int rls_session_add_metadata(const char *key, const char *value);
/* Whether the operation is "[PROCESS]", which RL-Scope puts around a whole process and leaves out of
 * analysis. */
bool rls_session_names_process(const char *operation);
int rls_session_dump(bool wait);
void rls_session_print(void);
