#include "capture/python/schedulers.h"

RLS_HOT_DATA static struct {
    PyObject *modules;
    Py_ssize_t module_count; /* at the last search */
    /* NULL until the job has imported the module. */
    PyObject *get_loop, *get_greenlet;
    PyObject *get_task; /* before 3.14, the dictionary that asyncio.current_task() looks in */
    bool must_ask;      /* as nothing else shows that no task or greenlet runs */
} known = {.must_ask = true};

/* As PyDict_Size(), without a call. In every version, a dictionary has its size where a tuple has. */
static inline Py_ssize_t count_items(const PyObject *dictionary)
{
    return ((const PyVarObject *)dictionary)->ob_size;
}

static PyObject *find_member(const char *module_name, const char *name)
{
    PyObject *module = PyDict_GetItemString(known.modules, module_name);
    PyObject *member = module ? PyObject_GetAttrString(module, name) : NULL;
    if (module && !member)
        PyErr_Clear();
    return member;
}

/* Running Python code here would let a signal handler raise where the job cannot get the exception. */
static PyObject *find_task_source(void)
{
    RLS_OWNED *function = find_member("asyncio", "current_task");
    RLS_OWNED *tasks = function ? find_member("_asyncio", "_current_tasks") : NULL;
    if (tasks && PyDict_CheckExact(tasks))
        return Py_NewRef(tasks);
    return function && PyCFunction_Check(function) ? Py_NewRef(function) : NULL;
}

/* It is repeated when the number of modules has changed, or one was still being imported. */
RLS_RARE static void search_modules(void)
{
    known.modules = known.modules ? known.modules : Py_NewRef(PyImport_GetModuleDict());
    known.get_loop = known.get_loop ? known.get_loop : find_member("asyncio", "_get_running_loop");
    known.get_task = known.get_task ? known.get_task : find_task_source();
    known.get_greenlet =
        known.get_greenlet ? known.get_greenlet : find_member("greenlet._greenlet", "getcurrent");
    bool is_importing =
        (!known.get_loop || !known.get_task) && PyDict_GetItemString(known.modules, "asyncio");
    known.module_count = is_importing ? 0 : count_items(known.modules);
    known.must_ask = known.get_greenlet || (known.get_task && !PyDict_CheckExact(known.get_task));
}

static const void *find_task(void)
{
    if (PyDict_CheckExact(known.get_task) && !count_items(known.get_task))
        return NULL;
    RLS_OWNED *loop = PyObject_CallNoArgs(known.get_loop);
    if (loop == Py_None)
        return NULL;
    RLS_OWNED *task = !loop ? NULL
                      : PyDict_CheckExact(known.get_task)
                          ? Py_XNewRef(PyDict_GetItem(known.get_task, loop))
                          : PyObject_CallFunctionObjArgs(known.get_task, loop, NULL);
    if (!task)
        PyErr_Clear();
    return task == Py_None ? NULL : task;
}

/* NULL in the main one. */
static const void *find_greenlet(RlsThread *thread)
{
    RLS_OWNED *current = PyObject_CallNoArgs(known.get_greenlet);
    if (current && current == thread->main_greenlet)
        return NULL;
    RLS_OWNED *parent = current ? PyObject_GetAttrString(current, "parent") : NULL;
    if (!parent)
        PyErr_Clear();
    if (parent == Py_None)
        thread->main_greenlet = current;
    return parent && parent != Py_None ? current : NULL;
}

bool rls_runner_may_be_greenlet(void)
{
    return known.get_greenlet != NULL;
}

bool rls_runner_is_thread(void)
{
    return RLS_LIKELY(!known.must_ask) && RLS_LIKELY(count_items(known.modules) == known.module_count) &&
           (RLS_UNLIKELY(!known.get_task) || RLS_LIKELY(!count_items(known.get_task)));
}

__attribute__((noinline)) RlsRunner rls_runner_find(RlsThread *thread)
{
    if (!known.modules || count_items(known.modules) != known.module_count)
        search_modules();
    const void *task = known.get_loop && known.get_task ? find_task() : NULL;
    return task ? (RlsRunner){task, true} : (RlsRunner){known.get_greenlet ? find_greenlet(thread) : NULL};
}
