/* Progress is the steps of the environments that train, else those of the optimizers. Which it is can change
 * as the job goes on, and the count then starts again from a bookmark. */
#include "capture/python/progress.h"

/* More environments than this in one step are a mock's answer, and would overflow the count. */
#define MOST_ENVIRONMENTS (1 << 24)
#define MOST_UPDATES (1LL << 36) /* in one call */

RLS_HOT_DATA bool rls_steps_await_first = true;

static struct {
    RlsStepUnit unit; /* of the reports so far */
    uint32_t choice;  /* of loops, that they follow */
    long long set_aside;
    bool has_update, phase_evaluates;

    uint32_t bookmarks;
    uint32_t loop_start; /* the first operation of the script's own, or the first optimizer step */
    const void
        *lead_in_owner; /* the thread that has set the next bookmark, at an operation of the first step */

    long long optimizer_steps;
    long long latest_size; /* the most steps that one call took in the latest iteration */
    bool is_uncountable, has_said_so;
    uint32_t optimizer_bookmark;
    bool has_new_optimizer;
    const RlsStepObject *newcomer; /* an optimizer that took its first step late, and took the latest */
    long long newcomer_share;      /* the steps that it shared then */
} state;

static _Thread_local struct {
    RlsStepLoop *loop; /* of the step under way, or NULL if it cannot be progress */
    bool is_vector;
    long long size;
    int sizes; /* how many calls make up that size: 0, 1, or 2 for more */
    int evaluating;
} thread;

bool rls_steps_is_evaluating(void)
{
    return thread.evaluating || state.phase_evaluates || rls_stack_is_evaluating();
}

/* The first step begins with the operations that lead up to it, such as its inference or its forward pass. */

static uint32_t get_next_bookmark(void)
{
    return state.bookmarks + 1 < RLS_BOOKMARKS ? state.bookmarks + 1 : state.bookmarks;
}

uint32_t rls_steps_take_bookmark(void)
{
    if (state.lead_in_owner != &thread)
        rlscope_binding_set_bookmark(get_next_bookmark());
    state.lead_in_owner = NULL;
    return state.bookmarks = get_next_bookmark();
}

RLS_RARE void rls_steps_note_operation(const RlsMark *mark)
{
    if (mark->is_own && !state.loop_start)
        state.loop_start = rls_steps_take_bookmark();
    if (state.lead_in_owner)
        return;
    state.lead_in_owner = &thread;
    rlscope_binding_set_bookmark(get_next_bookmark());
}

void rls_steps_note_preparation(void)
{
    state.lead_in_owner = NULL;
}

static RlsStepUnit choose_unit(void)
{
    const RlsLoopTotals *totals = &rls_loop_totals;
    if (state.optimizer_steps && !state.is_uncountable && (!totals->has_loop || totals->only_evaluates))
        return RLS_UNIT_OPTIMIZER;
    return totals->has_loop && (state.has_update || !rls_progress_needs_update()) ? RLS_UNIT_ENVIRONMENT
                                                                                  : RLS_UNIT_NONE;
}

static void publish(void)
{
    const RlsLoopTotals *totals = &rls_loop_totals;
    RlsStepUnit unit = choose_unit();
    if (totals->only_evaluates && !state.optimizer_steps)
        rls_steps_note_preparation();
    else if (totals->has_loop || state.optimizer_steps)
        rls_steps_await_first = false;
    bool lacks_steps = unit == RLS_UNIT_NONE && state.is_uncountable;
    if (lacks_steps != state.has_said_so)
        rlscope_binding_change_note(RLS_NOTE_STEPS_UNKNOWN, lacks_steps ? 1 : -1);
    state.has_said_so = lacks_steps;
    if (lacks_steps && state.unit == RLS_UNIT_OPTIMIZER) {
        rls_progress_restart(RLS_UNIT_OPTIMIZER, 0, 0); /* which withdraws the steps so far */
        state.unit = RLS_UNIT_NONE;
    }
    if (unit == RLS_UNIT_NONE)
        return;
    bool by_optimizer = unit == RLS_UNIT_OPTIMIZER;
    if (unit != state.unit || (!by_optimizer && totals->choice != state.choice)) {
        state.unit = unit;
        state.choice = totals->choice;
        rls_progress_restart(unit, by_optimizer ? state.optimizer_bookmark : totals->bookmark,
                             state.loop_start);
    }
    long long set_aside = totals->set_aside + (by_optimizer ? totals->counted : 0);
    if (set_aside != state.set_aside)
        rlscope_binding_change_note(RLS_NOTE_STEPS_SET_ASIDE, set_aside - state.set_aside);
    state.set_aside = set_aside;
    rls_progress_report(by_optimizer ? state.optimizer_steps : totals->counted);
}

/* Environments. */

bool rls_steps_begin_environment(PyObject *environment, bool is_vector)
{
    bool may_count = rls_progress_is_counted_here() && !rls_steps_is_evaluating();
    thread.is_vector = is_vector;
    thread.sizes = 0;
    thread.loop = may_count ? rls_loops_find(environment, is_vector) : NULL;
    return !may_count || thread.loop;
}

bool rls_steps_is_counting(void)
{
    return thread.loop && rls_progress_is_counted_here();
}

/* The calls inside a vector's step are its parts. Those inside a wrapper's are repetitions. */
void rls_steps_set_size(long long size, bool is_own)
{
    if (size < 0 || size > MOST_ENVIRONMENTS)
        return;
    bool adds = thread.sizes && thread.is_vector && !is_own;
    thread.size = adds ? thread.size + size : size;
    thread.sizes = adds ? 2 : 1;
}

bool rls_steps_end_environment(PyObject *environment, bool succeeded)
{
    static PyObject *count_name;
    if (!succeeded)
        return true;
    if (!rls_steps_is_counting()) {
        rls_steps_note_preparation();
        rls_progress_extend_loop();
        return true;
    }
    long long count = thread.sizes ? thread.size : 1;
    if (thread.is_vector && thread.sizes != 1) {
        count_name = count_name ? count_name : PyUnicode_InternFromString("num_envs");
        if (!count_name || !rls_read_number(environment, count_name, &count))
            return false;
        count = thread.sizes && thread.size < count ? thread.size : count;
    }
    rls_loops_add_steps(thread.loop, count >= 0 && count <= MOST_ENVIRONMENTS ? count : 1);
    publish();
    return true;
}

void rls_steps_note_reset(PyObject *environment)
{
    rls_loops_note_reset(environment);
    rls_steps_note_preparation();
}

/* Optimizers. */

void rls_steps_begin_optimizer(PyObject *optimizer)
{
    if (!rls_progress_is_counted_here() || rls_steps_is_evaluating())
        return;
    if (!rls_step_objects_get(optimizer)->step)
        rls_loops_clear_callers();
    if (!state.optimizer_bookmark)
        state.optimizer_bookmark = rls_steps_take_bookmark();
    if (!state.loop_start && !(rls_loop_totals.has_loop && !rls_loop_totals.only_evaluates))
        state.loop_start = state.optimizer_bookmark;
}

/* The optimizers of one iteration share a step: the next begins when one of them steps again, or a new one is
 * made. One that joins late and then steps again at once has taken over, so its first step was one too. */
static void count_optimizer(RlsStepObject *optimizer, long long count)
{
    bool is_first = !optimizer->step;
    bool begins_step = optimizer->step == state.optimizer_steps || (is_first && state.has_new_optimizer);
    long long shared = begins_step ? 0 : state.latest_size < count ? state.latest_size : count;
    state.latest_size = (begins_step ? 0 : state.latest_size) + count - shared;
    state.optimizer_steps +=
        count - shared + (begins_step && !is_first && optimizer == state.newcomer ? state.newcomer_share : 0);
    state.newcomer_share = shared;
    state.newcomer = is_first && !begins_step && state.optimizer_steps > 1 ? optimizer : NULL;
    state.has_new_optimizer = false;
    optimizer->step = state.optimizer_steps;
}

void rls_steps_end_optimizer(PyObject *optimizer, bool succeeded)
{
    if (!succeeded)
        return;
    if (rls_progress_is_counted_here() && !rls_steps_is_evaluating())
        count_optimizer(rls_step_objects_get(optimizer), 1);
    rls_steps_note_update();
}

void rls_steps_add_updates(PyObject *optimizer, long long count)
{
    if (rls_progress_is_counted_here() && !rls_steps_is_evaluating()) {
        rls_steps_begin_optimizer(optimizer);
        state.is_uncountable = state.is_uncountable || count < 0 || count > MOST_UPDATES;
        count_optimizer(rls_step_objects_get(optimizer), state.is_uncountable ? 1 : count);
    }
    rls_steps_note_update();
}

void rls_steps_note_new_optimizer(void)
{
    state.has_new_optimizer = true;
}

__attribute__((noinline)) void rls_steps_note_update(void)
{
    if (!rls_progress_is_counted_here() || rls_steps_is_evaluating()) {
        rls_progress_extend_loop();
        return;
    }
    state.has_update = true;
    rls_loops_note_update();
    publish();
}

void rls_steps_count_evaluating(int change)
{
    thread.evaluating += change;
}

void rls_steps_set_phase(const char *phase)
{
    state.phase_evaluates = rls_name_read_words(phase) & RLS_NAMED_EVALUATION;
}

void rls_steps_hand_over(RlsStepUnit unit)
{
    rls_steps_await_first = false;
    rls_steps_note_preparation();
    rls_progress_restart(unit, rls_steps_take_bookmark(), state.optimizer_bookmark);
}

void rls_steps_forget(void)
{
    memset(&state, 0, sizeof state);
    thread.loop = NULL;
    rls_steps_await_first = true;
    rls_loops_forget();
    rls_step_objects_forget();
}
