#include "plot_index/readers/rls/kept-frames.h"

struct RlsKeptFrames {
    GPtrArray *frames, *series; /* RlsHeldFrame */
};

RlsKeptFrames *rls_kept_frames_new(void)
{
    return g_memdup2(&(RlsKeptFrames){g_ptr_array_new_with_free_func(rls_held_frame_free),
                                      g_ptr_array_new_with_free_func(rls_held_frame_free)},
                     sizeof(RlsKeptFrames));
}

void rls_kept_frames_free(RlsKeptFrames *self)
{
    g_ptr_array_unref(self->frames);
    g_ptr_array_unref(self->series);
    g_free(self);
}

static Rls__Trace__Batch make_blank(gint64 written_ns)
{
    Rls__Trace__Batch blank = RLS__TRACE__BATCH__INIT;
    blank.written_ns = written_ns;
    return blank;
}

void rls_kept_frames_add(RlsKeptFrames *self, const RlsHeldFrame *frame, gint64 from_ns)
{
    Rls__Trace__Batch rest = *frame->batch, definitions = make_blank(rest.written_ns);
    definitions.stacks = g_steal_pointer(&rest.stacks);
    if (definitions.stacks)
        g_ptr_array_add(self->series, rls_held_frame_new(&definitions, NULL));
    rest.sequence = 0;
    gboolean is_summarised = frame->events || rest.steps || rest.memory;
    Rls__Trace__Batch blank = make_blank(rest.written_ns);
    gboolean is_blank =
        rls__trace__batch__get_packed_size(&rest) <= rls__trace__batch__get_packed_size(&blank);
    if (is_summarised ? rest.late && !rest.is_excerpt && rest.start_ns < from_ns : !is_blank)
        g_ptr_array_add(self->series, rls_held_frame_new(&rest, frame->events));
}

void rls_kept_frames_add_excerpt(RlsKeptFrames *self, const RlsHeldFrame *frame)
{
    Rls__Trace__Batch excerpt = *frame->batch;
    excerpt.stacks = NULL;
    excerpt.is_excerpt = TRUE;
    g_ptr_array_add(self->frames, rls_held_frame_new(&excerpt, frame->events));
}

static gboolean continues(const Rls__Trace__Stacks *first, const Rls__Trace__Stacks *second)
{
    return second->first_text == first->first_text + first->n_texts &&
           second->first_place == first->first_place + first->n_places &&
           second->first_stack == first->first_stack + first->n_place &&
           first->n_place == first->n_caller_distance;
}

/* Messages that are packed one after the other read as one, with their lists joined. */
static void join_definitions(Rls__Trace__Batch *batch, const Rls__Trace__Stacks *more)
{
    Rls__Trace__Stacks lists = *more;
    lists.first_text = lists.first_place = lists.first_stack = 0;
    g_autofree guint8 *packed = g_malloc(rls__trace__stacks__get_packed_size(batch->stacks) +
                                         rls__trace__stacks__get_packed_size(&lists) + 1);
    gsize size = rls__trace__stacks__pack(batch->stacks, packed);
    size += rls__trace__stacks__pack(&lists, packed + size);
    rls__trace__stacks__free_unpacked(batch->stacks, NULL);
    batch->stacks = rls__trace__stacks__unpack(NULL, size, packed);
}

void rls_kept_frames_thin(RlsKeptFrames *self, gboolean keeps_first_status)
{
    guint statuses = 0;
    for (guint i = 0; i < self->series->len; i++)
        statuses += ((RlsHeldFrame *)self->series->pdata[i])->batch->status != NULL;
    Rls__Trace__Batch *definitions = NULL;
    for (guint i = 0, status = 0; i < self->series->len; i++) {
        const RlsHeldFrame *frame = self->series->pdata[i];
        const Rls__Trace__Batch *batch = frame->batch;
        status += batch->status != NULL;
        if (batch->status && status < statuses && !(status == 1 && keeps_first_status) && !batch->n_metadata)
            continue;
        if (batch->stacks && definitions && continues(definitions->stacks, batch->stacks)) {
            join_definitions(definitions, batch->stacks);
            continue;
        }
        RlsHeldFrame *copy = rls_held_frame_new(batch, frame->events);
        g_ptr_array_add(self->frames, copy);
        definitions = batch->stacks ? copy->batch : definitions;
    }
    g_ptr_array_set_size(self->series, 0);
}

void rls_kept_frames_leave(RlsKeptFrames *self)
{
    g_ptr_array_extend_and_steal(self->frames, self->series);
    self->series = g_ptr_array_new_with_free_func(rls_held_frame_free);
}

void rls_kept_frames_write(RlsKeptFrames *self, void (*write)(const RlsHeldFrame *frame, gpointer data),
                           gpointer data)
{
    for (guint i = 0; i < self->frames->len; i++)
        write(self->frames->pdata[i], data);
    g_ptr_array_set_size(self->frames, 0);
}
