/* Events are stamped in ticks, the cheapest clock there is. The collector turns them into nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "capture/channel/hints.h"

#define RLS_CLOCK_MILLISECOND INT64_C(1000000)
#define RLS_CLOCK_SECOND INT64_C(1000000000)

/* One instant on both clocks. Ticks between two of these are interpolated. */
typedef struct {
    uint64_t ticks;
    int64_t ns; /* CLOCK_MONOTONIC */
} RlsInstant;

/* Whether the x86 TSC can serve for ticks. Otherwise they are the nanoseconds of CLOCK_MONOTONIC. */
bool rls_clock_can_use_tsc(void);
RlsInstant rls_clock_now(bool uses_tsc);
/* CLOCK_REALTIME less CLOCK_MONOTONIC. */
int64_t rls_clock_measure_epoch_offset(void);

static inline int64_t rls_clock_read(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * RLS_CLOCK_SECOND + now.tv_nsec;
}

static inline struct timespec rls_clock_to_timespec(int64_t ns)
{
    return (struct timespec){ns / RLS_CLOCK_SECOND, ns % RLS_CLOCK_SECOND};
}

static inline uint64_t rls_clock_ticks(bool uses_tsc)
{
#ifdef __x86_64__
    if (RLS_LIKELY(uses_tsc))
        return __builtin_ia32_rdtsc();
#endif
    (void)uses_tsc;
    return rls_clock_read(CLOCK_MONOTONIC);
}
