/* Events are stamped in ticks, the cheapest clock there is, and turned into trace time a batch at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define RLS_CLOCK_MILLISECOND INT64_C(1000000)
#define RLS_CLOCK_SECOND INT64_C(1000000000)

/* One instant on both clocks. Ticks between two of these are interpolated. */
typedef struct {
    uint64_t ticks;
    int64_t ns; /* trace time: CLOCK_MONOTONIC plus rls_clock_epoch_offset_ns */
} RlsInstant;

extern bool rls_clock_uses_tsc;
extern int64_t rls_clock_epoch_offset_ns;
/* From this host's CLOCK_REALTIME to the clock that the hosts of a run share. Part of the offset above. */
extern int64_t rls_clock_shift_ns;

void rls_clock_init(void);
RlsInstant rls_clock_now(void);
/* Roughly, and low at first. Takes no lock. */
uint64_t rls_clock_ticks_in(int64_t ns);
/* On CLOCK_MONOTONIC, for timed waits. */
struct timespec rls_clock_deadline(int64_t from_now_ns);

static inline int64_t rls_clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * RLS_CLOCK_SECOND + now.tv_nsec;
}

static inline uint64_t rls_clock_ticks(void)
{
#ifdef __x86_64__
    if (rls_clock_uses_tsc)
        return __builtin_ia32_rdtsc();
#endif
    return rls_clock_read(CLOCK_MONOTONIC);
}
