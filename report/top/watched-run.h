/* What the folder of a run says of its job: each host's latest state, and whether to believe it. */
#pragma once

#include "common/live-file.h"
#include "live.pb-c.h"

typedef enum {
    RLS_HOST_RUNNING,
    RLS_HOST_KILLED, /* its collector is gone, as can be seen only from that host */
    RLS_HOST_SILENT,
} RlsHostHealth;

typedef struct {
    char *name;
    Rls__Live__Host *state; /* NULL until a whole one has been read */
    RlsHostHealth health;
    gint64 age_us; /* of the state. No two hosts' clocks are compared, unless it cannot be asked */
    gboolean can_be_asked;

    /* The rest is private. These times are monotonic, and 0 until it has happened. */
    GBytes *bytes;
    gint64 found_us, changed_us, first_asked_us, asked_us;
    gint64 server_offset_us; /* from the monotonic clock to that of the file's server */
    RlsLiveWish wish;
    gboolean is_listed;
} RlsWatchedHost;

typedef struct {
    char *folder;
    GPtrArray *hosts; /* RlsWatchedHost, by name */
    /* From run.json: NULL and -1 where it says nothing. */
    char *command, *status;
    gint64 exit_status, signal, wall_ns;
    gboolean has_window_closed;
    /* Private. */
    char *pid_space;
    gboolean has_read_record;
} RlsWatchedRun;

/* Reads it once, and asks nothing of its collectors. */
RlsWatchedRun *rls_watched_run_new(const char *folder);
void rls_watched_run_free(RlsWatchedRun *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsWatchedRun, rls_watched_run_free)

/* Renews the wish and reads it again. To be called at least once a second. */
void rls_watched_run_refresh(RlsWatchedRun *self, RlsLiveWish wish);
/* Whether any host is. */
gboolean rls_watched_run_is_running(const RlsWatchedRun *self);
/* Whether every host has met the wish, or is not going to. */
gboolean rls_watched_run_has_answered(const RlsWatchedRun *self, RlsLiveWish wish);
