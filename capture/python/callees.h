/* What the hook knows of each code object and built-in function, found out at its first call. */
#pragma once

#include "capture/python/core.h"

/* How a PyCFunctionObject begins in every version. */
typedef struct {
    PyObject ob_base;
    const PyMethodDef *definition;
} RlsBuiltin;

typedef struct {
    const void *key;  /* the code object, or the function's PyMethodDef */
    PyCFunction code; /* tells a PyMethodDef from an earlier one at its address */
    PyObject *kept;   /* the code object */
    PyObject *name;   /* to record it by: bytes, or a function of the frame; NULL to leave it out */
    bool skips;       /* with all that it calls */
    uint32_t category;
    uint32_t label, label_category; /* of its latest span */
} RlsCallee;

/* The arguments of record_functions(). */
typedef struct {
    PyObject *choose, *skip_tree;
    bool c_calls, active;
} RlsChoice;

extern RlsChoice rls_choice;

/* Valid until Python code next runs. NULL with an exception set, which the job must get. */
RlsCallee *rls_callees_find_code(PyObject *code);
RlsCallee *rls_callees_find_builtin(PyObject *function);
/* The label of a span for this call, or RLS_NO_LABEL, perhaps with such an exception. May run Python code. */
uint32_t rls_callees_label(RlsCallee *callee, uint32_t category, PyObject *frame);
void rls_callees_forget(void);
