#include "capture/collector/other-threads.h"

#include <math.h>

#include "capture/collector/python-threads.h"

/* What is known of the sampled threads' CPU time lags a little, so less than this is no sign of other work.
 */
#define LEAST_WORK_NS (30 * RLS_CLOCK_MILLISECOND)
/* Reading the process's clock takes time for each of its threads. */
#define MANY_THREADS 16

typedef struct {
    gint64 cpu_ns;
    guint32 label;
    gboolean is_categorised;
} OtherThread;

/* Of one category, or of one thread that was seen to run Python. */
typedef struct {
    guint32 label;
    const GPtrArray *stacks; /* in which that thread was seen, or NULL */
    guint written;
    double cpu_ns, written_ns;
} Work;

struct RlsOtherThreads {
    const RlsSampledThreads *sampled;
    GHashTable *threads; /* system id to OtherThread */
    gint64 looked_ns;    /* 0 before the first look */
    gint64 rest_ns;      /* the process's CPU time less that of the sampled threads, at the last scan */
    gint64 unseen_ns;    /* how much of that no thread in /proc explains */
    gboolean is_idle;
    GHashTable *states; /* system id to PyThreadState, for those that have one */
    GHashTable *stacks; /* system id to the stacks in which it has been seen to run since the last scan */

    /* While writing. */
    GArray *work; /* Work */
    GArray *rows;
    double total_ns, carried_ns[2];
};

RlsOtherThreads *rls_other_threads_new(const RlsSampledThreads *sampled)
{
    RlsOtherThreads *self = g_new(RlsOtherThreads, 1);
    *self = (RlsOtherThreads){sampled,
                              g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              .states = g_hash_table_new(NULL, NULL),
                              .stacks =
                                  g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                              .work = g_array_new(FALSE, FALSE, sizeof(Work)),
                              .rows = g_array_new(FALSE, FALSE, sizeof(RlsTraceRow))};
    return self;
}

void rls_other_threads_free(RlsOtherThreads *self)
{
    g_hash_table_unref(self->threads);
    g_hash_table_unref(self->states);
    g_hash_table_unref(self->stacks);
    g_array_unref(self->work);
    g_array_unref(self->rows);
    g_free(self);
}

static void add_work(RlsOtherThreads *self, guint32 label, const GPtrArray *stacks, gint64 cpu_ns)
{
    if (label == RLS_NO_LABEL)
        return;
    guint i = 0;
    while (i < self->work->len && (g_array_index(self->work, Work, i).label != label ||
                                   g_array_index(self->work, Work, i).stacks != stacks))
        i++;
    if (i == self->work->len)
        g_array_append_vals(self->work, &(Work){label, stacks}, 1);
    g_array_index(self->work, Work, i).cpu_ns += (double)cpu_ns;
    self->total_ns += (double)cpu_ns;
}

/* Returns the CPU time that it has used since the last scan. */
static gint64 read_thread(RlsOtherThreads *self, const RlsDrain *drain, pid_t tid, OtherThread *thread)
{
    gint64 cpu_ns = rls_thread_read_times(drain->pid, tid).cpu_ns, used_ns = cpu_ns - thread->cpu_ns;
    if (used_ns <= 0)
        return 0;
    thread->cpu_ns = cpu_ns;
    if (!self->looked_ns)
        return 0;
    if (!thread->is_categorised)
        thread->label = rls_thread_categorise(drain->code, tid);
    thread->is_categorised = TRUE;
    add_work(self, thread->label, g_hash_table_lookup(self->stacks, GINT_TO_POINTER(tid)), used_ns);
    return used_ns;
}

static gint64 scan_threads(RlsOtherThreads *self, const RlsDrain *drain)
{
    g_autoptr(GArray) tids = rls_thread_list(drain->pid);
    g_autoptr(GHashTable) before = self->threads;
    self->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    gint64 used_ns = 0;
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        gpointer key = GINT_TO_POINTER(tid), thread = NULL;
        if (g_hash_table_contains(self->sampled->threads, key))
            continue;
        if (!g_hash_table_steal_extended(before, key, NULL, &thread))
            thread = g_new0(OtherThread, 1);
        g_hash_table_insert(self->threads, key, thread);
        used_ns += read_thread(self, drain, tid, thread);
    }
    return used_ns;
}

/* Threads that came and went between two looks are known only by what they add to the process's clock. */
static void measure_work(RlsOtherThreads *self, const RlsDrain *drain)
{
    g_array_set_size(self->work, 0);
    self->total_ns = 0;
    gint64 rest_ns = drain->process_cpu_ns - self->sampled->cpu_ns;
    if (self->looked_ns && rest_ns - self->rest_ns < LEAST_WORK_NS && (!drain->is_cut || self->is_idle))
        return;
    gint64 seen_ns = scan_threads(self, drain);
    self->unseen_ns += self->looked_ns ? rest_ns - self->rest_ns - seen_ns : 0;
    self->rest_ns = rest_ns;
    /* A pass that ends in the past has not counted what the sampled threads have done since. */
    if (self->unseen_ns > 2 * LEAST_WORK_NS && !drain->is_cut) {
        add_work(self, RLS_NATIVE_LABEL, NULL, self->unseen_ns - LEAST_WORK_NS);
        self->unseen_ns = LEAST_WORK_NS;
    }
    self->unseen_ns = MAX(self->unseen_ns, -LEAST_WORK_NS);
}

/* The one that has had the least of its share so far. */
static Work *choose_work(RlsOtherThreads *self)
{
    Work *all = (Work *)self->work->data, *chosen = all;
    for (Work *work = all + 1; work < all + self->work->len; work++)
        if ((work->written_ns + RLS_SAMPLE_PERIOD_NS / 2.0) / work->cpu_ns <
            (chosen->written_ns + RLS_SAMPLE_PERIOD_NS / 2.0) / chosen->cpu_ns)
            chosen = work;
    chosen->written_ns += RLS_SAMPLE_PERIOD_NS;
    return chosen;
}

/* Writes a sample for each period of work, evenly over the stretch, and carries the remainder over. Threads
 * that work side by side cover the time once. Returns the work that did not fit. */
static double spread(RlsOtherThreads *self, const RlsDrain *drain, RlsStretch stretch, double cpu_ns,
                     double *carried_ns)
{
    double length_ns = (double)MAX(stretch.to_ns - stretch.from_ns, 0), fitting_ns = fmin(cpu_ns, length_ns);
    *carried_ns += fitting_ns;
    gint64 count = (gint64)(*carried_ns / RLS_SAMPLE_PERIOD_NS);
    *carried_ns -= (double)(count * RLS_SAMPLE_PERIOD_NS);
    for (gint64 i = 0; i < count; i++) {
        Work *work = choose_work(self);
        RlsTraceRow row = {rls_trace_labels_get(drain->labels, work->label, RLS_NATIVE_LABEL),
                           stretch.from_ns + (gint64)(length_ns * ((double)i + 0.5) / (double)count),
                           RLS_SAMPLE_PERIOD_NS};
        if (work->stacks)
            row.stack = rls_stack_table_number(drain->file->stacks,
                                               work->stacks->pdata[work->written++ % work->stacks->len]);
        g_array_append_val(self->rows, row);
    }
    return cpu_ns - fitting_ns;
}

static double get_rise(const GArray *points, guint i)
{
    const RlsTimingPoint *point = &g_array_index(points, RlsTimingPoint, i);
    return (double)MAX(point->others_cpu_ns - point[-1].others_cpu_ns, 0);
}

/* Between two points, the work is taken to have been done while the sampled thread waited, as far as it fits.
 */
static void place_work(RlsOtherThreads *self, const RlsDrain *drain, const GArray *points)
{
    double risen_ns = 0;
    for (guint i = 1; i < points->len; i++)
        risen_ns += get_rise(points, i);
    if (risen_ns < self->total_ns / 2) {
        spread(self, drain, (RlsStretch){self->looked_ns, drain->to.ns}, self->total_ns,
               &self->carried_ns[0]);
        return;
    }
    for (guint i = 1; i < points->len; i++) {
        const RlsTimingPoint *point = &g_array_index(points, RlsTimingPoint, i);
        gint64 waiting_ns = point->ns - point->wait_ns;
        double rest_ns = spread(self, drain, (RlsStretch){waiting_ns, point->ns},
                                get_rise(points, i) * self->total_ns / risen_ns, &self->carried_ns[1]);
        spread(self, drain, (RlsStretch){point[-1].ns, waiting_ns}, rest_ns, &self->carried_ns[0]);
    }
}

void rls_other_threads_drain(RlsOtherThreads *self, const RlsDrain *drain, const GArray *points)
{
    if (!drain->pid || !drain->process_cpu_ns)
        return;
    measure_work(self, drain);
    self->is_idle = self->work->len == 0;
    if (!self->is_idle) {
        place_work(self, drain, points);
        Rls__Trace__Track track = rls_helper_track(0);
        rls_trace_file_add_samples(drain->file, &track, (RlsStretch){drain->from.ns, drain->to.ns},
                                   self->rows);
    }
    self->looked_ns = drain->to.ns;
    g_hash_table_remove_all(self->stacks);
    if (drain->code) {
        g_hash_table_unref(self->states);
        self->states = rls_python_threads_find(drain->code, g_hash_table_size(self->sampled->threads));
    }
}

void rls_other_threads_look(RlsOtherThreads *self, pid_t pid, RlsRemoteStacks *stacks, GArray *watched)
{
    g_autoptr(GHashTable) sampled = g_hash_table_new(NULL, NULL);
    for (guint i = 0; g_hash_table_size(self->states) && i < watched->len; i++)
        g_hash_table_add(sampled, GINT_TO_POINTER(g_array_index(watched, RlsWatchedThread, i).tid));
    GHashTableIter iterator;
    gpointer tid, state;
    for (g_hash_table_iter_init(&iterator, self->states); g_hash_table_iter_next(&iterator, &tid, &state);) {
        if (g_hash_table_contains(sampled, tid))
            continue;
        RlsWatchedThread thread = {GPOINTER_TO_INT(tid), TRUE, .state = GPOINTER_TO_SIZE(state)};
        if (rls_thread_read_times(pid, thread.tid).cpu_ns < 0)
            continue;
        g_array_append_val(watched, thread);
        GPtrArray *stack = rls_thread_is_waiting(pid, thread.tid)
                               ? NULL
                               : rls_remote_stacks_read_running(stacks, thread.state);
        if (stack && !g_hash_table_contains(self->stacks, tid))
            g_hash_table_insert(self->stacks, tid,
                                g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref));
        if (stack)
            g_ptr_array_add(g_hash_table_lookup(self->stacks, tid), stack);
    }
}

gboolean rls_other_threads_are_idle(const RlsOtherThreads *self)
{
    return self->is_idle && g_hash_table_size(self->threads) > MANY_THREADS;
}
