#include "capture/channel/ring.h"
#include "capture/python/call-hook.h"
#include "capture/python/progress.h"

#define SLOTS 50 /* with the other variables that a call reads, one page */
#define MOST_USED 35

/* A function is in the first slot from its own on that is not another's. */
RLS_HOT_DATA static struct {
    _Alignas(RLS_CACHE_LINE) RlsShortcut shortcut;
} slots[SLOTS];
static int used;

static inline RlsShortcut *find_slot(const PyObject *function)
{
    size_t slot = ((uintptr_t)function * UINT64_C(0x9e3779b97f4a7c15) >> 32) * SLOTS >> 32;
    while (RLS_UNLIKELY(slots[slot].shortcut.function != function) && slots[slot].shortcut.function)
        slot = (slot + 1) % SLOTS;
    return &slots[slot].shortcut;
}

void rls_shortcuts_clear(void)
{
    memset(slots, 0, sizeof slots);
    used = 0;
}

/* Those that are still called soon come back. */
void rls_shortcuts_add(const RlsShortcut *shortcut)
{
    if (used == MOST_USED)
        rls_shortcuts_clear();
    RlsShortcut *slot = find_slot(shortcut->function);
    used += !slot->function;
    *slot = *shortcut;
}

void rls_shortcuts_remove(const PyObject *function)
{
    find_slot(function)->kind = RLS_SHORTCUT_NONE;
}

static inline bool ignores_caller(const RlsShortcut *shortcut)
{
    const PyObject *globals = PyEval_GetGlobals();
    bool is_among = false;
    for (int i = 0; i < RLS_MOST_IGNORED; i++)
        is_among |= shortcut->ignored[i] == globals;
    return is_among;
}

static inline PyObject *apply_effect(RlsEndEffect effect, PyObject *const *args, size_t count,
                                     PyObject *result)
{
    if (effect == RLS_END_EXTEND_LOOP)
        rls_progress_extend_loop();
    else if (result && count & ~RLS_ARGUMENTS_OFFSET && !rls_batches_count(args[0]))
        Py_CLEAR(result);
    return result;
}

static inline bool needs_mark(const RlsShortcut *shortcut)
{
    return (!shortcut->within || rls_stack_get_operation() == shortcut->within) &&
           rls_stack_needs(&shortcut->mark);
}

/* For an effect alone, where mark is NULL, or for a mark that rls_stack_try_enter() has refused. */
__attribute__((hot, noinline)) static PyObject *call_within(const RlsShortcut *shortcut, const RlsMark *mark,
                                                            PyObject *function, PyObject *const *args,
                                                            size_t count, PyObject *keywords)
{
    if (mark)
        rls_stack_enter(mark);
    PyObject *result = shortcut->original(function, args, count, keywords);
    result = mark ? rls_operation_leave(mark, result) : result;
    return shortcut->effect ? apply_effect(shortcut->effect, args, count, result) : result;
}

/* It is aligned so that all of its usual way lies in one page. */
__attribute__((hot, flatten, aligned(4096))) PyObject *
rls_shortcuts_call(PyObject *function, PyObject *const *args, size_t count, PyObject *keywords)
{
    const RlsShortcut shortcut = *find_slot(function); /* which can change during the call */
    bool times = (shortcut.kind == RLS_SHORTCUT_TIMES) & rls_records(RLS_RECORDS_OPERATIONS);
    if (RLS_LIKELY(times) && RLS_LIKELY(rls_stack_try_enter(&shortcut.mark, shortcut.within))) {
        PyObject *result =
            rls_operation_leave(&shortcut.mark, shortcut.original(function, args, count, keywords));
        return RLS_UNLIKELY(shortcut.effect) ? apply_effect(shortcut.effect, args, count, result) : result;
    }
    if (times || shortcut.kind == RLS_SHORTCUT_WATCHES) {
        const RlsMark *mark = times && needs_mark(&shortcut) ? &shortcut.mark : NULL;
        return mark || shortcut.effect ? call_within(&shortcut, mark, function, args, count, keywords)
                                       : shortcut.original(function, args, count, keywords);
    }
    bool is_ignored = shortcut.kind == RLS_SHORTCUT_IGNORES
                          ? ignores_caller(&shortcut)
                          : shortcut.kind == RLS_SHORTCUT_GIVES_WAY && rls_records(RLS_RECORDS_OPERATIONS) &&
                                !rls_stack_needs(&shortcut.mark);
    return (is_ignored ? shortcut.original : rls_functions_call)(function, args, count, keywords);
}
