#include "capture/recorder/samples.h"

#include <sys/resource.h>

#include "capture/recorder/libraries.h"
#include "capture/recorder/notes.h"
#include "capture/recorder/writer.h"
#include "rlscope.h"

/* Less time off the CPU than this waits until there is more. */
#define NOISE_NS 5000
/* Between readings at edges. A wait of RLS_LONG_WAIT_NS is followed by a reading at the very next edge, so it
 * is placed rightly. A shorter one may not be, and so buys ALERT_FACTOR times its length of closer readings.
 */
#define QUIET_NS RLS_SAMPLE_PERIOD_NS
#define ALERT_NS 20000
#define ALERT_FACTOR 200
#define MAX_ALERT_NS RLS_CLOCK_SECOND
/* 7,500 samples put a share within about a point. */
#define SETTLE_NS (30 * RLS_CLOCK_SECOND)
/* Samples also place waits, so a thread must work this many times longer than it waits. */
#define SETTLE_WORK_FACTOR 10
/* Waits are noticed only at readings, and with less work than this there may have been none. */
#define SETTLE_LEAST_WORK_NS (50 * RLS_CLOCK_MILLISECOND)
#define MAX_ROWS (2 * RLS_SAMPLE_SLOTS + 1)

_Thread_local uint32_t rls_samples_tint;
atomic_bool rls_samples_met_stranger;

/* The columns being made. The lock allows one batch at a time. */
static struct {
    size_t count;
    int64_t start_ns, previous_ns;
    uint32_t labels[MAX_ROWS];
    int64_t deltas[MAX_ROWS];
    uint64_t weights[MAX_ROWS];
} batch;

static RlsSample read_clocks(void)
{
    int64_t cpu_ns = rls_clock_read(CLOCK_THREAD_CPUTIME_ID);
    int64_t ns = rls_clock_read(CLOCK_MONOTONIC) + rls_clock_epoch_offset_ns;
    return (RlsSample){ns, ns - cpu_ns};
}

/* Returns how often the thread has chosen to wait since the last call. Time that other processes or a
 * hypervisor take from it favours no operation, and is not worth placing. */
static long count_waits(RlsSamples *self)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    long before = self->waits;
    self->waits = usage.ru_nvcsw;
    return before < 0 ? self->waits > 0 : self->waits - before;
}

/* Returns whether the thread was off the CPU since its last reading. */
static bool notice_wait(RlsSamples *self, RlsSample *reading)
{
    int64_t wait_ns = reading->off_cpu_ns - self->off_cpu_ns;
    self->off_cpu_ns = reading->off_cpu_ns;
    long waits = self->track && wait_ns >= NOISE_NS ? count_waits(self) : 0;
    reading->waits = waits;
    if (waits)
        self->waited_ns += wait_ns;
    if (waits && wait_ns < waits * RLS_LONG_WAIT_NS) {
        int64_t ahead_ns = self->alert_until_ns > reading->ns ? self->alert_until_ns - reading->ns : 0;
        ahead_ns += ALERT_FACTOR * wait_ns;
        self->alert_until_ns = reading->ns + (ahead_ns < MAX_ALERT_NS ? ahead_ns : MAX_ALERT_NS);
    }
    return wait_ns >= NOISE_NS;
}

static bool put(RlsSamples *self, const RlsSample *sample)
{
    uint64_t head = atomic_load_explicit(&self->head, memory_order_relaxed);
    if (head - atomic_load_explicit(&self->tail, memory_order_acquire) >= RLS_SAMPLE_SLOTS)
        return false;
    self->ring[head % RLS_SAMPLE_SLOTS] = *sample;
    atomic_store_explicit(&self->head, head + 1, memory_order_release);
    return true;
}

/* The lead's samples only divide a measured time, but a helper's are the time. On a busy machine a thread can
 * keep missing the kernel's tick, so its CPU clock gives the weight. */
static uint32_t weigh_helper(RlsSamples *self, const RlsSample *reading)
{
    int64_t periods = (reading->ns - reading->off_cpu_ns - self->weighed_cpu_ns) / RLS_SAMPLE_PERIOD_NS;
    self->weighed_cpu_ns += periods * RLS_SAMPLE_PERIOD_NS;
    return periods;
}

void rls_samples_take(RlsSamples *self, const void *context, uint32_t strides)
{
    if (self->reading) /* the time is ours, not the job's */
        return;
    RlsProbe probe = rls_probe(context, self->buffer);
    RlsSample sample = read_clocks();
    uint32_t periods = self->track ? strides * self->stride : weigh_helper(self, &sample);
    if (!self->track && (probe.idle || !periods))
        return;
    notice_wait(self, &sample);
    sample.periods = periods;
    sample.label = probe.label;
    sample.address = probe.address;
    if (!probe.label)
        rls_samples_met_stranger = true;
    bool plain = !probe.label || probe.label == rls_libraries_python || probe.label == rls_libraries_native;
    if (plain && rls_samples_tint && rls_samples_tint != rls_libraries_python)
        sample.label = rls_samples_tint;
    if (rls_records(RLS_RECORDS_PAUSED))
        sample.label = sample.address = 0;
    if (!put(self, &sample))
        rls_notes_add(RLS_NOTE_LOST_SAMPLES);
}

int64_t rls_samples_read_clocks(RlsSamples *self)
{
    atomic_store_explicit(&self->reading, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    RlsSample reading = read_clocks();
    if (notice_wait(self, &reading))
        put(self, &reading);
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&self->reading, false, memory_order_relaxed);
    return reading.ns < self->alert_until_ns ? ALERT_NS : self->stride * QUIET_NS;
}

bool rls_samples_need_drain(const RlsSamples *self)
{
    return self->head - self->tail > RLS_SAMPLE_SLOTS / 2;
}

/* By another thread. The CPU clock is read later than now_ns, so this can only fall short. */
static bool read_from_outside(const RlsSamples *self, int64_t now_ns, RlsSample *reading)
{
    struct timespec cpu;
    if (clock_gettime(rls_samples_cpu_clock(self->tid), &cpu) != 0)
        return false;
    *reading = (RlsSample){now_ns, now_ns - cpu.tv_sec * RLS_CLOCK_SECOND - cpu.tv_nsec};
    return true;
}

void rls_samples_begin(RlsSamples *self, pid_t tid, RlsTrack *track)
{
    self->tid = tid;
    self->track = track;
    self->tail = self->head;
    self->reading = false;
    self->waits = -1;
    self->waking = (RlsWaking){0};
    RlsSample reading = {0};
    read_from_outside(self, rls_clock_now().ns, &reading);
    self->drained_ns = reading.ns;
    self->weighed_cpu_ns = self->news_cpu_ns = self->judged_cpu_ns = reading.ns - reading.off_cpu_ns;
    self->judged_waited_ns = self->waited_ns;
    self->off_cpu_ns = self->drained_off_cpu_ns = reading.off_cpu_ns;
}

static void add_row(RlsLabel *label, int64_t ns, int64_t weight_ns)
{
    size_t row = batch.count++;
    batch.labels[row] = rls_label_index(label);
    batch.deltas[row] = ns - batch.previous_ns;
    batch.weights[row] = weight_ns;
    batch.previous_ns = ns;
    batch.start_ns = ns < batch.start_ns ? ns : batch.start_ns;
}

static void add_wait(RlsSamples *self, const RlsSample *reading, bool is_own)
{
    if (!self->track || reading->ns <= self->drained_ns)
        return;
    int64_t wait_ns = reading->off_cpu_ns - self->drained_off_cpu_ns + reading->waits * self->waking.each_ns;
    int64_t most_ns = reading->ns - self->drained_ns;
    self->drained_ns = reading->ns;
    if (wait_ns >= NOISE_NS) {
        wait_ns = wait_ns < most_ns ? wait_ns : most_ns;
        add_row(rls_label_intern(RLS_CALL, RLSCOPE_BLOCKED, ""), reading->ns - wait_ns, wait_ns);
        self->drained_off_cpu_ns = reading->off_cpu_ns;
    } else if (wait_ns < 0 && is_own) { /* the two clocks drift */
        self->drained_off_cpu_ns = reading->off_cpu_ns;
    }
}

static RlsLabel *find_label(const RlsSample *sample)
{
    if (!sample->label && !sample->address)
        return rls_label_intern(RLS_CALL, "Untraced", "");
    const RlsLibrary *library = sample->label ? NULL : rls_libraries_find(sample->address);
    return rls_label_get(sample->label ? sample->label : library ? library->label : rls_libraries_native);
}

static void write_batch(const RlsSamples *self, int64_t now_ns)
{
    Rls__Trace__Samples samples = RLS__TRACE__SAMPLES__INIT;
    samples.n_label = samples.n_time_delta_ns = samples.n_weight_ns = batch.count;
    samples.label = batch.labels;
    samples.time_delta_ns = batch.deltas;
    samples.weight_ns = batch.weights;

    Rls__Trace__Track helper = RLS__TRACE__TRACK__INIT;
    helper.kind = RLS__TRACE__TRACK__KIND__HELPER;
    helper.id = UINT64_C(1) << 32 | self->tid;
    helper.system_id = self->tid;

    Rls__Trace__Events events = RLS__TRACE__EVENTS__INIT;
    RlsTrack *track = self->track;
    events.track = track ? &track->message : &helper;
    events.labels = rls_label_get_indexed(&events.n_labels);
    events.samples = &samples;

    Rls__Trace__Batch head = RLS__TRACE__BATCH__INIT;
    head.start_ns = batch.start_ns;
    head.end_ns = head.written_ns = now_ns;
    rls_writer_add(&head, &events);
}

bool rls_samples_drain(RlsSamples *self, int64_t now_ns)
{
    rls_label_begin_batch();
    batch.count = 0;
    batch.previous_ns = 0;
    batch.start_ns = self->drained_ns;
    uint64_t head = atomic_load_explicit(&self->head, memory_order_acquire), tail = self->tail;
    int64_t waits = 0;
    for (; tail < head && self->ring[tail % RLS_SAMPLE_SLOTS].ns <= now_ns; tail++) {
        const RlsSample *sample = &self->ring[tail % RLS_SAMPLE_SLOTS];
        add_wait(self, sample, true);
        waits += sample->waits;
        if (sample->periods)
            add_row(find_label(sample), sample->ns, sample->periods * RLS_SAMPLE_PERIOD_NS);
    }
    atomic_store_explicit(&self->tail, tail, memory_order_release);

    RlsSample reading;
    bool alive = read_from_outside(self, now_ns, &reading);
    if (alive) {
        add_wait(self, &reading, false);
        self->drained_cpu_ns = reading.ns - reading.off_cpu_ns;
        if (self->track)
            rls_waking_update(&self->waking, self->drained_cpu_ns,
                              rls_clock_read(rls_samples_tick_clock(self->tid)), waits);
    }
    if (now_ns > self->drained_ns)
        self->drained_ns = now_ns;
    if (batch.count)
        write_batch(self, now_ns);
    return alive;
}

bool rls_samples_have_settled(RlsSamples *self, bool has_news)
{
    int64_t worked_ns = self->drained_cpu_ns - self->judged_cpu_ns;
    int64_t waited_ns = self->waited_ns - self->judged_waited_ns;
    self->judged_cpu_ns += worked_ns;
    self->judged_waited_ns += waited_ns;
    if (has_news)
        self->news_cpu_ns = self->drained_cpu_ns;
    return self->track && self->drained_cpu_ns - self->news_cpu_ns >= SETTLE_NS &&
           worked_ns >= SETTLE_LEAST_WORK_NS && worked_ns > SETTLE_WORK_FACTOR * waited_ns;
}
