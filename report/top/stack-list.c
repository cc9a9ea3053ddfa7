#include "report/top/stack-list.h"

#include "common/format.h"
#include "plot_index/model/frame-names.h"
#include "plot_index/model/stack-waits.h"
#include "report/top/status.h"

#define MOST_THREAD_NAMES 3

/* In the order of the list. */
typedef enum {
    LEADS_RANK,
    LEADS,
    HAS_OWN_LINE,
    OTHER,
} Role;

/* Threads that stand at the same place. */
typedef struct {
    /* These tell groups apart. Texts are the snapshot's. */
    Role role;
    guint32 python_stack; /* up to the innermost frame of Python, if there is one */
    const char *state, *operation;

    guint32 stack; /* as far as all agree */
    guint threads, order;
    GPtrArray *processes, *names; /* texts */
} Stand;

static guint hash_stand(gconstpointer data)
{
    const Stand *stand = data;
    return (stand->python_stack * 31 + stand->role) * 31 + g_direct_hash(stand->state) +
           g_direct_hash(stand->operation);
}

static gboolean are_same_stand(gconstpointer first, gconstpointer second)
{
    const Stand *a = first, *b = second;
    return a->role == b->role && a->python_stack == b->python_stack && a->state == b->state &&
           a->operation == b->operation;
}

static void stand_free(gpointer data)
{
    Stand *stand = data;
    g_ptr_array_unref(stand->processes);
    g_ptr_array_unref(stand->names);
    g_free(stand);
}

static guint32 find_python_stack(const RlsStacks *stacks, guint32 whole)
{
    for (guint32 stack = whole; stack; stack = rls_stacks_get_caller(stacks, stack))
        if (rls_stacks_get_frame(stacks, stack)->kind == RLS_CODE_PYTHON)
            return stack;
    return whole;
}

static const char *describe_state(RlsSnapshot *snapshot, const Rls__Trace__ThreadState *thread, guint32 stack)
{
    if (thread->is_stopped || !thread->is_waiting)
        return rls_summary_text(snapshot->texts, thread->is_stopped ? "stopped" : "running");
    const char *wait = rls_stack_refine_wait(snapshot->stacks, stack, rls_wait_get_name(thread->cause));
    return g_str_equal(wait, RLS_WAIT_UNKNOWN) ? rls_summary_text(snapshot->texts, "waiting")
                                               : rls_summary_printf(snapshot->texts, "waiting (%s)", wait);
}

static void add_thread(RlsSnapshot *snapshot, GHashTable *known, GPtrArray *stands,
                       const RlsWatchedProcess *process, const Rls__Trace__ThreadState *thread)
{
    guint32 stack = rls_watched_process_find_stack(process, thread->stack);
    Role role = thread->is_lead ? (process->state->has_rank ? LEADS_RANK : LEADS)
                : rls_spots_find(snapshot->spots, stack, TRUE).own ? HAS_OWN_LINE
                                                                   : OTHER;
    Stand wanted = {role,
                    find_python_stack(snapshot->stacks, stack),
                    describe_state(snapshot, thread, stack),
                    rls_summary_text(snapshot->texts, thread->operation),
                    stack,
                    .order = stands->len};
    Stand *stand = g_hash_table_lookup(known, &wanted);
    if (!stand) {
        wanted.processes = g_ptr_array_new();
        wanted.names = g_ptr_array_new();
        g_ptr_array_add(stands, stand = g_memdup2(&wanted, sizeof wanted));
        g_hash_table_add(known, stand);
    }
    stand->threads++;
    stand->stack = stand->stack == stack ? stack : stand->python_stack;
    if (!stand->processes->len || stand->processes->pdata[stand->processes->len - 1] != process->state->name)
        g_ptr_array_add(stand->processes, process->state->name);
    gpointer name = (gpointer)rls_summary_text(snapshot->texts, thread->name);
    if (*thread->name && stand->names->len <= MOST_THREAD_NAMES &&
        !g_ptr_array_find(stand->names, name, NULL))
        g_ptr_array_add(stand->names, name);
}

/* The few come before the many. */
static int compare_stands(gconstpointer first, gconstpointer second)
{
    const Stand *a = *(Stand *const *)first, *b = *(Stand *const *)second;
    if (a->role != b->role)
        return (int)a->role - (int)b->role;
    return a->processes->len != b->processes->len ? (int)a->processes->len - (int)b->processes->len
                                                  : (int)a->order - (int)b->order;
}

static GPtrArray *find_stands(RlsSnapshot *snapshot)
{
    GPtrArray *stands = g_ptr_array_new_with_free_func(stand_free);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_stand, are_same_stand);
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const RlsWatchedProcess *process = rls_snapshot_get_process(snapshot, i);
        for (gsize j = 0; j < process->state->n_threads; j++)
            add_thread(snapshot, known, stands, process, process->state->threads[j]);
    }
    g_ptr_array_sort(stands, compare_stands);
    return stands;
}

/* ", 8 threads ‘pool’", or nothing for a main thread that leads. */
static char *describe_threads(const Stand *stand)
{
    GString *text = g_string_new(NULL);
    if (stand->role <= LEADS && stand->names->len == 1 && g_str_equal(stand->names->pdata[0], "main"))
        return g_string_free(text, FALSE);
    if (stand->threads > stand->processes->len)
        g_string_printf(text, ", %u threads", stand->threads);
    else
        g_string_assign(text, stand->names->len ? ", thread" : ", a thread");
    for (guint i = 0; i < MIN(stand->names->len, MOST_THREAD_NAMES); i++)
        g_string_append_printf(text, "%s‘%s’", i ? ", " : " ", (const char *)stand->names->pdata[i]);
    return g_string_free(g_string_append(text, stand->names->len > MOST_THREAD_NAMES ? ", …" : ""), FALSE);
}

/* A library's file is named from its package on. */
static const char *shorten_file(const char *file)
{
    const char *packages = g_strrstr(file, "-packages/"), *standard = g_strrstr(file, "/python3.");
    const char *slash = standard ? strchr(standard + 1, '/') : NULL;
    return packages ? packages + strlen("-packages/") : slash ? slash + 1 : rls_shorten_path(file);
}

static void add_frames(RlsScreen *screen, RlsSnapshot *snapshot, guint32 stack)
{
    if (!stack) {
        screen->column = 4;
        rls_screen_add(screen, RLS_INK_QUIET, "(unread)");
        rls_screen_end_line(screen);
    }
    for (; stack; stack = rls_stacks_get_caller(snapshot->stacks, stack)) {
        RlsStackFrame frame = *rls_stacks_get_frame(snapshot->stacks, stack);
        gboolean is_own = g_str_equal(rls_stacks_get_origin(snapshot->stacks, stack), RLS_OWN_CODE);
        frame.file = frame.file ? shorten_file(frame.file) : NULL;
        rls_screen_add_cell(screen, RLS_INK_STRONG, 4, is_own ? "  >" : "");
        rls_screen_add(screen, is_own ? RLS_INK_STRONG : RLS_INK_PLAIN, "%s",
                       rls_frame_print(&frame, frame.line, snapshot->texts));
        rls_screen_end_line(screen);
    }
}

static void add_stand(RlsScreen *screen, RlsSnapshot *snapshot, const Stand *stand, gboolean differs)
{
    g_autofree char *processes = rls_format_name_list(stand->processes), *threads = describe_threads(stand);
    g_autofree char *operation =
        *stand->operation ? g_strdup_printf(" in ‘%s’", stand->operation) : g_strdup("");
    rls_screen_add_paragraph(screen,
                             differs                ? RLS_INK_BAD
                             : stand->role == OTHER ? RLS_INK_PLAIN
                                                    : RLS_INK_STRONG,
                             "%s%s: %s%s%s", processes, threads, stand->state, operation,
                             differs ? "  <-- differs from most ranks" : "");
    add_frames(screen, snapshot, stand->stack);
}

/* Returns whether any host has sent its threads. */
static gboolean note_missing_hosts(RlsScreen *screen, const RlsWatchedRun *run)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    gboolean may_come = FALSE;
    for (guint i = 0; i < run->hosts->len; i++) {
        const RlsWatchedHost *host = run->hosts->pdata[i];
        if (host->state && host->state->has_threads)
            continue;
        g_ptr_array_add(names, host->name);
        may_come |= host->health == RLS_HOST_RUNNING && host->can_be_asked;
    }
    g_autofree char *list = rls_format_name_list(names);
    if (names->len)
        rls_screen_add_paragraph(screen, RLS_INK_WARNING,
                                 may_come ? "Asking %s for the stacks…"
                                          : "There are no stacks from %s, which cannot be asked.",
                                 list);
    return names->len < run->hosts->len;
}

void rls_stack_list_add(RlsScreen *screen, RlsSnapshot *snapshot, const GPtrArray *groups)
{
    rls_status_add_title(screen, snapshot);
    rls_status_add_notices(screen, snapshot, groups);
    if (!note_missing_hosts(screen, snapshot->run))
        return;
    g_autoptr(GPtrArray) stands = find_stands(snapshot);
    guint ranks = 0, most_ranks = 0;
    for (guint i = 0; i < stands->len; i++) {
        const Stand *stand = stands->pdata[i];
        ranks += stand->role == LEADS_RANK ? stand->threads : 0;
        most_ranks = stand->role == LEADS_RANK ? stand->threads : most_ranks;
    }
    for (guint i = 0; i < stands->len; i++) {
        const Stand *stand = stands->pdata[i];
        screen->row++;
        add_stand(screen, snapshot, stand,
                  stand->role == LEADS_RANK && stand->threads < most_ranks && 2 * most_ranks > ranks);
    }
}
