#include "capture/collector/host-watch.h"

#include <math.h>
#include <sys/eventfd.h>

#include "capture/channel/environment.h"
#include "capture/collector/unrecorded.h"
#include "capture/utilization/host-sampler.h"

#define PERIOD_US (G_USEC_PER_SEC / 2)
/* At first it looks more often, so that a short job's Python is seen too. */
#define EARLY_PERIOD_US (G_USEC_PER_SEC / 10)
#define EARLY_US (3 * G_USEC_PER_SEC)
#define SMOOTHED_READINGS 10

typedef struct {
    RlsProcessId id;
    gboolean is_root, records;
} Arrival;

struct RlsHostWatch {
    const RlsCollectedRun *run;
    RlsHostWatchTasks tasks;
    int notify;
    GThread *thread;   /* NULL if there is nothing to do */
    GHashTable *roots; /* pids; the main thread's */

    GMutex mutex;
    GCond changed;
    GArray *arrivals; /* Arrival */
    guint64 asked, flushed;
    gboolean is_ending, has_ended;
    GArray *devices; /* RlsDeviceUse */
    double busy_cores;

    /* Its thread's. */
    RlsHostSampler *sampler; /* NULL until there is a root */
    RlsUnrecorded *unrecorded;
    RlsLog *log; /* NULL until the window opens */
    RlsRunFile *file;
    gint *error;
    gboolean has_started;
    gint64 sample_due_us;
};

#define LOCKED(WATCH) g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&(WATCH)->mutex)

static void admit(RlsHostWatch *self, const GArray *arrivals)
{
    for (guint i = 0; i < arrivals->len; i++) {
        const Arrival *arrival = &g_array_index(arrivals, Arrival, i);
        if (arrival->records)
            rls_unrecorded_mark_recorded(self->unrecorded, arrival->id);
        if (arrival->is_root && self->sampler)
            rls_host_sampler_add_root(self->sampler, (pid_t)arrival->id.pid);
        else if (arrival->is_root)
            self->sampler = rls_host_sampler_new((pid_t)arrival->id.pid);
    }
}

static void note_reading(const RlsReading *reading, gpointer data)
{
    RlsHostWatch *self = data;
    guint id = g_str_hash(reading->uuid ? reading->uuid : reading->name), index = 0;
    LOCKED(self);
    while (index < self->devices->len && g_array_index(self->devices, RlsDeviceUse, index).id != id)
        index++;
    if (index == self->devices->len)
        g_array_append_vals(self->devices,
                            &(RlsDeviceUse){id, .is_gpu = isnan(reading->cores), .percent = NAN}, 1);
    RlsDeviceUse *use = &g_array_index(self->devices, RlsDeviceUse, index);
    use->cores = reading->cores;
    use->memory_limit_bytes = reading->memory_limit_bytes;
    use->memory_bytes = reading->memory_bytes;
    if (isfinite(reading->memory_bytes - reading->pss_bytes))
        use->repeated_bytes = reading->memory_bytes - reading->pss_bytes;
    use->readings = MIN(use->readings + 1, SMOOTHED_READINGS);
    use->percent = isnan(use->percent) ? reading->percent
                                       : use->percent + (reading->percent - use->percent) / use->readings;
    if (!use->is_gpu)
        self->busy_cores = reading->percent / 100 * reading->cores;
}

static void open_log(RlsHostWatch *self)
{
    self->log = rls_log_new();
    rls_log_set_observer(self->log, note_reading, self);
    rls_log_set_shift(self->log, self->run->shift_ns);
    if (self->run->event_bytes != G_MAXINT64)
        rls_log_merge_late_readings(self->log);
    g_autoptr(GBytes) header = rls_log_take(self->log);
    for (guint number = 0; !self->file; number++) {
        g_autofree char *name = g_strdup_printf(RLS_LOG_NAME, number);
        self->file = rls_run_folder_claim(self->run->folder, name, g_bytes_ref(header), self->error);
    }
    rls_run_folder_sync(self->run->folder, FALSE);
}

/* After a loss, later lines could name a device whose own line is missing. */
static void sample(RlsHostWatch *self, gboolean at_once)
{
    const RlsCollectedRun *run = self->run;
    gint64 now_ns = rls_collected_run_now(run), now_us = g_get_monotonic_time();
    gboolean is_over = rls_collected_run_is_past_window(run, now_ns - (at_once ? PERIOD_US * 1000 : 0));
    if (now_ns < run->window_start_ns) {
        self->sample_due_us = now_us + (run->window_start_ns - now_ns) / 1000 + 1;
    } else if (is_over || g_atomic_int_get(self->error)) {
        self->sample_due_us = G_MAXINT64;
    } else if (!self->has_started) {
        if (!self->log)
            open_log(self);
        rls_host_sampler_start(self->sampler);
        self->has_started = TRUE;
        self->sample_due_us = now_us + PERIOD_US;
    } else if (at_once || now_us >= self->sample_due_us) {
        rls_host_sampler_sample(self->sampler, self->log);
        rls_run_file_append(self->file, rls_log_take(self->log));
        self->sample_due_us = now_us + PERIOD_US;
    }
}

static void look(RlsHostWatch *self, gboolean is_flush)
{
    if (!self->sampler)
        return;
    if (self->tasks.samples_utilization)
        sample(self, is_flush);
    if (!self->tasks.seeks_unrecorded)
        return;
    g_autoptr(GArray) pids = rls_tree_list(rls_host_sampler_get_tree(self->sampler));
    for (guint i = 0; i < pids->len; i++)
        rls_unrecorded_inspect(self->unrecorded, g_array_index(pids, pid_t, i));
    if (is_flush)
        rls_unrecorded_report(self->unrecorded, self->run->directory);
}

static gpointer watch_host(gpointer data)
{
    RlsHostWatch *self = data;
    gint64 began_us = g_get_monotonic_time();
    g_mutex_lock(&self->mutex);
    while (!self->has_ended) {
        g_autoptr(GArray) arrivals = self->arrivals;
        self->arrivals = g_array_new(FALSE, FALSE, sizeof(Arrival));
        guint64 asked = self->asked;
        gboolean is_last = self->is_ending, is_flush = asked != self->flushed;
        g_mutex_unlock(&self->mutex);
        admit(self, arrivals);
        look(self, is_flush || is_last);
        if (is_last)
            g_clear_pointer(&self->sampler, rls_host_sampler_free);
        gint64 now_us = g_get_monotonic_time();
        gint64 due_us =
            MIN(self->sample_due_us, now_us + (now_us - began_us < EARLY_US ? EARLY_PERIOD_US : PERIOD_US));
        g_mutex_lock(&self->mutex);
        self->flushed = asked;
        self->has_ended = is_last;
        if (is_flush)
            eventfd_write(self->notify, 1);
        if (!self->is_ending && self->asked == asked && (self->sampler || !self->arrivals->len))
            g_cond_wait_until(&self->changed, &self->mutex, due_us);
    }
    g_cond_signal(&self->changed);
    g_mutex_unlock(&self->mutex);
    return NULL;
}

RlsHostWatch *rls_host_watch_new(const RlsCollectedRun *run, RlsHostWatchTasks tasks, int notify)
{
    RlsHostWatch *self = g_new(RlsHostWatch, 1);
    *self = (RlsHostWatch){run,
                           tasks,
                           notify,
                           .roots = g_hash_table_new(NULL, NULL),
                           .arrivals = g_array_new(FALSE, FALSE, sizeof(Arrival)),
                           .devices = g_array_new(FALSE, FALSE, sizeof(RlsDeviceUse)),
                           .unrecorded = rls_unrecorded_new(),
                           .error = g_atomic_rc_box_new0(gint),
                           .sample_due_us = G_MAXINT64};
    /* The file is there before the job starts, which may begin by clearing its folder. */
    gint64 now_ns = rls_collected_run_now(run);
    if (tasks.samples_utilization && now_ns >= run->window_start_ns &&
        !rls_collected_run_is_past_window(run, now_ns))
        open_log(self);
    if (tasks.samples_utilization || tasks.seeks_unrecorded)
        self->thread = g_thread_new("rls-watch", watch_host, self);
    return self;
}

static gboolean await_end(RlsHostWatch *self)
{
    LOCKED(self);
    self->is_ending = TRUE;
    g_cond_signal(&self->changed);
    gint64 patience_us = self->flushed == self->asked ? rls_environment_get_driver_patience_ns() / 1000 : 0;
    gint64 deadline_us = g_get_monotonic_time() + patience_us;
    while (!self->has_ended && g_cond_wait_until(&self->changed, &self->mutex, deadline_us))
        ;
    return self->has_ended;
}

gboolean rls_host_watch_free(RlsHostWatch *self)
{
    if (self->thread && !await_end(self))
        return FALSE;
    g_clear_pointer(&self->thread, g_thread_join);
    g_clear_pointer(&self->file, rls_run_file_close);
    g_clear_pointer(&self->log, rls_log_free);
    rls_unrecorded_free(self->unrecorded);
    g_atomic_rc_box_release(self->error);
    g_array_unref(self->arrivals);
    g_array_unref(self->devices);
    g_hash_table_unref(self->roots);
    g_free(self);
    return TRUE;
}

static void add_arrival(RlsHostWatch *self, Arrival arrival)
{
    if (!self->thread)
        return;
    LOCKED(self);
    g_array_append_val(self->arrivals, arrival);
    if (arrival.is_root && g_hash_table_add(self->roots, GINT_TO_POINTER(arrival.id.pid)))
        g_cond_signal(&self->changed);
}

void rls_host_watch_add_root(RlsHostWatch *self, pid_t pid)
{
    add_arrival(self, (Arrival){{pid}, .is_root = TRUE});
}

void rls_host_watch_add_recorder(RlsHostWatch *self, pid_t pid, const RlsLineage *lineage)
{
    gboolean is_root = pid != 0;
    for (gsize i = 0; i < RLS_MAX_ANCESTORS && is_root; i++)
        is_root = !g_hash_table_contains(self->roots, GINT_TO_POINTER(lineage->ancestors[i].pid));
    add_arrival(self, (Arrival){{pid, lineage->id.start_ticks}, is_root, TRUE});
}

guint64 rls_host_watch_flush(RlsHostWatch *self)
{
    LOCKED(self);
    g_cond_signal(&self->changed);
    return self->thread ? ++self->asked : 0;
}

gboolean rls_host_watch_is_flushed(RlsHostWatch *self, guint64 ticket)
{
    LOCKED(self);
    return self->flushed >= ticket;
}

GArray *rls_host_watch_dup_devices(RlsHostWatch *self)
{
    LOCKED(self);
    return g_array_copy(self->devices);
}

double rls_host_watch_get_cores(RlsHostWatch *self)
{
    LOCKED(self);
    return self->busy_cores;
}
