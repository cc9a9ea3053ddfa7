#include "plot_index/readers/profiles/stack-profile.h"

#include <string.h>

#include "plot_index/model/stack-marks.h"
#include "plot_index/model/times.h"
#include "plot_index/readers/reader.h"

enum {
    MAX_THREADS = 200000,
    MAX_TIMES = 2000000 /* distinct ones, over all threads */
};

/* The thread of a stack that threading started, in a file that does not name threads. */
#define OTHER_THREADS "other threads"

struct RlsProfiledProcess {
    RlsPart *part;
    RlsProfiledProcess *parent;
    GPtrArray *threads;
    RlsProfiledThread *lead;
};

struct RlsProfiledThread {
    RlsProfiledProcess *process;
    const char *name;
    gboolean is_started; /* by threading, so it is not the main thread */
    gboolean is_stated;  /* see RlsStackCursor */
    gint64 ns, work_ns, operation_ns;
    GPtrArray *times, *operations;
};

/* One operation on one thread, under one parent. */
struct RlsProfiledOperation {
    RlsProfiledOperation *parent;
    RlsOperation row;
};

typedef struct {
    const RlsProfiledThread *thread;
    RlsStackTime time; /* its texts are the summary's */
} Time;

struct RlsStackProfile {
    RlsSummary *summary;
    const char *path, *format;
    RlsStacks *stacks;
    GPtrArray *processes;
    GHashTable *by_key; /* processes, threads and operations */
    GHashTable *times;
    gint64 total_ns;
};

static guint hash_time(gconstpointer key)
{
    const Time *self = key;
    return (g_direct_hash(self->thread) * 31 + g_direct_hash(self->time.operation)) * 31 +
           g_direct_hash(self->time.category) * 7 + g_direct_hash(self->time.wait) +
           self->time.stack * 0x9e3779b1U;
}

static gboolean equal_times(gconstpointer first, gconstpointer second)
{
    const Time *a = first, *b = second;
    return a->thread == b->thread && a->time.stack == b->time.stack &&
           a->time.operation == b->time.operation && a->time.category == b->time.category &&
           a->time.wait == b->time.wait;
}

static void thread_free(gpointer data)
{
    RlsProfiledThread *thread = data;
    g_ptr_array_unref(thread->times);
    g_ptr_array_unref(thread->operations);
    g_free(thread);
}

static void process_free(gpointer process)
{
    g_ptr_array_unref(((RlsProfiledProcess *)process)->threads);
    g_free(process);
}

RlsStackProfile *rls_stack_profile_new(RlsSummary *summary, const char *path, const char *format)
{
    RlsStackProfile *self = g_new(RlsStackProfile, 1);
    *self = (RlsStackProfile){summary,
                              path,
                              format,
                              rls_stacks_new(summary),
                              g_ptr_array_new_with_free_func(process_free),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              g_hash_table_new(hash_time, equal_times)};
    return self;
}

void rls_stack_profile_free(RlsStackProfile *self)
{
    g_hash_table_unref(self->times);
    g_hash_table_unref(self->by_key);
    g_ptr_array_unref(self->processes);
    rls_stacks_free(self->stacks);
    g_free(self);
}

/* Reading */

static void remember(RlsStackProfile *self, char *key, gpointer value)
{
    g_hash_table_insert(self->by_key, key, value);
    if (g_hash_table_size(self->by_key) > MAX_THREADS)
        rls_summary_refuse(self->summary, "more than %d processes, threads and operations of threads",
                           MAX_THREADS);
}

RlsPart *rls_stack_profile_enter_part(RlsStackProfile *self, RlsStackCursor *cursor, const char *process,
                                      const char *phase)
{
    process = rls_summary_text(self->summary, process);
    phase = rls_summary_text(self->summary, phase);
    g_autofree char *key = g_strdup_printf("process %p %p", process, phase);
    cursor->process = g_hash_table_lookup(self->by_key, key);
    cursor->thread = NULL;
    cursor->operation = NULL;
    if (cursor->process)
        return cursor->process->part;
    RlsPart *part =
        rls_summary_add_part(self->summary, self->path, self->format, RLS_GRADE_RAW, RLS_GROUP_FILE);
    part->process = process;
    part->phase = phase;
    cursor->process = g_new(RlsProfiledProcess, 1);
    *cursor->process = (RlsProfiledProcess){part, .threads = g_ptr_array_new_with_free_func(thread_free)};
    g_ptr_array_add(self->processes, cursor->process);
    remember(self, g_steal_pointer(&key), cursor->process);
    return part;
}

/* The script that a command runs, or NULL. */
static const char *find_script(RlsSummary *summary, const char *command)
{
    g_auto(GStrv) words = g_strsplit(command, " ", 32);
    for (char **word = words; *word; word++)
        if (g_str_has_suffix(*word, ".py"))
            return rls_summary_text(summary, strrchr(*word, '/') ? strrchr(*word, '/') + 1 : *word);
    return NULL;
}

void rls_stack_profile_enter_pid(RlsStackProfile *self, RlsStackCursor *cursor, gint64 pid,
                                 const char *command)
{
    RlsProfiledProcess *parent = cursor->process;
    g_autofree char *name = g_strdup_printf("process %" G_GINT64_FORMAT, pid);
    RlsPart *part = rls_stack_profile_enter_part(self, cursor, name, RLS_TRAINING);
    part->pid = pid;
    if (parent && parent != cursor->process) {
        cursor->process->parent = parent;
        part->parent = parent->part->process;
    }
    if (command && !part->title)
        part->title = parent && strstr(command, "--multiprocessing-fork")
                          ? parent->part->title
                          : find_script(self->summary, command);
}

void rls_stack_profile_enter_thread(RlsStackProfile *self, RlsStackCursor *cursor, const char *id,
                                    const char *name)
{
    if (!cursor->process)
        rls_stack_profile_enter_part(self, cursor, NULL, RLS_TRAINING)->is_driver = TRUE;
    g_autofree char *key = g_strdup_printf("thread %p %.64s %p", (void *)cursor->process, id,
                                           rls_summary_text(self->summary, *id ? NULL : name));
    cursor->thread = g_hash_table_lookup(self->by_key, key);
    cursor->operation = NULL;
    if (!cursor->thread) {
        cursor->thread = g_new(RlsProfiledThread, 1);
        *cursor->thread = (RlsProfiledThread){
            cursor->process, *id ? rls_summary_printf(self->summary, "thread %.64s", id) : NULL,
            .times = g_ptr_array_new_with_free_func(g_free),
            .operations = g_ptr_array_new_with_free_func(g_free)};
        g_ptr_array_add(cursor->process->threads, cursor->thread);
        remember(self, g_steal_pointer(&key), cursor->thread);
    }
    if (name && *name)
        cursor->thread->name = rls_summary_text(self->summary, name);
}

gboolean rls_stack_profile_enter_header(RlsStackProfile *self, RlsStackCursor *cursor, const char *text)
{
    char *end = NULL;
    if (g_str_has_prefix(text, "process ")) {
        gint64 pid = g_ascii_strtoll(text + strlen("process "), &end, 10);
        if (pid <= 0 || !g_str_has_prefix(end, ":\""))
            return FALSE;
        g_autofree char *command = g_strdup(end + strlen(":\""));
        if (g_str_has_suffix(command, "\""))
            command[strlen(command) - 1] = '\0';
        rls_stack_profile_enter_pid(self, cursor, pid, command);
        return TRUE;
    }
    const char *id = g_str_has_prefix(text, "thread (") ? text + strlen("thread (") : "";
    const char *closing = id + strspn(id, "0123456789abcdefABCDEFx");
    if (!g_ascii_isdigit(*id) || (!g_str_equal(closing, ")") && !g_str_has_prefix(closing, "): ")))
        return FALSE;
    g_autofree char *number = g_strndup(id, closing - id);
    rls_stack_profile_enter_thread(self, cursor, number, closing[1] ? closing + strlen("): ") : NULL);
    return TRUE;
}

static void need_thread(RlsStackProfile *self, RlsStackCursor *cursor)
{
    if (!cursor->thread)
        rls_stack_profile_enter_thread(self, cursor, "", NULL);
}

void rls_stack_profile_set_lead(const RlsStackCursor *cursor)
{
    cursor->process->lead = cursor->thread;
}

static void enter_operation(RlsStackProfile *self, RlsStackCursor *cursor, const char *name)
{
    need_thread(self, cursor);
    RlsProfiledOperation *parent = cursor->operation;
    name = rls_summary_text(self->summary, name);
    g_autofree char *key =
        g_strdup_printf("operation %p %p %p", (void *)cursor->thread, (void *)parent, name);
    cursor->operation = g_hash_table_lookup(self->by_key, key);
    if (cursor->operation)
        return;
    cursor->operation = g_new(RlsProfiledOperation, 1);
    *cursor->operation = (RlsProfiledOperation){parent,
                                                {NULL, name, parent ? parent->row.operation : NULL,
                                                 RLS_UNKNOWN, 0, 0, RLS_UNKNOWN, RLS_UNKNOWN, RLS_UNKNOWN}};
    g_ptr_array_add(cursor->thread->operations, cursor->operation);
    remember(self, g_steal_pointer(&key), cursor->operation);
}

static gboolean enter_mark(RlsStackProfile *self, RlsStackCursor *cursor, const char *name, const char *mark)
{
    gboolean is_first = cursor->stack == RLS_NO_STACK && !cursor->is_stated;
    if (is_first && g_str_equal(mark, RLS_MARK_PROCESS)) {
        rls_stack_profile_enter_part(self, cursor, name, RLS_TRAINING);
    } else if (is_first && g_str_equal(mark, RLS_MARK_THREAD)) {
        rls_stack_profile_enter_thread(self, cursor, "", name);
    } else if (is_first && g_str_equal(mark, RLS_MARK_OPERATION)) {
        if (!cursor->thread) {
            need_thread(self, cursor);
            rls_stack_profile_set_lead(cursor);
        }
        if (!g_str_equal(name, RLS_NO_OPERATION))
            enter_operation(self, cursor, name);
        cursor->is_stated = TRUE;
        cursor->work = (RlsFrameWork){RLS_PYTHON};
    } else if (cursor->is_stated && g_str_equal(mark, RLS_MARK_CATEGORY)) {
        cursor->work.category = rls_summary_text(self->summary, name);
    } else if (cursor->is_stated && g_str_equal(mark, RLS_MARK_WAIT)) {
        cursor->work = (RlsFrameWork){RLS_BLOCKED, rls_summary_text(self->summary, name)};
    } else {
        return FALSE;
    }
    return TRUE;
}

static gboolean starts_thread(const RlsStackFrame *frame)
{
    return g_str_has_suffix(frame->function, "_bootstrap") && g_str_has_suffix(frame->file, "threading.py");
}

void rls_stack_profile_enter(RlsStackProfile *self, RlsStackCursor *cursor, const RlsStackFrame *frame)
{
    if (frame->kind == RLS_CODE_NATIVE && frame->function && frame->file && !frame->line &&
        enter_mark(self, cursor, frame->function, frame->file))
        return;
    if (cursor->is_stated) {
        /* rls gives a line of compiled code only for the program's own. */
        RlsStackFrame stated = *frame;
        stated.kind = frame->kind == RLS_CODE_NATIVE && frame->line ? RLS_CODE_SOURCE : frame->kind;
        cursor->stack = rls_stacks_push(self->stacks, cursor->stack, &stated);
        return;
    }
    if (frame->kind == RLS_CODE_PYTHON && !cursor->has_python && starts_thread(frame)) {
        if (!cursor->thread)
            rls_stack_profile_enter_thread(self, cursor, "", OTHER_THREADS);
        cursor->thread->is_started = TRUE;
    }
    cursor->has_python |= frame->kind == RLS_CODE_PYTHON;
    cursor->stack = rls_stacks_push(self->stacks, cursor->stack, frame);
    cursor->work = rls_foreign_frame_get_work(frame, cursor->work);
    const char *outer = cursor->rules.operation;
    cursor->rules = rls_stack_operation_enter(cursor->rules, frame);
    if (cursor->rules.operation != outer)
        enter_operation(self, cursor, cursor->rules.operation);
}

void rls_stack_profile_add(RlsStackProfile *self, const RlsStackCursor *given, gint64 ns, gint64 samples)
{
    if (ns > RLS_TIME_LIMIT - self->total_ns)
        rls_summary_refuse(self->summary, "its times add up to more than 145 years");
    if (ns <= 0 || self->summary->excess)
        return;
    self->total_ns += ns;
    RlsStackCursor cursor = *given;
    need_thread(self, &cursor);
    const char *category = cursor.work.category;
    if (cursor.rules.category && (g_str_equal(category, RLS_PYTHON) || g_str_equal(category, RLS_NATIVE)))
        category = cursor.rules.category;
    Time wanted = {cursor.thread,
                   {NULL,
                    cursor.operation ? cursor.operation->row.operation
                                     : rls_summary_text(self->summary, RLS_NO_OPERATION),
                    rls_summary_text(self->summary, category),
                    rls_summary_text(self->summary, cursor.work.wait), .stack = cursor.stack,
                    .samples = RLS_UNKNOWN}};
    Time *known = g_hash_table_lookup(self->times, &wanted);
    if (!known) {
        g_ptr_array_add(cursor.thread->times, known = g_memdup2(&wanted, sizeof wanted));
        g_hash_table_add(self->times, known);
        if (g_hash_table_size(self->times) > MAX_TIMES)
            rls_summary_refuse(self->summary, "more than %d distinct stacks, counting each thread's",
                               MAX_TIMES);
    }
    known->time.ns += ns;
    if (samples != RLS_UNKNOWN)
        known->time.samples = rls_add_times(MAX(known->time.samples, 0), samples);

    cursor.thread->is_stated |= cursor.is_stated;
    cursor.thread->ns += ns;
    cursor.thread->work_ns += cursor.work.wait || g_str_equal(category, RLS_UNTRACED) ? 0 : ns;
    if (!cursor.operation)
        return;
    cursor.thread->operation_ns += ns;
    cursor.operation->row.self_ns += ns;
    for (RlsProfiledOperation *open = cursor.operation; open; open = open->parent)
        open->row.ns += ns;
}

/* Writing */

/* A sampler may take a wait for work, so the main thread goes before a busier one unless it only waits. */
static gboolean leads_before(const RlsProfiledThread *a, const RlsProfiledThread *b)
{
    if (a->operation_ns != b->operation_ns)
        return a->operation_ns > b->operation_ns;
    gboolean a_drives = !a->is_started && a->work_ns > a->ns / 100,
             b_drives = !b->is_started && b->work_ns > b->ns / 100;
    if (a_drives != b_drives)
        return a_drives;
    return a->work_ns != b->work_ns ? a->work_ns > b->work_ns : a->ns > b->ns;
}

/* NULL if the process has no time. */
static RlsProfiledThread *find_lead(const RlsProfiledProcess *process)
{
    if (process->lead && process->lead->ns > 0)
        return process->lead;
    RlsProfiledThread *lead = NULL;
    for (guint i = 0; i < process->threads->len; i++) {
        RlsProfiledThread *thread = process->threads->pdata[i];
        if (thread->ns > 0 && (!lead || leads_before(thread, lead)))
            lead = thread;
    }
    return lead;
}

static int compare_cells(gconstpointer first, gconstpointer second)
{
    const Time *a = *(Time *const *)first, *b = *(Time *const *)second;
    int order = strcmp(a->time.operation, b->time.operation);
    return order ? order : strcmp(a->time.category, b->time.category);
}

/* In rls's own traces, Untraced time is known to be on the CPU. */
static const char *get_resource(const RlsProfiledThread *thread, const char *category)
{
    return !thread->is_stated && g_str_equal(category, RLS_UNTRACED)
               ? RLS_UNKNOWN_RESOURCE
               : rls_category_get_resource(category, FALSE);
}

static void write_cells(RlsPart *part, RlsProfiledThread *lead)
{
    g_ptr_array_sort(lead->times, compare_cells);
    for (guint i = 0; i < lead->times->len; i++) {
        const RlsStackTime *time = &((Time *)lead->times->pdata[i])->time;
        if (i == 0 || compare_cells(&lead->times->pdata[i - 1], &lead->times->pdata[i]))
            RLS_PART_ADD(part, RLS_ROWS_CELLS, RlsCell, time->operation, time->category,
                         get_resource(lead, time->category), 0, RLS_UNKNOWN, RLS_UNKNOWN);
        RlsCell *cell =
            &g_array_index(part->rows[RLS_ROWS_CELLS], RlsCell, part->rows[RLS_ROWS_CELLS]->len - 1);
        cell->ns += time->ns;
        if (time->samples != RLS_UNKNOWN)
            cell->samples = rls_add_times(MAX(cell->samples, 0), time->samples);
    }
    part->wall_ns = lead->ns;
}

static void write_thread(RlsStackProfile *self, const RlsProfiledThread *thread, gboolean is_lead)
{
    RlsPart *part = thread->process->part;
    for (guint i = 0; i < thread->times->len; i++) {
        RlsStackTime time = ((Time *)thread->times->pdata[i])->time;
        time.thread = thread->name;
        time.is_lead = is_lead;
        rls_stacks_add(self->stacks, &time);
        if (time.samples != RLS_UNKNOWN)
            part->events = rls_add_times(MAX(part->events, 0), time.samples);
    }
    for (guint i = 0; i < thread->operations->len; i++) {
        RlsOperation row = ((RlsProfiledOperation *)thread->operations->pdata[i])->row;
        row.thread = thread->name;
        if (row.ns > 0)
            rls_part_add_row(part, RLS_ROWS_OPERATIONS, &row, sizeof row);
    }
}

static void write_process(RlsStackProfile *self, RlsProfiledProcess *process, RlsProfiledThread *lead,
                          gint64 wall_ns)
{
    RlsPart *part = process->part;
    if (wall_ns > lead->ns) {
        RlsStackCursor rest = RLS_STACK_CURSOR_ROOT;
        rest.thread = lead;
        rls_stack_profile_add(self, &rest, wall_ns - lead->ns, RLS_UNKNOWN);
    }
    write_cells(part, lead);
    for (guint i = 0; i < process->threads->len; i++)
        write_thread(self, process->threads->pdata[i], process->threads->pdata[i] == lead);
    rls_stacks_write(self->stacks, part, TRUE);
    RLS_PART_ADD(part, RLS_ROWS_ARTIFACTS, RlsArtifact, .path = part->path);
    /* The parts have no clock times, so runs/roles.c cannot see that a child only supplies its parent. */
    if (process->parent && !process->parent->parent) {
        const RlsProfiledThread *parents_lead = process->parent->lead;
        process->parent->part->is_driver |= parents_lead && parents_lead->operation_ns > 0;
    }
}

void rls_stack_profile_finish(RlsStackProfile *self, gint64 wall_ns)
{
    GPtrArray *parts = self->summary->parts;
    g_autoptr(GPtrArray) empty = g_ptr_array_new();
    guint kept = parts->len - self->processes->len;
    gboolean has_main = FALSE;
    for (guint i = 0; i < self->processes->len; i++) {
        RlsProfiledProcess *process = self->processes->pdata[i];
        process->lead = find_lead(process);
        has_main |= g_strcmp0(process->part->process, RLS_MAIN_PROCESS) == 0;
    }
    for (guint i = 0; i < self->processes->len; i++) {
        RlsProfiledProcess *process = self->processes->pdata[i];
        if (!process->lead) {
            g_ptr_array_add(empty, process->part);
            continue;
        }
        if (!process->part->process || (self->processes->len == 1 && process->part->pid != RLS_UNKNOWN))
            process->part->process = has_main ? RLS_DRIVER : RLS_MAIN_PROCESS;
        write_process(self, process, process->lead, i == 0 ? wall_ns : RLS_UNKNOWN);
        parts->pdata[kept++] = process->part;
    }
    for (guint i = 0; i < empty->len; i++)
        parts->pdata[kept + i] = empty->pdata[i];
    g_ptr_array_set_size(parts, (int)kept);
    if (self->total_ns == 0)
        rls_summary_add_problem(self->summary, self->path, NULL, RLS_PROBLEM_NO_SAMPLES, 1,
                                "the profile is empty: the profiler took no sample");
}
