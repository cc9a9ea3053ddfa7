#include "plot_index/readers/rls/checkpoint.h"

#include "plot_index/model/times.h"
#include "plot_index/readers/rls/summariser.h"

#define LEAST_SIZE (4 << 20)
#define STATE_TYPE "(uxtxtay)" /* the readers' revision, an RlsFramePosition and the head */

void rls_trace_input_free(gpointer self)
{
    g_bytes_unref(((RlsTraceInput *)self)->head);
    g_free(self);
}

/* Whether the file still has the frame that followed the checkpoint. */
static gboolean is_same_file(const RlsTraceInput *input)
{
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    g_autoptr(RlsFrames) frames =
        rls_frames_open(&(RlsTraceInput){input->path, .head = nothing, input->position}, NULL, NULL);
    return frames && rls_frames_next(frames) &&
           rls_frames_get_position(frames).check == input->position.check;
}

static void restore(RlsTraceInput *input, GBytes *state)
{
    g_autoptr(GVariant) saved =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(STATE_TYPE), state, FALSE));
    g_autoptr(GVariant) head = NULL;
    RlsTraceInput found = {input->path};
    guint32 revision = 0;
    g_variant_get(saved, "(uxtxt@ay)", &revision, &found.position.offset, &found.position.sequence,
                  &found.position.missing, &found.position.check, &head);
    if (revision != RLS_READER_REVISION || found.position.offset <= 0 ||
        found.position.offset > RLS_TIME_LIMIT || !is_same_file(&found))
        return;
    *input = found;
    input->head = g_variant_get_data_as_bytes(head);
}

static GBytes *save(const RlsTraceInput *input)
{
    const RlsFramePosition *position = &input->position;
    g_autoptr(GVariant) state = g_variant_ref_sink(g_variant_new(
        "(uxtxt@ay)", RLS_READER_REVISION, position->offset, position->sequence, position->missing,
        position->check, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, input->head, TRUE)));
    return g_variant_get_data_as_bytes(state);
}

static gboolean is_large(const char *path)
{
    g_autoptr(RlsSource) source = rls_source_open(path, NULL);
    return source && rls_source_get_size(source) >= LEAST_SIZE;
}

static void add_to_head(const RlsHeldFrame *frame, gpointer head)
{
    rls_frame_pack(head, frame->batch, frame->events);
}

/* The file's later summaries need the definitions of its earlier ones. The head's own summaries take the same
 * numbers, so those definitions are kept to follow them. */
static void keep_definitions(GByteArray *kept, const Rls__Trace__Batch *batch, gboolean is_of_file)
{
    if (!batch->summary_stacks || (batch->summary && !is_of_file))
        return;
    Rls__Trace__Batch definitions = RLS__TRACE__BATCH__INIT;
    definitions.written_ns = batch->written_ns;
    definitions.summary_stacks = batch->summary_stacks;
    rls_frame_pack(kept, &definitions, NULL);
}

/* Faults of the file are left to whoever reads on from the new position. */
static void summarise(RlsTraceInput *input)
{
    g_autoptr(RlsFrames) frames = rls_frames_open(input, NULL, NULL);
    const Rls__Trace__Batch *batch = frames ? rls_frames_next(frames) : NULL;
    if (!batch || !batch->header || g_str_equal(batch->header->mode, "attach"))
        return;
    g_autoptr(GByteArray) head = g_byte_array_new(), definitions = g_byte_array_new();
    rls_frame_pack(head, batch, NULL);
    g_autoptr(RlsSummariser) summariser = rls_summariser_new(
        &(RlsSummariserSetup){input->path, batch->header, batch->written_ns, .write = add_to_head, head});
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(RlsFramePosition));
    RlsHeldFrame *last = NULL; /* held back, so that a frame always follows the checkpoint */
    gboolean goes_on = TRUE;
    while (goes_on && (batch = rls_frames_next(frames))) {
        goes_on = !last || rls_summariser_add(summariser, last);
        keep_definitions(definitions, batch, rls_frames_get_position(frames).offset > 0);
        last = rls_frames_steal_frame(frames);
        if (positions->len >= 4096 && positions->len > 2 * rls_summariser_count_waiting(summariser))
            g_array_remove_range(positions, 0, positions->len - rls_summariser_count_waiting(summariser));
        g_array_append_vals(positions, (RlsFramePosition[]){rls_frames_get_position(frames)}, 1);
    }
    if (!last)
        return;
    rls_held_frame_free(last);
    rls_summariser_flush(summariser);
    RlsFramePosition position = g_array_index(positions, RlsFramePosition,
                                              positions->len - 1 - rls_summariser_count_waiting(summariser));
    if (position.offset <= input->position.offset)
        return;
    g_byte_array_append(head, definitions->data, definitions->len);
    g_bytes_unref(input->head);
    input->head = g_byte_array_free_to_bytes(g_steal_pointer(&head));
    input->position = position;
}

RlsTraceInput *rls_checkpoint_advance(const RlsUnit *unit, const char *path)
{
    RlsTraceInput *input = g_memdup2(&(RlsTraceInput){path}, sizeof *input);
    if (unit->summary->hooks)
        return input;
    GBytes *state = unit->checkpoints ? g_hash_table_lookup(unit->checkpoints, path) : NULL;
    if (state)
        restore(input, state);
    gint64 offset = input->position.offset;
    if (input->head || is_large(path))
        summarise(input);
    if (unit->checkpoints && input->position.offset > offset)
        g_hash_table_insert(unit->checkpoints, g_strdup(path), save(input));
    else if (state && !input->head)
        g_hash_table_remove(unit->checkpoints, path);
    return input;
}
