#include "capture/collector/live.h"

#include <unistd.h>

#include "capture/collector/hang-watch.h"
#include "capture/collector/live-folder.h"
#include "capture/collector/live-state.h"

#define WATCHED_PAUSE_NS (RLS_CLOCK_SECOND * 9 / 10)
/* Unwatched, it writes after half the job's age, within these bounds. */
#define LEAST_PAUSE_NS (2 * RLS_CLOCK_SECOND)
#define MOST_PAUSE_NS (30 * RLS_CLOCK_SECOND)
/* Watched, it takes at most this part of a core, unless that would make it look stale. */
#define WATCHED_PART 25
#define MOST_WATCHED_PAUSE_NS (3 * RLS_CLOCK_SECOND)

struct RlsLive {
    const RlsCollectedRun *run;
    RlsHostWatch *watch;
    RlsLiveFolder *folder;
    RlsHangWatch hangs;
    Rls__Live__Host host; /* as last published, without its lists */
    gint64 cost_ns;
    gboolean was_watched, is_running;
};

RlsLive *rls_live_new(const RlsCollectedRun *run, RlsHostWatch *watch)
{
    RlsLive *self = g_new(RlsLive, 1);
    *self =
        (RlsLive){run, watch, rls_live_folder_new(run), .host = RLS__LIVE__HOST__INIT, .is_running = TRUE};
    self->host.name = (char *)g_get_host_name();
    self->host.pid_space = rls_live_dup_pid_space();
    self->host.pid = getpid();
    self->host.started_ns = rls_collected_run_now(run);
    self->host.window_start_ns = run->window_start_ns;
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(RlsLiveProcess));
    rls_live_publish(self, none);
    return self;
}

void rls_live_free(RlsLive *self)
{
    rls_live_folder_free(self->folder);
    g_free(self->host.pid_space);
    g_free(self);
}

void rls_live_set_running(RlsLive *self, gboolean is_running)
{
    if (is_running != self->is_running)
        rls_live_folder_set_present(self->folder, is_running);
    self->is_running = is_running;
}

static gboolean wants_threads(RlsLive *self)
{
    return rls_live_folder_is_wished(self->folder, RLS_LIVE_WISH_THREADS);
}

static gboolean is_watched(RlsLive *self)
{
    return rls_live_folder_is_wished(self->folder, RLS_LIVE_WISH_STATE) || wants_threads(self);
}

gboolean rls_live_is_awaited(RlsLive *self)
{
    return (!self->was_watched && is_watched(self)) || (!self->host.has_threads && wants_threads(self));
}

/* The last state of a job that was killed in a hang still has its stacks. */
void rls_live_publish(RlsLive *self, const GArray *processes)
{
    gint64 began_ns = rls_clock_read(CLOCK_THREAD_CPUTIME_ID);
    Rls__Live__Host *host = &self->host;
    host->sequence++;
    host->now_ns = rls_collected_run_now(self->run);
    host->next_ns =
        host->now_ns + CLAMP((host->now_ns - host->started_ns) / 2, LEAST_PAUSE_NS, MOST_PAUSE_NS);
    host->is_hung = self->hangs.hang.since_ns != 0;
    host->longest_pause_ns = self->hangs.longest_ns;
    host->has_threads = host->is_hung || wants_threads(self);
    self->was_watched = is_watched(self);
    g_autoptr(GArray) devices = rls_host_watch_dup_devices(self->watch);
    rls_live_folder_post_state(self->folder, rls_live_state_pack(*host, processes, devices));
    self->cost_ns = rls_clock_read(CLOCK_THREAD_CPUTIME_ID) - began_ns;
}

/* One from before this collector's time was left by an earlier job. */
static gboolean find_hang_elsewhere(RlsLive *self, Rls__Trace__Hang *hang)
{
    g_autoptr(GBytes) bytes =
        rls_hang_watch_sees_progress(&self->hangs) ? NULL : rls_live_folder_dup_hang(self->folder);
    Rls__Trace__Hang *posted =
        bytes ? rls__trace__hang__unpack(NULL, g_bytes_get_size(bytes), g_bytes_get_data(bytes, NULL)) : NULL;
    if (!posted)
        return FALSE;
    hang->since_ns = posted->since_ns;
    hang->steps = posted->steps;
    hang->total_steps = posted->total_steps;
    hang->is_busy = posted->is_busy;
    rls__trace__hang__free_unpacked(posted, NULL);
    return hang->since_ns > self->host.started_ns;
}

static void post_hang(RlsLive *self)
{
    const Rls__Trace__Hang *hang = &self->hangs.hang;
    gsize size = hang->since_ns ? rls__trace__hang__get_packed_size(hang) : 0;
    guint8 *bytes = g_malloc(size);
    rls_live_folder_post_hang(self->folder,
                              size ? g_bytes_new_take(bytes, rls__trace__hang__pack(hang, bytes)) : NULL);
}

/* Returns whether there is news. */
static gboolean watch_for_hang(RlsLive *self, const GArray *processes, gint64 now_ns)
{
    Rls__Trace__Hang elsewhere = RLS__TRACE__HANG__INIT;
    if (now_ns < self->run->window_start_ns ||
        !rls_hang_watch_look(&self->hangs, processes, now_ns, rls_host_watch_get_cores(self->watch),
                             find_hang_elsewhere(self, &elsewhere) ? &elsewhere : NULL))
        return FALSE;
    if (rls_hang_watch_sees_progress(&self->hangs))
        post_hang(self);
    return TRUE;
}

void rls_live_tick(RlsLive *self, const GArray *processes)
{
    for (guint i = 0; i < processes->len; i++) {
        const RlsLiveProcess *process = &g_array_index(processes, RlsLiveProcess, i);
        rls_recent_advance(process->file->recent, process->drained_ns, process->pid);
    }
    gint64 now_ns = rls_collected_run_now(self->run);
    gint64 pause_ns = CLAMP(WATCHED_PART * self->cost_ns, WATCHED_PAUSE_NS, MOST_WATCHED_PAUSE_NS);
    self->was_watched &= is_watched(self);
    if (watch_for_hang(self, processes, now_ns) || rls_live_is_awaited(self) ||
        now_ns >= (self->was_watched ? self->host.now_ns + pause_ns : self->host.next_ns))
        rls_live_publish(self, processes);
}
