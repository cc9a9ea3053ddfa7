/* Finds a function's hooks when it is called, and keeps it hooked only while they have something to do. */
#include "capture/python/call-hook.h"

#define BUCKETS 1024
#define MOST_HOOKS 6

PyAPI_DATA(PyTypeObject) PyMethod_Type;
PyAPI_FUNC(PyObject *) PyMethod_Function(PyObject *method);

typedef struct Entry {
    PyObject *function; /* borrowed: the weak reference's callback removes the entry */
    struct Entry *next;
    RlsVectorcall *original;
    int hook_count;
    bool hooked, traced, stays_plain, has_prevailing;
    RlsCallHook *hooks[MOST_HOOKS]; /* owned, the outermost first */
    RlsCalled called;
    PyObject *reference; /* weak, but to a method of an extension, which lives as long as its class anyway */
    struct Entry *next_traced;
} Entry;

static Entry *buckets[BUCKETS];
static uint64_t resting[BUCKETS / 64]; /* a bit for each bucket that may have an unhooked function */
static Entry *traced_entries;
static RlsVectorcall *usual_call; /* for a tool that calls ours after the entry has gone */
static int compiling, compiled;   /* calls in progress, in all threads */

static inline size_t find_bucket(const PyObject *function)
{
    uintptr_t address = (uintptr_t)function;
    return (address >> 4 ^ address >> 14) % BUCKETS;
}

static Entry **find_link(const PyObject *function)
{
    Entry **link = &buckets[find_bucket(function)];
    while (*link && (*link)->function != function)
        link = &(*link)->next;
    return link;
}

static void choose_type(const Entry *entry)
{
    bool is_seen = entry->called == RLS_CALLED_ANYHOW &&
                   (compiling || entry->stays_plain || (compiled && entry->traced));
    rls_function_set_subtype(entry->function,
                             entry->hooked && entry->called != RLS_CALLED_FROM_C && !is_seen);
}

/* What another tool has put in the slot since stays there. */
RLS_RARE static void set_hooked(Entry *entry, bool hooked)
{
    RlsVectorcall *current = rls_function_get_call(entry->function);
    if (hooked && current == entry->original)
        rls_function_redirect(entry->function, rls_shortcuts_call);
    else if (!hooked && current == rls_shortcuts_call)
        rls_function_restore(entry->function, entry->original);
    entry->hooked = hooked;
    rls_shortcuts_remove(entry->function);
    size_t bucket = find_bucket(entry->function);
    resting[bucket / 64] |= (uint64_t)!hooked << bucket % 64;
    choose_type(entry);
}

static void refresh(Entry *entry)
{
    bool is_needed = false;
    for (int i = 0; i < entry->hook_count; i++)
        is_needed = is_needed || !rls_call_hook_is_idle(entry->hooks[i]);
    set_hooked(entry, is_needed);
}

__attribute__((noinline)) PyObject *rls_functions_call(PyObject *function, PyObject *const *args,
                                                       size_t count, PyObject *keywords)
{
    Entry *entry = *find_link(function);
    if (!entry)
        return usual_call(function, args, count, keywords);
    RlsVectorcall *original = entry->original;
    RlsHookedCall calls[MOST_HOOKS];
    int call_count = 0;
    for (int i = 0; i < entry->hook_count; i++)
        if (!rls_call_hook_is_idle(entry->hooks[i]))
            calls[call_count++].hook = (RlsCallHook *)Py_NewRef((PyObject *)entry->hooks[i]);
    RlsShortcut shortcut = {function, original};
    if (!call_count)
        set_hooked(entry, false);
    else if (rls_call_hooks_describe(calls, call_count, &shortcut))
        rls_shortcuts_add(&shortcut);

    const RlsArguments arguments = {args, (Py_ssize_t)(count & ~RLS_ARGUMENTS_OFFSET), keywords};
    int entered = 0;
    while (entered < call_count && rls_call_hook_enter(&calls[entered], &arguments))
        entered++;
    PyObject *result = entered == call_count ? original(function, args, count, keywords) : NULL;
    while (call_count-- > 0) {
        if (call_count < entered)
            result = rls_call_hook_leave(&calls[call_count], &arguments, result);
        Py_DECREF((PyObject *)calls[call_count].hook);
    }
    return result;
}

/* The weak reference's callback. The function's memory is still there, and a finalizer may yet call it. */
static PyObject *forget(PyObject *address, PyObject *Py_UNUSED(reference))
{
    Entry **link = find_link(PyLong_AsVoidPtr(address));
    Entry *entry = *link;
    if (!entry)
        Py_RETURN_NONE;
    *link = entry->next;
    for (link = &traced_entries; entry->traced && *link; link = &(*link)->next_traced) {
        if (*link == entry) {
            *link = entry->next_traced;
            break;
        }
    }
    set_hooked(entry, false);
    for (int i = 0; i < entry->hook_count; i++)
        Py_DECREF((PyObject *)entry->hooks[i]);
    Py_DECREF(entry->reference);
    free(entry);
    Py_RETURN_NONE;
}

static Entry *add_entry(PyObject *function, RlsCalled called)
{
    static PyMethodDef definition = {"forget", forget, METH_O};
    RLS_OWNED *address = PyLong_FromVoidPtr(function);
    RLS_OWNED *callback = address ? PyCFunction_New(&definition, address) : NULL;
    RLS_OWNED *reference = callback ? PyWeakref_NewRef(function, callback) : NULL;
    if (!reference && callback && PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Clear();
        reference = Py_NewRef(function);
    }
    if (!reference)
        return NULL;
    /* Looked up only now, as those allocations can run the garbage collector, and so any code. */
    Entry **link = find_link(function);
    if (*link)
        return *link;
    Entry *entry = malloc(sizeof *entry);
    if (!entry) {
        PyErr_NoMemory();
        return NULL;
    }
    *entry = (Entry){function, .original = rls_function_get_call(function), .called = called,
                     .reference = Py_NewRef(reference)};
    usual_call = usual_call || !rls_function_check(function) ? usual_call : entry->original;
    return *link = entry;
}

bool rls_functions_attach(PyObject *function, RlsCallHook *hook, RlsCalled called, bool prevails)
{
    Entry *entry = *find_link(function);
    entry = entry ? entry : add_entry(function, called);
    if (!entry)
        return false;
    bool replaces = prevails && !entry->has_prevailing;
    entry->has_prevailing |= prevails;
    for (int i = 0; i < entry->hook_count; i++) {
        if (!rls_call_hook_conflicts(hook, entry->hooks[i]))
            continue;
        if (replaces) {
            RLS_OWNED *replaced = (PyObject *)entry->hooks[i];
            entry->hooks[i] = (RlsCallHook *)Py_NewRef((PyObject *)hook);
            refresh(entry);
        }
        return true;
    }
    if (entry->hook_count == MOST_HOOKS)
        return PyErr_Format(PyExc_ValueError, "%R has too many hooks", function);
    /* The operation is innermost, so that no phase begins or ends within it. */
    int at = entry->hook_count++;
    for (; at > 0 && rls_call_hook_is_timing(entry->hooks[at - 1]); at--)
        entry->hooks[at] = entry->hooks[at - 1];
    entry->hooks[at] = (RlsCallHook *)Py_NewRef((PyObject *)hook);
    refresh(entry);
    return true;
}

#define FOR_EACH_ENTRY(ENTRY)                           \
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) \
        for (Entry *ENTRY = buckets[bucket]; ENTRY; ENTRY = ENTRY->next) // NOLINT(bugprone-macro-parentheses)

/* NULL stands for all that are dispatching. The caller has a reference to any other, and what those own has
 * no finalizer, so no code of the job's runs here. */
static void detach(const RlsCallHook *hook)
{
    FOR_EACH_ENTRY(entry)
    {
        int kept = 0;
        for (int i = 0; i < entry->hook_count; i++) {
            if (hook ? entry->hooks[i] == hook : rls_call_hook_is_dispatching(entry->hooks[i]))
                Py_DECREF((PyObject *)entry->hooks[i]);
            else
                entry->hooks[kept++] = entry->hooks[i];
        }
        if (kept < entry->hook_count) {
            entry->hook_count = kept;
            entry->has_prevailing = false;
            refresh(entry);
        }
    }
}

void rls_functions_detach(RlsCallHook *hook)
{
    detach(hook);
}

void rls_functions_detach_dispatching(void)
{
    detach(NULL);
}

void rls_functions_refresh(void)
{
    FOR_EACH_ENTRY(entry)
    {
        refresh(entry);
    }
}

/* A function is unhooked by its first call that finds nothing to do, so most are never touched. */
void rls_functions_follow_training(bool is_training)
{
    rls_shortcuts_clear();
    for (size_t bucket = 0; !is_training && bucket < BUCKETS; bucket++) {
        uint64_t bit = UINT64_C(1) << bucket % 64;
        if (!(resting[bucket / 64] & bit))
            continue;
        resting[bucket / 64] &= ~bit;
        for (Entry *entry = buckets[bucket]; entry; entry = entry->next)
            if (!entry->hooked)
                refresh(entry);
    }
}

void rls_functions_count_compiling(int change)
{
    compiling += change;
    FOR_EACH_ENTRY(entry)
    {
        choose_type(entry);
    }
}

void rls_functions_count_compiled(int change)
{
    compiled += change;
    for (const Entry *entry = traced_entries; entry; entry = entry->next_traced)
        choose_type(entry);
}

void rls_functions_note_traced(PyObject *object)
{
    Entry *entry = *find_link(Py_TYPE(object) == &PyMethod_Type ? PyMethod_Function(object) : object);
    if (!entry || entry->called != RLS_CALLED_ANYHOW)
        return;
    /* Code that was given to the compiler before the recording began runs without our knowing. */
    entry->stays_plain = entry->stays_plain || !compiled;
    if (!entry->traced) {
        entry->traced = true;
        entry->next_traced = traced_entries;
        traced_entries = entry;
    }
    choose_type(entry);
}
