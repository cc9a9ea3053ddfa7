#include "capture/collector/load.h"

#include "capture/utilization/limits.h"

/* A thread is busy if it asks for a core for this part of the time. */
#define BUSY_PART 50
#define PAUSE_PER_THREAD_NS (20 * RLS_CLOCK_MILLISECOND)
/* A process can be moved into a cgroup, so its quota is sought again after its threads have waited this long
 * for cores, and at most so often. */
#define QUOTA_READY_NS (100 * RLS_CLOCK_MILLISECOND)
#define QUOTA_PAUSE_NS (5 * RLS_CLOCK_SECOND)

void rls_load_meter_clear(RlsLoadMeter *self)
{
    g_clear_pointer(&self->threads, g_hash_table_unref);
    g_free(self->quota_group);
}

static void read_threads(RlsLoadMeter *self, pid_t pid, gint64 ns, Rls__Trace__Load *load)
{
    g_autoptr(GHashTable) before = self->threads;
    self->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) tids = rls_thread_list(pid);
    guint busy = 0;
    for (guint i = 0; i < tids->len; i++) {
        gpointer key = GINT_TO_POINTER(g_array_index(tids, pid_t, i));
        RlsThreadTimes times = rls_thread_read_times(pid, GPOINTER_TO_INT(key));
        g_hash_table_insert(self->threads, key, g_memdup2(&times, sizeof times));
        if (!before)
            continue;
        const RlsThreadTimes *known = g_hash_table_lookup(before, key);
        RlsThreadTimes earlier = known ? *known : (RlsThreadTimes){0};
        gint64 ready_ns = MAX(times.ready_ns - earlier.ready_ns, 0);
        load->ready_ns += ready_ns;
        self->recent_ready_ns += ready_ns;
        busy += (ready_ns + times.cpu_ns - earlier.cpu_ns) * BUSY_PART > ns - self->read_ns;
    }
    load->busy_threads = MAX(load->busy_threads, busy);
}

static void read_quota(RlsLoadMeter *self, pid_t pid, gint64 ns, Rls__Trace__Load *load)
{
    gint64 before_ns = self->throttled_ns;
    gboolean had_quota = self->quota_group != NULL;
    if (!had_quota && (!self->read_ns || (self->recent_ready_ns > QUOTA_READY_NS &&
                                          ns - self->sought_quota_ns > QUOTA_PAUSE_NS))) {
        self->quota_group = rls_limits_find_quota(pid, &self->quota_cores);
        self->sought_quota_ns = self->read_ns ? ns : 0;
        self->recent_ready_ns = 0;
    }
    if (!self->quota_group)
        return;
    self->throttled_ns = rls_limits_read_throttled_ns(self->quota_group);
    load->throttled_ns += had_quota ? MAX(self->throttled_ns - before_ns, 0) : 0;
    load->quota_cores = self->quota_cores;
}

void rls_load_meter_read(RlsLoadMeter *self, pid_t pid, gint64 ns, Rls__Trace__Load *load, gboolean is_urgent)
{
    if (!is_urgent && self->threads &&
        ns - self->read_ns < g_hash_table_size(self->threads) * PAUSE_PER_THREAD_NS)
        return;
    gint64 cpu_ns = rls_process_read_cpu(pid);
    if (!cpu_ns)
        return;
    load->cpu_ns += self->read_ns ? MAX(cpu_ns - self->cpu_ns, 0) : 0;
    load->cores = rls_limits_count_cores(&pid, 1);
    read_threads(self, pid, ns, load);
    read_quota(self, pid, ns, load);
    self->cpu_ns = cpu_ns;
    self->read_ns = ns;
}
