/* One recording process, as its collector sees it: its areas, its file, and its end. */
#pragma once

#include "capture/collector/live-process.h"

typedef struct RlsCollectedProcess RlsCollectedProcess;

/* The present, on both clocks that a process may use for ticks. */
typedef struct {
    RlsInstant tsc, monotonic;
} RlsMoment;

typedef enum {
    RLS_DRAIN_RINGS,  /* because one is filling */
    RLS_DRAIN_STATUS, /* and say how far the file has come */
    RLS_DRAIN_TICK,   /* and do what is due twice a second */
} RlsDrainDepth;

RlsMoment rls_moment_now(void);

/* Takes the descriptors of RLS_REQUEST_ADD_PROCESS, with -1 for any that is missing. pid is the sender's, or
 * 0. NULL if they are not what they should be. */
RlsCollectedProcess *rls_collected_process_new(const RlsCollectedRun *run, RlsProcessNames *names, pid_t pid,
                                               const int files[3]);
/* Lets go of the process. */
void rls_collected_process_free(RlsCollectedProcess *self);
/* Takes the descriptor of RLS_REQUEST_ADD_THREAD. */
void rls_collected_process_add_thread(RlsCollectedProcess *self, int file);
const RlsGreeting *rls_collected_process_get_greeting(const RlsCollectedProcess *self);

/* Returns whether the process has asked for a flush since the last call. It has to come before the moment up
 * to which that flush drains. */
gboolean rls_collected_process_take_flush(RlsCollectedProcess *self);
/* Writes what happened up to the moment. That may end its trace: it has stopped, called exec(), or passed the
 * window. */
void rls_collected_process_drain(RlsCollectedProcess *self, RlsMoment moment, RlsDrainDepth depth);
/* It has ended without a word. If it is not known when, its trace ends with its last sign of life. */
void rls_collected_process_end(RlsCollectedProcess *self, gboolean has_just_ended);
/* Tells the process that the flush which was last taken is on disk, and after its end any later one. */
void rls_collected_process_answer_flush(RlsCollectedProcess *self);

/* While it records. */
RlsLiveProcess rls_collected_process_get_live(RlsCollectedProcess *self);
/* Notes where its threads wait, and its memory if that is rising. Returns how soon it wants the next look. */
gint64 rls_collected_process_look(RlsCollectedProcess *self);

gboolean rls_collected_process_is_recording(const RlsCollectedProcess *self);
/* Whether its trace was ended by the process itself or by the window. Otherwise it may come back, by exec().
 */
gboolean rls_collected_process_has_stopped(const RlsCollectedProcess *self);
