/* The rings under ThreadSanitizer: a thread writes as the recorder does, while the collector's readers read.
 */
#include "capture/collector/events.h"
#include "capture/collector/readings.h"
#include "capture/recorder/track.h"

#define SPANS 300000
#define READINGS 100000
#define RECORDS 200000

static struct {
    RlsThreadArea *area;
    atomic_bool is_done;
} shared;

static struct {
    guint64 spans, waits, ready;
} seen;

/* The readers write here in place of a file. */

void rls_trace_file_add_spans(RlsTraceFile *self G_GNUC_UNUSED, Rls__Trace__Track *track G_GNUC_UNUSED,
                              RlsStretch stretch G_GNUC_UNUSED, GArray *rows, GArray *counts G_GNUC_UNUSED)
{
    for (guint i = 0; i < rows->len; i++)
        seen.spans += !g_array_index(rows, RlsTraceRow, i).is_open;
    g_array_set_size(rows, 0);
}

void rls_trace_file_add_samples(RlsTraceFile *self G_GNUC_UNUSED, Rls__Trace__Track *track G_GNUC_UNUSED,
                                RlsStretch stretch G_GNUC_UNUSED, GArray *rows)
{
    for (guint i = 0; i < rows->len; i++)
        seen.waits += g_array_index(rows, RlsTraceRow, i).length_ns;
    g_array_set_size(rows, 0);
}

void rls_trace_file_add_waits(RlsTraceFile *self G_GNUC_UNUSED, Rls__Trace__Track *track G_GNUC_UNUSED,
                              RlsStretch stretch G_GNUC_UNUSED, GArray *rows)
{
    for (guint i = 0; i < rows->len; i++)
        seen.ready += g_array_index(rows, RlsWaitRow, i).weight_ns;
}

Rls__Trace__Track rls_helper_track(pid_t tid G_GNUC_UNUSED)
{
    return (Rls__Trace__Track)RLS__TRACE__TRACK__INIT;
}

void rls_trace_file_note_operation(RlsTraceFile *self G_GNUC_UNUSED, gint64 start_ns, gint64 end_ns)
{
    g_assert_cmpint(start_ns, <=, end_ns);
}

void rls_trace_file_note_progress(RlsTraceFile *self G_GNUC_UNUSED, gint64 ns G_GNUC_UNUSED, RlsStepUnit unit,
                                  gint64 steps, gint64 total_steps)
{
    static gint64 expected;
    g_assert_cmpint(unit, ==, RLS_UNIT_NONE);
    g_assert_cmpint(steps, ==, expected++);
    g_assert_cmpint(total_steps, ==, SPANS);
}

void rls_trace_file_restart_progress(RlsTraceFile *self G_GNUC_UNUSED, gint64 ns G_GNUC_UNUSED,
                                     RlsStepUnit unit G_GNUC_UNUSED, guint64 first_step G_GNUC_UNUSED,
                                     guint64 loop_start G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

void rls_trace_file_note_reported(RlsTraceFile *self G_GNUC_UNUSED, gint64 start_ns G_GNUC_UNUSED,
                                  gint64 end_ns G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

static void await_room(RlsRing ring, gsize words)
{
    while (rls_ring_count(ring) + words > ring.size)
        sched_yield();
}

/* Its clocks are made up: between two readings it works for 10 µs and waits for 10 µs. */
static void *record(void *unused)
{
    g_autofree RlsTrack *track = g_new0(RlsTrack, 1);
    track->area = shared.area;
    RlsRing readings = RLS_RING(shared.area->readings);
    for (gint64 i = 0; i < SPANS; i++) {
        await_room(RLS_RING(shared.area->events), 8);
        rls_track_write(track, (RlsEventHead){i, RLS_OTHER_OPERATION, RLS_EVENT_BEGIN, i % 7}, NULL);
        rls_track_write(track, (RlsEventHead){i, RLS_NO_LABEL, RLS_EVENT_PROGRESS}, (gint64[]){i, SPANS});
        rls_track_write(track, (RlsEventHead){i, RLS_NO_LABEL, RLS_EVENT_END, i % 7}, NULL);
        guint words = i ? RLS_WORDS(sizeof(RlsClockReading)) : RLS_WORDS(sizeof(RlsFirstRecord));
        RlsFirstRecord first = {{{i ? RLS_READING_PLAIN : RLS_READING_FIRST, 0, words}, 20000 * i, 10000 * i},
                                {1}};
        while (i <= READINGS && !rls_ring_write(readings, &first, words))
            sched_yield();
    }
    shared.is_done = TRUE;
    return unused;
}

static void test_thread_area(void)
{
    shared.area = g_aligned_alloc0(1, sizeof *shared.area, RLS_CACHE_LINE);
    RlsProcessArea *process = g_aligned_alloc0(1, sizeof *process, RLS_CACHE_LINE);
    RlsTraceLabels labels;
    rls_trace_labels_init(&labels);
    RlsSampledThreads sampled = {g_hash_table_new(NULL, NULL)};
    RlsEventReader *events = rls_event_reader_new(shared.area);
    RlsReadingReader *readings = rls_reading_reader_new(shared.area, &sampled);
    RlsDrain drain = {&(RlsTraceFile){&(RlsCollectedRun){0}}, &labels, &(RlsCodeMap){.area = process},
                      .to = {SPANS, G_MAXINT64 / 8}, .is_sampled = TRUE};
    pthread_t writer;
    pthread_create(&writer, NULL, record, NULL);
    for (gboolean is_last = FALSE; !is_last; sched_yield()) {
        is_last = shared.is_done;
        rls_event_reader_drain(events, &drain);
        rls_reading_reader_drain(readings, &drain, rls_event_reader_get_track(events));
    }
    pthread_join(writer, NULL);
    g_assert_cmpuint(seen.spans, ==, SPANS);
    g_assert_cmpuint(seen.waits, ==, (guint64)READINGS * 10000);
    g_assert_cmpuint(seen.ready, ==, seen.waits);
}

static RLS_RING_STORAGE(64) small;

static void *write_records(void *unused)
{
    for (guint64 i = 0; i < RECORDS; i++) {
        guint64 words[13];
        for (gsize j = 0; j <= i % G_N_ELEMENTS(words); j++)
            words[j] = i + j;
        while (!rls_ring_write(RLS_RING(small), words, i % G_N_ELEMENTS(words) + 1))
            sched_yield();
    }
    return unused;
}

static void test_records_of_any_length_wrap_around(void)
{
    pthread_t writer;
    pthread_create(&writer, NULL, write_records, NULL);
    RlsRing ring = RLS_RING(small);
    for (guint64 i = 0, at = 0; i < RECORDS; i++) {
        guint64 words[13], count = i % G_N_ELEMENTS(words) + 1;
        while (rls_ring_get_head(ring) == at)
            sched_yield();
        g_assert_cmpuint(rls_ring_get_head(ring) - at, >=, count);
        rls_ring_peek(ring, at, words, count);
        rls_ring_release(ring, at += count);
        for (gsize j = 0; j < count; j++)
            g_assert_cmpuint(words[j], ==, i + j);
    }
    pthread_join(writer, NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rings/records", test_records_of_any_length_wrap_around);
    g_test_add_func("/rings/thread-area", test_thread_area);
    return g_test_run();
}
