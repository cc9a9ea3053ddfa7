/* Hooks on Python functions. A function is hooked in place, through its vectorcall slot, so that no class or
 * module changes and no frame is added. All of it runs under the GIL. */
#pragma once

#include "capture/python/dispatch.h"

typedef PyObject *RlsVectorcall(PyObject *function, PyObject *const *args, size_t count, PyObject *keywords);
/* A flag in that count. */
#define RLS_ARGUMENTS_OFFSET ((size_t)1 << (8 * sizeof(size_t) - 1))
typedef int RlsGetBuffer(PyObject *object, void *view, int flags);

/* function-slot.c */

bool rls_function_prepare(PyObject *module);
bool rls_function_check(PyObject *object);
/* Whether it is an extension's own kind of function with such a slot, as a jitted function of JAX is. */
bool rls_function_check_compiled(PyObject *object);
RlsVectorcall *rls_function_get_call(PyObject *function);
void rls_function_redirect(PyObject *function, RlsVectorcall *call);
/* Is safe while the function is being freed. */
void rls_function_restore(PyObject *function, RlsVectorcall *original);
/* Python 3.11 ignores the slot when Python code calls an object of exactly the type function. This gives the
 * function a subtype, or takes that away. It does nothing in other versions. */
void rls_function_set_subtype(PyObject *function, bool wanted);
/* NULL if the type has no such slot. */
RlsGetBuffer **rls_type_find_buffer_slot(PyObject *type);

/* hook-type.c */

bool rls_call_hook_add_type(PyObject *module);

/* call-hook.c: what a hook does around a call. */

typedef struct RlsCallHook RlsCallHook;

typedef struct {
    PyObject *const *values; /* the positional arguments, then those with keywords */
    Py_ssize_t positional;
    PyObject *keywords; /* may be NULL */
} RlsArguments;

/* What one hook has to undo when the call ends. */
typedef struct {
    RlsCallHook *hook;
    const RlsMark *entered;
    PyObject *chosen; /* the Operation that owns that mark, if the hook does not */
    RlsDispatch dispatch;
    bool has_effect, is_ignored;
} RlsHookedCall;

#define RLS_MOST_IGNORED 4

/* An effect that needs only the end of the call. */
typedef enum {
    RLS_END_NONE,
    RLS_END_EXTEND_LOOP,
    RLS_END_COUNT_BATCH,
} RlsEndEffect;

/* All that a call needs to know of a function with one simple hook, or with an effect around an operation. */
typedef struct {
    const PyObject *function;
    RlsVectorcall *original;
    enum {
        RLS_SHORTCUT_NONE,
        RLS_SHORTCUT_TIMES,
        RLS_SHORTCUT_GIVES_WAY, /* it has nothing to do where the mark is not needed */
        RLS_SHORTCUT_IGNORES,   /* calls from these globals, at least */
        RLS_SHORTCUT_WATCHES,   /* it has only its effect */
    } kind;
    RlsEndEffect effect;
    union {
        struct {
            RlsMark mark;
            uint32_t within;
        };
        const PyObject *ignored[RLS_MOST_IGNORED];
    };
} RlsShortcut;

/* Calls Python code of ours with result, if any, and the arguments. NULL need not come with an exception. */
PyObject *rls_call_back(PyObject *callback, PyObject *result, const RlsArguments *arguments);
/* Whether the hook could record nothing at present. */
bool rls_call_hook_is_idle(const RlsCallHook *hook);
/* Whether both on one function would time or count its calls twice. */
bool rls_call_hook_conflicts(const RlsCallHook *hook, const RlsCallHook *other);
bool rls_call_hook_is_timing(const RlsCallHook *hook);
/* Whether it follows dispatched work or the waits for it. */
bool rls_call_hook_is_dispatching(const RlsCallHook *hook);
/* Fills in the rest of the shortcut. Returns false if the hooks are not simple enough. */
bool rls_call_hooks_describe(const RlsHookedCall *calls, int count, RlsShortcut *shortcut);
/* After a failure there is nothing to leave. */
bool rls_call_hook_enter(RlsHookedCall *call, const RlsArguments *arguments);
/* Takes the function's result, or NULL with its exception, and gives what the caller is to get. */
PyObject *rls_call_hook_leave(const RlsHookedCall *call, const RlsArguments *arguments, PyObject *result);

/* function-table.c: the hooked functions, which it references weakly where they allow that. */

typedef enum {
    RLS_CALLED_ANYHOW,
    RLS_CALLED_FROM_C,   /* so it needs no subtype */
    RLS_CALLED_UNTRACED, /* the compiler never traces it, so it can keep its subtype */
} RlsCalled;

/* Calls a function with all its hooks. */
RlsVectorcall rls_functions_call;
bool rls_functions_attach(PyObject *function, RlsCallHook *hook, RlsCalled called, bool prevails);
void rls_functions_detach(RlsCallHook *hook);
void rls_functions_detach_dispatching(void);
/* Hooks those that have a hook with something to do, and unhooks the others. */
void rls_functions_refresh(void);
/* The same, at less cost, when the first trainer has begun or the last has ended. */
void rls_functions_follow_training(bool is_training);
/* PyTorch's compiler knows no subtype of function. While it compiles, no function has one. While compiled
 * code runs, whose guards look at them again, the functions that it has traced have none. */
void rls_functions_count_compiling(int change);
void rls_functions_count_compiled(int change);
void rls_functions_note_traced(PyObject *object);

/* shortcuts.c: the functions that are called often, in a table so small that a call finds it in the caches.
 */

/* What a hooked function has in its slot. */
RlsVectorcall rls_shortcuts_call;
void rls_shortcuts_add(const RlsShortcut *shortcut);
/* Needed whenever a function's hooks change, or one of them may no longer be idle. */
void rls_shortcuts_remove(const PyObject *function);
void rls_shortcuts_clear(void);

/* builtin-hook.c */

bool rls_builtin_hook_add_functions(PyObject *module);
