/* The type Hook, and the functions that make one. */
#include "capture/python/call-hook-private.h"
#include "capture/python/progress.h"

static const char *const effect_names[RLS_NAMED_EFFECTS] = {
    [RLS_EFFECT_NONE] = "",
    [RLS_EFFECT_COUNT_STEP] = "count_step",
    [RLS_EFFECT_COUNT_VECTOR_STEP] = "count_vector_step",
    [RLS_EFFECT_COUNT_NO_STEPS] = "count_no_steps",
    [RLS_EFFECT_NOTE_RESET] = "note_reset",
    [RLS_EFFECT_COUNT_OPTIMIZER_STEP] = "count_optimizer_step",
    [RLS_EFFECT_NOTE_NEW_OPTIMIZER] = "note_new_optimizer",
    [RLS_EFFECT_EVALUATE] = "evaluate",
    [RLS_EFFECT_READ_TRAINER] = "read_trainer",
    [RLS_EFFECT_COUNT_BATCH] = "count_batch",
    [RLS_EFFECT_EXTEND_LOOP] = "extend_loop",
    [RLS_EFFECT_TRAIN] = "train",
    [RLS_EFFECT_COMPILE] = "compile",
    [RLS_EFFECT_RUN_COMPILED] = "run_compiled",
    [RLS_EFFECT_NOTE_TRACED] = "note_traced",
    [RLS_EFFECT_STAGE] = "stage",
    [RLS_EFFECT_AWAIT_WORK] = "await_work",
};

static PyTypeObject *hook_type;

static int find_name(const char *const *names, int count, const char *name)
{
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    PyErr_Format(PyExc_ValueError, "'%s' is not one of the choices", name);
    return -1;
}

static PyObject *keep(PyObject *object)
{
    return object == Py_None ? NULL : Py_NewRef(object);
}

static bool is_operation_or_none(PyObject *object)
{
    return object == Py_None || Py_TYPE(object) == rls_operation_type;
}

static PyObject *core_timing_hook(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"operation", "test", "otherwise", "within", "choose", "wrap", "inner", NULL};
    PyObject *operation, *test = Py_None, *otherwise = Py_None, *within = Py_None, *choose = Py_None,
                         *wrap = Py_None;
    int inner = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O!|$OOOOOp:timing_hook", keywords, rls_operation_type,
                                     &operation, &test, &otherwise, &within, &choose, &wrap, &inner))
        return NULL;
    if (!is_operation_or_none(otherwise) || !is_operation_or_none(within))
        return PyErr_Format(PyExc_TypeError, "otherwise and within must be Operations");
    RlsCallHook *self = (RlsCallHook *)PyType_GenericAlloc(hook_type, 0);
    if (!self)
        return NULL;
    self->operation = keep(operation);
    self->test = keep(test);
    self->otherwise = keep(otherwise);
    self->within = keep(within);
    self->choose = keep(choose);
    self->wrap = keep(wrap);
    self->inner = inner;
    return &self->ob_base;
}

static PyObject *core_watching_hook(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {
        "effect", "before",           "after", "wrap", "size", "once_per_class", "not_from",
        "inner",  "finds_operations", NULL};
    PyObject *before = Py_None, *after = Py_None, *wrap = Py_None, *size = Py_None, *not_from = Py_None;
    const char *effect_name = "";
    int once_per_class = 0, inner = 0, finds_operations = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|s$OOOOpOpp:watching_hook", keywords, &effect_name,
                                     &before, &after, &wrap, &size, &once_per_class, &not_from, &inner,
                                     &finds_operations))
        return NULL;
    if (not_from != Py_None && !PyUnicode_Check(not_from))
        return PyErr_Format(PyExc_TypeError, "not_from must be a str");
    int effect = find_name(effect_names, RLS_NAMED_EFFECTS, effect_name);
    RLS_OWNED *classes = effect >= 0 && once_per_class ? PySet_New(NULL) : NULL;
    RlsCallHook *self = PyErr_Occurred() ? NULL : (RlsCallHook *)PyType_GenericAlloc(hook_type, 0);
    if (!self)
        return NULL;
    self->before = keep(before);
    self->after = keep(after);
    self->wrap = keep(wrap);
    self->size = keep(size);
    self->not_from = keep(not_from);
    self->classes = Py_XNewRef(classes);
    self->effect = effect;
    self->finds_operations = finds_operations;
    self->inner = inner;
    return &self->ob_base;
}

static PyObject *core_dispatching_hook(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *function = NULL, *operation = NULL;
    if (!PyArg_ParseTuple(args, "|OO!:dispatching_hook", &function, rls_operation_type, &operation))
        return NULL;
    RlsCallHook *self = (RlsCallHook *)PyType_GenericAlloc(hook_type, 0);
    if (!self)
        return NULL;
    self->function = Py_XNewRef(function);
    self->own_operation = Py_XNewRef(operation);
    self->effect = RLS_EFFECT_DISPATCH;
    return &self->ob_base;
}

static void hook_dealloc(RlsCallHook *self)
{
    PyObject *owned[] = {self->operation, self->test,     self->otherwise,    self->within,   self->before,
                         self->after,     self->classes,  self->choose,       self->not_from, self->wrap,
                         self->size,      self->function, self->own_operation};
    for (size_t i = 0; i < sizeof owned / sizeof(PyObject *); i++)
        Py_XDECREF(owned[i]);
    for (int i = 0; i < RLS_MOST_IGNORED; i++)
        Py_XDECREF(self->ignored[i]);
    PyObject_Free(self);
    Py_DECREF(hook_type);
}

static PyObject *hook_attach(PyObject *self, PyObject *args)
{
    static const char *const names[] = {"anyhow", "from_c", "untraced"};
    PyObject *function;
    int prevails = 0;
    const char *name = names[RLS_CALLED_ANYHOW];
    if (!PyArg_ParseTuple(args, "O|sp:attach", &function, &name, &prevails))
        return NULL;
    if (!rls_function_check(function) &&
        !(rls_call_hook_is_dispatching((RlsCallHook *)self) && rls_function_check_compiled(function)))
        return PyErr_Format(PyExc_TypeError, "%R is not a Python function", function);
    int called = find_name(names, sizeof names / sizeof *names, name);
    if (called < 0 || !rls_functions_attach(function, (RlsCallHook *)self, called, prevails))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *hook_detach(PyObject *self, PyObject *Py_UNUSED(none))
{
    rls_functions_detach((RlsCallHook *)self);
    Py_RETURN_NONE;
}

bool rls_call_hook_add_type(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"timing_hook", RLS_WITH_KEYWORDS(core_timing_hook)},
        {"watching_hook", RLS_WITH_KEYWORDS(core_watching_hook)},
        {"dispatching_hook", core_dispatching_hook, METH_VARARGS},
        {NULL},
    };
    static PyMethodDef methods[] = {
        {"attach", hook_attach, METH_VARARGS},
        {"detach", hook_detach, METH_NOARGS},
        {NULL},
    };
    static PyType_Slot slots[] = {{Py_tp_dealloc, hook_dealloc}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {
        "rlscope._core.Hook", sizeof(RlsCallHook), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    rls_call_back_prepare();
    hook_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return hook_type && PyModule_AddType(module, hook_type) == 0 &&
           PyModule_AddFunctions(module, functions) == 0 && rls_function_prepare(module) &&
           rls_progress_add_object(module) && rls_batches_add_object(module) &&
           rls_dispatch_add_functions(module) && rls_builtin_hook_add_functions(module);
}
