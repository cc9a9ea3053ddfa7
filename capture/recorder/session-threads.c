/* Threads that come and go, and forks. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/recorder/sampler.h"
#include "capture/recorder/samples.h"
#include "capture/recorder/session-private.h"
#include "capture/recorder/signal-stack.h"

_Thread_local RlsTrack *rls_session_track;

/* The writer runs only while a thread with a track does. It can then never keep a process alive whose own
 * threads have all ended. */
RlsTrack *rls_session_add_thread(void)
{
    if (rls_session.kin.is_servant)
        return NULL;
    if (rls_session.unopened) {
        RlsNames names = rls_session.names;
        rls_session_open_first_file(&names);
    }
    if (rls_session_track || rls_session.mode == RLS_MODE_NONE)
        return rls_session_track;
    RlsTrack *track = calloc(1, sizeof *track);
    if (!track || pthread_setspecific(rls_session.track_key, track) != 0) {
        free(track);
        return NULL;
    }
    rls_track_init(track, gettid() == rls_session.pid ? 0 : ++rls_session.thread_count, rls_clock_now());
    if (gettid() == rls_session.pid) {
        memcpy(track->depth, rls_session.inherited_depth, sizeof track->depth);
        memset(rls_session.inherited_depth, 0, sizeof rls_session.inherited_depth);
    }
    track->link = &rls_session.tracks;
    track->next = rls_session.tracks;
    if (track->next)
        track->next->link = &track->next;
    rls_session.tracks = rls_session_track = track;
    track->takes_signals =
        rls_session.mode == RLS_MODE_SAMPLE && rls_signal_stack_install(&track->signal_stack);
    rls_sampler_add_track(track);
    rls_session_start_writer();
    return track;
}

static void remove_track(RlsTrack *track)
{
    *track->link = track->next;
    if (track->next)
        track->next->link = track->link;
    rls_signal_stack_remove(track->signal_stack);
    rls_signal_stack_free(track->signal_stack);
    free(track);
}

static void on_thread_exit(void *track)
{
    RLS_LOCKED;
    RlsInstant now = rls_clock_now();
    rls_track_drain(track, now, RLS_DRAIN_AND_CLOSE, &rls_session.milestones);
    rls_sampler_remove_track(track, now.ns);
    remove_track(track);
    rls_session_track = NULL;
    rls_writer_await_room();
    if (!rls_session.tracks)
        rls_writer_stop();
    if (rls_session.tracks)
        rls_session_start_writer();
}

static void before_fork(void)
{
    RlsLock lock = rls_lock_acquire();
    rls_session.fork_lock = lock;
    rls_session.fork_count++;
}

static void after_fork(void)
{
    RlsLock lock = rls_session.fork_lock;
    rls_lock_release(&lock);
}

static void after_fork_in_child(void)
{
    rls_writer_forget();
    rls_sampler_forget();
    if (rls_session_track)
        memcpy(rls_session.inherited_depth, rls_session_track->depth, sizeof rls_session.inherited_depth);
    for (RlsTrack *track = rls_session.tracks, *next; track; track = next) {
        next = track->next;
        free(track);
    }
    rls_session.tracks = rls_session_track = NULL;
    pthread_setspecific(rls_session.track_key, NULL);

    /* The child of a child that never recorded, as a daemon is, takes that one's place. */
    if (!rls_session.unopened)
        rls_name_set(rls_session.kin.parent, rls_session.names.process);
    if (!rls_session.unopened || rls_session.kin.is_servant)
        rls_session.birth_order = rls_session.fork_count;
    rls_session.kin.is_servant = false;
    rls_session.kin.elders = 0;
    rls_name_set(rls_session.kin.former, "");
    rls_name_set(rls_session.names.process, "");
    rls_session.pid = getpid();
    rls_session.thread_count = rls_session.fork_count = rls_session.file_count = 0;
    rls_session.has_progress = rls_session.window_closed = false;
    rls_session_publish();
    rls_session.forked = rls_clock_now();
    rls_session.unopened = rls_session.mode != RLS_MODE_NONE;
    after_fork();
}

void rlscope_binding_attach(void)
{
    rls_session_attach();
}

RlsTrack *rls_session_attach(void)
{
    RLS_LOCKED;
    return rls_session_add_thread();
}

void rls_session_drain(RlsTrack *track)
{
    RLS_LOCKED;
    RlsInstant now = rls_clock_now();
    rls_track_drain(track, now, RLS_DRAIN_ALL, &rls_session.milestones);
    if (track->samples)
        rls_samples_drain(track->samples, now.ns);
    rls_writer_await_room();
}

int rls_session_follow_threads(void)
{
    int error = pthread_key_create(&rls_session.track_key, on_thread_exit);
    return error ? error : pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
