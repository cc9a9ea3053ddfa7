/* The public functions: checks of their arguments, and the paths that every event takes. */
#pragma GCC visibility push(default)
#include "rlscope.h"
#pragma GCC visibility pop

#include <errno.h>
#include <string.h>

#include "capture/recorder/libraries.h"
#include "capture/recorder/lock.h"
#include "capture/recorder/notes.h"
#include "capture/recorder/samples.h"
#include "capture/recorder/session.h"

#define NS_PER_US 1000
#define MAX_EVENT_US (INT64_MAX / NS_PER_US / 2)

/* How soon an edge looks again whether its thread is sampled. */
#define UNSAMPLED_NS RLS_CLOCK_MILLISECOND

static bool is_recording(void)
{
    return rls_records(RLS_RECORDS_PROGRESS);
}

static bool is_tracing(void)
{
    return rls_records(RLS_RECORDS_OPERATIONS);
}

/* Returns the thread's track, with room for an edge, or NULL when not recording. */
static inline RlsTrack *get_track(void)
{
    if (!is_recording())
        return NULL;
    RlsTrack *track = rls_session_track;
    if (!track)
        return rls_session_attach();
    if (rls_track_is_full(track))
        rls_session_drain(track);
    return track;
}

static const char *or_null(const char *text)
{
    return text && *text ? text : NULL;
}

/* Most callers pass literals, so the address finds the label; but a buffer can change, so the text decides.
 */
static inline uint32_t find_label(RlsTrack *track, RlsStack stack, const char *text)
{
    RlsLabel **cached = &track->cache[stack][((uintptr_t)text * 0x9e3779b1U >> 16) % RLS_LABEL_CACHE];
    if (stack == RLS_STACK_OPERATIONS) {
        if (!*cached || strcmp((*cached)->message.name, text) != 0)
            *cached = rls_label_intern(RLS_OPERATION, "", text);
    } else if (!*cached || strcmp((*cached)->message.category, text) != 0) {
        *cached = rls_label_intern(RLS_CALL, text, "");
    }
    return (*cached)->id;
}

static __attribute__((noinline)) uint64_t read_clocks(RlsTrack *track)
{
    RlsSamples *samples = track->samples;
    if (samples && rls_samples_need_drain(samples))
        rls_session_drain(track);
    int64_t pause_ns = samples ? rls_samples_read_clocks(samples) : UNSAMPLED_NS;
    uint64_t ticks = rls_clock_ticks();
    track->reading_due = ticks + rls_clock_ticks_in(pause_ns);
    track->long_wait = rls_clock_ticks_in(RLS_LONG_WAIT_NS);
    return ticks;
}

static inline void put_edge(RlsTrack *track, RlsEdge edge, RlsStack stack, uint32_t label)
{
    uint64_t ticks = rls_clock_ticks();
    if (ticks >= track->reading_due || ticks - track->last_edge >= track->long_wait)
        ticks = read_clocks(track);
    track->last_edge = ticks;
    rls_track_put(track, ticks, edge, stack, label, NULL);
}

static void put_values(RlsTrack *track, RlsEdge edge, uint32_t label, const int64_t *values)
{
    rls_track_put(track, rls_clock_ticks(), edge, 0, label, values);
}

static inline unsigned get_flag(RlsStack stack)
{
    return stack == RLS_STACK_OPERATIONS ? RLS_RECORDS_OPERATIONS : RLS_RECORDS_CATEGORIES;
}

/* While paused, edges still keep their places on the stack. */
static inline void put_at_depth(RlsTrack *track, RlsEdge edge, RlsStack stack, uint64_t depth, uint32_t label)
{
    if (rls_records(get_flag(stack) | RLS_RECORDS_PAUSED)) {
        if (depth < RLS_MAX_DEPTH)
            put_edge(track, edge, stack, label);
        else if (edge == RLS_EDGE_PUSH)
            rls_notes_add(RLS_NOTE_TOO_DEEP);
    }
    if (rls_records(RLS_RECORDS_LOOP) && stack == RLS_STACK_OPERATIONS && depth == 0)
        put_edge(track, RLS_EDGE_ACTIVE, stack, RLS_NO_LABEL);
}

/* A push with no name still takes a place, so that its pop does not end the one around it. */
static inline int push(RlsStack stack, const char *text)
{
    RlsTrack *track = get_track();
    if (!track)
        return 0;
    bool named = or_null(text);
    uint32_t label = named && rls_records(get_flag(stack)) ? find_label(track, stack, text) : RLS_NO_LABEL;
    put_at_depth(track, RLS_EDGE_PUSH, stack, track->depth[stack]++, label);
    return named ? 0 : EINVAL;
}

static inline int pop(RlsStack stack)
{
    RlsTrack *track = get_track();
    if (!track)
        return 0;
    if (!track->depth[stack]) {
        rls_notes_add(RLS_NOTE_UNMATCHED_POP);
        return EINVAL;
    }
    put_at_depth(track, RLS_EDGE_POP, stack, --track->depth[stack], RLS_NO_LABEL);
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

bool rlscope_binding_push(RlsStack stack, uint32_t label)
{
    RlsTrack *track = get_track();
    if (!track)
        return false;
    if (track->depth[stack] >= RLS_MAX_DEPTH) {
        rls_notes_add(RLS_NOTE_TOO_DEEP);
        return false;
    }
    track->depth[stack]++;
    put_edge(track, RLS_EDGE_PUSH, stack, label);
    return true;
}

/* What was pushed is popped even after recording has stopped, as it can start again. */
static inline RlsTrack *get_track_with_open(RlsStack stack)
{
    RlsTrack *track = rls_session_track;
    if (!track || !track->depth[stack])
        return NULL;
    if (rls_track_is_full(track))
        rls_session_drain(track);
    return track;
}

void rlscope_binding_pop(RlsStack stack, uint32_t above)
{
    RlsTrack *track = get_track_with_open(stack);
    if (!track)
        return;
    track->depth[stack]--;
    put_edge(track, RLS_EDGE_POP, stack, above);
}

void rlscope_binding_switch(uint32_t label)
{
    RlsTrack *track = get_track_with_open(RLS_STACK_CATEGORIES);
    if (track)
        put_edge(track, RLS_EDGE_SWITCH, RLS_STACK_CATEGORIES, label);
}

void rlscope_binding_mark_loop(void)
{
    RlsTrack *track = get_track();
    if (track)
        put_edge(track, RLS_EDGE_ACTIVE, RLS_STACK_OPERATIONS, RLS_NO_LABEL);
}

int rlscope_add_library(const char *pattern, const char *category)
{
    if (!or_null(pattern) || !or_null(category))
        return EINVAL;
    RLS_LOCKED;
    return rls_libraries_add_pattern(pattern, rls_label_intern(RLS_CALL, category, "")->id);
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
    if (is_operation && *name == '[' && rls_session_names_process(name))
        return 0;

    const int64_t values[] = {start_us * NS_PER_US + rls_clock_shift_ns, duration_us * NS_PER_US};
    if (rls_records(get_flag(is_operation ? RLS_STACK_OPERATIONS : RLS_STACK_CATEGORIES))) {
        const RlsLabel *label = is_operation                   ? rls_label_intern(RLS_OPERATION, "", name)
                                : strcmp(category, "GPU") == 0 ? rls_label_intern(RLS_KERNEL, "", name)
                                                               : rls_label_intern(RLS_CALL, category, name);
        put_values(track, RLS_EDGE_SPAN, label->id, values);
    } else if (is_operation && rls_records(RLS_RECORDS_LOOP)) {
        put_values(track, RLS_EDGE_SPAN, RLS_NO_LABEL, values);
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
    const RlsLabel *label = rls_label_intern(RLS_COUNTER, type, operation ? operation : "");
    put_values(track, RLS_EDGE_COUNT, label->id, (int64_t[]){count, !operation});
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
    put_values(track, RLS_EDGE_PROGRESS, RLS_NO_LABEL, (int64_t[]){steps, total_steps});
    return 0;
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
    return or_null(key) && value ? rls_session_add_metadata(key, value) : EINVAL;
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
