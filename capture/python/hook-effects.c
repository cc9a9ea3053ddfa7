/* What a watching hook does in C, before and after a call. */
#include "capture/python/call-hook-private.h"
#include "capture/python/progress.h"

RLS_HOT_DATA static int training; /* calls in progress */
static _Thread_local bool stepping;
static _Thread_local bool optimizing; /* inside a step of an optimizer */

bool rls_effect_is_training(void)
{
    return training;
}

bool rls_effect_is_stepping(void)
{
    return stepping;
}

RLS_RARE static void count_training(int change)
{
    bool was_training = training;
    training += change;
    if (was_training != (training != 0))
        rls_functions_follow_training(training != 0);
}

bool rls_effect_begin(const RlsCallHook *hook, const RlsArguments *arguments)
{
    switch (hook->effect) {
    case RLS_EFFECT_COUNT_STEP:
    case RLS_EFFECT_COUNT_VECTOR_STEP:
        return stepping = rls_steps_begin_environment(arguments->values[0],
                                                      hook->effect == RLS_EFFECT_COUNT_VECTOR_STEP);
    case RLS_EFFECT_COUNT_NO_STEPS:
    case RLS_EFFECT_NOTE_RESET:
        return stepping ? false : (stepping = true);
    case RLS_EFFECT_COUNT_OPTIMIZER_STEP:
        if (optimizing || !arguments->positional)
            return false;
        rls_steps_begin_optimizer(arguments->values[0]);
        return optimizing = true;
    case RLS_EFFECT_NOTE_NEW_OPTIMIZER:
        rls_steps_note_new_optimizer();
        return false;
    case RLS_EFFECT_EVALUATE:
        rls_steps_count_evaluating(1);
        return true;
    case RLS_EFFECT_READ_TRAINER:
    case RLS_EFFECT_COUNT_BATCH:
        return arguments->positional;
    case RLS_EFFECT_EXTEND_LOOP:
        return true;
    case RLS_EFFECT_TRAIN:
        count_training(1);
        return true;
    case RLS_EFFECT_COMPILE:
        rls_functions_count_compiling(1);
        return true;
    case RLS_EFFECT_RUN_COMPILED:
        rls_functions_count_compiled(1);
        return true;
    case RLS_EFFECT_STAGE:
        rls_dispatch_count_staging(1);
        return true;
    case RLS_EFFECT_NOTE_TRACED:
        for (Py_ssize_t i = rls_arguments_count(arguments); i-- > 0;)
            rls_functions_note_traced(arguments->values[i]);
        return false;
    default:
        return false;
    }
}

bool rls_effect_end(const RlsCallHook *hook, const RlsArguments *arguments, bool succeeded)
{
    switch (hook->effect) {
    case RLS_EFFECT_COUNT_STEP:
    case RLS_EFFECT_COUNT_VECTOR_STEP:
        stepping = false;
        return rls_steps_end_environment(arguments->values[0], succeeded);
    case RLS_EFFECT_COUNT_NO_STEPS:
        stepping = false;
        rls_steps_note_preparation();
        return true;
    case RLS_EFFECT_NOTE_RESET:
        stepping = false;
        if (succeeded && arguments->positional)
            rls_steps_note_reset(arguments->values[0]);
        return true;
    case RLS_EFFECT_COUNT_OPTIMIZER_STEP:
        optimizing = false;
        rls_steps_end_optimizer(arguments->values[0], succeeded);
        return true;
    case RLS_EFFECT_EVALUATE:
        rls_steps_count_evaluating(-1);
        rls_progress_extend_loop();
        return true;
    case RLS_EFFECT_EXTEND_LOOP:
        rls_progress_extend_loop();
        return true;
    case RLS_EFFECT_READ_TRAINER:
        return !succeeded || rls_progress_read_trainer(arguments->values[0]);
    case RLS_EFFECT_COUNT_BATCH:
        return !succeeded || rls_batches_count(arguments->values[0]);
    case RLS_EFFECT_TRAIN:
        count_training(-1);
        return true;
    case RLS_EFFECT_COMPILE:
        rls_functions_count_compiling(-1);
        return true;
    case RLS_EFFECT_RUN_COMPILED:
        rls_functions_count_compiled(-1);
        return true;
    case RLS_EFFECT_STAGE:
        rls_dispatch_count_staging(-1);
        return true;
    default:
        return true;
    }
}
