/* A job's steps, which docs/python.md defines. They are counted in C, so that no step has to run Python code
 * of ours. Functions that return bool give false with an exception set. */
#pragma once

#include "capture/python/core.h"

/* progress.c: the object `progress`. It decides who counts, and writes the reports. */

bool rls_progress_add_object(PyObject *module);
/* Whether neither a trainer nor the script reports progress. */
bool rls_progress_is_counted_here(void);
/* Whether the script reports progress, and has not said that it is done. Its environments then tell nothing.
 */
bool rls_progress_is_left_to_script(void);
void rls_progress_note_script(bool is_done);
/* Whether this process may only be serving another, so that its environments' steps alone mean nothing. */
bool rls_progress_needs_update(void);
/* A hash of the environment's id, or -1 with an exception set. It runs Python code. */
Py_hash_t rls_progress_identify(PyObject *environment);
/* Withdraws all reports so far. The count is 0 at the first bookmark, and the loop began at the second. */
void rls_progress_restart(RlsStepUnit unit, uint32_t first_step, uint32_t loop_start);
void rls_progress_report(long long steps);
/* As the trainer that has taken over counts them. A negative total is unknown. */
void rls_progress_report_trainer(long long done, long long total);
/* Says that the loop's work goes on, although no step was done. */
void rls_progress_extend_loop(void);
/* Reads the timesteps of the model that a callback of Stable-Baselines3 belongs to. */
bool rls_progress_read_trainer(PyObject *callback);
void rls_progress_follow_fork(void);

/* batches.c: the object `batches`. */

bool rls_batches_add_object(PyObject *module);
bool rls_batches_count(PyObject *owner);

/* steps.c: what the hooks on environments and optimizers see, and which of it is progress. */

/* Each begin that returns true is followed by its end, in the same thread. */
bool rls_steps_begin_environment(PyObject *environment, bool is_vector);
bool rls_steps_end_environment(PyObject *environment, bool succeeded);
/* Whether the environment's step that is under way may be progress. */
bool rls_steps_is_counting(void);
/* How many steps that one is, as its own call says or one inside it. */
void rls_steps_set_size(long long size, bool is_own);
void rls_steps_note_reset(PyObject *environment);
void rls_steps_begin_optimizer(PyObject *optimizer);
void rls_steps_end_optimizer(PyObject *optimizer, bool succeeded);
void rls_steps_note_new_optimizer(void);
/* One call has taken count steps of the optimizer. A negative count is unknown, and voids all others. */
void rls_steps_add_updates(PyObject *optimizer, long long count);
/* An operation of the script's has updated the model. */
void rls_steps_note_update(void);
/* The calling thread enters or leaves a function that is known to evaluate. */
void rls_steps_count_evaluating(int change);
bool rls_steps_is_evaluating(void);
void rls_steps_set_phase(const char *phase);
/* While this is true, the next function wants to hear of each operation that begins. */
extern bool rls_steps_await_first;
void rls_steps_note_operation(const RlsMark *mark);
/* What came before is not part of the first step. */
void rls_steps_note_preparation(void);
/* A trainer takes over from here. */
void rls_steps_hand_over(RlsStepUnit unit);
void rls_steps_forget(void);

/* step-loops.c: sorts the steps of environments into loops, and tells those that train from the others. */

typedef struct RlsStepLoop RlsStepLoop;

typedef struct {
    long long counted, set_aside;
    uint32_t choice;   /* changes whenever steps that were counted no longer are */
    uint32_t bookmark; /* of the first counted step */
    bool has_loop;
    bool only_evaluates; /* every loop lies in a function that is named for evaluation */
} RlsLoopTotals;

extern RlsLoopTotals rls_loop_totals;

/* The loop that the environment's next step belongs to, or NULL with an exception set. */
RlsStepLoop *rls_loops_find(PyObject *environment, bool is_vector);
void rls_loops_add_steps(RlsStepLoop *loop, long long count);
void rls_loops_note_reset(PyObject *environment);
/* The model was updated, in this thread. */
void rls_loops_note_update(void);
/* The functions that the caller is in do more than evaluate, whatever their names. */
void rls_loops_clear_callers(void);
void rls_loops_forget(void);
/* From steps.c: a bookmark for the beginning of the step that is under way. */
uint32_t rls_steps_take_bookmark(void);

/* step-objects.c: what is known of each environment and optimizer. It keeps none of them alive. */

typedef struct RlsStepObject RlsStepObject;
struct RlsStepObject {
    PyObject *object, *weak_reference;
    RlsStepObject *next;
    uint64_t order;    /* in which the objects were first seen */
    RlsStepLoop *loop; /* of an environment's latest step */
    RlsStepLoop *home; /* the same, outside any function that is named for evaluation */
    bool was_reset;    /* since then */
    long long step;    /* the latest that an optimizer took part in, or 0 */
};

/* Never fails: objects that cannot have an entry share one. */
RlsStepObject *rls_step_objects_get(PyObject *object);
bool rls_step_objects_have_home(const RlsStepLoop *loop);
void rls_step_objects_forget(void);

/* step-names.c: what the name of an operation, a phase or a function says. */

enum {
    RLS_NAMED_EVALUATION = 1 << 0, /* as in "Purposes" of docs/model.md */
    RLS_NAMED_TEST = 1 << 1,
    RLS_NAMED_TRAINING = 1 << 2,
    RLS_NAMED_UPDATE = 1 << 3,
};

unsigned rls_name_read_words(const char *name);
