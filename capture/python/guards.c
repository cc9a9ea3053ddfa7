/* os._exit(), which ends every multiprocessing child, skips the C library's exit handlers, and
 * signal.signal() can take the sampler's signal. Both stay the objects that they were, and only the C
 * function behind each changes, so the job cannot tell. */
#include "capture/python/core.h"

#include "capture/python/callees.h"

typedef PyObject *Positional(PyObject *module, PyObject *const *args, Py_ssize_t count);
typedef PyObject *WithKeywords(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords);

static WithKeywords *original_exit;
static Positional *original_signal;

/* Without a status that it can use, the call only raises. */
static PyObject *stop_and_exit(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    if (count + (keywords ? PyTuple_Size(keywords) : 0) == 1 && PyLong_Check(args[0]))
        rlscope_binding_stop();
    return original_exit(module, args, count, keywords);
}

static PyObject *yield_and_set_handler(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    int overflow;
    if (count > 0 && PyLong_Check(args[0]))
        rlscope_binding_yield_signal((int)PyLong_AsLongAndOverflow(args[0], &overflow));
    return original_signal(module, args, count);
}

/* Returns the function that was there. One that is not as expected, as the job has replaced it, stays. */
static PyCFunction redirect(const char *module, const char *name, int flags, PyMethodDef *copy,
                            PyCFunction guard)
{
    RLS_OWNED *function = rls_import(module, name);
    PyErr_Clear();
    if (!function || !PyCFunction_CheckExact(function) || PyCFunction_GetFlags(function) != flags)
        return NULL;
    RlsBuiltin *builtin = (RlsBuiltin *)function;
    *copy = *builtin->definition;
    PyCFunction original = copy->ml_meth;
    copy->ml_meth = guard;
    builtin->definition = copy;
    return original;
}

#define CAST(TYPE, FUNCTION) ((TYPE)(void (*)(void))(FUNCTION))

void rls_guards_install(void)
{
    static PyMethodDef exit_definition, signal_definition;
    /* Importing _signal also has it note each disposition, before any is ours. */
    if (!original_signal)
        original_signal = CAST(Positional *, redirect("_signal", "signal", METH_FASTCALL, &signal_definition,
                                                      CAST(PyCFunction, yield_and_set_handler)));
    if (!original_exit)
        original_exit = CAST(WithKeywords *, redirect("posix", "_exit", METH_FASTCALL | METH_KEYWORDS,
                                                      &exit_definition, CAST(PyCFunction, stop_and_exit)));
    rlscope_binding_guard_sigterm();
}
