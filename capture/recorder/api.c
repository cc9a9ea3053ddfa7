/* The public functions: checks of their arguments, and the paths that every event takes. */
#pragma GCC visibility push(default)
#include "rlscope.h"
#pragma GCC visibility pop

#include <errno.h>
#include <string.h>

#include "capture/recorder/connection.h"
#include "capture/recorder/definitions.h"
#include "capture/recorder/session.h"
#include "capture/recorder/spans.h"
#include "capture/recorder/threads.h"

#define NS_PER_US 1000
#define MAX_EVENT_US (INT64_MAX / NS_PER_US / 2)

static bool is_recording(void)
{
    return rls_records(RLS_RECORDS_PROGRESS);
}

static bool is_tracing(void)
{
    return rls_records(RLS_RECORDS_OPERATIONS);
}

/* NULL when not recording. */
static inline RlsTrack *get_track(void)
{
    if (!is_recording())
        return NULL;
    return rls_current_track ? rls_current_track : rls_threads_attach();
}

static const char *or_null(const char *text)
{
    return text && *text ? text : NULL;
}

/* Most callers pass literals, so the address finds the label; but a buffer can change, so the text decides.
 */
static inline uint32_t find_label(RlsTrack *track, RlsStack stack, const char *text)
{
    uint32_t *cached = &track->cache[stack][((uintptr_t)text * 0x9e3779b1U >> 16) % RLS_LABEL_CACHE];
    const RlsLabelText *known = rls_label_get(*cached);
    if (stack == RLS_STACK_OPERATIONS) {
        if (strcmp(known->name, text) != 0)
            *cached = rls_label_intern(RLS_KIND_OPERATION, "", text);
    } else if (strcmp(known->category, text) != 0) {
        *cached = rls_label_intern(RLS_KIND_CALL, text, "");
    }
    return *cached;
}

static inline uint32_t get_slot(RlsStack stack, uint64_t depth)
{
    return depth * RLS_STACKS + stack;
}

static inline void mark_loop(RlsTrack *track)
{
    rls_track_put(track, RLS_EVENT_ACTIVE, 0, RLS_NO_LABEL, NULL);
}

static inline unsigned get_flag(RlsStack stack)
{
    return stack == RLS_STACK_OPERATIONS ? RLS_RECORDS_OPERATIONS : RLS_RECORDS_CATEGORIES;
}

/* A push that is not recorded still takes a place, so that its pop does not end the one around it. */
static inline int push(RlsStack stack, const char *text)
{
    RlsTrack *track = get_track();
    if (!track)
        return 0;
    bool named = or_null(text);
    uint64_t depth = track->depth[stack]++;
    if (named && rls_records(get_flag(stack))) {
        if (depth < RLS_MAX_DEPTH)
            rls_track_begin(track, get_slot(stack, depth), find_label(track, stack, text));
        else
            rls_connection_note(RLS_NOTE_TOO_DEEP, 1);
    }
    if (rls_records(RLS_RECORDS_LOOP) && stack == RLS_STACK_OPERATIONS && depth == 0)
        mark_loop(track);
    return named ? 0 : EINVAL;
}

static inline int pop(RlsStack stack)
{
    RlsTrack *track = get_track();
    if (!track)
        return 0;
    if (!track->depth[stack]) {
        rls_connection_note(RLS_NOTE_UNMATCHED_POP, 1);
        return EINVAL;
    }
    uint64_t depth = --track->depth[stack];
    if (depth < RLS_MAX_DEPTH)
        rls_track_end(track, get_slot(stack, depth));
    /* Even where progress shows the loop, an operation after the last step is part of it. */
    if (!rls_records(RLS_RECORDS_OPERATIONS | RLS_RECORDS_PAUSED) && stack == RLS_STACK_OPERATIONS &&
        depth == 0)
        mark_loop(track);
    return 0;
}

int rlscope_push_operation(const char *operation)
{
    return push(RLS_STACK_OPERATIONS, operation);
}

int rlscope_pop_operation(void)
{
    return pop(RLS_STACK_OPERATIONS);
}

int rlscope_push_category(const char *category)
{
    return push(RLS_STACK_CATEGORIES, category);
}

int rlscope_pop_category(void)
{
    return pop(RLS_STACK_CATEGORIES);
}

RlsTrack *rlscope_binding_provide_slot(void)
{
    RlsTrack *track = get_track();
    if (!track || track->free_slot)
        return track;
    track->free_slot = rls_track_add_slot(track);
    if (!track->free_slot)
        rls_connection_note(RLS_NOTE_TOO_DEEP, 1);
    return track->free_slot ? track : NULL;
}

bool rlscope_binding_push_category(uint32_t label)
{
    RlsTrack *track = get_track();
    if (!track)
        return false;
    if (track->depth[RLS_STACK_CATEGORIES] >= RLS_MAX_DEPTH) {
        rls_connection_note(RLS_NOTE_TOO_DEEP, 1);
        return false;
    }
    rls_track_begin(track, get_slot(RLS_STACK_CATEGORIES, track->depth[RLS_STACK_CATEGORIES]++), label);
    return true;
}

static inline RlsTrack *get_track_in_category(void)
{
    RlsTrack *track = rls_current_track;
    return track && track->depth[RLS_STACK_CATEGORIES] - 1 < RLS_MAX_DEPTH ? track : NULL;
}

void rlscope_binding_pop_category(void)
{
    RlsTrack *track = get_track_in_category();
    if (track)
        rls_track_end(track, get_slot(RLS_STACK_CATEGORIES, --track->depth[RLS_STACK_CATEGORIES]));
}

void rlscope_binding_switch_category(uint32_t label)
{
    RlsTrack *track = get_track_in_category();
    if (track)
        rls_track_begin(track, get_slot(RLS_STACK_CATEGORIES, track->depth[RLS_STACK_CATEGORIES] - 1), label);
}

void rlscope_binding_mark_loop(void)
{
    RlsTrack *track = get_track();
    if (track)
        mark_loop(track);
}

int rlscope_add_library(const char *pattern, const char *category)
{
    if (!or_null(pattern) || !or_null(category))
        return EINVAL;
    return rls_definitions_add_rule(rls_label_intern(RLS_KIND_CALL, category, ""), 0, pattern);
}

int rlscope_record_event(const char *category, int64_t start_us, int64_t duration_us, const char *name)
{
    RlsTrack *track = get_track();
    if (!track)
        return 0;
    if (!or_null(category) || start_us < 0 || start_us > MAX_EVENT_US || duration_us < 0 ||
        duration_us > MAX_EVENT_US)
        return EINVAL;
    name = name ? name : "";
    bool is_operation = strcmp(category, "Operation") == 0;
    if (is_operation && !*name)
        return EINVAL;

    const int64_t values[] = {start_us * NS_PER_US, duration_us * NS_PER_US};
    if (rls_records(get_flag(is_operation ? RLS_STACK_OPERATIONS : RLS_STACK_CATEGORIES))) {
        uint32_t label = is_operation                   ? rls_label_intern(RLS_KIND_OPERATION, "", name)
                         : strcmp(category, "GPU") == 0 ? rls_label_intern(RLS_KIND_KERNEL, "", name)
                                                        : rls_label_intern(RLS_KIND_CALL, category, name);
        rls_track_put(track, RLS_EVENT_SPAN, 0, label, values);
    } else if (is_operation && !rls_records(RLS_RECORDS_PAUSED)) {
        rls_track_put(track, RLS_EVENT_SPAN, 0, RLS_NO_LABEL, values);
    }
    return 0;
}

static int count_overhead(const char *type, const char *operation, int count)
{
    RlsTrack *track = is_tracing() ? get_track() : NULL;
    if (!track)
        return 0;
    if (!or_null(type) || count < 0)
        return EINVAL;
    uint32_t label = rls_label_intern(RLS_KIND_COUNTER, type, operation ? operation : "");
    rls_track_put(track, RLS_EVENT_COUNT, 0, label, (int64_t[]){count, !operation});
    return 0;
}

int rlscope_record_overhead_event(const char *overhead_type, int count)
{
    return count_overhead(overhead_type, NULL, count);
}

int rlscope_record_overhead_event_for_operation(const char *overhead_type, const char *operation, int count)
{
    return count_overhead(overhead_type, operation, count);
}

void rlscope_binding_count(const char *counter, int64_t amount)
{
    RlsTrack *track = rls_records(RLS_RECORDS_PAUSED) ? NULL : get_track();
    if (track)
        rls_track_put(track, RLS_EVENT_COUNT, 0, rls_label_intern(RLS_KIND_COUNTER, counter, ""),
                      (int64_t[]){amount, true});
}

int rlscope_report_progress(int64_t steps, int64_t total_steps)
{
    RlsTrack *track = get_track();
    if (!track)
        return 0;
    if (steps < 0 || total_steps < 0)
        return EINVAL;
    static _Atomic int64_t previous_steps = INT64_MAX;
    if (rls_records(RLS_RECORDS_LOOP) && atomic_exchange(&previous_steps, steps) < steps)
        rls_session_see_progress();
    rls_track_put(track, RLS_EVENT_PROGRESS, 0, RLS_NO_LABEL, (int64_t[]){steps, total_steps});
    return 0;
}

void rlscope_binding_set_bookmark(uint32_t bookmark)
{
    RlsTrack *track = get_track();
    if (track)
        rls_track_put(track, RLS_EVENT_BOOKMARK, bookmark, RLS_NO_LABEL, NULL);
}

void rlscope_binding_restart_steps(RlsStepUnit unit, uint32_t first_step, uint32_t loop_start)
{
    RlsTrack *track = get_track();
    if (track)
        rls_track_put(track, RLS_EVENT_RESTART, unit, RLS_NO_LABEL, (int64_t[]){first_step, loop_start});
}

void rlscope_binding_report_steps(RlsStepUnit unit, int64_t steps, int64_t total_steps)
{
    RlsTrack *track = get_track();
    if (!track)
        return;
    if (rls_records(RLS_RECORDS_LOOP) && steps > 0)
        rls_session_see_progress();
    rls_track_put(track, RLS_EVENT_PROGRESS, unit, RLS_NO_LABEL, (int64_t[]){steps, total_steps});
}

int rlscope_set_phase(const char *phase)
{
    if (!is_recording())
        return 0;
    return or_null(phase) ? rls_session_move(NULL, NULL, NULL, phase) : EINVAL;
}

int rlscope_add_metadata(const char *key, const char *value)
{
    if (!is_recording())
        return 0;
    if (!or_null(key) || !value)
        return EINVAL;
    rls_session_send_texts(RLS_CONTROL_METADATA, key, value);
    return 0;
}

void rlscope_binding_describe_wait(uint32_t wait, uint32_t dispatcher)
{
    if (is_recording())
        rls_session_send_texts(RLS_CONTROL_AWAITED, rlscope_binding_get_name(wait),
                               rlscope_binding_get_name(dispatcher));
}

void rlscope_binding_explain_unapplied_rules(const char *reasons)
{
    if (is_recording())
        rls_session_send_texts(RLS_CONTROL_UNAPPLIED_RULES, reasons, "");
}

int rlscope_set_metadata(const char *directory, const char *process_name, const char *machine_name,
                         const char *phase_name)
{
    return rls_session_move(or_null(directory), or_null(process_name), or_null(machine_name),
                            or_null(phase_name));
}

int rlscope_disable_tracing(void)
{
    rls_session_pause(true);
    return 0;
}

int rlscope_enable_tracing(void)
{
    rls_session_pause(false);
    return 0;
}

static int answer(int *result, bool value)
{
    if (!result)
        return EINVAL;
    *result = value;
    return 0;
}

int rlscope_is_enabled(int *enabled)
{
    return answer(enabled, is_tracing());
}

int rlscope_async_dump(void)
{
    return rls_session_dump(false);
}

int rlscope_await_dump(void)
{
    return rls_session_dump(true);
}

int rlscope_print(void)
{
    rls_session_print();
    return 0;
}

int rlscope_setup(void)
{
    return 0;
}

int rlscope_start_pass(void)
{
    return 0;
}

int rlscope_end_pass(void)
{
    return 0;
}

int rlscope_has_next_pass(int *has_next_pass)
{
    return answer(has_next_pass, false);
}

int rlscope_set_max_operations(const char *operation, int count)
{
    (void)operation;
    (void)count;
    return 0;
}

int rlscope_disable_gpu_hw(void)
{
    return 0;
}
