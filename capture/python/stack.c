/* Each thread, asyncio task and greenlet has a stack of marks. A task runs inside what its thread has open,
 * as the event loop does. A greenlet runs beside the main one, as a thread would, and inherits nothing. */
#include "capture/python/progress.h"
#include "capture/python/schedulers.h"
#include "capture/recorder/spans.h"

#define ENTRIES_PER_HOOK_CHECK 256

static bool has_evaluated; /* in any thread, at any time */

static inline RlsMarkStack *find_stack(RlsThread *thread, RlsRunner runner)
{
    return runner.owner ? rls_thread_find_stack(thread, runner.owner) : &thread->own;
}

/* stack is the runner's, or NULL if it has none. */
static inline RlsOpenMark find_innermost(const RlsThread *thread, RlsRunner runner, const RlsMarkStack *stack)
{
    if ((!stack || !stack->count) && runner.inherits)
        stack = &thread->own;
    return stack && stack->count ? stack->marks[stack->count - 1] : (RlsOpenMark){0};
}

static inline const RlsOpenMark *find_own_innermost(const RlsThread *thread)
{
    return thread->own.count ? &thread->own.marks[thread->own.count - 1] : &thread->no_mark;
}

static inline bool is_open(const RlsMarkStack *stack, uint32_t label)
{
    for (uint32_t i = 0; i < stack->count; i++)
        if (stack->marks[i].operation == label)
            return true;
    return false;
}

static inline void set_override(RlsThread *thread, uint32_t override)
{
    if (RLS_LIKELY(override == thread->override))
        return;
    thread->override = override;
    rlscope_binding_category_override = override;
    if (RLS_UNLIKELY(thread->hooked))
        rls_hook_follow_override();
}

__attribute__((noinline)) static void keep_hook(RlsThread *thread)
{
    rls_hook_sync();
    if (++thread->entries % ENTRIES_PER_HOOK_CHECK == 0)
        rls_hook_check();
}

/* Where tasks or greenlets interleave, the order of the spans does not tell an operation's parent. */
static inline RlsSpanHandle begin(RlsThread *thread, const RlsMark *mark, const RlsOpenMark *outer)
{
    if (RLS_UNLIKELY(rls_records(RLS_RECORDS_CALLS)))
        keep_hook(thread);
    if (RLS_LIKELY(rls_records(RLS_RECORDS_OPERATIONS))) {
        /* A collective blocks its thread, so it nests even among tasks. */
        uint32_t label = RLS_UNLIKELY(mark->collective) ? mark->collective
                         : RLS_UNLIKELY(thread->stack_count)
                             ? rlscope_binding_label_task_operation(mark->label, outer->operation)
                             : mark->label;
        return rls_span_begin(label, mark->incidental);
    }
    if (!outer->in_loop && !mark->incidental && rls_records(RLS_RECORDS_LOOP))
        rlscope_binding_mark_loop();
    return RLS_NO_SPAN;
}

bool rls_stack_needs(const RlsMark *mark)
{
    unsigned uses = RLS_RECORDS_OPERATIONS | RLS_RECORDS_CATEGORIES | RLS_RECORDS_LOOP | RLS_RECORDS_PAUSED;
    if (RLS_UNLIKELY(!rls_records(uses)))
        return false;
    RlsThread *thread = rls_thread_self;
    if (RLS_UNLIKELY(!thread || thread->stack_count) || !thread->own.count)
        return true;
    const RlsOpenMark *outer = &thread->own.marks[thread->own.count - 1];
    bool is_covered =
        !mark->label || outer->absorbing || (mark->weak && outer->covering) ||
        (mark->outermost && outer->operation == mark->label && (outer->covering || mark->transparent));
    return !is_covered || (mark->category && mark->category != outer->override) ||
           (mark->absorb && !outer->absorbing) ||
           (RLS_UNLIKELY(rls_runner_may_be_greenlet()) && rls_runner_find(thread).owner);
}

static inline uint32_t hash_operation(uint32_t label)
{
    return UINT32_C(1) << label % 32;
}

/* The stack has room. With counts, the mark's operation is recorded. */
__attribute__((always_inline)) static inline void
open_mark(RlsThread *thread, RlsMarkStack *stack, const RlsMark *mark, RlsOpenMark outer, bool counts)
{
    RlsOpenMark open = {
        .label = mark->label,
        .category = mark->category,
        .operation = counts ? mark->label : outer.operation,
        .override = mark->category ? mark->category : outer.override,
        .operations = outer.operations | hash_operation(mark->label),
        .absorbing = outer.absorbing | mark->absorb,
        .covering = outer.covering | ((mark->label != RLS_NO_LABEL) & !mark->transparent),
        .in_library = counts ? !(mark->is_own | mark->transparent) : outer.in_library,
        .evaluating = outer.evaluating | mark->evaluates,
        .in_loop = outer.in_loop | (counts & !mark->incidental),
        .idles = counts ? mark->idles : outer.idles,
    };
    if (RLS_UNLIKELY(mark->evaluates))
        has_evaluated = true;
    if (RLS_UNLIKELY(rls_steps_await_first) && counts && !mark->incidental)
        rls_steps_note_operation(mark);
    uint32_t at = stack->count++;
    stack->marks[at] = open;
    if (RLS_UNLIKELY(at >= RLS_MAX_DEPTH) && counts) {
        rlscope_binding_note(RLS_NOTE_TOO_DEEP);
    } else if (RLS_LIKELY(counts)) {
        RlsSpanHandle span = begin(thread, mark, &outer);
        stack->marks[at].span = span;
    }
    set_override(thread, open.override);
}

/* stack is the runner's, and has room. */
__attribute__((always_inline)) static inline void push(RlsThread *thread, RlsRunner runner,
                                                       RlsMarkStack *stack, const RlsMark *mark)
{
    RlsOpenMark outer = find_innermost(thread, runner, stack);
    bool repeats = mark->outermost &&
                   (is_open(stack, mark->label) || (runner.inherits && is_open(&thread->own, mark->label)));
    bool gives_way = mark->weak && (outer.covering || outer.operation == mark->label);
    /* A thread that only writes checkpoints would otherwise take the lead from the one that trains. */
    thread->in_background = thread->in_background && (mark->incidental || !mark->label);
    open_mark(thread, stack, mark, outer,
              mark->label && !outer.absorbing && !gives_way && !repeats && !thread->in_background);
}

bool rls_stack_try_enter(const RlsMark *mark, uint32_t within)
{
    RlsThread *thread = rls_thread_self;
    if (RLS_UNLIKELY(!thread))
        return false;
    const RlsOpenMark *outer = find_own_innermost(thread);
    bool may_not_count = (mark->label == RLS_NO_LABEL) | outer->absorbing | (mark->weak & outer->covering) |
                         ((outer->operations & hash_operation(mark->label)) != 0) | thread->in_background |
                         ((within != RLS_NO_LABEL) & (within != outer->operation));
    if (RLS_UNLIKELY(may_not_count) || RLS_UNLIKELY(thread->stack_count) ||
        RLS_UNLIKELY(thread->own.count == thread->own.room) || RLS_UNLIKELY(!rls_runner_is_thread()))
        return false;
    open_mark(thread, &thread->own, mark, *outer, true);
    return true;
}

__attribute__((noinline)) static void enter_in_runner(const RlsMark *mark)
{
    RlsThread *thread = rls_records(RLS_RECORDS_PROGRESS) ? rls_thread_get() : NULL;
    if (!thread)
        return;
    RlsRunner runner = rls_runner_find(thread);
    RlsMarkStack *stack = find_stack(thread, runner);
    stack = stack ? stack : rls_thread_add_stack(thread, runner.owner);
    if (stack && rls_thread_make_room(thread, stack))
        push(thread, runner, stack, mark);
}

void rls_stack_enter(const RlsMark *mark)
{
    RlsThread *thread = rls_thread_self;
    if (RLS_LIKELY(thread && thread->own.count < thread->own.room && rls_records(RLS_RECORDS_PROGRESS) &&
                   rls_runner_is_thread()))
        push(thread, (RlsRunner){0}, &thread->own, mark);
    else
        enter_in_runner(mark);
}

static inline bool is_entry_of(const RlsOpenMark *open, const RlsMark *mark)
{
    return (open->label == mark->label) & (open->category == mark->category);
}

static inline RlsOpenMark *find_entry(const RlsMarkStack *stack, const RlsMark *mark)
{
    for (uint32_t i = stack ? stack->count : 0; i-- > 0;)
        if (is_entry_of(&stack->marks[i], mark))
            return &stack->marks[i];
    return NULL;
}

/* A generator can be finished by another task than the one that started it. */
__attribute__((cold)) static RlsMarkStack *find_stack_with(RlsThread *thread, const RlsMark *mark)
{
    for (uint32_t i = 0; i < thread->bucket_count; i++)
        for (RlsMarkStack *stack = thread->buckets[i]; stack; stack = stack->next)
            if (find_entry(stack, mark))
                return stack;
    return &thread->own;
}

/* The mark has been taken off its stack, and outer is now the innermost. */
__attribute__((always_inline)) static inline void end(RlsThread *thread, const RlsMark *mark,
                                                      RlsSpanHandle span, RlsOpenMark outer)
{
    set_override(thread, outer.override);
    if (RLS_LIKELY(span != RLS_NO_SPAN))
        rls_span_end(span);
    else if (mark->label && !mark->incidental && !outer.in_loop &&
             !rls_records(RLS_RECORDS_OPERATIONS | RLS_RECORDS_PAUSED))
        rlscope_binding_mark_loop();
    /* A remote call that has ended without a step did not lead up to the first. */
    if (RLS_UNLIKELY(rls_steps_await_first) && outer.idles)
        rls_steps_note_preparation();
    if (RLS_UNLIKELY(mark->updates))
        rls_steps_note_update();
}

__attribute__((noinline)) static void exit_anywhere(RlsThread *thread, const RlsMark *mark)
{
    RlsRunner runner = thread->stack_count ? rls_runner_find(thread) : (RlsRunner){0};
    RlsMarkStack *stack = find_stack(thread, runner);
    RlsOpenMark *open = find_entry(stack, mark);
    if (!open && thread->stack_count)
        open = find_entry(stack = find_stack_with(thread, mark), mark);
    if (!open)
        return;
    RlsSpanHandle span = open->span;
    for (const RlsOpenMark *last = &stack->marks[--stack->count]; open < last; open++)
        open[0] = open[1];
    if (!stack->count && stack->owner)
        rls_thread_remove_stack(thread, stack);
    end(thread, mark, span, find_innermost(thread, runner, find_stack(thread, runner)));
}

void rls_stack_exit(const RlsMark *mark)
{
    RlsThread *thread = rls_thread_self;
    if (RLS_UNLIKELY(!thread))
        return;
    RlsMarkStack *own = &thread->own;
    if (RLS_LIKELY(!thread->stack_count) && RLS_LIKELY(own->count) &&
        RLS_LIKELY(is_entry_of(&own->marks[own->count - 1], mark))) {
        RlsSpanHandle span = own->marks[--own->count].span;
        end(thread, mark, span, *find_own_innermost(thread));
    } else {
        exit_anywhere(thread, mark);
    }
}

static inline RlsOpenMark find_current(void)
{
    RlsThread *thread = rls_thread_self;
    if (RLS_UNLIKELY(!thread))
        return (RlsOpenMark){0};
    if (RLS_LIKELY(!thread->stack_count && !rls_runner_may_be_greenlet()))
        return *find_own_innermost(thread);
    RlsRunner runner = rls_runner_find(thread);
    return find_innermost(thread, runner, find_stack(thread, runner));
}

uint32_t rls_stack_get_operation(void)
{
    return find_current().operation;
}

bool rls_stack_is_in_library(void)
{
    return find_current().in_library;
}

bool rls_stack_is_evaluating(void)
{
    return has_evaluated && find_current().evaluating;
}
