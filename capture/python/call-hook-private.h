/* What call-hook.c, hook-effects.c and hook-type.c know of a hook. */
#pragma once

#include "capture/python/call-hook.h"

/* What is needed at every step, or must be undone however the call ends. _core.pyi describes each. */
typedef enum {
    RLS_EFFECT_NONE,
    RLS_EFFECT_COUNT_STEP,
    RLS_EFFECT_COUNT_VECTOR_STEP,
    RLS_EFFECT_COUNT_NO_STEPS,
    RLS_EFFECT_NOTE_RESET,
    RLS_EFFECT_COUNT_OPTIMIZER_STEP,
    RLS_EFFECT_NOTE_NEW_OPTIMIZER,
    RLS_EFFECT_EVALUATE,
    RLS_EFFECT_READ_TRAINER,
    RLS_EFFECT_COUNT_BATCH,
    RLS_EFFECT_EXTEND_LOOP,
    RLS_EFFECT_TRAIN,
    RLS_EFFECT_COMPILE,
    RLS_EFFECT_RUN_COMPILED,
    RLS_EFFECT_NOTE_TRACED,
    RLS_EFFECT_STAGE,
    RLS_EFFECT_AWAIT_WORK,
    RLS_NAMED_EFFECTS,
    RLS_EFFECT_DISPATCH, /* of dispatching_hook() */
} RlsEffect;

struct RlsCallHook {
    PyObject ob_base;
    /* Each of these may be NULL. */
    PyObject *operation, *test, *otherwise, *within, *choose;
    PyObject *before, *after, *wrap, *size, *not_from;
    PyObject *classes;                   /* weak references to those that before has been called for */
    PyObject *function, *own_operation;  /* with RLS_EFFECT_DISPATCH */
    PyObject *ignored[RLS_MOST_IGNORED]; /* the globals of the first modules that not_from has matched */
    RlsEffect effect;
    bool inner, finds_operations;
};

static inline bool rls_call_hook_counts_environment(const RlsCallHook *hook)
{
    return hook->effect == RLS_EFFECT_COUNT_STEP || hook->effect == RLS_EFFECT_COUNT_VECTOR_STEP;
}

static inline Py_ssize_t rls_arguments_count(const RlsArguments *arguments)
{
    return arguments->positional + (arguments->keywords ? PyTuple_Size(arguments->keywords) : 0);
}

/* Finds what rls_call_back() needs of the interpreter. */
void rls_call_back_prepare(void);

/* hook-effects.c */

/* Whether any thread is in a call with the effect `train`. */
bool rls_effect_is_training(void);
/* Whether this thread is inside a step, a reset or a check, whose steps are not counted. */
bool rls_effect_is_stepping(void);
/* Returns whether the end has to follow. It fails only with the step of an environment. */
bool rls_effect_begin(const RlsCallHook *hook, const RlsArguments *arguments);
bool rls_effect_end(const RlsCallHook *hook, const RlsArguments *arguments, bool succeeded);
