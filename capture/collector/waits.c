#include "capture/collector/waits.h"

#include <unistd.h>

/* After a new wait, and at its start, a thread has the fast pace for so long. */
#define ALERT_NS (2 * RLS_CLOCK_SECOND)
/* A helper that has stood still for that long is looked at more seldom yet. */
#define IDLE_LOOK_NS (RLS_CLOCK_SECOND / 2)
/* A look after a longer pause, as when the collector was stopped, stands for no more than this. */
#define MAX_WEIGHT_NS RLS_CLOCK_SECOND
/* A helper's lasting wait is written in pieces of this part of the thread's age, up to the limit. */
#define PIECES 8
#define MAX_PIECE_NS (10 * RLS_CLOCK_SECOND)

typedef struct {
    gint64 ns, weight_ns;
    Rls__Trace__Waits__Cause cause;
    GPtrArray *stack;        /* NULL if it could not be read */
    RlsWatchedThread holder; /* its tid is 0 if there is none */
} Wait;

typedef struct {
    RlsWatchedThread identity;
    gint64 first_ns, looked_ns, alert_until_ns;
    gboolean is_waiting;
    guint64 turns; /* on a CPU, before the latest wait */
    Wait latest;
    GArray *waits; /* Wait, not yet written */
} Thread;

struct RlsWaitSampler {
    RlsCodeMap *code;
    RlsRemoteStacks *stacks;
    GHashTable *threads; /* by system id, which is negative for a helper */
};

static void wait_clear(gpointer data)
{
    g_clear_pointer(&((Wait *)data)->stack, g_ptr_array_unref);
}

static void thread_free(gpointer data)
{
    Thread *thread = data;
    wait_clear(&thread->latest);
    g_array_unref(thread->waits);
    g_free(thread);
}

RlsWaitSampler *rls_wait_sampler_new(RlsCodeMap *code, RlsRemoteStacks *stacks)
{
    RlsWaitSampler self = {code, stacks, g_hash_table_new_full(NULL, NULL, NULL, thread_free)};
    return g_memdup2(&self, sizeof self);
}

void rls_wait_sampler_free(RlsWaitSampler *self)
{
    g_hash_table_unref(self->threads);
    g_free(self);
}

static Thread *find_thread(RlsWaitSampler *self, const RlsWatchedThread *identity, gint64 ns)
{
    gpointer key = GINT_TO_POINTER(identity->is_helper ? -identity->tid : identity->tid);
    Thread *thread = g_hash_table_lookup(self->threads, key);
    if (!thread) {
        thread = g_new(Thread, 1);
        *thread = (Thread){.first_ns = ns,
                           .looked_ns = ns - RLS_FAST_LOOK_NS,
                           .alert_until_ns = ns + ALERT_NS,
                           .waits = g_array_new(FALSE, FALSE, sizeof(Wait))};
        g_array_set_clear_func(thread->waits, wait_clear);
        g_hash_table_insert(self->threads, key, thread);
    }
    thread->identity = *identity;
    return thread;
}

/* The GIL's structure begins with its last holder, and ends with what its waiters wait on. */
static RlsWatchedThread find_holder(const RlsWaitSampler *self, const GArray *threads, pid_t waiter,
                                    guint64 futex)
{
    guint64 words[RLS_GIL_BYTES / sizeof(guint64)];
    if (!rls_code_map_read_memory(self->code, (futex & -sizeof *words) - sizeof words, words, sizeof words))
        return (RlsWatchedThread){0};
    for (gsize i = G_N_ELEMENTS(words); i-- > 0;) {
        for (guint j = 0; words[i] && j < threads->len; j++) {
            const RlsWatchedThread *other = &g_array_index(threads, RlsWatchedThread, j);
            if (other->state == words[i])
                return other->tid == waiter ? (RlsWatchedThread){0} : *other;
        }
    }
    return (RlsWatchedThread){0};
}

/* A thread that has had no turn since the last look is still in the same wait, or has just been woken. */
static gboolean read_wait(RlsWaitSampler *self, Thread *thread, const GArray *threads, int file,
                          gboolean *is_new)
{
    pid_t tid = thread->identity.tid;
    RlsThreadTurns turns = {file, rls_thread_read_turns(file)};
    *is_new = !thread->is_waiting || !turns.count || turns.count != thread->turns || !thread->latest.stack;
    if (!*is_new)
        return rls_thread_is_waiting(self->code->pid, tid);
    RlsThreadWait wait;
    if (!rls_thread_read_wait(self->code, tid, &wait))
        return FALSE;
    GPtrArray *stack = rls_remote_stacks_read_waiting(self->stacks, thread->identity.state, &wait, turns);
    wait_clear(&thread->latest);
    thread->turns = turns.count;
    thread->latest = (Wait){.cause = wait.cause, .stack = stack};
    if (wait.cause == RLS__TRACE__WAITS__CAUSE__GIL)
        thread->latest.holder = find_holder(self, threads, tid, wait.futex);
    return TRUE;
}

static gboolean look_at(RlsWaitSampler *self, Thread *thread, const GArray *threads, RlsStretch stretch)
{
    gboolean is_new = TRUE;
    int file = rls_thread_open_turns(self->code->pid, thread->identity.tid);
    thread->is_waiting = read_wait(self, thread, threads, file, &is_new);
    if (file >= 0)
        close(file);
    thread->looked_ns = stretch.to_ns;
    if (!thread->is_waiting)
        return FALSE;
    gint64 weight_ns = MIN(stretch.to_ns - stretch.from_ns, MAX_WEIGHT_NS);
    if (!is_new && thread->waits->len) {
        /* A look is timed before it reads, so only the first one can lie before the wait, in another
         * operation. */
        Wait *lasting = &g_array_index(thread->waits, Wait, thread->waits->len - 1);
        lasting->ns = stretch.to_ns;
        lasting->weight_ns += weight_ns;
        return TRUE;
    }
    Wait wait = thread->latest;
    wait.ns = stretch.to_ns;
    wait.weight_ns = weight_ns;
    wait.stack = wait.stack ? g_ptr_array_ref(wait.stack) : NULL;
    g_array_append_val(thread->waits, wait);
    if (is_new)
        thread->alert_until_ns = stretch.to_ns + ALERT_NS;
    return TRUE;
}

gboolean rls_wait_sampler_look_at(RlsWaitSampler *self, const GArray *threads, guint index,
                                  RlsStretch stretch)
{
    Thread *thread = find_thread(self, &g_array_index(threads, RlsWatchedThread, index), stretch.to_ns);
    return look_at(self, thread, threads, stretch);
}

/* The waits of helpers are in no breakdown, so they never ask for the fast pace. */
gboolean rls_wait_sampler_look(RlsWaitSampler *self, const GArray *threads, gint64 epoch_offset_ns)
{
    gboolean is_alert = FALSE;
    for (guint i = 0; i < threads->len; i++) {
        gint64 ns = rls_clock_read(CLOCK_MONOTONIC) + epoch_offset_ns;
        Thread *thread = find_thread(self, &g_array_index(threads, RlsWatchedThread, i), ns);
        gboolean is_helper = thread->identity.is_helper, is_calm = ns >= thread->alert_until_ns;
        gint64 pace_ns = is_helper && is_calm && thread->is_waiting ? IDLE_LOOK_NS
                         : is_helper || is_calm                     ? RLS_SLOW_LOOK_NS
                                                                    : 0;
        if (ns - thread->looked_ns >= pace_ns / 2 || thread->first_ns == ns)
            look_at(self, thread, threads, (RlsStretch){thread->looked_ns, ns});
        is_alert |= !is_helper && ns < thread->alert_until_ns;
    }
    return is_alert;
}

Rls__Trace__Track rls_watched_thread_get_track(const RlsWatchedThread *self)
{
    Rls__Trace__Track track = RLS__TRACE__TRACK__INIT;
    track.id = self->track;
    track.system_id = self->tid;
    track = self->is_helper ? rls_helper_track(self->tid) : track;
    track.name = (char *)self->name;
    return track;
}

static gboolean is_held_back(const Thread *thread, const RlsDrain *drain, guint index)
{
    const Wait *wait = &g_array_index(thread->waits, Wait, index);
    gboolean goes_on = thread->is_waiting && index + 1 == thread->waits->len &&
                       drain->to.ns - thread->looked_ns < MAX_WEIGHT_NS;
    return wait->ns > drain->to.ns ||
           (goes_on && thread->identity.is_helper && !drain->is_cut &&
            wait->weight_ns < MIN((wait->ns - thread->first_ns) / PIECES, MAX_PIECE_NS));
}

/* Returns whether the thread can be forgotten. */
static gboolean write_thread(gpointer key G_GNUC_UNUSED, gpointer value, gpointer data)
{
    Thread *thread = value;
    const RlsDrain *drain = data;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(RlsWaitRow));
    while (rows->len < thread->waits->len && !is_held_back(thread, drain, rows->len)) {
        const Wait *wait = &g_array_index(thread->waits, Wait, rows->len);
        RlsWaitRow row = {wait->cause,           wait->ns,
                          wait->weight_ns,       rls_stack_table_number(drain->file->stacks, wait->stack),
                          wait->holder.tid != 0, rls_watched_thread_get_track(&wait->holder)};
        g_array_append_val(rows, row);
    }
    guint count = rows->len;
    Rls__Trace__Track track = rls_watched_thread_get_track(&thread->identity);
    rls_trace_file_add_waits(drain->file, &track, (RlsStretch){drain->from.ns, drain->to.ns}, rows);
    g_array_remove_range(thread->waits, 0, count);
    return !thread->waits->len && drain->to.ns - thread->looked_ns > 2 * MAX_WEIGHT_NS;
}

void rls_wait_sampler_drain(RlsWaitSampler *self, const RlsDrain *drain)
{
    g_hash_table_foreach_remove(self->threads, write_thread, (gpointer)drain);
}
