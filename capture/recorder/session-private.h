/* What the parts of the session share. All of it is for the holder of the lock. */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "capture/recorder/kin.h"
#include "capture/recorder/lock.h"
#include "capture/recorder/session.h"
#include "capture/recorder/writer.h"

typedef struct {
    RlsName machine, process, phase; /* an empty process or phase is chosen here */
} RlsNames;

typedef struct {
    char *directory; /* set once recording has started */
    _Atomic RlsMode mode;
    unsigned left_out; /* of RLS_RECORDS_*, for calibration */
    bool announces;    /* its name, to programs that it starts */
    bool by_launcher, paused, has_progress;
    bool underway; /* the window has opened, or there is none */
    void (*on_window)(void);
    pid_t pid;
    struct stat standard_error;
    RlsNames names;
    unsigned file_count;
    RlsMilestones milestones;
    RlsTrack *tracks;
    uint64_t thread_count; /* besides the main one, whose track is number 0 */
    pthread_key_t track_key;
    atomic_bool ending; /* the next tick is the last */
    bool window_closed;

    /* A forked child opens its file at its first call, so one that only calls exec() leaves nothing. */
    bool unopened;
    RlsInstant forked;
    RlsKin kin;
    unsigned birth_order, fork_count;
    uint64_t inherited_depth[RLS_STACKS];
    RlsLock fork_lock;
} RlsSession;

extern RlsSession rls_session;

static inline void rls_name_set(RlsName name, const char *text)
{
    if (text)
        snprintf(name, sizeof(RlsName), "%s", text);
}

/* session.c */
__attribute__((format(printf, 1, 2))) void rls_session_say(const char *format, ...);
void rls_session_publish(void);
void rls_session_set_mode(RlsMode mode);
void rls_session_drain_tracks(RlsInstant now);
void rls_session_cut(RlsInstant now, Rls__Trace__End *end);
void rls_session_get_underway(void);
bool rls_session_is_past_window(int64_t now_ns);
int rls_session_start_writer(void);

/* session-files.c */
int rls_session_give_up(const char *directory, int error);
int rls_session_open_first_file(RlsNames *names);
RlsNames rls_session_rename_parts(RlsNames names, const char *process, const char *machine,
                                  const char *phase);

/* session-threads.c */
RlsTrack *rls_session_add_thread(void);
int rls_session_follow_threads(void);

/* session-start.c */
int rls_session_start(const char *directory, RlsMode mode, RlsNames *names);
