#include "plot_index/readers/rls/frames.h"

#include <stdlib.h>
#include <string.h>

#include "plot_index/model/times.h"

/* A limit on decoding, as two bytes of a message can take a hundred in memory. */
#define MAX_DECODED_MIB 256
#define TOO_LARGE "would take over " G_STRINGIFY(MAX_DECODED_MIB) " MiB in memory"

struct RlsFrames {
    RlsSource *source;
    RlsSummary *summary;
    gint64 offset, next_offset;
    gboolean broken;
    GByteArray *bytes; /* the frame's batch, then its events */
    guint32 batch_size;
    ProtobufCAllocator allocator;
    gsize decoded; /* bytes that the frame has asked of it */
    Rls__Trace__Batch *batch;
    Rls__Trace__Events *events;
};

gboolean rls_frames_match_magic(const void *data, gsize size)
{
    const guint32 magic[] = {GUINT32_TO_LE(RLS__TRACE__FORMAT__MAGIC_HEAD),
                             GUINT32_TO_LE(RLS__TRACE__FORMAT__MAGIC_TAIL)};
    return memcmp(data, magic, MIN(size, sizeof magic)) == 0;
}

static void add_problem(RlsFrames *self, const char *kind, const char *message)
{
    g_autofree char *place = g_strdup_printf("byte %" G_GINT64_FORMAT, self->offset);
    if (self->summary)
        rls_summary_add_problem(self->summary, rls_source_get_path(self->source), place, kind, 1, "%s",
                                message);
}

static gboolean stop(RlsFrames *self, const char *kind, const char *cause)
{
    g_autofree char *message = g_strconcat(cause, "; everything before it was read", NULL);
    add_problem(self, kind, message);
    self->broken = TRUE;
    return FALSE;
}

static gboolean read_whole(RlsFrames *self, void *buffer, gsize size, gboolean may_end)
{
    g_autoptr(GError) error = NULL;
    gssize count = size ? rls_source_read(self->source, buffer, size, &error) : 0;
    if (count == (gssize)size)
        return TRUE;
    if (count < 0)
        return stop(self, "damaged", error->message);
    return count == 0 && may_end ? FALSE
                                 : stop(self, "truncated", "the file is cut off in the middle of a batch");
}

static gboolean is_too_large(const RlsFrames *self)
{
    return self->decoded > (gsize)MAX_DECODED_MIB << 20;
}

static void *allocate(void *data, size_t size)
{
    RlsFrames *self = data;
    self->decoded += size + 16;
    return is_too_large(self) ? NULL : malloc(size);
}

static void release(G_GNUC_UNUSED void *data, void *block)
{
    free(block);
}

RlsFrames *rls_frames_open(const char *path, RlsSummary *summary, GError **error)
{
    g_autoptr(RlsFrames) self = g_new0(RlsFrames, 1);
    self->summary = summary;
    self->bytes = g_byte_array_new();
    self->allocator = (ProtobufCAllocator){allocate, release, self};
    self->source = rls_source_open(path, error);
    guint32 words[3];
    gssize count = self->source ? rls_source_read(self->source, words, sizeof words, error) : -1;
    if (count < 0)
        return NULL;
    if (!rls_frames_match_magic(words, count)) {
        rls_fail(error, "%s: does not begin as an rls trace does", path);
        return NULL;
    }
    if (count == sizeof words && GUINT32_FROM_LE(words[2]) > RLS__TRACE__FORMAT__VERSION) {
        rls_fail(error,
                 "%s: is in version %u of the trace format, and this rls reads up to version %d; upgrade rls",
                 path, GUINT32_FROM_LE(words[2]), RLS__TRACE__FORMAT__VERSION);
        return NULL;
    }
    self->next_offset = count;
    return g_steal_pointer(&self);
}

static void clear_frame(RlsFrames *self)
{
    rls__trace__batch__free_unpacked(g_steal_pointer(&self->batch), NULL);
    rls__trace__events__free_unpacked(g_steal_pointer(&self->events), NULL);
}

void rls_frames_free(RlsFrames *self)
{
    clear_frame(self);
    g_clear_pointer(&self->source, rls_source_free);
    g_byte_array_unref(self->bytes);
    g_free(self);
}

static gboolean is_time(gint64 ns)
{
    return ns >= 0 && ns <= RLS_TIME_LIMIT;
}

static gboolean is_sound_progress(const Rls__Trace__Progress *progress)
{
    return !progress || (is_time(progress->time_ns) && progress->steps >= 0 && progress->total_steps >= 0);
}

static gboolean is_sound_status(const Rls__Trace__Status *status)
{
    const Rls__Trace__Bounds *reported = status->reported;
    return is_time(status->first_operation_ns) && is_time(status->last_operation_ns) &&
           is_sound_progress(status->first_progress) && is_sound_progress(status->last_progress) &&
           !status->first_progress == !status->last_progress && is_sound_progress(status->window_progress) &&
           (!reported || (is_time(reported->start_ns) && is_time(reported->end_ns) &&
                          reported->start_ns <= reported->end_ns));
}

static gboolean is_sound_batch(const Rls__Trace__Batch *batch)
{
    return batch && batch->written_ns > 0 && is_time(batch->written_ns) && is_time(batch->start_ns) &&
           is_time(batch->end_ns) &&
           (!batch->header ||
            (is_time(batch->header->window_start_ns) && is_time(batch->header->window_end_ns))) &&
           (!batch->status || is_sound_status(batch->status));
}

static gboolean read_frame(RlsFrames *self)
{
    guint32 sizes[2];
    if (!read_whole(self, sizes, sizeof sizes, TRUE))
        return FALSE;
    self->batch_size = GUINT32_FROM_LE(sizes[0]);
    guint32 events_size = GUINT32_FROM_LE(sizes[1]);
    if (MAX(self->batch_size, events_size) > RLS__TRACE__FORMAT__MAX_MESSAGE_SIZE)
        return stop(self, "damaged", "a batch claims an impossible size, over 64 MiB");
    g_byte_array_set_size(self->bytes, self->batch_size + events_size);
    if (!read_whole(self, self->bytes->data, self->bytes->len, FALSE))
        return FALSE;
    self->next_offset += (gint64)sizeof sizes + self->bytes->len;
    self->decoded = 0;
    self->batch = rls__trace__batch__unpack(&self->allocator, self->batch_size, self->bytes->data);
    return is_sound_batch(self->batch) ||
           stop(self, "damaged", is_too_large(self) ? "a batch " TOO_LARGE : "a batch is damaged");
}

const Rls__Trace__Batch *rls_frames_next(RlsFrames *self)
{
    clear_frame(self);
    self->offset = self->next_offset;
    return !self->broken && read_frame(self) ? self->batch : NULL;
}

gboolean rls_frames_is_broken(const RlsFrames *self)
{
    return self->broken;
}

Rls__Trace__Batch *rls_frames_steal_batch(RlsFrames *self)
{
    return g_steal_pointer(&self->batch);
}

static gboolean settle_spans(Rls__Trace__Spans *spans, gsize labels, const Rls__Trace__Batch *batch)
{
    gsize count = spans->n_label;
    if (spans->n_start_delta_ns != count || spans->n_duration_ns != count ||
        (spans->n_correlation && spans->n_correlation != count))
        return FALSE;
    for (gsize i = 0; i < spans->n_open; i++)
        if (spans->open[i] >= count || (i > 0 && spans->open[i] <= spans->open[i - 1]))
            return FALSE;
    gint64 start = 0;
    for (gsize i = 0; i < count; i++) {
        start = (gint64)((guint64)start + (guint64)spans->start_delta_ns[i]);
        if (spans->label[i] >= labels || start < batch->start_ns || start > batch->end_ns ||
            spans->duration_ns[i] > (guint64)(batch->end_ns - start))
            return FALSE;
        spans->start_delta_ns[i] = start;
    }
    return TRUE;
}

static gboolean settle_samples(Rls__Trace__Samples *samples, gsize labels, const Rls__Trace__Batch *batch)
{
    gsize count = samples->n_label;
    if (samples->n_time_delta_ns != count || samples->n_weight_ns != count ||
        (samples->n_stack && samples->n_stack != count))
        return FALSE;
    gint64 time = 0;
    for (gsize i = 0; i < count; i++) {
        time = (gint64)((guint64)time + (guint64)samples->time_delta_ns[i]);
        if (samples->label[i] >= labels || time < batch->start_ns || time > batch->end_ns ||
            samples->weight_ns[i] > (guint64)(RLS_TIME_LIMIT - time))
            return FALSE;
        samples->time_delta_ns[i] = time;
    }
    return TRUE;
}

static gboolean settle_waits(Rls__Trace__Waits *waits, const Rls__Trace__Batch *batch)
{
    gsize count = waits->n_cause;
    if (waits->n_time_delta_ns != count || waits->n_weight_us != count ||
        (waits->n_stack && waits->n_stack != count) || (waits->n_holder && waits->n_holder != count))
        return FALSE;
    gint64 time = 0;
    for (gsize i = 0; i < count; i++) {
        time = (gint64)((guint64)time + (guint64)waits->time_delta_ns[i]);
        if (time < batch->start_ns || time > batch->end_ns ||
            (waits->n_holder && waits->holder[i] > waits->n_holders))
            return FALSE;
        waits->time_delta_ns[i] = time;
    }
    return TRUE;
}

const Rls__Trace__Events *rls_frames_get_events(RlsFrames *self)
{
    gsize size = self->bytes->len - self->batch_size;
    if (size == 0)
        return NULL;
    Rls__Trace__Events *events =
        rls__trace__events__unpack(&self->allocator, size, self->bytes->data + self->batch_size);
    self->events = events;
    if (events && events->track &&
        (!events->spans || settle_spans(events->spans, events->n_labels, self->batch)) &&
        (!events->samples || settle_samples(events->samples, events->n_labels, self->batch)) &&
        (!events->waits || settle_waits(events->waits, self->batch)))
        return events->spans || events->samples || events->waits ? events : NULL;
    add_problem(self, "damaged-events",
                is_too_large(self) ? "a batch " TOO_LARGE ", so its events were left out"
                                   : "the events of a batch are damaged, and were left out");
    return NULL;
}
