#include "capture/channel/clock.h"

#include <string.h>

#include "capture/channel/procfs.h"

/* The kernel keeps time by the TSC only while it finds it steady and equal on all cores. */
bool rls_clock_can_use_tsc(void)
{
    char source[8];
    rls_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
    return strcmp(source, "tsc\n") == 0;
}

/* The tightest of a few tries, as a thread can be preempted between two readings. */
static RlsInstant read_with_ticks(clockid_t clock, bool uses_tsc)
{
    RlsInstant best = {0};
    uint64_t best_gap = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = rls_clock_ticks(uses_tsc);
        int64_t ns = rls_clock_read(clock);
        uint64_t gap = rls_clock_ticks(uses_tsc) - before;
        if (gap <= best_gap) {
            best_gap = gap;
            best = (RlsInstant){before + gap / 2, ns};
        }
    }
    return best;
}

RlsInstant rls_clock_now(bool uses_tsc)
{
    return read_with_ticks(CLOCK_MONOTONIC, uses_tsc);
}

int64_t rls_clock_measure_epoch_offset(void)
{
    RlsInstant epoch = read_with_ticks(CLOCK_REALTIME, false);
    return epoch.ns - (int64_t)epoch.ticks;
}
