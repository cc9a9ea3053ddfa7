/* What happens around each call of the functions that a hook is attached to. */
#include <dlfcn.h>

#include "capture/python/call-hook-private.h"
#include "capture/python/progress.h"

static void (*suspend_tracing)(PyThreadState *), (*resume_tracing)(PyThreadState *); /* NULL in 3.10 */

bool rls_call_hook_is_idle(const RlsCallHook *hook)
{
    if (hook->inner && rls_effect_is_training())
        return true;
    /* Mode "off" needs operations only to find the loop, and a trainer's progress tells that. */
    if (hook->operation)
        return !rls_records(RLS_RECORDS_OPERATIONS | RLS_RECORDS_PAUSED |
                            (rls_effect_is_training() ? 0 : RLS_RECORDS_LOOP)) &&
               rlscope_binding_get_mode() == RLS_MODE_OFF;
    /* There, an operation can still tell which of the steps that are counted here are an evaluation. */
    if (hook->finds_operations)
        return !rls_records(RLS_RECORDS_OPERATIONS) && !rls_progress_is_counted_here() &&
               rlscope_binding_get_mode() == RLS_MODE_OFF;
    if (hook->effect == RLS_EFFECT_NOTE_RESET)
        return !rls_progress_is_counted_here();
    /* The first step is wanted even so, for the environment's name. */
    return rls_call_hook_counts_environment(hook) && rls_progress_is_left_to_script() &&
           (!hook->classes || PySet_Size(hook->classes) > 0);
}

bool rls_call_hook_is_timing(const RlsCallHook *hook)
{
    return hook->operation != NULL;
}

bool rls_call_hook_is_dispatching(const RlsCallHook *hook)
{
    return hook->effect == RLS_EFFECT_DISPATCH || hook->effect == RLS_EFFECT_AWAIT_WORK;
}

bool rls_call_hook_conflicts(const RlsCallHook *hook, const RlsCallHook *other)
{
    return hook == other || (hook->operation && other->operation) ||
           (rls_call_hook_counts_environment(hook) && rls_call_hook_counts_environment(other)) ||
           (hook->effect == other->effect &&
            (hook->effect == RLS_EFFECT_NOTE_RESET || hook->effect == RLS_EFFECT_DISPATCH));
}

void rls_call_back_prepare(void)
{
    suspend_tracing = dlsym(RTLD_DEFAULT, "PyThreadState_EnterTracing");
    resume_tracing = dlsym(RTLD_DEFAULT, "PyThreadState_LeaveTracing");
}

/* Debuggers and profilers do not see the callback, and it fails quietly where the job's stack is nearly full.
 */
RLS_RARE PyObject *rls_call_back(PyObject *callback, PyObject *result, const RlsArguments *arguments)
{
    if (!Py_IsInitialized()) /* The interpreter is taking our modules apart. */
        return NULL;
    Py_ssize_t first = result != NULL, count = arguments->positional;
    RLS_OWNED *values = PyTuple_New(first + count);
    RLS_OWNED *options = values && arguments->keywords ? PyDict_New() : NULL;
    for (Py_ssize_t i = count; options && i < rls_arguments_count(arguments) && !PyErr_Occurred(); i++)
        PyDict_SetItem(options, PyTuple_GetItem(arguments->keywords, i - count), arguments->values[i]);
    if (PyErr_Occurred())
        return NULL;
    if (result)
        PyTuple_SetItem(values, 0, Py_NewRef(result));
    for (Py_ssize_t i = 0; i < count; i++)
        PyTuple_SetItem(values, first + i, Py_NewRef(arguments->values[i]));
    PyThreadState *state = PyThreadState_Get();
    if (suspend_tracing)
        suspend_tracing(state);
    PyObject *done = PyObject_Call(callback, values, options);
    if (resume_tracing)
        resume_tracing(state);
    if (!done && PyErr_ExceptionMatches(PyExc_RecursionError))
        PyErr_Clear();
    return done;
}

RLS_RARE static bool call_back(PyObject *callback, PyObject *result, const RlsArguments *arguments)
{
    Py_XDECREF(rls_call_back(callback, result, arguments));
    return !PyErr_Occurred();
}

static bool is_new_class(PyObject *classes, const RlsArguments *arguments)
{
    if (!arguments->positional)
        return false;
    RLS_OWNED *reference = PyWeakref_NewRef((PyObject *)Py_TYPE(arguments->values[0]), NULL);
    int known = reference ? PySet_Contains(classes, reference) : -1;
    if (known == 0 && PySet_Add(classes, reference) == 0)
        return true;
    if (known != 1)
        PyErr_Clear();
    return false;
}

static inline const RlsMark *find_mark(PyObject *operation)
{
    const RlsMark *mark = operation ? rls_operation_get_mark(operation) : NULL;
    return mark && rls_stack_needs(mark) ? mark : NULL;
}

/* Most calls need no mark: they are a model's inner layers, or an environment's inner wrappers. */
static inline bool enter_operation(RlsHookedCall *call)
{
    const RlsCallHook *hook = call->hook;
    if (hook->within && rls_stack_get_operation() != rls_operation_get_mark(hook->within)->label)
        return true;
    const RlsMark *mark = find_mark(hook->operation), *otherwise = find_mark(hook->otherwise);
    if (hook->test && (mark || otherwise)) {
        RLS_OWNED *answer = PyObject_CallNoArgs(hook->test);
        int truth = answer ? PyObject_IsTrue(answer) : -1;
        if (truth < 0)
            return false;
        mark = truth ? mark : otherwise;
    }
    if (mark)
        rls_stack_enter(mark);
    call->entered = mark;
    return true;
}

RLS_RARE static bool enter_chosen(RlsHookedCall *call, const RlsArguments *arguments)
{
    RLS_OWNED *chosen = rls_call_back(call->hook->choose, NULL, arguments);
    call->entered = chosen && Py_TYPE(chosen) == rls_operation_type ? find_mark(chosen) : NULL;
    if (call->entered) {
        call->chosen = Py_NewRef(chosen);
        rls_stack_enter(call->entered);
    }
    return !PyErr_Occurred();
}

/* Takes the result, and gives what the hook puts in its place. */
RLS_RARE static PyObject *wrap_result(const RlsCallHook *hook, const RlsArguments *arguments,
                                      PyObject *result)
{
    RLS_OWNED *given = result;
    RLS_OWNED *wrapped = rls_call_back(hook->wrap, given, arguments);
    return PyErr_Occurred() ? NULL : Py_NewRef(wrapped && wrapped != Py_None ? wrapped : given);
}

static bool read_size(const RlsHookedCall *call, const RlsArguments *arguments, PyObject *result)
{
    if (!rls_steps_is_counting() || (!call->has_effect && call->hook->effect != RLS_EFFECT_COUNT_VECTOR_STEP))
        return true;
    RLS_OWNED *size = rls_call_back(call->hook->size, result, arguments);
    int overflows;
    if (size && PyLong_Check(size))
        rls_steps_set_size(PyLong_AsLongLongAndOverflow(size, &overflows), call->has_effect);
    return !PyErr_Occurred();
}

/* Whether the name of the calling code's module begins with not_from. It makes no frame object. */
static bool ignores_caller(RlsCallHook *hook)
{
    static PyObject *key;
    key = key ? key : PyUnicode_InternFromString("__name__");
    PyObject *globals = key ? PyEval_GetGlobals() : NULL;
    PyObject *name = globals ? PyDict_GetItem(globals, key) : NULL;
    if (!name || !PyUnicode_CheckExact(name) ||
        PyUnicode_Tailmatch(name, hook->not_from, 0, PY_SSIZE_T_MAX, -1) != 1)
        return false;
    int place = 0;
    while (place < RLS_MOST_IGNORED && hook->ignored[place] && hook->ignored[place] != globals)
        place++;
    if (place < RLS_MOST_IGNORED && !hook->ignored[place])
        hook->ignored[place] = Py_NewRef(globals);
    return true;
}

/* Whether the other operation is needed exactly where the first is, as a model's are with and without grad.
 */
static bool are_alike(PyObject *operation, PyObject *otherwise)
{
    const RlsMark *first = rls_operation_get_mark(operation);
    const RlsMark *other = otherwise ? rls_operation_get_mark(otherwise) : first;
    return first->label && first->weak && other->weak && first->category == other->category &&
           !(first->outermost || other->outermost || first->absorb || other->absorb);
}

static void describe(const RlsCallHook *hook, RlsShortcut *shortcut)
{
    bool calls_back =
        hook->choose || hook->wrap || hook->before || hook->after || hook->size || hook->not_from;
    if (hook->operation && !calls_back && (!hook->test || are_alike(hook->operation, hook->otherwise))) {
        shortcut->kind = hook->test ? RLS_SHORTCUT_GIVES_WAY : RLS_SHORTCUT_TIMES;
        shortcut->mark = *rls_operation_get_mark(hook->operation);
        shortcut->within = hook->within ? rls_operation_get_mark(hook->within)->label : RLS_NO_LABEL;
    } else if (hook->ignored[0]) {
        shortcut->kind = RLS_SHORTCUT_IGNORES;
        for (int i = 0; i < RLS_MOST_IGNORED; i++)
            shortcut->ignored[i] = hook->ignored[i] ? hook->ignored[i] : hook->ignored[0];
    } else if (!calls_back &&
               (hook->effect == RLS_EFFECT_EXTEND_LOOP || hook->effect == RLS_EFFECT_COUNT_BATCH)) {
        shortcut->kind = RLS_SHORTCUT_WATCHES;
        shortcut->effect = hook->effect == RLS_EFFECT_EXTEND_LOOP ? RLS_END_EXTEND_LOOP : RLS_END_COUNT_BATCH;
    }
}

bool rls_call_hooks_describe(const RlsHookedCall *calls, int count, RlsShortcut *shortcut)
{
    describe(calls[0].hook, shortcut);
    if (count != 2 || !shortcut->effect)
        return count == 1 && shortcut->kind != RLS_SHORTCUT_NONE;
    describe(calls[1].hook, shortcut);
    return shortcut->kind == RLS_SHORTCUT_TIMES;
}

bool rls_call_hook_enter(RlsHookedCall *call, const RlsArguments *arguments)
{
    const RlsCallHook *hook = call->hook;
    call->entered = NULL;
    call->chosen = NULL;
    call->has_effect = call->is_ignored = false;
    if (hook->operation)
        return hook->choose ? enter_chosen(call, arguments) : hook->wrap || enter_operation(call);
    if (hook->effect == RLS_EFFECT_DISPATCH) {
        call->has_effect = rls_dispatch_begin(&call->dispatch, hook->function, hook->own_operation);
        return true;
    }
    if (hook->effect == RLS_EFFECT_AWAIT_WORK) {
        call->chosen = rls_dispatch_begin_wait(arguments->positional ? arguments->values[0] : NULL);
        return call->chosen || !PyErr_Occurred();
    }
    call->is_ignored = hook->not_from && ignores_caller(call->hook);
    if (call->is_ignored)
        return true;
    if (rls_call_hook_counts_environment(hook) && (rls_effect_is_stepping() || !arguments->positional))
        return true;
    if (hook->effect == RLS_EFFECT_TRAIN && hook->before) {
        RLS_OWNED *applies = rls_call_back(hook->before, NULL, arguments);
        call->has_effect = applies == Py_True && rls_effect_begin(hook, arguments);
        return !PyErr_Occurred();
    }
    if (hook->before && (!hook->classes || is_new_class(hook->classes, arguments)) &&
        !call_back(hook->before, NULL, arguments))
        return false;
    call->has_effect = rls_effect_begin(hook, arguments);
    return call->has_effect || !rls_call_hook_counts_environment(hook);
}

PyObject *rls_call_hook_leave(const RlsHookedCall *call, const RlsArguments *arguments, PyObject *result)
{
    const RlsCallHook *hook = call->hook;
    if (call->entered) {
        result = rls_operation_leave(call->entered, result);
        Py_XDECREF(call->chosen);
        return result;
    }
    if (hook->operation)
        return result && hook->wrap ? wrap_result(hook, arguments, result) : result;
    if (hook->effect == RLS_EFFECT_DISPATCH)
        return call->has_effect ? rls_dispatch_end(&call->dispatch, hook->function, result) : result;
    if (call->chosen) {
        rls_dispatch_end_wait(call->chosen, result != NULL);
        return result;
    }
    if (call->is_ignored)
        return result;
    if (result && hook->size && !read_size(call, arguments, result))
        Py_CLEAR(result);
    if ((call->has_effect && !rls_effect_end(hook, arguments, result != NULL)) ||
        (result && hook->after && !call_back(hook->after, result, arguments)))
        Py_CLEAR(result);
    return result && hook->wrap ? wrap_result(hook, arguments, result) : result;
}
