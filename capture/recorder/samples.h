/* One thread's samples, and the time that it spent off the CPU. The thread and its signal handler write into
 * a ring with no lock; the lock's holder drains it.
 *
 * Time off the CPU is the wall clock less the thread's CPU clock. A reading of the two finds how much there
 * has been since the last, and puts it just before itself. Readings come with each sample and each drain, and
 * at an edge of an operation if enough time has passed: reading at every edge would cost too much. */
#pragma once

#include <sys/types.h>

#include "capture/recorder/probe.h"
#include "capture/recorder/track.h"
#include "capture/recorder/waking.h"

#define RLS_SAMPLE_SLOTS 1024

typedef struct {
    int64_t ns, off_cpu_ns;
    uintptr_t address; /* stands in for a label until its library is known */
    uint32_t label;
    uint32_t periods; /* 0 for a reading alone */
    uint32_t waits;   /* of the thread's own choice, since the reading before */
} RlsSample;

#define RLS_SAMPLE_PERIOD_NS (4 * RLS_CLOCK_MILLISECOND)
/* An edge reads the clocks if this much has passed since the edge before. */
#define RLS_LONG_WAIT_NS 500000

struct RlsSamples {
    /* Written by the thread and its handler. */
    _Atomic uint64_t head;
    atomic_bool reading;
    int64_t off_cpu_ns, alert_until_ns;
    long waits;
    _Atomic int64_t waited_ns; /* by its own choice */
    int64_t weighed_cpu_ns;    /* of a helper: how far its samples cover its CPU clock */
    uintptr_t buffer[RLS_PROBE_WORDS];

    /* Written by the lock's holder. */
    _Atomic pid_t tid;
    _Atomic(RlsTrack *) track; /* NULL for a helper: a thread that has never called the library */
    _Atomic uint64_t tail;
    _Atomic uint32_t stride; /* periods from one sample to the next */
    int64_t drained_ns, drained_off_cpu_ns, drained_cpu_ns;
    int64_t news_cpu_ns, judged_cpu_ns, judged_waited_ns;
    RlsWaking waking;

    RlsSample ring[RLS_SAMPLE_SLOTS];
};

/* See rlscope_binding_set_tint(). */
extern _Thread_local uint32_t rls_samples_tint;
/* Set when a sample has met code in no known library. */
extern atomic_bool rls_samples_met_stranger;

/* The kernel's ids for the clocks of any thread of this process: exact, and counted in ticks. */
static inline clockid_t rls_samples_cpu_clock(pid_t tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

static inline clockid_t rls_samples_tick_clock(pid_t tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 4);
}

/* For the thread's signal handler. */
void rls_samples_take(RlsSamples *self, const void *context, uint32_t strides);
/* For the thread, at an edge. Returns the nanoseconds until an edge should call it again. */
int64_t rls_samples_read_clocks(RlsSamples *self);
bool rls_samples_need_drain(const RlsSamples *self);

/* These need the lock. */
void rls_samples_begin(RlsSamples *self, pid_t tid, RlsTrack *track);
/* Returns false if the thread has ended. */
bool rls_samples_drain(RlsSamples *self, int64_t now_ns);
/* After a drain: whether fewer samples will do. has_news means a new operation or phase in the process. */
bool rls_samples_have_settled(RlsSamples *self, bool has_news);
