#include "capture/collector/thread-states.h"

#include <unistd.h>

#include "capture/collector/python-threads.h"
#include "capture/collector/waits.h"

#define TRIES 4
#define MAX_THREADS 4096

typedef struct {
    Rls__Trace__ThreadState message;
    char name[RLS_SHOWN_NAME_BYTES];
} State;

/* Only Python's frames can be read from outside while a thread runs. Its last sample has the others. */
static GPtrArray *read_running(const RlsLiveProcess *process, RlsRemoteStacks *remote,
                               const RlsWatchedThread *thread)
{
    GPtrArray *stack = thread->state ? rls_remote_stacks_read_running(remote, thread->state) : NULL;
    if (stack && stack->pdata[stack->len - 1] != rls_place_get_remark(RLS_REMARK_UNREAD))
        return stack;
    const RlsRecentRow *sample = rls_recent_find_last(process->file->recent, thread->tid, RLS_RECENT_RUNNING,
                                                      process->drained_ns - RLS_CLOCK_SECOND);
    if (!sample || !sample->stack)
        return stack;
    g_clear_pointer(&stack, g_ptr_array_unref);
    return rls_stack_table_dup_stack(process->file->stacks, sample->stack);
}

/* A wait that ends while it is read is tried again. */
static GPtrArray *read_stack(const RlsLiveProcess *process, RlsRemoteStacks *remote,
                             const RlsWatchedThread *thread, Rls__Trace__ThreadState *state)
{
    int file = rls_thread_open_turns(process->pid, thread->tid);
    GPtrArray *stack = NULL;
    for (guint i = 0; i < TRIES && !stack; i++) {
        RlsThreadTurns turns = {file, rls_thread_read_turns(file)};
        RlsThreadWait wait;
        state->is_waiting = rls_thread_read_wait(process->code, thread->tid, &wait);
        if (!state->is_waiting)
            break;
        state->cause = wait.cause;
        stack = rls_remote_stacks_read_waiting(remote, thread->state, &wait, turns);
    }
    if (file >= 0)
        close(file);
    return stack || (state->is_waiting && !thread->state) ? stack : read_running(process, remote, thread);
}

/* A thread that was given no name has the process's. */
static void name_thread(pid_t pid, const RlsWatchedThread *thread, const char *common, State *state)
{
    if (thread->tid == pid)
        g_strlcpy(state->name, "main", sizeof state->name);
    else if (*thread->name)
        g_strlcpy(state->name, thread->name, sizeof state->name);
    else if (rls_thread_read_entry(pid, thread->tid, "comm", state->name, sizeof state->name))
        state->name[g_str_equal(state->name, common) ? 0 : strcspn(state->name, "\n")] = '\0';
}

static RlsWatchedThread identify(pid_t tid, const GArray *known, GHashTable *python_states)
{
    RlsWatchedThread thread = {tid};
    for (guint i = 0; i < known->len; i++)
        if (g_array_index(known, RlsWatchedThread, i).tid == tid)
            thread = g_array_index(known, RlsWatchedThread, i);
    guint64 state = GPOINTER_TO_SIZE(g_hash_table_lookup(python_states, GINT_TO_POINTER(tid)));
    thread.state = state ? state : thread.state;
    return thread;
}

GPtrArray *rls_thread_states_read(const RlsLiveProcess *process, RlsStackTable *stacks)
{
    GPtrArray *states = g_ptr_array_new_with_free_func(g_free);
    if (!process->pid)
        return states;
    g_autoptr(GArray) tids = rls_thread_list(process->pid),
                      known = g_array_new(FALSE, FALSE, sizeof(RlsWatchedThread));
    if (process->list_threads)
        process->list_threads(process->data, known);
    g_autoptr(GHashTable) python_states = rls_python_threads_find(process->code, 0);
    /* Only mode sample counts the code that is freed, so no frame's name is kept. */
    RlsRemoteStacks *remote = rls_remote_stacks_new(process->code, NULL);
    char common[RLS_SHOWN_NAME_BYTES] = "";
    rls_procfs_read(process->pid, "comm", common, sizeof common);
    guint32 lead = rls_live_process_choose_lead(process);
    if (rls_thread_read_times(process->pid, (pid_t)lead).cpu_ns < 0)
        lead = process->pid;
    gboolean is_stopped = rls_live_process_is_stopped(process);
    for (guint i = 0; i < MIN(tids->len, MAX_THREADS); i++) {
        RlsWatchedThread thread = identify(g_array_index(tids, pid_t, i), known, python_states);
        State *state = g_memdup2(&(State){RLS__TRACE__THREAD_STATE__INIT}, sizeof *state);
        Rls__Trace__ThreadState *message = &state->message;
        name_thread(process->pid, &thread, common, state);
        message->name = state->name;
        message->system_id = thread.tid;
        message->is_lead = message->system_id == lead;
        message->is_stopped = is_stopped;
        g_autoptr(GPtrArray) stack = read_stack(process, remote, &thread, message);
        message->stack = rls_stack_table_number(stacks, stack);
        const RlsRecentRow *open =
            rls_recent_find_last(process->file->recent, thread.tid, RLS_RECENT_OPEN, process->drained_ns);
        /* Among short operations, the stack would be of another than that of the last pass. */
        if (open && !thread.has_moved &&
            rls_recent_get_last_beginning(process->file->recent) < process->drained_ns)
            message->operation = open->operation->message.name;
        g_ptr_array_add(states, state);
    }
    rls_remote_stacks_free(remote);
    return states;
}
