/* The object `batches`, which takes a trainer's progress from a counter of its own after each batch. */
#include "capture/python/call-hook.h"
#include "capture/python/progress.h"

#include <structmember.h>

typedef struct {
    PyObject ob_base;
    PyObject *tracker, *plan; /* NULL or None until they are set */
    long long steps, total, completed;
} Batches;

RLS_HOT_DATA static Batches batches;
RLS_HOT_DATA static PyObject *completed_name;

bool rls_batches_count(PyObject *owner)
{
    RLS_OWNED *tracker = Py_XNewRef(batches.tracker);
    long long completed = batches.completed;
    if (tracker && tracker != Py_None && !rls_read_number(tracker, completed_name, &completed))
        return false;
    if (completed <= batches.completed)
        return true;
    batches.completed = completed;
    batches.steps++;
    if (!(batches.steps & (batches.steps - 1)) && batches.plan) {
        RLS_OWNED *plan = Py_NewRef(batches.plan);
        Py_XDECREF(rls_call_back(plan, NULL, &(RlsArguments){&owner, 1}));
        if (PyErr_Occurred())
            return false;
    }
    rls_progress_report_trainer(batches.steps, batches.total);
    return true;
}

bool rls_batches_add_object(PyObject *module)
{
    static PyMemberDef members[] = {
        {"tracker", T_OBJECT, offsetof(Batches, tracker)},
        {"plan", T_OBJECT_EX, offsetof(Batches, plan)},
        {"steps", T_LONGLONG, offsetof(Batches, steps)},
        {"total", T_LONGLONG, offsetof(Batches, total)},
        {"completed", T_LONGLONG, offsetof(Batches, completed)},
        {NULL},
    };
    static PyType_Slot slots[] = {{Py_tp_members, members}, {0}};
    static PyType_Spec spec = {
        "rlscope._core.Batches", sizeof(Batches), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    completed_name = PyUnicode_InternFromString("completed");
    RLS_OWNED *type = completed_name ? PyType_FromSpec(&spec) : NULL;
    return rls_add_static_object(module, "batches", type, &batches.ob_base, sizeof batches);
}
