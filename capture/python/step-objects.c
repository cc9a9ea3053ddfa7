#include "capture/python/progress.h"

#define BUCKETS 1024

static RlsStepObject *buckets[BUCKETS];
static RlsStepObject shared;

static inline RlsStepObject **find_link(const PyObject *object)
{
    uintptr_t address = (uintptr_t)object;
    RlsStepObject **link = &buckets[(address >> 4 ^ address >> 14) % BUCKETS];
    while (*link && (*link)->object != object)
        link = &(*link)->next;
    return link;
}

static void remove_entry(RlsStepObject **link)
{
    RlsStepObject *entry = *link;
    *link = entry->next;
    Py_DECREF(entry->weak_reference);
    free(entry);
}

/* The weak reference's callback. */
static PyObject *forget(PyObject *address, PyObject *Py_UNUSED(reference))
{
    RlsStepObject **link = find_link(PyLong_AsVoidPtr(address));
    if (*link)
        remove_entry(link);
    Py_RETURN_NONE;
}

__attribute__((cold)) static RlsStepObject *add_entry(PyObject *object)
{
    static PyMethodDef definition = {"forget", forget, METH_O};
    static uint64_t count;
    RLS_OWNED *address = PyLong_FromVoidPtr(object);
    RLS_OWNED *callback = address ? PyCFunction_New(&definition, address) : NULL;
    RLS_OWNED *reference = callback ? PyWeakref_NewRef(object, callback) : NULL;
    if (!reference) {
        PyErr_Clear();
        return &shared;
    }
    /* Looked up only now, as those allocations can run the garbage collector, and so any code. */
    RlsStepObject **link = find_link(object);
    if (!*link && (*link = malloc(sizeof **link)))
        **link = (RlsStepObject){object, Py_NewRef(reference), .order = ++count};
    return *link ? *link : &shared;
}

RlsStepObject *rls_step_objects_get(PyObject *object)
{
    RlsStepObject *entry = *find_link(object);
    return entry ? entry : add_entry(object);
}

bool rls_step_objects_have_home(const RlsStepLoop *loop)
{
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        for (const RlsStepObject *entry = buckets[bucket]; entry; entry = entry->next)
            if (entry->home == loop)
                return true;
    return false;
}

void rls_step_objects_forget(void)
{
    shared = (RlsStepObject){0};
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        while (buckets[bucket])
            remove_entry(&buckets[bucket]);
}
