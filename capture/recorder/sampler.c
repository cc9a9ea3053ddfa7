#include "capture/recorder/sampler.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/recorder/libraries.h"
#include "capture/recorder/notes.h"
#include "capture/recorder/samples.h"

_Static_assert(RLS_SAMPLER_MAX_HZ == RLS_CLOCK_SECOND / RLS_SAMPLE_PERIOD_NS, "one sample in each period");

#define MAX_THREADS 512
#define WATCH_NS (100 * RLS_CLOCK_MILLISECOND)
/* An unloaded library's place can go to another without any sample noticing. */
#define REFRESH_NS (5 * RLS_CLOCK_SECOND)
/* Most helpers never work, and get no timer. */
#define HELPER_WORK_NS (8 * RLS_CLOCK_MILLISECOND)
/* A signal costs some 30 µs of a job whose caches are full, however little the handler does. */
#define SETTLED_STRIDE 5

/* Rings are reused and never freed, as a signal can still be on its way to one. */
static _Atomic(RlsSamples *) rings[MAX_THREADS];

static struct {
    bool started;
    int signal;   /* 0 if none is free */
    size_t count; /* of rings */
    uint32_t fixed_stride;
    timer_t timers[MAX_THREADS];
    bool armed[MAX_THREADS];
    int64_t watch_due_ns, refresh_due_ns;
} sampler;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    unsigned index = info->si_value.sival_int;
    RlsSamples *samples = info->si_code == SI_TIMER && index < MAX_THREADS ? rings[index] : NULL;
    int saved_errno = errno;
    if (samples && samples->tid == rls_probe_get_tid())
        rls_samples_take(samples, context, 1 + info->si_overrun);
    errno = saved_errno;
}

static bool is_ours(const struct sigaction *action)
{
    return action->sa_sigaction == on_signal;
}

static bool take_signal(int number)
{
    struct sigaction current,
        wanted = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&wanted.sa_mask);
    return sigaction(number, NULL, &current) == 0 && (current.sa_handler == SIG_DFL || is_ours(&current)) &&
           sigaction(number, &wanted, NULL) == 0;
}

/* SIGURG is seldom used and by default ignored, so it harms no job that resets its handlers. */
static void choose_signal(int avoided)
{
    if (!avoided && take_signal(SIGURG)) {
        sampler.signal = SIGURG;
        return;
    }
    int number = avoided >= SIGRTMIN ? avoided - 1 : SIGRTMAX - 1;
    while (number >= SIGRTMIN && !take_signal(number))
        number--;
    sampler.signal = number >= SIGRTMIN ? number : 0;
    if (!sampler.signal)
        rls_notes_add(RLS_NOTE_SIGNAL_TAKEN);
}

/* The first sample comes at a chance place in the stride, so a loop of that length cannot hide from them. */
static void set_timer(size_t index)
{
    int64_t stride = rings[index]->stride, place = rls_clock_read(CLOCK_MONOTONIC) / 1000 % stride;
    int64_t period_ns = stride * RLS_SAMPLE_PERIOD_NS;
    struct itimerspec times = {{period_ns / RLS_CLOCK_SECOND, period_ns % RLS_CLOCK_SECOND},
                               {0, place * RLS_SAMPLE_PERIOD_NS + RLS_SAMPLE_PERIOD_NS / 2}};
    timer_settime(sampler.timers[index], 0, &times, NULL);
}

static void arm(size_t index)
{
    const RlsTrack *track = rings[index]->track;
    if (!sampler.signal || !track || !track->takes_signals)
        return;
    pid_t tid = rings[index]->tid;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sampler.signal, .sigev_value.sival_int = (int)index};
    event._sigev_un._tid = tid;
    sampler.armed[index] = timer_create(rls_samples_tick_clock(tid), &event, &sampler.timers[index]) == 0;
    if (sampler.armed[index])
        set_timer(index);
    else if (rings[index]->track || errno != EINVAL) /* which a helper that has just ended gives */
        rls_notes_add(RLS_NOTE_UNSAMPLED_THREADS);
}

static void disarm(size_t index)
{
    if (sampler.armed[index])
        timer_delete(sampler.timers[index]);
    sampler.armed[index] = false;
}

/* A free ring has the tid 0. Gives sampler.count if there is no such ring. */
static size_t find_ring(pid_t tid)
{
    size_t index = 0;
    while (index < sampler.count && rings[index]->tid != tid)
        index++;
    return index;
}

static RlsSamples *add_thread(pid_t tid, RlsTrack *track)
{
    size_t index = find_ring(0);
    if (index == MAX_THREADS)
        return NULL;
    RlsSamples *samples = rings[index];
    samples = samples ? samples : calloc(1, sizeof *samples);
    if (!samples)
        return NULL;
    rings[index] = samples;
    sampler.count += index == sampler.count;
    samples->stride = sampler.fixed_stride ? sampler.fixed_stride : 1;
    rls_samples_begin(samples, tid, track);
    arm(index);
    return samples;
}

static void remove_thread(size_t index)
{
    RlsSamples *samples = rings[index];
    disarm(index);
    if (samples->track)
        samples->track->samples = NULL;
    samples->track = NULL;
    samples->tid = 0;
}

void rls_sampler_start(int hertz)
{
    sampler.fixed_stride = hertz ? (RLS_SAMPLER_MAX_HZ + hertz / 2) / hertz : 0;
    sampler.started = true;
    sampler.watch_due_ns = 0;
    sampler.refresh_due_ns = rls_clock_now().ns + REFRESH_NS;
    rls_libraries_refresh();
    choose_signal(0);
}

void rls_sampler_stop(void)
{
    for (size_t i = 0; i < sampler.count; i++)
        remove_thread(i);
    sampler.started = false;
}

void rls_sampler_forget(void)
{
    rls_probe_tid = 0;
    for (size_t i = 0; i < sampler.count; i++)
        sampler.armed[i] = false;
    rls_sampler_stop();
}

void rls_sampler_add_track(RlsTrack *track)
{
    if (!sampler.started)
        return;
    pid_t tid = (pid_t)track->message.system_id;
    size_t index = find_ring(tid);
    if (index < sampler.count) {
        rls_samples_drain(rings[index], rls_clock_now().ns);
        remove_thread(index);
    }
    track->samples = add_thread(tid, track);
    if (!track->samples)
        rls_notes_add(RLS_NOTE_UNSAMPLED_THREADS);
}

void rls_sampler_remove_track(RlsTrack *track, int64_t now_ns)
{
    RlsSamples *samples = track->samples;
    if (!samples)
        return;
    rls_samples_drain(samples, now_ns);
    remove_thread(find_ring(samples->tid));
}

static void refresh_libraries(int64_t now_ns)
{
    if (atomic_exchange(&rls_samples_met_stranger, false) || rls_libraries_are_outdated() ||
        now_ns >= sampler.refresh_due_ns) {
        rls_libraries_refresh();
        sampler.refresh_due_ns = now_ns + REFRESH_NS;
    }
}

static void pace(size_t index, bool has_news)
{
    RlsSamples *samples = rings[index];
    uint32_t before = samples->stride;
    if (!sampler.fixed_stride)
        samples->stride = rls_samples_have_settled(samples, has_news) ? SETTLED_STRIDE : 1;
    if (sampler.armed[index] && (before > 1 || samples->stride > 1))
        set_timer(index);
}

void rls_sampler_drain(int64_t now_ns, bool has_news)
{
    if (sampler.started)
        refresh_libraries(now_ns);
    for (size_t i = 0; i < sampler.count; i++) {
        if (!rings[i]->tid)
            continue;
        if (rls_samples_drain(rings[i], now_ns))
            pace(i, has_news);
        else
            remove_thread(i);
    }
}

static void find_helpers(void)
{
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return;
    pid_t own = gettid();
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct timespec cpu;
        if (tid > 0 && tid != own && find_ring(tid) == sampler.count &&
            clock_gettime(rls_samples_cpu_clock(tid), &cpu) == 0 &&
            (cpu.tv_sec || cpu.tv_nsec >= HELPER_WORK_NS))
            add_thread(tid, NULL);
    }
    closedir(folder);
}

void rls_sampler_yield_signal(int number)
{
    if (!sampler.started || !number || number != sampler.signal)
        return;
    choose_signal(number);
    for (size_t i = 0; i < sampler.count; i++) {
        disarm(i);
        if (rings[i]->tid)
            arm(i);
    }
}

/* Any thread with a track may be the lead. */
static bool has_job_settled(void)
{
    bool any = false;
    for (size_t i = 0; i < sampler.count; i++) {
        if (rings[i]->track && rings[i]->stride < SETTLED_STRIDE)
            return false;
        any = any || rings[i]->track;
    }
    return any;
}

int64_t rls_sampler_watch(int64_t now_ns)
{
    if (!sampler.started)
        return INT64_MAX;
    if (now_ns >= sampler.watch_due_ns) {
        sampler.watch_due_ns = now_ns + WATCH_NS;
        struct sigaction current;
        if (sampler.signal && sigaction(sampler.signal, NULL, &current) == 0 && !is_ours(&current))
            rls_sampler_yield_signal(sampler.signal);
        refresh_libraries(now_ns);
        find_helpers();
    }
    /* Helpers count only while the lead waits, so a settled job is not worth a wake-up of its own. */
    return has_job_settled() ? INT64_MAX : sampler.watch_due_ns - now_ns;
}
