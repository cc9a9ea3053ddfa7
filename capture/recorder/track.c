#include "capture/recorder/track.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "capture/recorder/window.h"
#include "capture/recorder/writer.h"

#define MAX_OPEN (RLS_STACKS * RLS_MAX_DEPTH)
#define MAX_ROWS (RLS_RING_SLOTS + MAX_OPEN)
_Static_assert(MAX_ROWS <= RLS_MAX_BATCH_LABELS, "each row can have a label of its own");

/* The batch being made. The lock allows one at a time. */
static struct {
    int64_t start_ns, end_ns, previous_start_ns;
    size_t span_count, open_count, counter_count;
    uint32_t span_labels[MAX_ROWS];
    int64_t start_deltas[MAX_ROWS];
    uint64_t durations[MAX_ROWS];
    uint32_t open[MAX_OPEN];
    uint32_t counter_labels[RLS_RING_SLOTS];
    int64_t amounts[RLS_RING_SLOTS];
} batch;

void rls_track_init(RlsTrack *self, uint64_t id, RlsInstant now)
{
    self->drained = now;
    /* A thread that was given no name has the program's. */
    prctl(PR_GET_NAME, self->name);
    if (strncmp(self->name, program_invocation_short_name, sizeof self->name - 1) == 0)
        self->name[0] = '\0';
    rls__trace__track__init(&self->message);
    self->message.id = id;
    self->message.system_id = gettid();
    self->message.name = self->name;
}

static uint32_t add_span(RlsLabel *label, int64_t start_ns)
{
    uint32_t row = batch.span_count++;
    batch.span_labels[row] = rls_label_index(label);
    batch.start_deltas[row] = start_ns - batch.previous_start_ns;
    batch.previous_start_ns = start_ns;
    if (start_ns < batch.start_ns)
        batch.start_ns = start_ns;
    return row;
}

static void note_operation(RlsMilestones *milestones, int64_t ns)
{
    if (!milestones->first_operation_ns || ns < milestones->first_operation_ns)
        milestones->first_operation_ns = ns;
    if (ns > milestones->last_operation_ns)
        milestones->last_operation_ns = ns;
}

static void note_name(RlsMilestones *milestones, RlsLabel *operation)
{
    milestones->has_new_operation |= !operation->is_known;
    operation->is_known = true;
}

static void note_progress(RlsMilestones *milestones, int64_t ns, const int64_t *values)
{
    Rls__Trace__Progress progress = RLS__TRACE__PROGRESS__INIT;
    progress.time_ns = ns;
    progress.steps = values[0];
    progress.total_steps = values[1];
    if (!milestones->first_progress.time_ns || ns < milestones->first_progress.time_ns)
        milestones->first_progress = progress;
    if (rls_window_start_ns && ns >= rls_window_start_ns && !milestones->window_progress.time_ns)
        milestones->window_progress = progress;
    if (ns >= milestones->last_progress.time_ns)
        milestones->last_progress = progress;
}

static void note_reported(RlsMilestones *milestones, int64_t start_ns, int64_t end_ns)
{
    Rls__Trace__Bounds *bounds = &milestones->reported;
    if (!milestones->has_reported)
        rls__trace__bounds__init(bounds);
    if (!milestones->has_reported || start_ns < bounds->start_ns)
        bounds->start_ns = start_ns;
    if (end_ns > bounds->end_ns)
        bounds->end_ns = end_ns;
    milestones->has_reported = true;
}

static void push(RlsTrack *self, RlsStack stack, uint32_t id, int64_t ns, RlsMilestones *milestones)
{
    if (self->open_count[stack] == RLS_MAX_DEPTH)
        return;
    RlsOpenSpan *span = &self->open[stack][self->open_count[stack]++];
    *span = (RlsOpenSpan){.label = id, .start_ns = ns};
    if (id != RLS_NO_LABEL) {
        RlsLabel *label = rls_label_get(id);
        label->unreported_pushes++;
        if (stack == RLS_STACK_OPERATIONS)
            note_name(milestones, label);
        span->row = add_span(label, ns);
    }
}

/* The stack is empty when a forked child pops what its parent pushed. */
static void pop(RlsTrack *self, RlsStack stack, uint32_t above, int64_t ns, RlsMilestones *milestones)
{
    if (self->open_count[stack] <= above)
        return;
    RlsOpenSpan *place = &self->open[stack][--self->open_count[stack] - above];
    const RlsOpenSpan *span = &(RlsOpenSpan){place->label, place->row, place->start_ns};
    if (above)
        memmove(place, place + 1, above * sizeof *place);
    if (span->label == RLS_NO_LABEL)
        return;
    batch.durations[span->row] = ns - span->start_ns;
    milestones->has_pushed = true;
    if (stack == RLS_STACK_OPERATIONS) {
        note_operation(milestones, span->start_ns);
        note_operation(milestones, ns);
    }
}

static void add_timed_span(uint32_t id, int64_t start_ns, int64_t duration_ns, RlsMilestones *milestones)
{
    RlsLabel *label = id == RLS_NO_LABEL ? NULL : rls_label_get(id);
    bool is_operation = !label || label->message.kind == RLS_OPERATION;
    /* Programs written for RL-Scope push an operation and also report it. */
    if (label && is_operation && label->unreported_pushes) {
        label->unreported_pushes--;
        return;
    }
    if (is_operation) {
        note_operation(milestones, start_ns);
        note_operation(milestones, start_ns + duration_ns);
    }
    if (!label)
        return;
    if (is_operation)
        note_name(milestones, label);
    batch.durations[add_span(label, start_ns)] = duration_ns;
    note_reported(milestones, start_ns, start_ns + duration_ns);
    if (start_ns + duration_ns > batch.end_ns)
        batch.end_ns = start_ns + duration_ns;
}

static void add_count(const RlsTrack *self, uint32_t id, int64_t amount, bool in_innermost)
{
    RlsLabel *label = rls_label_get(id);
    uint32_t depth = self->open_count[RLS_STACK_OPERATIONS];
    uint32_t innermost =
        in_innermost && depth ? self->open[RLS_STACK_OPERATIONS][depth - 1].label : RLS_NO_LABEL;
    if (innermost != RLS_NO_LABEL)
        label =
            rls_label_intern(RLS_COUNTER, label->message.category, rls_label_get(innermost)->message.name);
    uint32_t index = rls_label_index(label);
    size_t row = 0;
    while (row < batch.counter_count && batch.counter_labels[row] != index)
        row++;
    if (row == batch.counter_count) {
        batch.counter_labels[batch.counter_count++] = index;
        batch.amounts[row] = 0;
    }
    batch.amounts[row] += amount;
}

static void begin_batch(RlsTrack *self, int64_t end_ns)
{
    rls_label_begin_batch();
    batch.start_ns = self->drained.ns;
    batch.end_ns = end_ns;
    batch.previous_start_ns = 0;
    batch.span_count = batch.open_count = batch.counter_count = 0;
    for (RlsStack stack = 0; stack < RLS_STACKS; stack++) {
        for (uint32_t i = 0; i < self->open_count[stack]; i++) {
            RlsOpenSpan *span = &self->open[stack][i];
            if (span->label != RLS_NO_LABEL)
                span->row = add_span(rls_label_get(span->label), span->start_ns);
        }
    }
}

/* Ends the open spans in this batch, and unless they end for good, lists them as open. */
static void cut_open_spans(RlsTrack *self, int64_t ns, bool for_good, RlsMilestones *milestones)
{
    for (RlsStack stack = 0; stack < RLS_STACKS; stack++) {
        uint32_t depth = self->open_count[stack];
        while (self->open_count[stack])
            pop(self, stack, 0, ns, milestones);
        if (!for_good)
            self->open_count[stack] = depth;
        for (uint32_t i = 0; i < self->open_count[stack]; i++) {
            const RlsOpenSpan *span = &self->open[stack][i];
            if (span->label == RLS_NO_LABEL)
                continue;
            size_t at = batch.open_count++;
            for (; at > 0 && batch.open[at - 1] > span->row; at--)
                batch.open[at] = batch.open[at - 1];
            batch.open[at] = span->row;
        }
    }
}

static void write_batch(RlsTrack *self, int64_t now_ns)
{
    Rls__Trace__Spans spans = RLS__TRACE__SPANS__INIT;
    spans.n_label = spans.n_start_delta_ns = spans.n_duration_ns = batch.span_count;
    spans.label = batch.span_labels;
    spans.start_delta_ns = batch.start_deltas;
    spans.duration_ns = batch.durations;
    spans.n_open = batch.open_count;
    spans.open = batch.open;

    Rls__Trace__Counts counts = RLS__TRACE__COUNTS__INIT;
    counts.n_label = counts.n_amount = batch.counter_count;
    counts.label = batch.counter_labels;
    counts.amount = batch.amounts;

    Rls__Trace__Events events = RLS__TRACE__EVENTS__INIT;
    events.track = &self->message;
    events.labels = rls_label_get_indexed(&events.n_labels);
    events.spans = &spans;
    events.counts = batch.counter_count ? &counts : NULL;

    Rls__Trace__Batch head = RLS__TRACE__BATCH__INIT;
    head.start_ns = batch.start_ns;
    head.end_ns = batch.end_ns;
    head.written_ns = now_ns;
    rls_writer_add(&head, &events);
}

void rls_track_drain(RlsTrack *self, RlsInstant now, RlsDrain how, RlsMilestones *milestones)
{
    RlsInstant from = self->drained;
    if (now.ns < from.ns)
        now.ns = from.ns;
    int64_t elapsed_ticks = (int64_t)(now.ticks - from.ticks);
    double ns_per_tick = elapsed_ticks > 0 ? (double)(now.ns - from.ns) / (double)elapsed_ticks : 0;
    uint64_t head = atomic_load_explicit(&self->head, memory_order_acquire);
    uint64_t tail = atomic_load_explicit(&self->tail, memory_order_relaxed);
    if (head - tail > RLS_RING_SLOTS) /* a signal handler recorded in the middle of a call */
        tail = head;

    begin_batch(self, now.ns);
    int64_t ns = from.ns;
    while (tail < head) {
        const RlsSlot *slot = &self->ring[tail % RLS_RING_SLOTS];
        int64_t ticks = (int64_t)(slot->ticks - from.ticks);
        if (ticks > elapsed_ticks && how == RLS_DRAIN_UNTIL_NOW)
            break;
        if (ticks > 0) {
            int64_t stamped_ns =
                ticks < elapsed_ticks ? from.ns + (int64_t)((double)ticks * ns_per_tick) : now.ns;
            ns = stamped_ns > ns ? stamped_ns : ns;
        }
        const int64_t *values = self->ring[(tail + 1) % RLS_RING_SLOTS].values;
        tail += slot->edge >= RLS_EDGE_SPAN ? 2 : 1;
        switch ((RlsEdge)slot->edge) {
        case RLS_EDGE_PUSH:
            push(self, slot->stack, slot->label, ns, milestones);
            break;
        case RLS_EDGE_POP:
            pop(self, slot->stack, slot->label, ns, milestones);
            break;
        case RLS_EDGE_SWITCH:
            pop(self, slot->stack, 0, ns, milestones);
            push(self, slot->stack, slot->label, ns, milestones);
            break;
        case RLS_EDGE_ACTIVE:
            note_operation(milestones, ns);
            break;
        case RLS_EDGE_SPAN:
            add_timed_span(slot->label, values[0], values[1], milestones);
            break;
        case RLS_EDGE_PROGRESS:
            note_progress(milestones, ns, values);
            break;
        case RLS_EDGE_COUNT:
            add_count(self, slot->label, values[0], values[1]);
            break;
        }
    }
    atomic_store_explicit(&self->tail, tail, memory_order_release);
    self->drained = now;
    cut_open_spans(self, now.ns, how == RLS_DRAIN_AND_CLOSE, milestones);
    if ((batch.span_count || batch.counter_count) && now.ns > rls_window_start_ns)
        write_batch(self, now.ns);
}
