/* The type Wrapper: a callable inside an Operation. */
#include "capture/python/call-hook.h"

#include <dlfcn.h>
#include <structmember.h>

/* Outside the limited API of 3.10, but alike in every version that we serve. */
#define HAVE_VECTORCALL (1UL << 11)
PyAPI_FUNC(PyObject *) PyMethod_New(PyObject *function, PyObject *instance);

typedef struct {
    PyObject ob_base;
    PyObject *function, *operation;
    PyObject *before; /* may be None */
    PyObject *dict, *weak_references;
    RlsVectorcall *vectorcall;
} Wrapper;

static PyTypeObject *wrapper_type;
static RlsVectorcall *call_vector; /* NULL before 3.11, where calls go through tuples */

static PyObject *wrapper_vectorcall(PyObject *object, PyObject *const *args, size_t count,
                                    PyObject *keywords);

PyObject *rls_wrapper_new(PyObject *function, PyObject *operation, PyObject *before)
{
    if (!PyCallable_Check(function) && !PyType_GetSlot(Py_TYPE(function), Py_tp_descr_get))
        return PyErr_Format(PyExc_TypeError, "%R cannot be wrapped, as it is not callable", function);
    if (Py_TYPE(operation) != rls_operation_type)
        return PyErr_Format(PyExc_TypeError, "a function can be wrapped only in an Operation");
    Wrapper *self = (Wrapper *)PyType_GenericAlloc(wrapper_type, 0);
    if (!self)
        return NULL;
    self->function = Py_NewRef(function);
    self->operation = Py_NewRef(operation);
    self->before = Py_NewRef(before);
    self->vectorcall = call_vector ? wrapper_vectorcall : NULL;
    return &self->ob_base;
}

static PyObject *wrapper_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *Py_UNUSED(kwargs))
{
    PyObject *function, *operation, *before;
    if (!PyArg_ParseTuple(args, "OOO:Wrapper", &function, &operation, &before))
        return NULL;
    return rls_wrapper_new(function, operation, before);
}

static int wrapper_traverse(Wrapper *self, visitproc visit, void *arg)
{
    Py_VISIT(wrapper_type);
    Py_VISIT(self->function);
    Py_VISIT(self->before);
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
    Py_DECREF(self->before);
    Py_XDECREF(self->dict);
    PyObject_GC_Del(self);
    Py_DECREF(wrapper_type);
}

/* Sets entered to the mark that it entered, if any. */
static inline bool enter(const Wrapper *self, const RlsMark **entered)
{
    if (self->before != Py_None && rls_records(RLS_RECORDS_PROGRESS)) {
        RLS_OWNED *done = PyObject_CallNoArgs(self->before);
        if (!done)
            return false;
    }
    const RlsMark *mark = rls_operation_get_mark(self->operation);
    *entered = rls_stack_needs(mark) ? mark : NULL;
    if (*entered)
        rls_stack_enter(mark);
    return true;
}

static inline PyObject *leave(const RlsMark *entered, PyObject *result)
{
    return entered ? rls_operation_leave(entered, result) : result;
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
    if (rls_function_check(innermost) && instance && instance != Py_None)
        return PyMethod_New(&self->ob_base, instance);
    descrgetfunc bind = PyType_GetSlot(type, Py_tp_descr_get);
    RLS_OWNED *bound = bind ? bind(self->function, instance, owner) : Py_NewRef(self->function);
    if (bound == self->function)
        return Py_NewRef(self);
    return bound ? rls_wrapper_new(bound, self->operation, self->before) : NULL;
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
    return Py_BuildValue("O(OOO)", wrapper_type, self->function, self->operation, self->before);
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
    call_vector = dlsym(RTLD_DEFAULT, "PyObject_Vectorcall");
    wrapper_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return wrapper_type && PyModule_AddType(module, wrapper_type) == 0;
}
