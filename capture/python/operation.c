/* The type Operation. */
#include "capture/python/progress.h"

#include <structmember.h>

typedef struct {
    PyObject ob_base;
    PyObject *name, *category;
    RlsMark mark;
} Operation;

PyTypeObject *rls_operation_type;

/* Frameworks test for a real coroutine function, which only Python can make. */
static const char wrap_async_source[] = "def wrap_async(function, operation):\n"
                                        "    import functools\n"
                                        "    @functools.wraps(function)\n"
                                        "    async def timed(*args, **kwargs):\n"
                                        "        with operation:\n"
                                        "            return await function(*args, **kwargs)\n"
                                        "    return timed\n";

const RlsMark *rls_operation_get_mark(PyObject *operation)
{
    return &((Operation *)operation)->mark;
}

RLS_RARE static PyObject *leave_with_exception(const RlsMark *mark)
{
    PyObject *kind, *error, *traceback;
    PyErr_Fetch(&kind, &error, &traceback);
    rls_stack_exit(mark);
    PyErr_Restore(kind, error, traceback);
    return NULL;
}

PyObject *rls_operation_leave(const RlsMark *mark, PyObject *result)
{
    if (RLS_UNLIKELY(!result))
        return leave_with_exception(mark);
    rls_stack_exit(mark);
    return result;
}

static bool find_label(PyObject *text, bool is_category, uint32_t *label)
{
    if (text == Py_None)
        return true;
    const char *what = is_category ? "category" : "name";
    if (!PyUnicode_Check(text))
        return PyErr_Format(PyExc_TypeError, "an operation's %s must be a str, not %R", what, text);
    RLS_OWNED *bytes = rls_encode(text);
    if (!bytes)
        return false;
    const char *chars = PyBytes_AsString(bytes);
    if (!*chars)
        return PyErr_Format(PyExc_ValueError, "an operation's %s must not be empty", what);
    *label = is_category ? rlscope_binding_label_call(chars, "") : rlscope_binding_label_operation(chars);
    return true;
}

static PyObject *operation_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"name",        "category",   "absorb",     "outermost", "weak",
                               "transparent", "incidental", "collective", NULL};
    PyObject *name, *category = Py_None;
    const char *collective = NULL;
    int absorb = 0, outermost = 0, weak = 0, transparent = 0, incidental = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|O$pppppz:Operation", keywords, &name, &category,
                                     &absorb, &outermost, &weak, &transparent, &incidental, &collective))
        return NULL;
    RlsMark mark = {.absorb = absorb,
                    .outermost = outermost,
                    .weak = weak,
                    .transparent = transparent,
                    .incidental = incidental};
    if (!find_label(name, false, &mark.label) || !find_label(category, true, &mark.category))
        return NULL;
    if (collective && mark.label)
        mark.collective = rlscope_binding_label_collective(mark.label, collective);
    unsigned meaning = rls_name_read_words(rlscope_binding_get_name(mark.label));
    mark.is_own = mark.label && !outermost && !weak;
    mark.idles = incidental && mark.label && strcmp(rlscope_binding_get_name(mark.label), "worker_idle") == 0;
    mark.evaluates = meaning & RLS_NAMED_EVALUATION;
    mark.updates = mark.is_own && meaning & RLS_NAMED_UPDATE;
    Operation *self = (Operation *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->name = Py_NewRef(name);
    self->category = Py_NewRef(category);
    self->mark = mark;
    return &self->ob_base;
}

static void operation_dealloc(Operation *self)
{
    Py_DECREF(self->name);
    Py_DECREF(self->category);
    PyObject_Free(self);
    Py_DECREF(rls_operation_type);
}

static PyObject *operation_repr(Operation *self)
{
    return PyUnicode_FromFormat("Operation(%R, %R)", self->name, self->category);
}

static PyObject *operation_enter(PyObject *self, PyObject *Py_UNUSED(none))
{
    rls_stack_enter(rls_operation_get_mark(self));
    return Py_NewRef(self);
}

static PyObject *operation_exit(PyObject *self, PyObject *const *Py_UNUSED(args), Py_ssize_t Py_UNUSED(count))
{
    rls_stack_exit(rls_operation_get_mark(self));
    Py_RETURN_NONE;
}

static PyObject *operation_get_new_args(PyObject *object, PyObject *Py_UNUSED(none))
{
    const Operation *self = (Operation *)object;
    return Py_BuildValue("(OO){sisisisisi}", self->name, self->category, "absorb", self->mark.absorb,
                         "outermost", self->mark.outermost, "weak", self->mark.weak, "transparent",
                         self->mark.transparent, "incidental", self->mark.incidental);
}

static PyObject *wrap_async(PyObject *function, PyObject *operation)
{
    RLS_OWNED *code = Py_CompileString(wrap_async_source, "<rlscope>", Py_file_input);
    RLS_OWNED *globals = code ? Py_BuildValue("{sO}", "__builtins__", PyEval_GetBuiltins()) : NULL;
    RLS_OWNED *done = globals ? PyEval_EvalCode(code, globals, globals) : NULL;
    return done ? PyObject_CallFunctionObjArgs(PyDict_GetItemString(globals, "wrap_async"), function,
                                               operation, NULL)
                : NULL;
}

static PyObject *operation_call(PyObject *self, PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"", NULL};
    PyObject *function;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O:Operation", keywords, &function))
        return NULL;
    RLS_OWNED *test = rls_import("inspect", "iscoroutinefunction");
    RLS_OWNED *is_async = test ? PyObject_CallFunctionObjArgs(test, function, NULL) : NULL;
    if (!is_async)
        return NULL;
    return is_async == Py_True ? wrap_async(function, self) : rls_wrapper_new(function, self, Py_None);
}

bool rls_operation_add_type(PyObject *module)
{
    static PyMethodDef methods[] = {
        {"__enter__", operation_enter, METH_NOARGS},
        {"__exit__", (PyCFunction)(void (*)(void))operation_exit, METH_FASTCALL},
        {"__getnewargs_ex__", operation_get_new_args, METH_NOARGS},
        {NULL},
    };
    static PyMemberDef members[] = {
        {"name", T_OBJECT, offsetof(Operation, name), READONLY},
        {"category", T_OBJECT, offsetof(Operation, category), READONLY},
        {NULL},
    };
    static PyType_Slot slots[] = {
        {Py_tp_doc, "Times a block, or as a decorator a function."},
        {Py_tp_new, operation_new},
        {Py_tp_dealloc, operation_dealloc},
        {Py_tp_repr, operation_repr},
        {Py_tp_call, operation_call},
        {Py_tp_methods, methods},
        {Py_tp_members, members},
        {0},
    };
    static PyType_Spec spec = {"rlscope._core.Operation", sizeof(Operation), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    rls_operation_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return rls_operation_type && PyModule_AddType(module, rls_operation_type) == 0;
}
