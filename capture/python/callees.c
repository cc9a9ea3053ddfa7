#include "capture/python/callees.h"

#include "capture/python/thread.h"

/* Open addressing. When half of the slots are taken, the table starts afresh. */
#define SLOT_BITS 15
#define SLOTS (1 << SLOT_BITS)

RlsChoice rls_choice;

static RlsCallee slots[SLOTS];
static size_t taken;

/* The standard library's functions that wait, by __qualname__. */
static const char *const waits[] = {
    "sleep",
    "select",
    "poll.poll",
    "epoll.poll",
    "read",
    "lock.acquire",
    "RLock.acquire",
    "SemLock.acquire",
    "SemLock.__enter__",
    "SimpleQueue.get",
    "socket._accept",
    "socket.connect",
    "socket.recv",
    "socket.recv_into",
    "socket.recvfrom",
    "socket.recvmsg",
    "wait",
    "wait3",
    "wait4",
    "waitid",
    "waitpid",
    "system",
    "pause",
    "sigwait",
    "sigtimedwait",
    "input",
    "flock",
    "fsync",
    "fdatasync",
    "_SSLSocket.read",
    "_ThreadHandle.join",
};

static void empty(RlsCallee *slot)
{
    RlsCallee old = *slot;
    *slot = (RlsCallee){0};
    taken--;
    Py_XDECREF(old.kept);
    Py_XDECREF(old.name);
}

void rls_callees_forget(void)
{
    for (size_t i = 0; i < SLOTS && taken; i++)
        if (slots[i].key)
            empty(&slots[i]);
}

static inline RlsCallee *find_slot(const void *key)
{
    size_t i = (uint64_t)(uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
    while (slots[i].key && slots[i].key != key)
        i = (i + 1) % SLOTS;
    return &slots[i];
}

static RlsCallee *store(RlsCallee callee)
{
    if (taken >= SLOTS / 2)
        rls_callees_forget();
    RlsCallee *slot;
    while ((slot = find_slot(callee.key))->key)
        empty(slot);
    taken++;
    *slot = callee;
    return slot;
}

/* A fault in the caller's function must not stop the job, but Ctrl-C and the like must. */
static bool forgive(PyObject *culprit)
{
    static bool shown;
    if (!PyErr_ExceptionMatches(PyExc_Exception))
        return false;
    if (!shown)
        PyErr_WriteUnraisable(culprit);
    shown = true;
    PyErr_Clear();
    return true;
}

static bool ask(RlsCallee *callee, PyObject *subject)
{
    RLS_OWNED *choose = Py_NewRef(rls_choice.choose);
    RLS_OWNED *answer = PyObject_CallFunctionObjArgs(choose, subject, NULL);
    if (!answer)
        return forgive(choose);
    callee->skips = answer == rls_choice.skip_tree;
    if (answer == Py_None || callee->skips)
        return true;
    callee->name = PyCallable_Check(answer) ? Py_NewRef(answer) : rls_encode(answer);
    return callee->name || forgive(choose);
}

RlsCallee *rls_callees_find_code(PyObject *code)
{
    RlsCallee *slot = find_slot(code);
    if (slot->kept)
        return slot;
    RlsCallee callee = {.key = code, .category = RLS_PYTHON_LABEL};
    if (!ask(&callee, code))
        return NULL;
    callee.kept = Py_NewRef(code);
    return store(callee);
}

static bool is_wait(PyObject *function)
{
    RLS_OWNED *name = PyObject_GetAttrString(function, "__qualname__");
    if (!name)
        PyErr_Clear();
    for (size_t i = 0; name && i < sizeof waits / sizeof *waits; i++)
        if (PyUnicode_CompareWithASCIIString(name, waits[i]) == 0)
            return true;
    return false;
}

RlsCallee *rls_callees_find_builtin(PyObject *function)
{
    const PyMethodDef *definition = ((RlsBuiltin *)function)->definition;
    RlsCallee *slot = find_slot(definition);
    if (slot->code == definition->ml_meth)
        return slot;
    RlsCallee callee = {definition, definition->ml_meth,
                        .category = rlscope_binding_categorise(definition->ml_meth)};
    if (callee.category == RLS_PYTHON_LABEL && is_wait(function))
        callee.category = RLS_BLOCKED_LABEL;
    if (rls_choice.choose && rls_choice.c_calls && !ask(&callee, function))
        return NULL;
    return store(callee);
}

uint32_t rls_callees_label(RlsCallee *callee, uint32_t category, PyObject *frame)
{
    if (callee->label_category == category)
        return callee->label;
    const char *category_name = rlscope_binding_get_category(category);
    if (PyBytes_Check(callee->name)) {
        callee->label_category = category;
        return callee->label = rlscope_binding_label_call(category_name, PyBytes_AsString(callee->name));
    }
    RLS_OWNED *make_name = Py_NewRef(callee->name);
    RLS_OWNED *name = PyObject_CallFunctionObjArgs(make_name, frame, NULL);
    RLS_OWNED *bytes = name ? rls_encode(name) : NULL;
    if (bytes)
        return rlscope_binding_label_call(category_name, PyBytes_AsString(bytes));
    forgive(make_name);
    return RLS_NO_LABEL;
}
