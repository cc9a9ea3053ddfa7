#include "capture/recorder/sampler.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "capture/recorder/connection.h"
#include "capture/recorder/session-private.h"
#include "capture/recorder/signal-stack.h"
#include "capture/recorder/stack-scan.h"
#include "capture/recorder/threads.h"

/* Reading the clocks at every edge would cost too much. An edge looks for a wait if WATCHFUL_GAP_NS have
 * passed since the edge before, so a wait that long is placed rightly. A shorter one may not be, and so buys
 * ALERT_FACTOR times its length of looks every ALERT_NS. A thread that has settled looks only after
 * CALM_GAP_NS, and a wait shorter than that makes it watchful for WATCHFUL_FACTOR times its length. So waits
 * that recur are placed unless they take a negligible part of the time. */
#define CALM_GAP_NS (20 * RLS_CLOCK_MILLISECOND)
#define WATCHFUL_GAP_NS 500000
#define WATCHFUL_FACTOR 2000
#define MAX_WATCHFUL_NS (10 * RLS_CLOCK_SECOND)
#define ALERT_NS 20000
#define ALERT_FACTOR 200
#define MAX_ALERT_NS RLS_CLOCK_SECOND
/* Until shortly before a window. */
#define WAITING_STRIDE 25
#define WAITING_LEAD_NS RLS_CLOCK_SECOND
/* Beyond the time that a sample was due. */
#define SILENT_CPU_NS (100 * RLS_CLOCK_MILLISECOND)

/* glibc has it from 2.32 on. */
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier)
extern char __libc_single_threaded __attribute__((weak));

_Thread_local uint32_t rlscope_binding_category_override;

static _Thread_local RlsTrack *sampled_track;
static _Thread_local uint64_t woken_at_tail = UINT64_MAX;
static int sampler_signal; /* 0 if none has been taken */

bool rls_sampler_is_wanted(void)
{
    RlsMode mode = rls_session.settings.mode;
    return mode == RLS_MODE_SAMPLE ? rls_session_is_active()
                                   : mode == RLS_MODE_TRACE && rls_session.state == RLS_STATE_WAITING;
}

/* The kernel's id for a thread's CPU time as its ticks count it. On this clock a sample is the tick's own. */
static clockid_t get_tick_clock(pid_t tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 4);
}

static void extend(int64_t *until_ns, int64_t now_ns, int64_t added_ns, int64_t most_ns)
{
    int64_t ahead_ns = (*until_ns > now_ns ? *until_ns - now_ns : 0) + added_ns;
    *until_ns = now_ns + (ahead_ns < most_ns ? ahead_ns : most_ns);
}

/* A signal handler may have found the wait, and the next edge has to learn of it. */
static void become_watchful(RlsTrack *track, int64_t now_ns, int64_t wait_ns)
{
    if (now_ns >= track->sampler.watchful_until_ns)
        rls_track_interrupt(track);
    extend(&track->sampler.watchful_until_ns, now_ns, WATCHFUL_FACTOR * wait_ns, MAX_WATCHFUL_NS);
}

/* Only waits of the thread's own choice are worth placing. Time that other processes or a hypervisor take
 * from it favours no operation. */
static void note_wait(RlsTrack *track, RlsClockReading *reading, int64_t wait_ns, const struct rusage *usage)
{
    RlsThreadSampler *self = &track->sampler;
    long waits = usage->ru_nvcsw - self->waits;
    reading->waits = waits;
    self->has_waited |= waits > 0;
    /* Among preemptions it is not known how long the waits were, unless an edge has just caught a long one.
     */
    bool is_hidden = usage->ru_nivcsw != self->preemptions && reading->head.kind == RLS_READING_SAMPLE;
    /* Waits before the first event, as for the files that a job imports, say nothing of its operations. */
    bool are_short = wait_ns < waits * CALM_GAP_NS;
    if (waits && track->last_edge_ticks && (are_short || is_hidden))
        become_watchful(track, reading->ns, are_short ? wait_ns : waits * WATCHFUL_GAP_NS);
    if (waits && wait_ns < waits * WATCHFUL_GAP_NS)
        extend(&self->alert_until_ns, reading->ns, ALERT_FACTOR * wait_ns, MAX_ALERT_NS);
}

/* usage is NULL unless the caller has just read it. The process's clock tells when its other threads worked.
 */
static void take_reading(RlsTrack *track, RlsClockReading *reading, RlsReadingKind kind,
                         const struct rusage *usage)
{
    RlsThreadSampler *self = &track->sampler;
    unsigned flags = self->has_timer ? RLS_READING_HAS_TIMER : 0;
    *reading = (RlsClockReading){{kind, flags, RLS_WORDS(sizeof *reading)}};
    reading->cpu_ns = rls_clock_read(CLOCK_THREAD_CPUTIME_ID);
    reading->ns = rls_clock_read(CLOCK_MONOTONIC);
    int64_t wait_ns = reading->ns - reading->cpu_ns - self->off_cpu_ns;
    self->off_cpu_ns += wait_ns;
    if (track->is_helper)
        return;
    struct rusage own = {0};
    if (!usage && (kind == RLS_READING_FIRST || wait_ns >= RLS_LEAST_WAIT_NS) &&
        getrusage(RUSAGE_THREAD, &own) == 0)
        usage = &own;
    if (usage && kind != RLS_READING_FIRST && wait_ns >= RLS_LEAST_WAIT_NS)
        note_wait(track, reading, wait_ns, usage);
    if (usage) {
        self->waits = usage->ru_nvcsw;
        self->preemptions = usage->ru_nivcsw;
    }
    bool is_alone = &__libc_single_threaded && __libc_single_threaded;
    if (!is_alone && !rls_connection_area->skips_process_clock &&
        rls_session.settings.mode == RLS_MODE_SAMPLE)
        reading->process_cpu_ns = rls_clock_read(CLOCK_PROCESS_CPUTIME_ID);
}

static bool write_reading(RlsTrack *track, const RlsClockReading *reading)
{
    return rls_ring_write(RLS_RING(track->area->readings), reading, reading->head.words);
}

/* Samples come at chance places in a stride, so a loop of that length cannot hide from them. */
static void set_timer(RlsTrack *track, int64_t now_ns)
{
    RlsThreadSampler *self = &track->sampler;
    uint32_t stride = rls_session.settings.fixed_stride;
    stride = stride ? stride : atomic_load_explicit(&track->area->stride, memory_order_relaxed);
    if (now_ns < rls_session.opens_ns)
        stride = now_ns < rls_session.opens_ns - WAITING_LEAD_NS ? WAITING_STRIDE : 1;
    self->stride = stride >= 1 && stride <= RLS_MAX_SAMPLE_HZ ? stride : 1;
    self->random = self->random * 1664525 + 1013904223;
    uint32_t spread = self->stride / 2;
    self->armed_ns = (self->stride - spread + (self->random >> 16) % (2 * spread + 1)) * RLS_SAMPLE_PERIOD_NS;
    self->due_ns += self->armed_ns;
    timer_settime(self->timer, TIMER_ABSTIME,
                  &(struct itimerspec){.it_value = rls_clock_to_timespec(self->due_ns)}, NULL);
}

/* Gives the periods by which the timer was late, as after a long system call. Every system call counts here,
 * so the clock of ticks is read only if the timer may have been late, or if the collector needs it to tell
 * what waking costs. */
static uint32_t count_overrun(RlsThreadSampler *self, int64_t cpu_ns)
{
    bool is_on_time = cpu_ns - self->sampled_cpu_ns < self->armed_ns + RLS_SAMPLE_PERIOD_NS &&
                      cpu_ns - self->sampled_cpu_ns > self->armed_ns / 4;
    self->sampled_cpu_ns = cpu_ns;
    self->record.ticked_ns = is_on_time && !self->has_waited ? 0 : rls_clock_read(get_tick_clock(0));
    self->has_waited = false;
    int64_t overrun = (self->record.ticked_ns - self->due_ns) / RLS_SAMPLE_PERIOD_NS;
    overrun = self->record.ticked_ns && overrun > 0 ? overrun : 0;
    self->due_ns += overrun * RLS_SAMPLE_PERIOD_NS;
    return overrun;
}

static void write_sample(RlsTrack *track, const ucontext_t *context)
{
    RlsThreadSampler *self = &track->sampler;
    RlsSampleRecord *record = &self->record;
    take_reading(track, &record->reading, RLS_READING_SAMPLE, NULL);
    record->reading.periods = self->stride + count_overrun(self, record->reading.cpu_ns);
    record->reading.head.words = RLS_WORDS(offsetof(RlsSampleRecord, stack)) + rls_stack_scan(self, context);
    record->reading.head.label = rlscope_binding_category_override;
    RlsOwnMemory memory = {track->tid, record->stack_pointer, self->stack_end};
    if (record->stack_pointer < self->stack_start)
        memory.stack_end = 0;
    record->reading.head.flags |= rls_records(RLS_RECORDS_PAUSED)
                                      ? RLS_READING_IS_PAUSED
                                      : rls_python_stacks_write(&self->python, track->area, memory);
    if (!write_reading(track, &record->reading))
        rls_connection_note(RLS_NOTE_LOST_SAMPLES, 1);
}

static void on_timer(RlsTrack *track, const ucontext_t *context)
{
    RlsThreadSampler *self = &track->sampler;
    int64_t now_ns = rls_clock_read(CLOCK_MONOTONIC);
    if (now_ns >= rls_session.opens_ns && rls_session.settings.mode == RLS_MODE_TRACE) {
        void (*opened)(void) = atomic_exchange(&rls_session.on_window, NULL);
        if (opened)
            opened();
        return;
    }
    if (now_ns >= rls_session.opens_ns && self->is_started && !self->is_reading) /* or the time is ours */
        write_sample(track, context);
    else
        count_overrun(self, rls_clock_read(CLOCK_THREAD_CPUTIME_ID));
    if (now_ns < rls_session.closes_ns && context->uc_stack.ss_size)
        set_timer(track, now_ns);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    RlsTrack *track = sampled_track;
    int saved_errno = errno;
    if (track && track->sampler.has_timer && info->si_code == SI_TIMER && info->si_value.sival_ptr == track)
        on_timer(track, context);
    errno = saved_errno;
}

static bool is_ours(int number)
{
    struct sigaction current;
    return number && sigaction(number, NULL, &current) == 0 && current.sa_sigaction == on_signal;
}

static bool take_signal(int number)
{
    struct sigaction current,
        wanted = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&wanted.sa_mask);
    return sigaction(number, NULL, &current) == 0 &&
           (current.sa_handler == SIG_DFL || current.sa_sigaction == on_signal) &&
           sigaction(number, &wanted, NULL) == 0;
}

/* SIGURG is seldom used and by default ignored, so it harms no job that resets its handlers. */
static void choose_signal(int avoided)
{
    if (!avoided && take_signal(SIGURG)) {
        sampler_signal = SIGURG;
        return;
    }
    int number = avoided >= SIGRTMIN ? avoided - 1 : SIGRTMAX - 1;
    while (number >= SIGRTMIN && !take_signal(number))
        number--;
    if (number < SIGRTMIN && (sampler_signal || !rls_connection_area->notes[RLS_NOTE_SIGNAL_TAKEN]))
        rls_connection_note(RLS_NOTE_SIGNAL_TAKEN, 1);
    sampler_signal = number >= SIGRTMIN ? number : 0;
}

/* The thread must have an alternate stack. */
static bool create_timer(RlsTrack *track)
{
    RlsThreadSampler *self = &track->sampler;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sampler_signal, .sigev_value.sival_ptr = track};
    event._sigev_un._tid = track->tid;
    if (!sampler_signal || timer_create(get_tick_clock(track->tid), &event, &self->timer) != 0)
        return false;
    int64_t now_ns = rls_clock_read(CLOCK_MONOTONIC);
    self->due_ns = rls_clock_read(get_tick_clock(track->tid)) - RLS_SAMPLE_PERIOD_NS / 2;
    self->random = (uint32_t)now_ns;
    self->has_timer = true;
    set_timer(track, now_ns);
    return true;
}

void rls_sampler_stop(RlsTrack *track)
{
    if (atomic_exchange(&track->sampler.has_timer, false))
        timer_delete(track->sampler.timer);
}

static void move_timer(RlsTrack *track)
{
    if (!track->sampler.has_timer)
        return;
    rls_sampler_stop(track);
    create_timer(track);
}

void rls_sampler_yield_signal(int number)
{
    if (!rls_sampler_is_wanted() || !number || number != sampler_signal)
        return;
    choose_signal(number);
    rls_threads_for_each(move_timer);
}

static bool start_timer(RlsTrack *track)
{
    rls_sampler_stop(track);
    if (!sampler_signal)
        choose_signal(0);
    else if (!is_ours(sampler_signal))
        rls_sampler_yield_signal(sampler_signal);
    sampled_track = track;
    return sampler_signal && rls_signal_stack_install(&track->sampler.signal_stack) && create_timer(track);
}

/* The second of the scheduler's three counts. */
static int64_t read_ready_time(void)
{
    char text[64];
    const char *space =
        rls_read_text("/proc/thread-self/schedstat", text, sizeof text) ? strchr(text, ' ') : NULL;
    return space ? strtoll(space, NULL, 10) : 0;
}

void rls_sampler_start(RlsTrack *track)
{
    track->sampler.lacks_room = false;
    RlsMode mode = rls_session.settings.mode;
    if (!rls_session_is_active())
        return;
    if (mode == RLS_MODE_OFF) {
        rls_python_stacks_announce(); /* for the stacks of a hang */
        return;
    }
    RlsThreadSampler *self = &track->sampler;
    bool has_timer = rls_sampler_is_wanted() && start_timer(track);
    /* In mode "trace" the readings find the waits that a binding's hook misses. A C program states its own.
     */
    if ((track->is_helper && !has_timer) || (mode == RLS_MODE_TRACE && !rls_session.has_binding))
        return;
    if (mode == RLS_MODE_SAMPLE && !has_timer && sampler_signal)
        rls_connection_note(RLS_NOTE_UNSAMPLED_THREADS, 1);
    if (mode == RLS_MODE_SAMPLE)
        rls_stack_scan_prepare(self);
    self->alert_until_ns = self->watchful_until_ns = 0;
    RlsFirstRecord first = {.thread = {track->tid, track->is_helper, rls_python_stacks_announce()}};
    memcpy(first.thread.name, track->shown_name, sizeof first.thread.name);
    track->area->thread = first.thread;
    if (mode == RLS_MODE_SAMPLE && !track->is_helper)
        first.ready_ns = read_ready_time();
    take_reading(track, &first.reading, RLS_READING_FIRST, NULL);
    first.reading.head.words = RLS_WORDS(sizeof first);
    self->sampled_cpu_ns = first.reading.cpu_ns;
    self->is_started = rls_ring_write(RLS_RING(track->area->readings), &first, first.reading.head.words);
    self->lacks_room = !self->is_started;
    if (self->lacks_room)
        rls_connection_note(RLS_NOTE_LOST_SAMPLES, 1);
}

/* A signal that the lock has held back must not arrive once the stack is gone. */
void rls_sampler_finish(RlsTrack *track, bool is_connected)
{
    RlsThreadSampler *self = &track->sampler;
    sigset_t pending;
    bool had_timer = self->has_timer;
    rls_sampler_stop(track);
    if (had_timer && sigpending(&pending) == 0 && sigismember(&pending, sampler_signal) &&
        is_ours(sampler_signal)) {
        sigemptyset(&pending);
        sigaddset(&pending, sampler_signal);
        sigtimedwait(&pending, NULL, &(struct timespec){0});
    }
    rls_signal_stack_remove(self->signal_stack);
    sampled_track = NULL;
    if (self->is_started && is_connected) {
        track->area->thread.tid = 0;
        RlsClockReading last;
        take_reading(track, &last, RLS_READING_LAST, NULL);
        write_reading(track, &last);
        RlsRing ring = RLS_RING(track->area->readings);
        if (rls_ring_count(ring) > ring.size / 2)
            rls_connection_wake();
    }
    self->is_started = false;
}

void rls_sampler_forget(RlsTrack *track)
{
    track->sampler.has_timer = track->sampler.is_started = false;
    if (track != sampled_track)
        return;
    rls_signal_stack_remove(track->sampler.signal_stack);
    sampled_track = NULL;
}

static int64_t count_ns(struct timeval time)
{
    return time.tv_sec * RLS_CLOCK_SECOND + time.tv_usec * 1000;
}

static void revive_timer(RlsTrack *track, int64_t now_ns, int64_t cpu_ns)
{
    RlsThreadSampler *self = &track->sampler;
    if (!self->has_timer || now_ns < rls_session.opens_ns ||
        cpu_ns - self->sampled_cpu_ns < 2 * self->stride * RLS_SAMPLE_PERIOD_NS + SILENT_CPU_NS)
        return;
    RLS_LOCKED;
    self->sampled_cpu_ns = cpu_ns;
    if (rls_sampler_is_wanted())
        start_timer(track);
}

/* Reading a CPU clock makes the scheduler check whether the thread's turn is over. Between ticks that would
 * shorten the turns on a busy core, so it is read only if the thread has been off the CPU. A kernel that
 * counts no switches at all is not believed. */
static void look_for_wait(RlsTrack *track, int64_t now_ns)
{
    RlsThreadSampler *self = &track->sampler;
    atomic_store_explicit(&self->is_reading, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    if (usage.ru_nvcsw != self->waits || usage.ru_nivcsw != self->preemptions ||
        !(usage.ru_nvcsw + usage.ru_nivcsw)) {
        RlsClockReading reading;
        take_reading(track, &reading, RLS_READING_PLAIN, &usage);
        write_reading(track, &reading);
    }
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&self->is_reading, false, memory_order_relaxed);
    revive_timer(track, now_ns, count_ns(usage.ru_utime) + count_ns(usage.ru_stime));
}

static bool is_watchful(const RlsThreadSampler *self, int64_t now_ns)
{
    return now_ns < self->watchful_until_ns || !self->has_timer || self->stride == 1;
}

RlsEdgePace rls_sampler_read_clocks(RlsTrack *track, int64_t now_ns, bool must_look)
{
    RlsThreadSampler *self = &track->sampler;
    if (!self->is_started || self->is_reading || track->generation != rls_connection_generation)
        return (RlsEdgePace){RLS_CLOCK_SECOND, RLS_CLOCK_SECOND};
    /* A sample has read the clocks too, and shows that the timer works. */
    if (must_look || is_watchful(self, now_ns) || self->sampled_cpu_ns == self->checked_cpu_ns)
        look_for_wait(track, now_ns);
    self->checked_cpu_ns = self->sampled_cpu_ns;
    bool watches = is_watchful(self, now_ns);
    return (RlsEdgePace){now_ns < self->alert_until_ns ? ALERT_NS
                         : watches                     ? RLS_SAMPLE_PERIOD_NS
                                                       : SILENT_CPU_NS,
                         watches ? WATCHFUL_GAP_NS : CALM_GAP_NS};
}

void rls_sampler_check_room(RlsTrack *track)
{
    RlsRing ring = RLS_RING(track->area->readings);
    if (track->sampler.lacks_room && rls_ring_count(ring) < ring.size / 2) {
        RLS_LOCKED;
        rls_sampler_start(track);
    }
    if (!track->sampler.is_started || rls_ring_count(ring) < ring.size / 2 ||
        woken_at_tail == rls_ring_get_tail(ring))
        return;
    woken_at_tail = rls_ring_get_tail(ring);
    RLS_LOCKED;
    rls_connection_wake();
}
