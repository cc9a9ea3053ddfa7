#include "capture/collector/readings.h"

#include "capture/collector/ready-time.h"
#include "capture/collector/samples.h"
#include "capture/collector/thread-info.h"
#include "capture/collector/wait-causes.h"
#include "capture/collector/wakeup-cost.h"

#define READING_WORDS RLS_WORDS(sizeof(RlsClockReading))
#define SAMPLE_WORDS RLS_WORDS(offsetof(RlsSampleRecord, stack))
/* A thread that has read its own clocks this lately is running, and is not read from outside. */
#define RECENT_NS (30 * RLS_CLOCK_MILLISECOND)
/* From outside, a running thread's CPU time lags by up to one of the kernel's ticks. */
#define LAG_NS (10 * RLS_CLOCK_MILLISECOND)
/* CPU time that passes without a sample, beyond what the rate explains, belongs to no known category. */
#define UNSAMPLED_NS (2 * RLS_CLOCK_SECOND)
/* A sample costs a job whose caches are full some 50 µs, nearly all of it in the kernel. So the highest rate
 * lasts only until a short job has had enough of them. */
#define SETTLE_NS (2 * RLS_CLOCK_SECOND)
#define SETTLED_STRIDE 5
/* So many operations in a second of CPU time cost a thread as much as its samples, and already divide its
 * time finely. It then gets half the samples. Any fewer would often miss a stall of 50 ms. */
#define DENSE_OPERATIONS 2500
#define DENSE_STRIDE 10
/* Samples also place waits, so a thread that waits for this part of its time does not settle. Fewer waits
 * than the second number are then so long that the edges of operations place them. */
#define WAITING_PART 11
#define FREQUENT_WAITS 3
/* Less work than this, as on a crowded core, does not tell yet whether the thread waits. */
#define SETTLE_LEAST_WORK_NS (50 * RLS_CLOCK_MILLISECOND)
/* A count of waits that is known only not to be 0. */
#define SOME_WAITS G_MAXUINT32
/* Clocks beyond this are damage. */
#define MAX_NS (G_MAXINT64 / 4)

/* The thread that has the area. */
typedef struct {
    pid_t tid; /* 0 if there is none */
    gboolean is_helper, has_timer;
    gint64 read_ns;           /* its own latest reading */
    gint64 cpu_ns;            /* the latest known */
    gint64 sampled_cpu_ns;    /* how far samples cover that */
    gint64 until_ns, idle_ns; /* waits are written up to this time, when it had been off the CPU so long */
    gint64 waited_ns, waits;  /* of its own choice */
    gint64 unpaced_waits;     /* the same, since its rate was last chosen */
    gint64 turns;             /* at the last look from outside */
    gint64 ticked_ns, ticked_cpu_ns;
    gint64 first_cpu_ns, paced_ns, paced_cpu_ns;
    RlsWakeupCost wakeup;
    char name[RLS_SHOWN_NAME_BYTES];
} Thread;

struct RlsReadingReader {
    RlsThreadArea *area;
    RlsSampledThreads *sampled;
    Thread thread;
    gint64 absent_ns; /* when the track's last thread ended, or 0 */
    gint64 first_ns;  /* since when the track has been watched in this pass, or 0 */
    GArray *rows, *helper_rows, *points;
    RlsSampleReader *samples;
    RlsReadyTime ready;
    guint64 paced_operations;
};

RlsReadingReader *rls_reading_reader_new(RlsThreadArea *area, RlsSampledThreads *sampled)
{
    RlsReadingReader *self = g_new(RlsReadingReader, 1);
    *self = (RlsReadingReader){area,
                               sampled,
                               .rows = g_array_new(FALSE, FALSE, sizeof(RlsTraceRow)),
                               .helper_rows = g_array_new(FALSE, FALSE, sizeof(RlsTraceRow)),
                               .points = g_array_new(FALSE, FALSE, sizeof(RlsTimingPoint)),
                               .samples = rls_sample_reader_new()};
    rls_ready_time_init(&self->ready);
    return self;
}

void rls_reading_reader_free(RlsReadingReader *self)
{
    g_array_unref(self->rows);
    g_array_unref(self->helper_rows);
    g_array_unref(self->points);
    rls_sample_reader_free(self->samples);
    rls_ready_time_clear(&self->ready);
    g_free(self);
}

static RlsTraceRow *add_row(RlsReadingReader *self, const RlsDrain *drain, guint32 label, gint64 ns,
                            gint64 weight_ns)
{
    RlsTraceRow row = {rls_trace_labels_get(drain->labels, label, RLS_NATIVE_LABEL), ns, weight_ns};
    GArray *rows = g_array_append_val(self->thread.is_helper ? self->helper_rows : self->rows, row);
    return &g_array_index(rows, RlsTraceRow, rows->len - 1);
}

static void write_helper_rows(RlsReadingReader *self, const RlsDrain *drain)
{
    Rls__Trace__Track track = rls_helper_track(self->thread.tid);
    track.name = self->thread.name;
    rls_trace_file_add_samples(drain->file, &track, (RlsStretch){drain->from.ns, drain->to.ns},
                               self->helper_rows);
}

/* The time off the CPU since the last reading is put just before this one. Returns how much that was. */
static gint64 add_wait(RlsReadingReader *self, const RlsDrain *drain, gint64 ns, gint64 cpu_ns, guint32 waits)
{
    Thread *thread = &self->thread;
    gint64 wakeup_ns = waits == SOME_WAITS ? 0 : waits * thread->wakeup.each_ns;
    if (thread->is_helper || ns <= thread->until_ns)
        return 0;
    gint64 idle_ns = ns - cpu_ns, wait_ns = MIN(idle_ns - thread->idle_ns + wakeup_ns, ns - thread->until_ns);
    thread->until_ns = ns;
    if (wait_ns < RLS_LEAST_WAIT_NS)
        return 0;
    if (drain->is_sampled || waits)
        add_row(self, drain, RLS_BLOCKED_LABEL, ns - wait_ns, wait_ns);
    if (drain->is_sampled)
        rls_ready_time_add(&self->ready, (RlsStretch){ns - wait_ns, ns}, waits != 0);
    thread->idle_ns = idle_ns;
    return wait_ns;
}

static gint64 get_stride_ns(const RlsReadingReader *self, const RlsDrain *drain)
{
    guint32 stride = MAX(drain->code->area->greeting.fixed_stride, self->area->stride);
    return CLAMP(stride, 1, RLS_MAX_SAMPLE_HZ) * RLS_SAMPLE_PERIOD_NS;
}

static void advance_cpu(RlsReadingReader *self, const RlsDrain *drain, gint64 ns, gint64 cpu_ns)
{
    Thread *thread = &self->thread;
    cpu_ns = MAX(cpu_ns, thread->cpu_ns);
    self->sampled->cpu_ns += cpu_ns - thread->cpu_ns;
    thread->cpu_ns = cpu_ns;
    gint64 unsampled_ns = cpu_ns - thread->sampled_cpu_ns;
    if (ns < drain->file->run->window_start_ns || !drain->is_sampled) {
        thread->sampled_cpu_ns = cpu_ns;
    } else if (!thread->is_helper && unsampled_ns > UNSAMPLED_NS + 2 * get_stride_ns(self, drain)) {
        self->sampled->silent_seconds += thread->has_timer ? unsampled_ns / RLS_CLOCK_SECOND : 0;
        for (; unsampled_ns >= RLS_CLOCK_SECOND; unsampled_ns -= RLS_CLOCK_SECOND)
            add_row(self, drain, RLS_UNTRACED_LABEL, MAX(ns - unsampled_ns, drain->from.ns),
                    RLS_CLOCK_SECOND);
        thread->sampled_cpu_ns = cpu_ns - unsampled_ns;
    }
}

static void add_point(RlsReadingReader *self, gint64 ns, gint64 wait_ns, gint64 process_cpu_ns)
{
    if (process_cpu_ns > 0 && process_cpu_ns < MAX_NS)
        g_array_append_vals(self->points,
                            &(RlsTimingPoint){ns, wait_ns, process_cpu_ns - self->thread.cpu_ns}, 1);
}

static void end_thread(RlsReadingReader *self, const RlsDrain *drain, gint64 ns)
{
    if (!self->thread.tid)
        return;
    write_helper_rows(self, drain);
    if (!self->thread.is_helper)
        self->absent_ns = ns;
    g_hash_table_remove(self->sampled->threads, GINT_TO_POINTER(self->thread.tid));
    self->thread = (Thread){0};
    g_array_set_size(self->points, 0);
}

/* Between two threads their track is off the CPU, so the others' samples count even if it leads. */
static void begin_thread(RlsReadingReader *self, const RlsDrain *drain, const RlsFirstRecord *first,
                         gint64 ns)
{
    end_thread(self, drain, self->thread.until_ns);
    gint64 cpu_ns = first->reading.cpu_ns;
    self->thread = (Thread){
        first->thread.tid, first->thread.is_helper != 0, .cpu_ns = cpu_ns,       .sampled_cpu_ns = cpu_ns,
        .until_ns = ns,    .idle_ns = ns - cpu_ns,       .first_cpu_ns = cpu_ns, .paced_cpu_ns = cpu_ns,
        .paced_ns = ns};
    memcpy(self->thread.name, first->thread.name, sizeof self->thread.name - 1);
    g_hash_table_add(self->sampled->threads, GINT_TO_POINTER(self->thread.tid));
    self->area->stride = 1;
    if (self->thread.is_helper || !drain->is_sampled)
        return;
    self->ready.counted_ns = first->ready_ns;
    gint64 absent_ns = MAX(self->absent_ns, drain->file->start_ns);
    if (self->absent_ns && ns > absent_ns)
        add_row(self, drain, RLS_BLOCKED_LABEL, absent_ns, ns - absent_ns);
    self->first_ns = self->first_ns ? self->first_ns : ns;
}

/* The lead's samples only divide a measured time, but a helper's are the time. On a busy machine a thread can
 * keep missing the kernel's tick, so its CPU clock gives the weight. */
static void add_sample(RlsReadingReader *self, const RlsDrain *drain, const RlsSampleRecord *record,
                       gint64 ns)
{
    Thread *thread = &self->thread;
    gint64 cpu_ns = record->reading.cpu_ns, unsampled_ns = cpu_ns - thread->sampled_cpu_ns;
    gint64 periods = thread->is_helper ? unsampled_ns / RLS_SAMPLE_PERIOD_NS : record->reading.periods;
    if (periods > 0) {
        const GPtrArray *stack;
        guint32 label = rls_sample_reader_read(self->samples, drain->code, record, &stack);
        add_row(self, drain, label, ns, periods * RLS_SAMPLE_PERIOD_NS)->stack =
            rls_stack_table_number(drain->file->stacks, stack);
    }
    /* After a loss, the time of the lost samples is still to be accounted for. */
    gboolean follows_loss = unsampled_ns - periods * RLS_SAMPLE_PERIOD_NS > UNSAMPLED_NS;
    thread->sampled_cpu_ns = thread->is_helper || follows_loss
                                 ? thread->sampled_cpu_ns + MAX(periods, 0) * RLS_SAMPLE_PERIOD_NS
                                 : cpu_ns;
    if (record->ticked_ns > 0 && record->ticked_ns < MAX_NS) {
        thread->ticked_ns = record->ticked_ns;
        thread->ticked_cpu_ns = cpu_ns;
    }
}

static void take_reading(RlsReadingReader *self, const RlsDrain *drain, const RlsReadingRecord *record,
                         gint64 ns)
{
    const RlsClockReading *reading = &record->reading;
    Thread *thread = &self->thread;
    if (reading->head.kind == RLS_READING_FIRST)
        begin_thread(self, drain, &record->first, ns);
    if (!thread->tid)
        return;
    thread->read_ns = ns;
    thread->has_timer = (reading->head.flags & RLS_READING_HAS_TIMER) != 0;
    gint64 wait_ns = add_wait(self, drain, ns, reading->cpu_ns, reading->waits);
    thread->idle_ns = MIN(thread->idle_ns, ns - reading->cpu_ns); /* the two clocks drift */
    thread->waits += reading->waits;
    thread->unpaced_waits += reading->waits;
    if (reading->head.kind == RLS_READING_SAMPLE && reading->head.words >= SAMPLE_WORDS)
        add_sample(self, drain, &record->sample, ns);
    advance_cpu(self, drain, ns, reading->cpu_ns);
    add_point(self, ns, wait_ns, reading->process_cpu_ns);
    if (reading->head.kind == RLS_READING_LAST)
        end_thread(self, drain, ns);
}

static gboolean is_reading(const RlsReadingRecord *record)
{
    return record->head.kind <= RLS_READING_LAST;
}

/* Returns its length, or 0 if the ring is damaged there. */
static guint peek_record(RlsRing ring, guint64 at, guint64 end, RlsReadingRecord *record)
{
    const RlsClockReading *reading = &record->reading;
    rls_ring_peek(ring, at, record, 1);
    RlsRecordHead head = record->head;
    guint most = RLS_WORDS(is_reading(record) ? sizeof record->sample : sizeof *record);
    if (head.words < (is_reading(record) ? READING_WORDS : 1) || head.words > end - at ||
        end - at > ring.size)
        return 0;
    rls_ring_peek(ring, at, record, MIN(head.words, most));
    record->head = (RlsRecordHead){head.kind, head.flags, MIN(head.words, most), head.label};
    return !is_reading(record) ||
                   ((guint64)reading->ns < MAX_NS && (guint64)reading->cpu_ns <= (guint64)reading->ns)
               ? head.words
               : 0;
}

/* A thread that waits makes no readings, so it is read from outside. If its process is gone, the silence of
 * its timer tells. */
static void add_present_wait(RlsReadingReader *self, const RlsDrain *drain, RlsThreadTimes times)
{
    Thread *thread = &self->thread;
    gint64 cpu_ns = times.cpu_ns, turns = times.turns - thread->turns;
    thread->turns = times.turns;
    if (drain->to.ns - thread->read_ns < (drain->is_cut ? RLS_SAMPLE_PERIOD_NS : RECENT_NS))
        return;
    if (cpu_ns < 0 && !(drain->is_gone && thread->has_timer))
        return;
    gint64 ns = drain->to.ns - (drain->is_cut ? 0 : LAG_NS);
    /* Of a thread that runs, its next reading tells better whether the time was a wait of its own choice. */
    gboolean is_left = !drain->is_cut && !thread->is_helper &&
                       drain->to.ns - thread->until_ns < UNSAMPLED_NS &&
                       !rls_thread_is_waiting(drain->pid, thread->tid);
    cpu_ns = MAX(thread->cpu_ns, cpu_ns < 0 ? thread->sampled_cpu_ns + get_stride_ns(self, drain) : cpu_ns);
    /* If it has worked between two such looks, but too little for a reading, each turn ended in a wait. */
    if (!is_left && thread->until_ns > thread->read_ns && cpu_ns > thread->cpu_ns)
        thread->unpaced_waits += MAX(turns, 1);
    gint64 wait_ns = is_left ? 0 : add_wait(self, drain, ns, cpu_ns, SOME_WAITS);
    advance_cpu(self, drain, ns, cpu_ns);
    if (!thread->is_helper)
        add_point(self, ns, wait_ns, drain->process_cpu_ns);
}

void rls_reading_reader_drain(RlsReadingReader *self, const RlsDrain *drain, Rls__Trace__Track *track)
{
    Thread *thread = &self->thread;
    self->first_ns = thread->tid && !thread->is_helper ? drain->from.ns : 0;
    RlsRing ring = RLS_RING(self->area->readings);
    guint64 end = rls_ring_get_head(ring), at = rls_ring_get_tail(ring);
    RlsReadingRecord record = {0};
    while (at != end) {
        guint words = peek_record(ring, at, end, &record);
        gint64 ns = words && is_reading(&record) ? record.reading.ns + drain->file->run->epoch_offset_ns : 0;
        if (ns > drain->to.ns)
            break;
        if (words && is_reading(&record))
            take_reading(self, drain, &record, ns);
        else if (words)
            rls_sample_reader_define(self->samples, &record);
        at = words ? at + words : end;
    }
    rls_ring_release(ring, at);
    /* The wait that the next reading finds may have begun before the end of the pass. */
    RlsThreadTimes times = thread->tid && drain->is_sampled && drain->pid && !drain->is_gone
                               ? rls_thread_read_times(drain->pid, thread->tid)
                               : (RlsThreadTimes){-1, -1};
    if (thread->tid && at == end)
        add_present_wait(self, drain, times);
    else if (thread->tid && drain->is_cut && record.reading.head.kind != RLS_READING_FIRST)
        add_wait(self, drain, drain->to.ns, record.reading.cpu_ns, record.reading.waits ? SOME_WAITS : 0);

    write_helper_rows(self, drain);
    gboolean is_present = thread->tid && !thread->is_helper;
    RlsStretch stretch = {self->first_ns, is_present ? drain->to.ns : MAX(self->absent_ns, self->first_ns)};
    rls_trace_file_add_samples(drain->file, track,
                               drain->is_sampled ? stretch : (RlsStretch){drain->from.ns, drain->to.ns},
                               self->rows);
    thread->waited_ns +=
        rls_ready_time_write(&self->ready, drain, track, thread->is_helper ? -1 : times.ready_ns,
                             MAX(drain->to.ns - thread->until_ns, 0));
}

void rls_reading_reader_pace(RlsReadingReader *self, guint64 operations, gboolean is_before_window)
{
    Thread *thread = &self->thread;
    if (!thread->tid || thread->is_helper)
        return;
    if (thread->ticked_cpu_ns > thread->wakeup.cpu_ns) {
        rls_wakeup_cost_update(&thread->wakeup, thread->ticked_cpu_ns, thread->ticked_ns, thread->waits);
        thread->waits = 0;
    }
    gint64 worked_ns = thread->cpu_ns - thread->paced_cpu_ns;
    gboolean waits_much = thread->unpaced_waits >= FREQUENT_WAITS &&
                          thread->waited_ns * WAITING_PART > thread->until_ns - thread->paced_ns;
    if (is_before_window)
        thread->first_cpu_ns = thread->cpu_ns;
    if (worked_ns < SETTLE_LEAST_WORK_NS && !waits_much)
        return;
    gboolean is_dense = (double)(operations - self->paced_operations) * RLS_CLOCK_SECOND >=
                        DENSE_OPERATIONS * (double)worked_ns;
    gboolean has_settled = !waits_much && thread->cpu_ns - thread->first_cpu_ns >= SETTLE_NS;
    self->area->stride = !has_settled ? 1 : is_dense ? DENSE_STRIDE : SETTLED_STRIDE;
    self->paced_operations = operations;
    thread->paced_ns = thread->until_ns;
    thread->paced_cpu_ns = thread->cpu_ns;
    thread->waited_ns = thread->unpaced_waits = 0;
}

const GArray *rls_reading_reader_get_points(const RlsReadingReader *self)
{
    return self->points;
}

void rls_reading_reader_forget_points(RlsReadingReader *self)
{
    if (self->points->len > 1)
        g_array_remove_range(self->points, 0, self->points->len - 1);
}

gint64 rls_reading_reader_find_last_ns(const RlsReadingReader *self)
{
    RlsRing ring = RLS_RING(self->area->readings);
    guint64 end = rls_ring_get_head(ring), at = rls_ring_get_tail(ring);
    gint64 last_ns = 0;
    RlsReadingRecord record;
    for (guint words; at != end && (words = peek_record(ring, at, end, &record)); at += words)
        last_ns = is_reading(&record) ? record.reading.ns : last_ns;
    return last_ns;
}
