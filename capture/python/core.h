/* The parts of the extension rlscope._core, which rlscope/_core.pyi documents. All of it runs under the GIL.
 * Functions that return bool give false with an exception set. */
#pragma once

#define Py_LIMITED_API 0x030a0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "capture/channel/hints.h"
#include "capture/recorder/binding.h"

static inline void rls_release(PyObject **object)
{
    Py_XDECREF(*object);
}
/* A reference that is dropped at the end of the scope. */
#define RLS_OWNED __attribute__((cleanup(rls_release))) PyObject

#define RLS_WITH_KEYWORDS(FUNCTION) (PyCFunction)(void (*)(void))(FUNCTION), METH_VARARGS | METH_KEYWORDS

/* Bytes for the recorder. Lone surrogates become escapes. */
static inline PyObject *rls_encode(PyObject *text)
{
    return PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace");
}

static inline PyObject *rls_import(const char *module, const char *attribute)
{
    RLS_OWNED *imported = PyImport_ImportModule(module);
    return imported ? PyObject_GetAttrString(imported, attribute) : NULL;
}

/* value is NULL after an error. */
RLS_RARE __attribute__((unused)) static bool rls_convert_number(PyObject *value, long long *number)
{
    RLS_OWNED *integer = value ? PyNumber_Long(value) : NULL;
    long long read = integer ? PyLong_AsLongLong(integer) : -1;
    if (!PyErr_Occurred())
        *number = read;
    else if (PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    return !PyErr_Occurred();
}

/* Leaves number alone if the attribute is missing or no integer. Only Ctrl-C and its like get through. */
static inline bool rls_read_number(PyObject *object, PyObject *name, long long *number)
{
    RLS_OWNED *value = PyObject_GetAttr(object, name);
    int overflows = 1;
    long long exact = value && PyLong_CheckExact(value) ? PyLong_AsLongLongAndOverflow(value, &overflows) : 0;
    if (RLS_LIKELY(!overflows)) {
        *number = exact;
        return true;
    }
    return rls_convert_number(value, number);
}

/* An object that lies among the hot data, and so is never freed. type is NULL after an error. */
static inline bool rls_add_static_object(PyObject *module, const char *name, PyObject *type, PyObject *object,
                                         size_t size)
{
    return type && PyModule_AddObjectRef(module, name,
                                         PyObject_Init(memset(object, 0, size), (PyTypeObject *)type)) == 0;
}

/* operation.c */

typedef struct {
    uint32_t label, category; /* either may be RLS_NO_LABEL */
    uint32_t collective;      /* a label like the first that also describes a collective, or RLS_NO_LABEL */
    bool absorb, outermost, weak, transparent, incidental;
    bool is_own;                    /* the script named it */
    bool evaluates, updates, idles; /* as its name says */
} RlsMark;

extern PyTypeObject *rls_operation_type;
bool rls_operation_add_type(PyObject *module);
const RlsMark *rls_operation_get_mark(PyObject *operation);
/* Exits the mark after a call, and passes on its result, or NULL and its exception. */
PyObject *rls_operation_leave(const RlsMark *mark, PyObject *result);

/* stack.c: the operations that each thread and task has open. None of these can fail. */

/* False if entering the mark would surely change nothing. */
bool rls_stack_needs(const RlsMark *mark);
void rls_stack_enter(const RlsMark *mark);
/* Enters the mark if it is plain at a glance that its operation counts, and that within is the one in force
 * or RLS_NO_LABEL. Operations must be being recorded. */
bool rls_stack_try_enter(const RlsMark *mark, uint32_t within);
void rls_stack_exit(const RlsMark *mark);
uint32_t rls_stack_get_operation(void);
/* Whether any of the caller's open operations evaluates. */
bool rls_stack_is_evaluating(void);
/* Whether the innermost one is a library's, and is not transparent. */
bool rls_stack_is_in_library(void);

/* wrapper.c */

bool rls_wrapper_add_type(PyObject *module);
PyObject *rls_wrapper_new(PyObject *function, PyObject *operation, PyObject *before);

/* hook.c */

/* Installs the profile hook in every thread, if the recorder wants it and it is not there yet. */
void rls_hook_sync(void);
/* The same for a new recording, whatever became of the hook in the last. */
void rls_hook_restart(void);
/* For a thread that has just started. */
void rls_hook_add_thread(void);
/* The category override of the calling thread, which has the hook, has changed. */
void rls_hook_follow_override(void);
/* Notes it if another profiler has taken the calling thread's hook. */
void rls_hook_check(void);
bool rls_hook_set_functions_active(bool active);

/* interpreter.c */

/* Lets the sampler read Python's stacks, if the mode is "sample". Once is enough; more does no harm. */
void rls_interpreter_expose(void);

/* guards.c */

/* Guards os._exit() and signal.signal(). Once is enough; more does no harm. */
void rls_guards_install(void);
