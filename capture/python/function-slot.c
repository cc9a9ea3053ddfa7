/* Reaches the vectorcall slot of a function, and the buffer slot of a type, which the limited API hides.
 *
 * In Python 3.11 a hooked function gets a subtype. isinstance() and __class__ do not show it, but type()
 * and PyFunction_Check() do. That version also misses a call of super().__call__(x) without * or **, so a
 * module that overrides __call__ in this way is timed only in its layers. */
#include <dlfcn.h>
#include <stddef.h>

#include "capture/python/call-hook.h"

#define TYPE_HAS_VECTORCALL (1UL << 11)
#define TYPE_IS_READY (1UL << 12)
#define TYPE_HAS_VERSION (1UL << 19)

/* PyTypeObject in Python 3.11. As far as flags, it is alike in every version that we serve. */
typedef struct {
    PyVarObject ob_base;
    const char *name;
    Py_ssize_t basicsize, itemsize;
    void *dealloc;
    Py_ssize_t vectorcall_offset;
    void *getattr_to_setattro[12];
    RlsGetBuffer **as_buffer; /* its first member */
    unsigned long flags;
    void *doc_to_iternext[7];
    PyMethodDef *methods;
    void *members;
    PyGetSetDef *getset;
    PyTypeObject *base;
    PyObject *dict;
    void *descr_get_to_is_gc[8];
    PyObject *bases, *mro, *cache, *subclasses, *weaklist;
    void *del;
    unsigned version_tag;
    void *finalize, *vectorcall;
} TypeLayout;

PyAPI_DATA(PyTypeObject) PyFunction_Type;

RLS_HOT_DATA static TypeLayout subtype_layout;
static PyTypeObject *subtype;                         /* NULL but in 3.11 */
static void (*set_call)(PyObject *, RlsVectorcall *); /* NULL before 3.12 */

static RlsVectorcall **find_slot(PyObject *function)
{
    Py_ssize_t offset;
    memcpy(&offset, (char *)Py_TYPE(function) + offsetof(TypeLayout, vectorcall_offset), sizeof offset);
    return (RlsVectorcall **)((char *)function + offset);
}

RlsGetBuffer **rls_type_find_buffer_slot(PyObject *type)
{
    RlsGetBuffer **slot;
    memcpy((void *)&slot, (char *)type + offsetof(TypeLayout, as_buffer), sizeof slot);
    return slot;
}

static PyObject *subtype_get_class(PyObject *Py_UNUSED(self), void *Py_UNUSED(closure))
{
    return Py_NewRef((PyObject *)&PyFunction_Type);
}

/* A name makes pickle save a reference, and copy give the function itself, as they do for any function. */
static PyObject *subtype_reduce(PyObject *self, PyObject *Py_UNUSED(none))
{
    return PyObject_GetAttrString(self, "__qualname__");
}

/* A copy of the type function, since that allows no subclass. Being static, it needs no reference counts. */
static bool make_subtype(void)
{
    static PyMethodDef methods[] = {{"__reduce__", subtype_reduce, METH_NOARGS}, {NULL}};
    static PyGetSetDef getters[] = {{"__class__", subtype_get_class}, {NULL}};
    TypeLayout *layout = &subtype_layout;
    memcpy(layout, &PyFunction_Type, sizeof *layout);
    layout->flags &= ~(TYPE_IS_READY | TYPE_HAS_VERSION);
    layout->methods = methods;
    layout->getset = getters;
    layout->base = &PyFunction_Type;
    layout->dict = layout->bases = layout->mro = layout->cache = layout->subclasses = layout->weaklist = NULL;
    layout->version_tag = 0;
    subtype = (PyTypeObject *)layout;
    return PyType_Ready(subtype) == 0;
}

bool rls_function_prepare(PyObject *module)
{
    set_call = dlsym(RTLD_DEFAULT, "PyFunction_SetVectorcall");
    /* A debug build asserts the exact type. */
    bool is_wanted =
        strncmp(Py_GetVersion(), "3.11.", strlen("3.11.")) == 0 && !PySys_GetObject("gettotalrefcount");
    if (is_wanted && !subtype && !make_subtype())
        return false;
    return PyModule_AddObjectRef(module, "FUNCTION_SUBTYPE", subtype ? (PyObject *)subtype : Py_None) == 0;
}

bool rls_function_check(PyObject *object)
{
    return Py_TYPE(object) == &PyFunction_Type || Py_TYPE(object) == subtype;
}

bool rls_function_check_compiled(PyObject *object)
{
    unsigned long wanted = TYPE_HAS_VECTORCALL | Py_TPFLAGS_HEAPTYPE;
    return (PyType_GetFlags(Py_TYPE(object)) & wanted) == wanted && !PyType_Check(object) &&
           *find_slot(object);
}

RlsVectorcall *rls_function_get_call(PyObject *function)
{
    return *find_slot(function);
}

void rls_function_redirect(PyObject *function, RlsVectorcall *call)
{
    if (set_call && rls_function_check(function))
        set_call(function, call); /* which also drops the calls that the interpreter has specialised */
    else
        *find_slot(function) = call;
}

void rls_function_restore(PyObject *function, RlsVectorcall *original)
{
    *find_slot(function) = original;
}

void rls_function_set_subtype(PyObject *function, bool wanted)
{
    if (subtype && rls_function_check(function))
        Py_SET_TYPE(function, wanted ? subtype : &PyFunction_Type);
}
