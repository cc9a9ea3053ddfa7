#include "capture/collector/frame-writer.h"

#include "plot_index/readers/rls/summariser.h"

/* One thread summarises for all processes, so that their rings are emptied meanwhile. Past this backlog, they
 * wait. */
#define MAX_BACKLOG_BYTES (128 << 20)
#define FRAME_BYTES 1024 /* in memory, beside the events */

static GMutex lock;
static GCond progressed;
static gsize backlog;

struct RlsFrameWriter {
    RlsRunFile *output;
    RlsHeldFrame *first;
    guint64 sequence;
    gint64 room; /* for events; G_MAXINT64 if they are all kept */
    gboolean uses_gpu;
    gboolean is_past_budget;
    gint has_given_up; /* atomic */
    guint
        queued; /* under the lock. While it is not 0, the other thread has the sequence and the summariser */
    RlsSummariser *summariser; /* NULL once it has failed */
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

/* Returns its size. */
static guint append(RlsFrameWriter *self, const RlsHeldFrame *frame)
{
    Rls__Trace__Batch batch = *frame->batch;
    batch.sequence = ++self->sequence;
    GByteArray *bytes = g_byte_array_new();
    rls_frame_pack(bytes, &batch, frame->events);
    guint size = bytes->len;
    rls_run_file_append(self->output, g_byte_array_free_to_bytes(bytes));
    return size;
}

static void write_frame(const RlsHeldFrame *frame, gpointer self)
{
    append(self, frame);
}

static void stop_summarising(RlsFrameWriter *self)
{
    if (self->summariser)
        rls_summariser_finish(self->summariser);
    g_clear_pointer(&self->summariser, rls_summariser_free);
}

typedef struct {
    RlsFrameWriter *writer;
    RlsHeldFrame *frame;
    gsize bytes;
} Task;

static void run_task(gpointer data, G_GNUC_UNUSED gpointer unused)
{
    g_autofree Task *task = data;
    RlsFrameWriter *self = task->writer;
    if (!self->summariser) {
        append(self, task->frame);
        rls_held_frame_free(task->frame);
    } else if (!rls_summariser_add(self->summariser, task->frame)) {
        stop_summarising(self);
        g_atomic_int_set(&self->has_given_up, TRUE);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    backlog -= task->bytes;
    self->queued--;
    g_cond_signal(&progressed);
}

static void enqueue(RlsFrameWriter *self, RlsHeldFrame *frame)
{
    static GThreadPool *pool;
    pool = pool ? pool : g_thread_pool_new(run_task, NULL, 1, TRUE, NULL);
    Task task = {self, frame, FRAME_BYTES + (frame->events ? g_bytes_get_size(frame->events) : 0)};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    while (backlog > MAX_BACKLOG_BYTES)
        g_cond_wait(&progressed, &lock);
    backlog += task.bytes;
    self->queued++;
    g_thread_pool_push(pool, g_memdup2(&task, sizeof task), NULL);
}

/* Returns the summariser, or NULL, once the other thread has done with it. */
static RlsSummariser *await_summariser(RlsFrameWriter *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    while (self->queued > 0)
        g_cond_wait(&progressed, &lock);
    return self->summariser;
}

void rls_frame_writer_free(RlsFrameWriter *self)
{
    await_summariser(self);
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
    if (self->is_past_budget) {
        enqueue(self, rls_held_frame_new(batch, packed));
        return FALSE;
    }
    self->room -= append(self, &(RlsHeldFrame){(Rls__Trace__Batch *)batch, packed});
    if (self->room > 0 || !batch->status || batch->status->end)
        return FALSE;
    self->is_past_budget = TRUE;
    const Rls__Trace__Batch *first = self->first->batch;
    self->summariser = rls_summariser_new(&(RlsSummariserSetup){"trace", first->header, first->written_ns,
                                                                batch->written_ns + 1, TRUE, self->uses_gpu,
                                                                write_frame, self});
    return TRUE;
}

void rls_frame_writer_add_now(RlsFrameWriter *self, const Rls__Trace__Batch *batch, gboolean catches_up)
{
    if (await_summariser(self) && catches_up)
        rls_summariser_catch_up(self->summariser);
    append(self, &(RlsHeldFrame){(Rls__Trace__Batch *)batch});
}

void rls_frame_writer_note_loss(RlsFrameWriter *self)
{
    if (await_summariser(self))
        rls_summariser_define_again(self->summariser);
}

gboolean rls_frame_writer_has_given_up(RlsFrameWriter *self)
{
    return g_atomic_int_get(&self->has_given_up);
}
