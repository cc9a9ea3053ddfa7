/* A thread's marks lie in one array, in the order of their entries. A task sees its own and those that were
 * entered outside any task. */
#include "capture/python/thread.h"

#define ENTRIES_PER_HOOK_CHECK 256

/* Costs a lookup in sys.modules until the job imports asyncio, and then one C call outside an event loop. */
static const void *find_task(void)
{
    static PyObject *modules, *module_name, *get_loop, *get_task;
    if (!module_name) {
        modules = Py_XNewRef(PyImport_GetModuleDict());
        module_name = PyUnicode_InternFromString("asyncio");
    }
    if (!get_task) {
        PyObject *asyncio = module_name ? PyDict_GetItem(modules, module_name) : NULL;
        if (!asyncio)
            return NULL;
        get_loop = get_loop ? get_loop : PyObject_GetAttrString(asyncio, "_get_running_loop");
        get_task = get_loop ? PyObject_GetAttrString(asyncio, "current_task") : NULL;
    }
    RLS_OWNED *loop = get_task ? PyObject_CallNoArgs(get_loop) : NULL;
    if (loop == Py_None)
        return NULL;
    RLS_OWNED *task = loop ? PyObject_CallFunctionObjArgs(get_task, loop, NULL) : NULL;
    if (!task) {
        /* Before 3.12 this runs Python code, where Ctrl-C can strike. */
        if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
            PyErr_SetInterrupt();
        PyErr_Clear();
    }
    return task == Py_None ? NULL : task;
}

static inline bool is_visible(const RlsOpenMark *open, const void *task)
{
    return !open->task || open->task == task;
}

static inline RlsOpenMark find_innermost(const RlsThread *thread, const void *task)
{
    for (uint32_t i = thread->mark_count; i-- > 0;)
        if (is_visible(&thread->marks[i], task))
            return thread->marks[i];
    return (RlsOpenMark){0};
}

static bool is_open(const RlsThread *thread, const void *task, uint32_t label)
{
    for (uint32_t i = 0; i < thread->mark_count; i++)
        if (thread->marks[i].operation == label && is_visible(&thread->marks[i], task))
            return true;
    return false;
}

static inline void set_tint(RlsThread *thread, uint32_t tint)
{
    if (tint == thread->tint)
        return;
    thread->tint = tint;
    rlscope_binding_set_tint(tint);
    rls_hook_retint();
}

static inline bool push(RlsThread *thread, uint32_t label, uint32_t parent, const void *task)
{
    if (rls_records(RLS_RECORDS_CALLS)) {
        rls_hook_sync();
        if (++thread->entries % ENTRIES_PER_HOOK_CHECK == 0)
            rls_hook_check();
    }
    if (rls_records(RLS_RECORDS_OPERATIONS))
        return rlscope_binding_push(RLS_STACK_OPERATIONS,
                                    task ? rlscope_binding_label_task_operation(label, parent) : label);
    if (!parent && rls_records(RLS_RECORDS_LOOP))
        rlscope_binding_mark_loop();
    return false;
}

bool rls_stack_needs(const RlsMark *mark)
{
    if (!rls_records(RLS_RECORDS_OPERATIONS | RLS_RECORDS_CATEGORIES | RLS_RECORDS_LOOP | RLS_RECORDS_PAUSED))
        return false;
    const RlsThread *thread = rls_thread_self;
    if (!thread || !thread->mark_count)
        return true;
    const RlsOpenMark *outer = &thread->marks[thread->mark_count - 1];
    bool is_covered = !mark->label || outer->absorbing || (mark->weak && outer->operation) ||
                      (mark->outermost && outer->operation == mark->label);
    return outer->task || !is_covered || (mark->tint && mark->tint != outer->tinted) ||
           (mark->absorb && !outer->absorbing);
}

void rls_stack_enter(const RlsMark *mark)
{
    RlsThread *thread = rls_records(RLS_RECORDS_PROGRESS) ? rls_thread_get() : NULL;
    if (!thread)
        return;
    const void *task = find_task();
    if (thread->mark_count == thread->mark_room) {
        RlsOpenMark *marks = rls_thread_grow(thread->marks, &thread->mark_room, sizeof *marks);
        if (!marks)
            return;
        thread->marks = marks;
    }
    RlsOpenMark outer = find_innermost(thread, task);
    bool counts = mark->label && !outer.absorbing && !(mark->weak && outer.operation) &&
                  !(mark->outermost && is_open(thread, task, mark->label));
    RlsOpenMark open = {
        .label = mark->label,
        .tint = mark->tint,
        .operation = counts ? mark->label : outer.operation,
        .tinted = mark->tint ? mark->tint : outer.tinted,
        .task = task,
        .absorbing = outer.absorbing || mark->absorb,
    };
    uint32_t at = thread->mark_count++;
    thread->marks[at] = open;
    if (counts) {
        bool pushed = push(thread, mark->label, outer.operation, task);
        thread->marks[at].pushed = pushed;
    }
    set_tint(thread, open.tinted);
}

/* The latest entry of the mark by this task, else by any: a generator can be finished by another. */
static inline RlsOpenMark *find_entry(const RlsThread *thread, const RlsMark *mark, const void *task)
{
    RlsOpenMark *found = NULL;
    for (uint32_t i = thread->mark_count; i-- > 0;) {
        RlsOpenMark *open = &thread->marks[i];
        if (open->label != mark->label || open->tint != mark->tint)
            continue;
        if (open->task == task)
            return open;
        found = found ? found : open;
    }
    return found;
}

void rls_stack_exit(const RlsMark *mark)
{
    RlsThread *thread = rls_thread_self;
    if (!thread || !thread->mark_count)
        return;
    const void *task = thread->marks[thread->mark_count - 1].task ? find_task() : NULL;
    RlsOpenMark *open = find_entry(thread, mark, task);
    if (!open)
        return;
    bool pushed = open->pushed;
    uint32_t above = 0;
    for (const RlsOpenMark *last = &thread->marks[--thread->mark_count]; open < last; open++) {
        open[0] = open[1];
        above += open->pushed;
    }
    RlsOpenMark outer = find_innermost(thread, task);
    set_tint(thread, outer.tinted);
    if (pushed)
        rlscope_binding_pop(RLS_STACK_OPERATIONS, above);
    else if (mark->label && !outer.operation && rls_records(RLS_RECORDS_LOOP))
        rlscope_binding_mark_loop();
}

uint32_t rls_stack_get_operation(void)
{
    const RlsThread *thread = rls_thread_self;
    if (!thread || !thread->mark_count)
        return RLS_NO_LABEL;
    return find_innermost(thread, thread->marks[thread->mark_count - 1].task ? find_task() : NULL).operation;
}
