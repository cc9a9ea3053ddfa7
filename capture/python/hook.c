/* The profile hook of mode "trace". A thread's stack of categories holds the recorded functions and, above
 * them, at most one span for the category of the code that runs. So a call that stays in its category, as
 * most do, writes nothing. */
#include <dlfcn.h>

#include "capture/python/callees.h"
#include "capture/python/thread.h"

/* Outside the limited API, but alike in every version that we serve. */
enum {
    TRACE_CALL = 0,
    TRACE_RETURN = 3,
    TRACE_C_CALL,
    TRACE_C_EXCEPTION,
    TRACE_C_RETURN,
};
typedef int Hook(PyObject *object, PyFrameObject *frame, int event, PyObject *callee);
PyAPI_FUNC(void) PyEval_SetProfile(Hook *hook, PyObject *object);

static PyObject *bootstrap; /* what sys.getprofile() gives */
static bool installed;

static inline uint32_t apply_override(const RlsThread *thread, uint32_t category)
{
    bool applies = thread->override && thread->override != RLS_PYTHON_LABEL &&
                   (category == RLS_PYTHON_LABEL || category == RLS_NATIVE_LABEL);
    return applies ? thread->override : category;
}

static inline void set_leaf(RlsThread *thread, uint32_t leaf)
{
    if (leaf == thread->leaf)
        return;
    if (!leaf)
        rlscope_binding_pop_category();
    else if (thread->leaf)
        rlscope_binding_switch_category(leaf);
    else if (!rlscope_binding_push_category(leaf))
        return;
    thread->leaf = leaf;
}

static inline void run(RlsThread *thread, uint32_t category)
{
    thread->running = category;
    category = apply_override(thread, category);
    set_leaf(thread, category == thread->base || rls_records(RLS_RECORDS_PAUSED) ? RLS_NO_LABEL : category);
}

/* Returns NULL if there is no memory, and the call then goes unseen. */
static RlsOpenCall *open_call(RlsThread *thread, uintptr_t key)
{
    if (thread->call_count == thread->call_room) {
        RlsOpenCall *calls = rls_thread_grow(thread->calls, &thread->call_room, sizeof *calls);
        if (!calls)
            return NULL;
        thread->calls = calls;
    }
    RlsOpenCall *call = &thread->calls[thread->call_count++];
    *call = (RlsOpenCall){key, thread->running, thread->base};
    return call;
}

static void close_calls(RlsThread *thread, uint32_t kept)
{
    while (thread->call_count > kept) {
        const RlsOpenCall *call = &thread->calls[--thread->call_count];
        if (call->pushed) {
            set_leaf(thread, RLS_NO_LABEL);
            rlscope_binding_pop_category();
        }
        thread->base = call->base;
        thread->running = call->caller;
        thread->skipping = thread->skipping && !call->skips;
    }
}

/* The call is missing if it began before the hook did, and covered if a greenlet switched away. */
static inline void leave(RlsThread *thread, uintptr_t key)
{
    thread->running = RLS_PYTHON_LABEL;
    for (uint32_t i = thread->call_count; i-- > 0;) {
        if (thread->calls[i].key == key) {
            close_calls(thread, i);
            break;
        }
    }
    run(thread, thread->running);
}

static inline bool wants_functions(const RlsThread *thread)
{
    return rls_choice.choose && rls_choice.active != thread->toggled && !thread->skipping &&
           !rls_records(RLS_RECORDS_PAUSED);
}

static bool enter_function(RlsThread *thread, uintptr_t key, RlsCallee *callee, PyFrameObject *frame)
{
    bool skips = callee->skips;
    uint32_t category = apply_override(thread, callee->category);
    uint32_t label = callee->name ? rls_callees_label(callee, category, (PyObject *)frame) : RLS_NO_LABEL;
    if (!label && PyErr_Occurred())
        return false;
    RlsOpenCall *call = label || skips || thread->running != RLS_PYTHON_LABEL ? open_call(thread, key) : NULL;
    if (!call)
        return true;
    thread->skipping = call->skips = skips;
    if (label) {
        set_leaf(thread, RLS_NO_LABEL);
        call->pushed = rlscope_binding_push_category(label);
        thread->base = call->pushed ? category : thread->base;
    }
    return true;
}

static inline int on_call(RlsThread *thread, PyFrameObject *frame)
{
    if (wants_functions(thread)) {
        RLS_OWNED *code = (PyObject *)PyFrame_GetCode(frame);
        RlsCallee *callee = rls_callees_find_code(code);
        if (!callee || !enter_function(thread, (uintptr_t)frame, callee, frame))
            return -1;
    } else if (thread->running != RLS_PYTHON_LABEL) {
        open_call(thread, (uintptr_t)frame);
    }
    run(thread, RLS_PYTHON_LABEL);
    return 0;
}

static inline int on_c_call(RlsThread *thread, PyFrameObject *frame, PyObject *function)
{
    if (!PyCFunction_Check(function))
        return 0;
    RlsCallee *callee = rls_callees_find_builtin(function);
    if (!callee)
        return -1;
    uint32_t category = callee->category;
    if (rls_choice.c_calls && wants_functions(thread) &&
        !enter_function(thread, (uintptr_t)frame + 1, callee, frame))
        return -1;
    run(thread, category);
    return 0;
}

static void unhook(RlsThread *thread)
{
    close_calls(thread, 0);
    set_leaf(thread, RLS_NO_LABEL);
    thread->hooked = false;
}

static int hook(PyObject *Py_UNUSED(object), PyFrameObject *frame, int event, PyObject *callee)
{
    RlsThread *thread = rls_thread_get();
    if (!thread)
        return 0;
    if (!rls_records(RLS_RECORDS_CALLS)) {
        unhook(thread);
        installed = false;
        PyEval_SetProfile(NULL, NULL);
        return 0;
    }
    thread->hooked = true;
    switch (event) {
    case TRACE_CALL:
        return on_call(thread, frame);
    case TRACE_C_CALL:
        return on_c_call(thread, frame, callee);
    case TRACE_RETURN:
        leave(thread, (uintptr_t)frame);
        return 0;
    case TRACE_C_RETURN:
    case TRACE_C_EXCEPTION:
        leave(thread, (uintptr_t)frame + 1);
        return 0;
    default:
        return 0;
    }
}

/* A profile function that puts the hook in its own place, for a job that saves and restores
 * sys.getprofile(). */
static PyObject *take_over(PyObject *Py_UNUSED(self), PyObject *args)
{
    PyObject *frame, *argument;
    const char *event;
    if (!PyArg_ParseTuple(args, "OsO", &frame, &event, &argument))
        return NULL;
    PyEval_SetProfile(hook, bootstrap);
    if (strcmp(event, "call") == 0 && hook(NULL, (PyFrameObject *)frame, TRACE_CALL, NULL) != 0)
        return NULL;
    Py_RETURN_NONE;
}

RLS_RARE static void hook_running_threads(void)
{
    void (*set_all)(Hook *, PyObject *) = dlsym(RTLD_DEFAULT, "PyEval_SetProfileAllThreads");
    if (set_all) {
        set_all(hook, bootstrap);
        return;
    }
    /* 3.10 and 3.11, which will not change any more. */
    PyThreadState *(*first)(PyInterpreterState *) = dlsym(RTLD_DEFAULT, "PyInterpreterState_ThreadHead");
    PyThreadState *(*next)(PyThreadState *) = dlsym(RTLD_DEFAULT, "PyThreadState_Next");
    int (*set)(PyThreadState *, Hook *, PyObject *) = dlsym(RTLD_DEFAULT, "_PyEval_SetProfile");
    for (PyThreadState *state = first(PyInterpreterState_Get()); state; state = next(state))
        set(state, hook, bootstrap);
}

void rls_hook_sync(void)
{
    if (RLS_LIKELY(!rls_records(RLS_RECORDS_CALLS)) || installed)
        return;
    installed = true;
    static PyMethodDef definition = {"rlscope_hook", take_over, METH_VARARGS};
    bootstrap = bootstrap ? bootstrap : PyCFunction_New(&definition, NULL);
    if (bootstrap)
        hook_running_threads();
    rlscope_binding_note(PyErr_Occurred() ? RLS_NOTE_HOOK_REPLACED : RLS_NOTE_HOOK_BLIND);
    PyErr_Clear();
}

void rls_hook_restart(void)
{
    installed = false;
    rls_hook_sync();
}

void rls_hook_add_thread(void)
{
    if (installed && bootstrap)
        PyEval_SetProfile(hook, bootstrap);
}

__attribute__((noinline)) void rls_hook_follow_override(void)
{
    run(rls_thread_self, rls_thread_self->running);
}

void rls_hook_check(void)
{
    RlsThread *thread = rls_thread_self;
    PyObject *get_profile = thread && thread->hooked ? PySys_GetObject("getprofile") : NULL;
    RLS_OWNED *current = get_profile ? PyObject_CallNoArgs(get_profile) : NULL;
    PyErr_Clear();
    if (current && current != bootstrap) {
        unhook(thread);
        rlscope_binding_note(RLS_NOTE_HOOK_REPLACED);
    }
}

bool rls_hook_set_functions_active(bool active)
{
    RlsThread *thread = rls_thread_get();
    if (!thread)
        return false;
    bool before = rls_choice.active != thread->toggled;
    thread->toggled = active != rls_choice.active;
    return before;
}
