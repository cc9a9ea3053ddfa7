#include "capture/python/progress.h"

#include <structmember.h>

#include "capture/python/call-hook.h"
#include "capture/recorder/spans.h"

/* Who counts, from the least informed to the best. */
typedef enum {
    SOURCE_HOOKS,
    SOURCE_TRAINER,
    SOURCE_SCRIPT,
} Source;

typedef struct {
    PyObject ob_base;
    Source source;
    char needs_update;
    bool is_left_to_script;
    long long steps, offset;
    PyObject *identify;
    RlsStepUnit unit; /* RLS_UNIT_NONE until the count has started */
} Progress;

RLS_HOT_DATA static Progress progress;
static PyObject *model_name, *timesteps_name, *total_name;

static long long add_saturating(long long first, long long second)
{
    long long sum;
    return __builtin_add_overflow(first, second, &sum) ? LLONG_MAX : sum;
}

static void report(long long steps, long long total)
{
    progress.steps = steps;
    rls_hook_sync();
    rls_report_steps(progress.unit, steps, total);
}

bool rls_progress_is_counted_here(void)
{
    return progress.source == SOURCE_HOOKS;
}

bool rls_progress_is_left_to_script(void)
{
    return progress.is_left_to_script;
}

void rls_progress_note_script(bool is_done)
{
    bool was_left = progress.is_left_to_script;
    progress.source = SOURCE_SCRIPT;
    progress.is_left_to_script = !is_done;
    rls_steps_await_first = false;
    if (was_left && is_done)
        rls_functions_refresh();
}

bool rls_progress_needs_update(void)
{
    return progress.needs_update;
}

Py_hash_t rls_progress_identify(PyObject *environment)
{
    RLS_OWNED *identify = Py_XNewRef(progress.identify);
    RLS_OWNED *name = identify ? rls_call_back(identify, NULL, &(RlsArguments){&environment, 1}) : NULL;
    return PyErr_Occurred() ? -1 : name && PyUnicode_CheckExact(name) ? PyObject_Hash(name) : 0;
}

void rls_progress_restart(RlsStepUnit unit, uint32_t first_step, uint32_t loop_start)
{
    progress.unit = unit;
    progress.steps = 0;
    rlscope_binding_restart_steps(unit, first_step, loop_start);
}

void rls_progress_report(long long steps)
{
    if (steps == progress.steps)
        rlscope_binding_mark_loop();
    else
        report(steps, 0);
}

void rls_progress_extend_loop(void)
{
    if (progress.unit != RLS_UNIT_NONE || !rls_progress_is_counted_here())
        rlscope_binding_mark_loop();
}

void rls_progress_report_trainer(long long done, long long total)
{
    if (progress.source != SOURCE_TRAINER)
        return;
    done = add_saturating(progress.offset, done);
    report(done > progress.steps ? done : progress.steps,
           total < 0 ? 0 : add_saturating(progress.offset, total));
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
    if (!rls_read_number(model, timesteps_name, &done) || !rls_read_number(model, total_name, &total))
        return false;
    if (done >= 0)
        rls_progress_report_trainer(done, total);
    return true;
}

static void forget(void)
{
    progress.source = SOURCE_HOOKS;
    progress.is_left_to_script = false;
    progress.steps = progress.offset = 0;
    progress.unit = RLS_UNIT_NONE;
    rls_steps_forget();
}

/* The child of a process that has progress serves that one, unless it shows that it trains. */
void rls_progress_follow_fork(void)
{
    if (progress.unit != RLS_UNIT_NONE || !rls_progress_is_counted_here())
        progress.needs_update = true;
    forget();
}

static PyObject *progress_forget(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(none))
{
    progress.needs_update = false;
    forget();
    Py_RETURN_NONE;
}

static PyObject *progress_begin_training(PyObject *Py_UNUSED(self), PyObject *args)
{
    const char *name;
    long long done, total;
    if (!PyArg_ParseTuple(args, "sLL:begin_training", &name, &done, &total))
        return NULL;
    RlsStepUnit unit = RLS_UNITS - 1;
    while (unit != RLS_UNIT_NONE && strcmp(name, rls_step_unit_get_name(unit)) != 0)
        unit--;
    if (unit == RLS_UNIT_NONE)
        return PyErr_Format(PyExc_ValueError, "'%s' is no unit of steps", name);
    if (rls_progress_is_counted_here() || (progress.source == SOURCE_TRAINER && unit != progress.unit)) {
        progress.source = SOURCE_TRAINER;
        rls_shortcuts_clear(); /* so that hooks which are now idle come off */
        rls_steps_hand_over(unit);
        rlscope_binding_note_trainer();
    }
    progress.offset = progress.steps - (done > 0 ? done : 0);
    rls_progress_report_trainer(done, total);
    Py_RETURN_NONE;
}

static PyObject *progress_report(PyObject *Py_UNUSED(self), PyObject *args)
{
    long long done, total;
    if (!PyArg_ParseTuple(args, "LL:report", &done, &total))
        return NULL;
    rls_progress_report_trainer(done, total);
    Py_RETURN_NONE;
}

static PyObject *progress_is_evaluating(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(none))
{
    return PyBool_FromLong(rls_steps_is_evaluating());
}

static PyObject *progress_add_updates(PyObject *Py_UNUSED(self), PyObject *args)
{
    PyObject *optimizer;
    long long count;
    if (!PyArg_ParseTuple(args, "OL:add_updates", &optimizer, &count))
        return NULL;
    rls_steps_add_updates(optimizer, count);
    Py_RETURN_NONE;
}

bool rls_progress_add_object(PyObject *module)
{
    static PyMemberDef members[] = {
        {"needs_update", T_BOOL, offsetof(Progress, needs_update)},
        {"identify", T_OBJECT_EX, offsetof(Progress, identify)},
        {NULL},
    };
    static PyMethodDef methods[] = {
        {"forget", progress_forget, METH_NOARGS},
        {"begin_training", progress_begin_training, METH_VARARGS},
        {"report", progress_report, METH_VARARGS},
        {"is_evaluating", progress_is_evaluating, METH_NOARGS},
        {"add_updates", progress_add_updates, METH_VARARGS},
        {NULL},
    };
    static PyType_Slot slots[] = {{Py_tp_members, members}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {
        "rlscope._core.Progress", sizeof(Progress), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    model_name = PyUnicode_InternFromString("model");
    timesteps_name = PyUnicode_InternFromString("num_timesteps");
    total_name = PyUnicode_InternFromString("_total_timesteps");
    RLS_OWNED *type = PyErr_Occurred() ? NULL : PyType_FromSpec(&spec);
    return rls_add_static_object(module, "progress", type, &progress.ob_base, sizeof progress);
}
