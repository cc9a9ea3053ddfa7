/* The files through which the collectors of a running job and rls-top talk, in RLS_LIVE_FOLDER of the run.
 *
 * They are overwritten in place, and a checksum tells a reader whether it got one whole message. Renaming a
 * new file over the old would make names come and go, and so fail a script that is removing or copying its
 * log folder at that moment. */
#pragma once

#include <glib.h>

#define RLS_LIVE_FOLDER ".live"
/* Each collector has two files, named after its host. The first holds a Host of live.proto. */
#define RLS_LIVE_STATE_SUFFIX ".state"
/* The second holds a number for each RlsLiveWish. Changing it makes that wish, for a few seconds. */
#define RLS_LIVE_WISHES_SUFFIX ".wishes"
/* While the job hangs, this holds a Hang of trace.proto, for the hosts that see no progress themselves. */
#define RLS_LIVE_HANG_NAME "hang"
#define RLS_LIVE_MAX_BYTES (64 << 20)

typedef enum {
    RLS_LIVE_WISH_STATE,   /* every second */
    RLS_LIVE_WISH_THREADS, /* and with the stack of every thread */
    RLS_LIVE_WISHES,
} RlsLiveWish;

/* Opens nothing but a plain file, and follows no link to it. -1 on failure. */
int rls_live_file_open(const char *path, int flags);
/* flags are added to those for writing. */
gboolean rls_live_file_write(const char *path, int flags, GBytes *message);
/* NULL if there is no whole message. stamp_us gets the file's time by its server's clock, or 0 if it cannot
 * be opened. */
GBytes *rls_live_file_read(const char *path, gint64 *stamp_us);

/* Returns the present time by the clock of the file's server, or 0 if the file cannot be written. */
gint64 rls_live_file_make_wish(const char *path, RlsLiveWish wish);
gboolean rls_live_file_read_wishes(const char *path, guint64 numbers[RLS_LIVE_WISHES]);

/* A text that is the same for two processes only if a pid means the same to both. */
char *rls_live_dup_pid_space(void);
