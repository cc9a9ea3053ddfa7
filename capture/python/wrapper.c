/* The type Wrapper: a callable inside an Operation. */
#include "capture/python/core.h"

#include <dlfcn.h>
#include <structmember.h>

/* Outside the limited API of 3.10, but alike in every version that we serve. */
#define HAVE_VECTORCALL (1UL << 11)
typedef PyObject *Vectorcall(PyObject *callable, PyObject *const *args, size_t count, PyObject *keywords);
PyAPI_FUNC(PyObject *) PyMethod_New(PyObject *function, PyObject *instance);

typedef struct {
    PyObject ob_base;
    PyObject *function, *operation;
    PyObject *test, *otherwise; /* may be None */
    PyObject *dict, *weak_references;
    Vectorcall *vectorcall;
} Wrapper;

static PyTypeObject *wrapper_type;
static PyObject *function_type;
static Vectorcall *call_vector; /* NULL before 3.11, where calls go through tuples */

static PyObject *wrapper_vectorcall(PyObject *object, PyObject *const *args, size_t count,
                                    PyObject *keywords);

PyObject *rls_wrapper_new(PyObject *function, PyObject *operation, PyObject *test, PyObject *otherwise)
{
    if (!PyCallable_Check(function) && !PyType_GetSlot(Py_TYPE(function), Py_tp_descr_get))
        return PyErr_Format(PyExc_TypeError, "%R cannot be wrapped, as it is not callable", function);
    if (Py_TYPE(operation) != rls_operation_type ||
        (otherwise != Py_None && Py_TYPE(otherwise) != rls_operation_type))
        return PyErr_Format(PyExc_TypeError, "a function can be wrapped only in an Operation");
    Wrapper *self = (Wrapper *)PyType_GenericAlloc(wrapper_type, 0);
    if (!self)
        return NULL;
    self->function = Py_NewRef(function);
    self->operation = Py_NewRef(operation);
    self->test = Py_NewRef(test);
    self->otherwise = Py_NewRef(otherwise);
    self->vectorcall = call_vector ? wrapper_vectorcall : NULL;
    return &self->ob_base;
}

static PyObject *wrapper_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *Py_UNUSED(kwargs))
{
    PyObject *function, *operation, *test, *otherwise;
    if (!PyArg_ParseTuple(args, "OOOO:Wrapper", &function, &operation, &test, &otherwise))
        return NULL;
    return rls_wrapper_new(function, operation, test, otherwise);
}

static int wrapper_traverse(Wrapper *self, visitproc visit, void *arg)
{
    Py_VISIT(wrapper_type);
    Py_VISIT(self->function);
    Py_VISIT(self->test);
    Py_VISIT(self->dict);
    return 0;
}

static void wrapper_dealloc(Wrapper *self)
{
    PyObject_GC_UnTrack(self);
    if (self->weak_references)
        PyObject_ClearWeakRefs(&self->ob_base);
    Py_DECREF(self->function);
    Py_DECREF(self->operation);
    Py_DECREF(self->test);
    Py_DECREF(self->otherwise);
    Py_XDECREF(self->dict);
    PyObject_GC_Del(self);
    Py_DECREF(wrapper_type);
}

static inline const RlsMark *find_mark(PyObject *operation)
{
    const RlsMark *mark = operation == Py_None ? NULL : rls_operation_get_mark(operation);
    return mark && rls_stack_needs(mark) ? mark : NULL;
}

/* Sets entered to the mark that it entered, if any. Most calls need none: they are a model's inner layers, or
 * an environment's inner wrappers. */
static inline bool enter(const Wrapper *self, const RlsMark **entered)
{
    *entered = find_mark(self->operation);
    if (self->test != Py_None && rls_records(RLS_RECORDS_PROGRESS)) {
        const RlsMark *otherwise = find_mark(self->otherwise);
        if (self->otherwise != Py_None && !*entered && !otherwise)
            return true;
        RLS_OWNED *answer = PyObject_CallNoArgs(self->test);
        int truth = answer ? PyObject_IsTrue(answer) : -1;
        if (truth < 0)
            return false;
        *entered = truth ? *entered : otherwise;
    }
    if (*entered)
        rls_stack_enter(*entered);
    return true;
}

static inline PyObject *leave(const RlsMark *entered, PyObject *result)
{
    if (!entered)
        return result;
    PyObject *kind = NULL, *error = NULL, *traceback = NULL;
    if (!result)
        PyErr_Fetch(&kind, &error, &traceback);
    rls_stack_exit(entered);
    if (!result)
        PyErr_Restore(kind, error, traceback);
    return result;
}

static PyObject *wrapper_call(Wrapper *self, PyObject *args, PyObject *kwargs)
{
    const RlsMark *entered;
    return enter(self, &entered) ? leave(entered, PyObject_Call(self->function, args, kwargs)) : NULL;
}

static PyObject *wrapper_vectorcall(PyObject *object, PyObject *const *args, size_t count, PyObject *keywords)
{
    const Wrapper *self = (Wrapper *)object;
    const RlsMark *entered;
    return enter(self, &entered) ? leave(entered, call_vector(self->function, args, count, keywords)) : NULL;
}

static PyObject *wrapper_bind(Wrapper *self, PyObject *instance, PyObject *owner)
{
    PyTypeObject *type = Py_TYPE(self->function);
    PyObject *innermost = self->function;
    while (Py_TYPE(innermost) == wrapper_type)
        innermost = ((const Wrapper *)innermost)->function;
    if (Py_TYPE(innermost) == (PyTypeObject *)function_type && instance && instance != Py_None)
        return PyMethod_New(&self->ob_base, instance);
    descrgetfunc bind = PyType_GetSlot(type, Py_tp_descr_get);
    RLS_OWNED *bound = bind ? bind(self->function, instance, owner) : Py_NewRef(self->function);
    if (bound == self->function)
        return Py_NewRef(self);
    return bound ? rls_wrapper_new(bound, self->operation, self->test, self->otherwise) : NULL;
}

static PyObject *wrapper_get_attribute(Wrapper *self, PyObject *name)
{
    if (PyUnicode_CompareWithASCIIString(name, "__wrapped__") == 0)
        return Py_NewRef(self->function);
    /* The type has these too, and would hide the function's. */
    bool hidden = PyUnicode_CompareWithASCIIString(name, "__doc__") == 0 ||
                  PyUnicode_CompareWithASCIIString(name, "__module__") == 0;
    if (!hidden || (self->dict && PyDict_GetItem(self->dict, name))) {
        PyObject *own = PyObject_GenericGetAttr(&self->ob_base, name);
        if (own || !PyErr_ExceptionMatches(PyExc_AttributeError))
            return own;
        PyErr_Clear();
    }
    return PyObject_GetAttr(self->function, name);
}

static PyObject *wrapper_repr(Wrapper *self)
{
    return PyUnicode_FromFormat("<%R in %R>", self->function, self->operation);
}

/* Pickled by name if that leads here, as a function is, and else by value. */
static PyObject *wrapper_reduce(PyObject *object, PyObject *Py_UNUSED(none))
{
    const Wrapper *self = (Wrapper *)object;
    RLS_OWNED *resolve = rls_import("pkgutil", "resolve_name");
    RLS_OWNED *module = resolve ? PyObject_GetAttrString(object, "__module__") : NULL;
    RLS_OWNED *name = module ? PyObject_GetAttrString(object, "__qualname__") : NULL;
    RLS_OWNED *found =
        name ? PyObject_CallFunction(resolve, "N", PyUnicode_FromFormat("%S:%S", module, name)) : NULL;
    if (name && found == object)
        return Py_NewRef(name);
    PyErr_Clear();
    return Py_BuildValue("O(OOOO)", wrapper_type, self->function, self->operation, self->test,
                         self->otherwise);
}

bool rls_wrapper_add_type(PyObject *module)
{
    static PyMethodDef methods[] = {{"__reduce__", wrapper_reduce, METH_NOARGS}, {NULL}};
    static PyGetSetDef getters[] = {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {NULL}};
    static PyMemberDef members[] = {
        {"__dictoffset__", T_PYSSIZET, offsetof(Wrapper, dict), READONLY},
        {"__vectorcalloffset__", T_PYSSIZET, offsetof(Wrapper, vectorcall), READONLY},
        {"__weaklistoffset__", T_PYSSIZET, offsetof(Wrapper, weak_references), READONLY},
        {NULL},
    };
    static PyType_Slot slots[] = {
        {Py_tp_new, wrapper_new},
        {Py_tp_traverse, wrapper_traverse},
        {Py_tp_dealloc, wrapper_dealloc},
        {Py_tp_call, wrapper_call},
        {Py_tp_descr_get, wrapper_bind},
        {Py_tp_getattro, wrapper_get_attribute},
        {Py_tp_repr, wrapper_repr},
        {Py_tp_methods, methods},
        {Py_tp_members, members},
        {Py_tp_getset, getters},
        {0},
    };
    static PyType_Spec spec = {
        "rlscope._core.Wrapper", sizeof(Wrapper), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE | HAVE_VECTORCALL, slots};
    function_type = rls_import("types", "FunctionType");
    call_vector = dlsym(RTLD_DEFAULT, "PyObject_Vectorcall");
    wrapper_type = function_type ? (PyTypeObject *)PyType_FromSpec(&spec) : NULL;
    return wrapper_type && PyModule_AddType(module, wrapper_type) == 0;
}
