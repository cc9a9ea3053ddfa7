#include "capture/collector/frame-writer.h"

#include "plot_index/readers/rls/summariser.h"

struct RlsFrameWriter {
    RlsRunFile *output;
    RlsHeldFrame *first;
    guint64 sequence;
    gint64 room; /* for events; G_MAXINT64 if they are all kept */
    gboolean uses_gpu;
    RlsSummariser *summariser;
};

RlsFrameWriter *rls_frame_writer_claim(const RlsCollectedRun *run, const char *name,
                                       Rls__Trace__Header *header, gint64 start_ns, gint *error)
{
    Rls__Trace__Batch first = RLS__TRACE__BATCH__INIT;
    first.written_ns = start_ns;
    first.header = header;
    const guint32 words[] = {GUINT32_TO_LE(RLS__TRACE__FORMAT__MAGIC_HEAD),
                             GUINT32_TO_LE(RLS__TRACE__FORMAT__MAGIC_TAIL),
                             GUINT32_TO_LE(RLS__TRACE__FORMAT__VERSION)};
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), (const guint8 *)words, sizeof words);
    rls_frame_pack(bytes, &first, NULL);
    RlsRunFile *output = rls_run_folder_claim(run->folder, name, g_byte_array_free_to_bytes(bytes), error);
    if (!output)
        return NULL;
    RlsFrameWriter self = {output, rls_held_frame_new(&first, NULL),
                           .room = run->event_bytes ? run->event_bytes : G_MAXINT64};
    return g_memdup2(&self, sizeof self);
}

static void write_frame(const RlsHeldFrame *frame, gpointer data)
{
    RlsFrameWriter *self = data;
    Rls__Trace__Batch batch = *frame->batch;
    batch.sequence = ++self->sequence;
    GByteArray *bytes = g_byte_array_new();
    rls_frame_pack(bytes, &batch, frame->events);
    self->room -= bytes->len;
    rls_run_file_append(self->output, g_byte_array_free_to_bytes(bytes));
}

static void stop_summarising(RlsFrameWriter *self)
{
    if (self->summariser)
        rls_summariser_finish(self->summariser);
    g_clear_pointer(&self->summariser, rls_summariser_free);
    self->room = G_MAXINT64;
}

void rls_frame_writer_free(RlsFrameWriter *self)
{
    stop_summarising(self);
    rls_run_file_close(self->output);
    rls_held_frame_free(self->first);
    g_free(self);
}

void rls_frame_writer_follow(RlsFrameWriter *self, const RlsFrameWriter *earlier)
{
    self->room = earlier->room;
    self->uses_gpu = earlier->uses_gpu;
}

static GBytes *pack_events(const Rls__Trace__Events *events)
{
    guint8 *packed = g_malloc(rls__trace__events__get_packed_size(events));
    return g_bytes_new_take(packed, rls__trace__events__pack(events, packed));
}

gboolean rls_frame_writer_add(RlsFrameWriter *self, const Rls__Trace__Batch *batch,
                              const Rls__Trace__Events *events)
{
    g_autoptr(GBytes) packed = events ? pack_events(events) : NULL;
    self->uses_gpu |= batch->late;
    if (self->summariser) {
        if (!rls_summariser_add(self->summariser, rls_held_frame_new(batch, packed)))
            stop_summarising(self);
        return FALSE;
    }
    write_frame(&(RlsHeldFrame){(Rls__Trace__Batch *)batch, packed}, self);
    if (self->room > 0 || !batch->status || batch->status->end)
        return FALSE;
    const Rls__Trace__Batch *first = self->first->batch;
    self->summariser = rls_summariser_new(&(RlsSummariserSetup){"trace", first->header, first->written_ns,
                                                                batch->written_ns + 1, TRUE, self->uses_gpu,
                                                                write_frame, self});
    return TRUE;
}

void rls_frame_writer_add_now(RlsFrameWriter *self, const Rls__Trace__Batch *batch, gboolean catches_up)
{
    if (self->summariser && catches_up)
        rls_summariser_catch_up(self->summariser);
    write_frame(&(RlsHeldFrame){(Rls__Trace__Batch *)batch}, self);
}

void rls_frame_writer_note_loss(RlsFrameWriter *self)
{
    if (self->summariser)
        rls_summariser_define_again(self->summariser);
}
