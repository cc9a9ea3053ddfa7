#include "capture/attach/process.h"

#include "capture/attach/discovery.h"
#include "capture/collector/load.h"
#include "capture/collector/memory.h"
#include "capture/collector/notes.h"
#include "capture/collector/python-threads.h"
#include "capture/collector/waits.h"

#define LISTING_NS (100 * RLS_CLOCK_MILLISECOND)
/* Later threads share one track. */
#define MAX_TRACKS 1024
#define LEAST_ROW_NS RLS_CLOCK_MILLISECOND

typedef struct {
    RlsWatchedThread identity;
    gint64 listed_ns, drained_ns;
    gint64 looked_ns; /* 0 before the first look */
    gint64 ready_ns;  /* how far rows cover its time in run queues */
    GArray *rows, *ready_rows;
} Thread;

struct RlsAttachedProcess {
    RlsProcessArea *area; /* stands in for the one that a recorder would share */
    RlsCodeMap code;
    RlsProcessNaming naming;
    RlsTraceFile *file;
    RlsTraceLabels labels;
    RlsRemoteStacks *stacks;
    RlsWaitSampler *waits;
    RlsLoadMeter load;
    RlsMemoryMeter memory;
    GHashTable *threads; /* system id to Thread */
    GArray *watched;     /* the RlsWatchedThread of those that run Python */
    guint tracks;
    gint64 listed_ns, looked_ns, drained_ns;
};

static void thread_free(gpointer data)
{
    Thread *thread = data;
    g_array_unref(thread->rows);
    g_array_unref(thread->ready_rows);
    g_free(thread);
}

RlsAttachedProcess *rls_attached_process_new(const RlsCollectedRun *run, RlsProcessNames *names, pid_t pid,
                                             gint *write_error, GError **error)
{
    RlsAttachedProcess *self = g_new0(RlsAttachedProcess, 1);
    self->area = g_aligned_alloc0(1, sizeof *self->area, RLS_CACHE_LINE);
    if (!rls_discovery_open(&self->code, self->area, pid, error) ||
        !rls_discovery_find_python(&self->code, error)) {
        rls_code_map_clear(&self->code);
        g_aligned_free(self->area);
        g_free(self);
        return NULL;
    }
    RlsGreeting *greeting = &self->area->greeting;
    rls_discovery_trace_lineage(&greeting->lineage, pid);
    greeting->mode = RLS_MODE_ATTACH;
    greeting->is_launched = TRUE;
    rls_process_naming_init(&self->naming, names, greeting);
    self->looked_ns = self->drained_ns = rls_collected_run_now(run);
    self->file = rls_process_naming_open_file(&self->naming, run, self->looked_ns, self->area, write_error);
    rls_trace_labels_init(&self->labels);
    self->stacks = rls_remote_stacks_new(&self->code, NULL);
    self->waits = rls_wait_sampler_new(&self->code, self->stacks);
    self->threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
    self->watched = g_array_new(FALSE, FALSE, sizeof(RlsWatchedThread));
    rls_load_meter_read(&self->load, pid, self->looked_ns, &self->file->load, TRUE);
    return self;
}

static Thread *find_thread(RlsAttachedProcess *self, pid_t tid)
{
    Thread *thread = g_hash_table_lookup(self->threads, GINT_TO_POINTER(tid));
    if (!thread) {
        thread = g_new(Thread, 1);
        *thread = (Thread){{tid},
                           .rows = g_array_new(FALSE, FALSE, sizeof(RlsTraceRow)),
                           .ready_rows = g_array_new(FALSE, FALSE, sizeof(RlsWaitRow))};
        g_hash_table_insert(self->threads, GINT_TO_POINTER(tid), thread);
    }
    return thread;
}

/* A thread that was given no name has the process's. */
static void name_thread(RlsAttachedProcess *self, RlsWatchedThread *identity)
{
    pid_t pid = self->code.pid;
    char common[sizeof identity->name] = "";
    rls_procfs_read(pid, "comm", common, sizeof common);
    rls_thread_read_entry(pid, identity->tid, "comm", identity->name, sizeof identity->name);
    identity->name[g_str_equal(identity->name, common) ? 0 : strcspn(identity->name, "\n")] = '\0';
    identity->is_helper = identity->tid != pid && self->tracks == MAX_TRACKS;
    identity->track = identity->tid == pid || identity->is_helper ? 0 : ++self->tracks;
}

static void list_threads(RlsAttachedProcess *self, gint64 ns)
{
    g_autoptr(GHashTable) states = rls_python_threads_find(&self->code, 0);
    g_autoptr(GArray) tids = rls_thread_list(self->code.pid);
    g_array_set_size(self->watched, 0);
    for (guint i = 0; i < tids->len; i++) {
        Thread *thread = find_thread(self, g_array_index(tids, pid_t, i));
        guint64 state = GPOINTER_TO_SIZE(g_hash_table_lookup(states, GINT_TO_POINTER(thread->identity.tid)));
        if (state && !thread->identity.state && !thread->looked_ns)
            name_thread(self, &thread->identity);
        thread->identity.state = state;
        thread->listed_ns = ns;
        if (state || thread->looked_ns)
            g_array_append_val(self->watched, thread->identity);
    }
    self->listed_ns = ns;
}

static void add_row(RlsAttachedProcess *self, Thread *thread, guint32 label, RlsStretch stretch,
                    guint32 stack)
{
    RlsTraceRow row = {rls_trace_labels_get(&self->labels, label, label), stretch.from_ns,
                       stretch.to_ns - stretch.from_ns, .stack = stack};
    RlsTraceRow *last =
        thread->rows->len ? &g_array_index(thread->rows, RlsTraceRow, thread->rows->len - 1) : NULL;
    if (label == RLS_BLOCKED_LABEL && last && last->label == row.label &&
        last->start_ns + last->length_ns == row.start_ns)
        last->length_ns += row.length_ns;
    else
        g_array_append_val(thread->rows, row);
}

/* A look that finds the thread waiting stands for all the time since the last. Of the other looks' time, the
 * scheduler tells how much it had no core. What is left of the wall time would also hold what a hypervisor
 * takes. */
static void add_time_off_cpu(RlsAttachedProcess *self, Thread *thread, gint64 ready_ns, gboolean is_waiting,
                             gint64 ns)
{
    gint64 length_ns =
        is_waiting ? ns - thread->looked_ns : MIN(ready_ns - thread->ready_ns, ns - thread->looked_ns);
    if (thread->identity.is_helper || (!is_waiting && length_ns < LEAST_ROW_NS))
        return;
    add_row(self, thread, RLS_BLOCKED_LABEL, (RlsStretch){ns - length_ns, ns}, 0);
    if (is_waiting)
        return;
    g_array_append_vals(thread->ready_rows,
                        &(RlsWaitRow){RLS__TRACE__WAITS__CAUSE__CPU, ns - length_ns, length_ns}, 1);
    thread->ready_ns += length_ns;
}

/* Which library runs cannot be seen from outside. A collection can, where only one thread can be making it.
 */
static void sample_thread(RlsAttachedProcess *self, Thread *thread, RlsStretch stretch, gboolean is_alone)
{
    gboolean is_collecting = is_alone && rls_interpreter_is_collecting(&self->code.interpreter,
                                                                       rls_code_map_get_memory(&self->code));
    g_autoptr(GPtrArray) stack = rls_remote_stacks_read_running(self->stacks, thread->identity.state);
    if (stack && is_collecting)
        rls_call_stack_push(stack, rls_place_get_remark(RLS_REMARK_GC));
    if (!stack) {
        stack = rls_call_stack_new();
        rls_call_stack_push(stack, rls_place_get_remark(RLS_REMARK_UNREAD));
    }
    add_row(self, thread, is_collecting ? RLS_GC_LABEL : RLS_UNTRACED_LABEL, stretch,
            rls_stack_table_number(self->file->stacks, stack));
}

gboolean rls_attached_process_look(RlsAttachedProcess *self)
{
    gint64 ns = rls_collected_run_now(self->file->run);
    if (!rls_memory_read_word(rls_code_map_get_memory(&self->code), self->code.interpreter.code_type))
        return FALSE;
    if (ns - self->listed_ns >= LISTING_NS)
        list_threads(self, ns);
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    for (guint i = 0; i < self->watched->len; i++) {
        Thread *thread = find_thread(self, g_array_index(self->watched, RlsWatchedThread, i).tid);
        RlsThreadTimes times = rls_thread_read_times(self->code.pid, thread->identity.tid);
        if (times.cpu_ns < 0)
            continue;
        if (!thread->looked_ns) {
            thread->ready_ns = times.ready_ns;
            thread->drained_ns = ns;
        } else {
            gboolean is_waiting =
                rls_wait_sampler_look_at(self->waits, self->watched, i, (RlsStretch){self->looked_ns, ns});
            add_time_off_cpu(self, thread, times.ready_ns, is_waiting, ns);
            if (!is_waiting && thread->identity.state)
                g_ptr_array_add(running, thread);
        }
        thread->looked_ns = ns;
    }
    for (guint i = 0; i < running->len; i++)
        sample_thread(self, running->pdata[i], (RlsStretch){self->looked_ns, ns}, running->len == 1);
    self->looked_ns = ns;
    return TRUE;
}

/* Returns whether the thread has ended. */
static gboolean write_thread(gpointer tid G_GNUC_UNUSED, gpointer value, gpointer data)
{
    const RlsAttachedProcess *self = data;
    Thread *thread = value;
    Rls__Trace__Track track = rls_watched_thread_get_track(&thread->identity);
    RlsStretch stretch = {thread->drained_ns, thread->looked_ns};
    rls_trace_file_add_samples(self->file, &track, stretch, thread->rows);
    rls_trace_file_add_waits(self->file, &track, stretch, thread->ready_rows);
    thread->drained_ns = thread->looked_ns;
    return thread->listed_ns != self->listed_ns;
}

static void write_all(RlsAttachedProcess *self, Rls__Trace__End *end)
{
    g_hash_table_foreach_remove(self->threads, write_thread, self);
    RlsDrain drain = {self->file, .from.ns = self->drained_ns, .to.ns = self->looked_ns,
                      .is_cut = end != NULL};
    rls_wait_sampler_drain(self->waits, &drain);
    rls_load_meter_read(&self->load, self->code.pid, self->looked_ns, &self->file->load, drain.is_cut);
    rls_memory_meter_write(&self->memory, self->code.pid, self->file, self->looked_ns);
    rls_notes_write_status(&(RlsNotes){0}, self->area, self->file, self->looked_ns, end);
    rls_stack_table_renew(self->file->stacks, FALSE);
    rls_code_map_begin_pass(&self->code);
    self->drained_ns = self->looked_ns;
}

void rls_attached_process_drain(RlsAttachedProcess *self)
{
    write_all(self, NULL);
}

void rls_attached_process_free(RlsAttachedProcess *self)
{
    write_all(self, &(Rls__Trace__End)RLS__TRACE__END__INIT);
    rls_trace_file_free(self->file);
    g_hash_table_unref(self->threads);
    g_array_unref(self->watched);
    rls_load_meter_clear(&self->load);
    rls_memory_meter_clear(&self->memory);
    rls_wait_sampler_free(self->waits);
    rls_remote_stacks_free(self->stacks);
    rls_trace_labels_clear(&self->labels);
    rls_process_naming_clear(&self->naming);
    rls_code_map_clear(&self->code);
    g_aligned_free(self->area);
    g_free(self);
}

RlsLiveProcess rls_attached_process_get_live(RlsAttachedProcess *self)
{
    return (RlsLiveProcess){&self->naming, self->file, &self->code, self->code.pid, self->drained_ns};
}
