#include "capture/collector/events.h"

#define HEAD_WORDS RLS_WORDS(sizeof(RlsEventHead))
#define MAX_REPORTED_NS (G_MAXINT64 / 2)
/* Finding the innermost operation takes a look at each slot, and thousands of tasks have one each. */
#define MAX_STUDIED_SLOTS 128

struct RlsEventReader {
    RlsThreadArea *area;
    Rls__Trace__Track track;
    char name[RLS_THREAD_NAME_BYTES + 1];
    GArray *rows;   /* RlsTraceRow of the frame in the making. An open one has its slot for a correlation */
    GArray *open;   /* the rows that the last frame left open */
    GArray *slots;  /* guint32: for each, its row plus 1, or 0 */
    GArray *counts; /* RlsTraceRow */
    guint open_count;
    guint64 operations; /* that have begun */
};

RlsEventReader *rls_event_reader_new(RlsThreadArea *area)
{
    RlsEventReader *self = g_new(RlsEventReader, 1);
    *self = (RlsEventReader){area,
                             RLS__TRACE__TRACK__INIT,
                             .rows = g_array_new(FALSE, FALSE, sizeof(RlsTraceRow)),
                             .open = g_array_new(FALSE, FALSE, sizeof(RlsTraceRow)),
                             .slots = g_array_new(FALSE, TRUE, sizeof(guint32)),
                             .counts = g_array_new(FALSE, FALSE, sizeof(RlsTraceRow))};
    self->track.name = self->name;
    return self;
}

void rls_event_reader_free(RlsEventReader *self)
{
    g_array_unref(self->rows);
    g_array_unref(self->open);
    g_array_unref(self->slots);
    g_array_unref(self->counts);
    g_free(self);
}

Rls__Trace__Track *rls_event_reader_get_track(RlsEventReader *self)
{
    return &self->track;
}

guint64 rls_event_reader_count_operations(const RlsEventReader *self)
{
    return self->operations;
}

static inline void open_row(RlsEventReader *self, RlsTraceRow row)
{
    if (row.correlation >= self->slots->len)
        g_array_set_size(self->slots, row.correlation + 1);
    g_array_append_val(self->rows, row);
    g_array_index(self->slots, guint32, row.correlation) = self->rows->len;
    self->open_count++;
}

static inline void stretch_row(RlsTraceFile *file, RlsTraceRow *row, gint64 ns)
{
    row->length_ns = ns - row->start_ns;
    file->milestones.has_pushed = TRUE;
    if (rls_trace_label_is_operation(row->label) && !row->is_incidental)
        rls_trace_file_note_operation(file, row->start_ns, ns);
}

/* The slot is empty if its span began in a gap, or in the parent of a forked child. */
static inline void end_span(RlsEventReader *self, const RlsDrain *drain, guint32 slot, gint64 ns)
{
    guint32 *place = slot < self->slots->len ? &g_array_index(self->slots, guint32, slot) : NULL;
    if (!place || !*place)
        return;
    RlsTraceRow *row = &g_array_index(self->rows, RlsTraceRow, *place - 1);
    stretch_row(drain->file, row, ns);
    row->is_open = FALSE;
    *place = 0;
    self->open_count--;
}

static void end_all(RlsEventReader *self, const RlsDrain *drain, gint64 ns)
{
    for (guint i = self->rows->len; self->open_count && i-- > 0;)
        if (g_array_index(self->rows, RlsTraceRow, i).is_open)
            end_span(self, drain, g_array_index(self->rows, RlsTraceRow, i).correlation, ns);
}

static inline void begin_span(RlsEventReader *self, const RlsDrain *drain, RlsEventHead head, gint64 ns)
{
    end_span(self, drain, head.slot, ns);
    if (head.label == RLS_NO_LABEL || head.slot >= RLS_MAX_SLOTS)
        return;
    RlsTraceLabel *label =
        rls_trace_labels_get(drain->labels, head.label & ~RLS_INCIDENTAL, RLS_OTHER_OPERATION);
    label->unreported_pushes++;
    self->operations += rls_trace_label_is_operation(label);
    open_row(self, (RlsTraceRow){label, ns, .correlation = head.slot, .is_open = TRUE,
                                 .is_incidental = (head.label & RLS_INCIDENTAL) != 0});
}

/* RL-Scope puts the operation "[PROCESS]" around a whole process, and leaves it out of analysis. */
static gboolean names_process(const char *operation, const char *process)
{
    gsize size = strlen(process);
    return *operation == '[' && strncmp(operation + 1, process, size) == 0 &&
           g_str_equal(operation + 1 + size, "]");
}

static void add_reported_span(RlsEventReader *self, const RlsDrain *drain, guint32 number,
                              const gint64 *values)
{
    RlsTraceLabel *label = rls_trace_labels_get(drain->labels, number, RLS_OTHER_CALL);
    gboolean is_operation = rls_trace_label_is_operation(label);
    if ((guint64)values[0] > MAX_REPORTED_NS || (guint64)values[1] > MAX_REPORTED_NS ||
        (is_operation && names_process(label->message.name, drain->process)))
        return;
    /* Programs written for RL-Scope push an operation and also report it. */
    if (is_operation && label->unreported_pushes) {
        label->unreported_pushes--;
        return;
    }
    gint64 start_ns = CLAMP(values[0] + drain->file->run->shift_ns, 0, MAX_REPORTED_NS);
    if (is_operation)
        rls_trace_file_note_operation(drain->file, start_ns, start_ns + values[1]);
    if (number == RLS_NO_LABEL)
        return;
    g_array_append_vals(self->rows, &(RlsTraceRow){label, start_ns, values[1]}, 1);
    rls_trace_file_note_reported(drain->file, start_ns, start_ns + values[1]);
}

static const RlsTraceLabel *find_innermost_operation(const RlsEventReader *self)
{
    guint32 latest = 0;
    for (guint slot = 0; slot < self->slots->len; slot++) {
        guint32 place = g_array_index(self->slots, guint32, slot);
        if (place > latest &&
            rls_trace_label_is_operation(g_array_index(self->rows, RlsTraceRow, place - 1).label))
            latest = place;
    }
    return latest ? g_array_index(self->rows, RlsTraceRow, latest - 1).label : NULL;
}

/* Counts that come within a millisecond share a row. */
static void add_count(RlsEventReader *self, const RlsDrain *drain, guint32 number, const gint64 *values,
                      gint64 ns)
{
    RlsTraceLabel *label = rls_trace_labels_get(drain->labels, number, RLS_OTHER_COUNTER);
    const RlsTraceLabel *innermost = values[1] ? find_innermost_operation(self) : NULL;
    if (innermost)
        label = rls_trace_labels_find_counter(drain->labels, label, innermost);
    guint row = self->counts->len;
    while (row > 0 &&
           ns - g_array_index(self->counts, RlsTraceRow, row - 1).start_ns < RLS_CLOCK_SECOND / 1000)
        row--;
    while (row < self->counts->len && g_array_index(self->counts, RlsTraceRow, row).label != label)
        row++;
    if (row == self->counts->len)
        g_array_append_vals(self->counts, &(RlsTraceRow){label, ns}, 1);
    gint64 *sum = &g_array_index(self->counts, RlsTraceRow, row).length_ns;
    *sum += CLAMP(values[0], 0, G_MAXINT64 - *sum);
}

static void write_frame(RlsEventReader *self, const RlsDrain *drain, gint64 ns)
{
    for (guint i = 0; i < self->rows->len && self->open->len < self->open_count; i++) {
        RlsTraceRow *row = &g_array_index(self->rows, RlsTraceRow, i);
        if (row->is_open) {
            stretch_row(drain->file, row, ns);
            g_array_append_val(self->open, *row);
        }
    }
    self->open_count = 0;
    rls_trace_file_add_spans(drain->file, &self->track, (RlsStretch){drain->from.ns, ns}, self->rows,
                             self->counts);
}

/* Only the calls of a GPU plug-in need to know which of a track's threads had which system id. */
static void change_thread(RlsEventReader *self, const RlsDrain *drain, RlsEventHead head, const gint64 *name,
                          gint64 ns)
{
    end_all(self, drain, ns);
    if (drain->has_gpu)
        write_frame(self, drain, ns);
    self->track.system_id = head.label;
    memcpy(self->name, name, RLS_THREAD_NAME_BYTES);
}

static inline void take_event(RlsEventReader *self, const RlsDrain *drain, RlsEventHead head,
                              const gint64 *values, gint64 ns)
{
    switch ((RlsEventKind)head.kind) {
    case RLS_EVENT_BEGIN:
        begin_span(self, drain, head, ns);
        break;
    case RLS_EVENT_END:
        end_span(self, drain, head.slot, ns);
        break;
    case RLS_EVENT_END_ALL:
        end_all(self, drain, ns);
        break;
    case RLS_EVENT_ACTIVE:
        rls_trace_file_note_operation(drain->file, ns, ns);
        break;
    case RLS_EVENT_SPAN:
        add_reported_span(self, drain, head.label, values);
        break;
    case RLS_EVENT_PROGRESS:
        rls_trace_file_note_progress(drain->file, ns, head.slot, values[0], values[1]);
        break;
    case RLS_EVENT_BOOKMARK:
        drain->file->milestones.bookmarks[head.slot % RLS_BOOKMARKS] = ns;
        break;
    case RLS_EVENT_RESTART:
        rls_trace_file_restart_progress(drain->file, ns, head.slot, values[0], values[1]);
        break;
    case RLS_EVENT_COUNT:
        add_count(self, drain, head.label, values, ns);
        break;
    case RLS_EVENT_THREAD:
        change_thread(self, drain, head, values, ns);
        break;
    }
}

void rls_event_reader_drain(RlsEventReader *self, const RlsDrain *drain)
{
    RlsRing ring = RLS_RING(self->area->events);
    guint64 end = rls_ring_get_head(ring), at = rls_ring_get_tail(ring);
    if (end - at > ring.size) /* a signal handler recorded in the middle of a call */
        at = end;
    self->track.id = self->area->track;
    for (guint i = 0; i < self->open->len; i++)
        open_row(self, g_array_index(self->open, RlsTraceRow, i));
    g_array_set_size(self->open, 0);

    RlsInstant from = drain->from, to = drain->to;
    gint64 elapsed_ticks = (gint64)(to.ticks - from.ticks), ns = from.ns;
    double ns_per_tick = elapsed_ticks > 0 ? (double)(to.ns - from.ns) / (double)elapsed_ticks : 0;
    while (at < end) {
        RlsEventHead head;
        gint64 values[2] = {0};
        rls_ring_peek(ring, at, &head, HEAD_WORDS);
        gint64 ticks = (gint64)(head.ticks - from.ticks);
        if (ticks > elapsed_ticks)
            break;
        /* Events can share a tick. Each gets a time of its own as far as the pass has room, or the last
         * operation of a phase could have no length and pass for the first of the next. */
        ns = MIN(MAX(ns + 1, from.ns + (gint64)((double)MAX(ticks, 0) * ns_per_tick)), to.ns);
        guint count = rls_event_count_values(head.kind);
        rls_ring_peek(ring, at + HEAD_WORDS, values, count);
        at += HEAD_WORDS + count;
        take_event(self, drain, head, values, ns);
        if (G_UNLIKELY(drain->study) && self->slots->len <= MAX_STUDIED_SLOTS)
            rls_memory_study_enter(drain->study, find_innermost_operation(self), ns);
    }
    rls_ring_release(ring, MIN(at, end));
    write_frame(self, drain, to.ns);
}

guint64 rls_event_reader_find_last_ticks(const RlsEventReader *self)
{
    RlsRing ring = RLS_RING(self->area->events);
    guint64 end = rls_ring_get_head(ring), at = rls_ring_get_tail(ring);
    RlsEventHead head = {0};
    for (; at < end && end - at <= ring.size; at += HEAD_WORDS + rls_event_count_values(head.kind))
        rls_ring_peek(ring, at, &head, HEAD_WORDS);
    return head.ticks;
}
