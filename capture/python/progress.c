/* The object `progress`. Steps are counted here, so that none of them has to run Python code of ours. */
#include "capture/python/call-hook.h"

#include <structmember.h>

#include "rlscope.h"

typedef struct {
    PyObject ob_base;
    int source;
    long long steps, offset;
} Progress;

static Progress *progress;
static PyObject *num_envs_name, *model_name, *timesteps_name, *total_name;

/* Leaves number alone if the attribute is missing or no integer. Only Ctrl-C and its like get through. */
static bool read_number(PyObject *object, PyObject *name, long long *number)
{
    RLS_OWNED *value = PyObject_GetAttr(object, name);
    RLS_OWNED *integer = value ? PyNumber_Long(value) : NULL;
    long long read = integer ? PyLong_AsLongLong(integer) : -1;
    if (!PyErr_Occurred())
        *number = read;
    else if (PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    return !PyErr_Occurred();
}

static long long add_saturating(long long first, long long second)
{
    long long sum;
    return __builtin_add_overflow(first, second, &sum) ? LLONG_MAX : sum;
}

static void report(long long steps, long long total)
{
    progress->steps = steps;
    rls_hook_sync();
    rlscope_report_progress(steps, total);
}

int rls_progress_get_source(void)
{
    return progress->source;
}

bool rls_progress_count_step(PyObject *environment, int source)
{
    long long count = 1;
    if (source == RLS_SOURCE_VECTOR_ENVIRONMENT && !read_number(environment, num_envs_name, &count))
        return false;
    if (source == progress->source)
        report(add_saturating(progress->steps, count), 0);
    return true;
}

bool rls_progress_read_trainer(PyObject *callback)
{
    RLS_OWNED *model = PyObject_GetAttr(callback, model_name);
    if (!model) {
        if (PyErr_ExceptionMatches(PyExc_Exception))
            PyErr_Clear();
        return !PyErr_Occurred();
    }
    long long done = -1, total = -1;
    if (!read_number(model, timesteps_name, &done) || !read_number(model, total_name, &total))
        return false;
    if (done >= 0 && progress->source == RLS_SOURCE_TRAINER) {
        done = add_saturating(progress->offset, done);
        report(done > progress->steps ? done : progress->steps,
               total < 0 ? 0 : add_saturating(progress->offset, total));
    }
    return true;
}

void rls_progress_extend_loop(void)
{
    if (progress->source > RLS_SOURCE_NOBODY && progress->source < RLS_SOURCE_TRAINER)
        report(progress->steps, 0);
}

bool rls_progress_add_object(PyObject *module)
{
    static PyMemberDef members[] = {
        {"source", T_INT, offsetof(Progress, source)},
        {"steps", T_LONGLONG, offsetof(Progress, steps)},
        {"offset", T_LONGLONG, offsetof(Progress, offset)},
        {NULL},
    };
    static PyType_Slot slots[] = {{Py_tp_members, members}, {0}};
    static PyType_Spec spec = {"rlscope._core.Progress", sizeof(Progress), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    num_envs_name = PyUnicode_InternFromString("num_envs");
    model_name = PyUnicode_InternFromString("model");
    timesteps_name = PyUnicode_InternFromString("num_timesteps");
    total_name = PyUnicode_InternFromString("_total_timesteps");
    RLS_OWNED *type = PyErr_Occurred() ? NULL : PyType_FromSpec(&spec);
    progress = type ? (Progress *)PyType_GenericAlloc((PyTypeObject *)type, 0) : NULL;
    return progress && PyModule_AddObjectRef(module, "progress", &progress->ob_base) == 0;
}
