#include "capture/recorder/clock.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool rls_clock_uses_tsc;
int64_t rls_clock_epoch_offset_ns, rls_clock_shift_ns;

static RlsInstant origin;
static _Atomic float ticks_per_ns = 1;

/* The kernel keeps time by the TSC only while it finds it steady and equal on all cores. */
static bool kernel_trusts_tsc(void)
{
    char source[8] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool trusted = read(fd, source, sizeof source - 1) > 0 && strcmp(source, "tsc\n") == 0;
    close(fd);
    return trusted;
}

/* The tightest of a few tries, as a thread can be preempted between two readings. */
static RlsInstant read_with_ticks(clockid_t clock)
{
    RlsInstant best = {0};
    uint64_t best_gap = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = rls_clock_ticks();
        int64_t ns = rls_clock_read(clock);
        uint64_t gap = rls_clock_ticks() - before;
        if (gap <= best_gap) {
            best_gap = gap;
            best = (RlsInstant){before + gap / 2, ns};
        }
    }
    return best;
}

void rls_clock_init(void)
{
    rls_clock_uses_tsc = false;
    RlsInstant epoch = read_with_ticks(CLOCK_REALTIME);
    rls_clock_epoch_offset_ns = epoch.ns + rls_clock_shift_ns - (int64_t)epoch.ticks;
    rls_clock_uses_tsc = kernel_trusts_tsc();
    origin = read_with_ticks(CLOCK_MONOTONIC);
}

RlsInstant rls_clock_now(void)
{
    RlsInstant now = read_with_ticks(CLOCK_MONOTONIC);
    if (now.ns - origin.ns > RLS_CLOCK_MILLISECOND)
        ticks_per_ns = (float)(now.ticks - origin.ticks) / (float)(now.ns - origin.ns);
    now.ns += rls_clock_epoch_offset_ns;
    return now;
}

uint64_t rls_clock_ticks_in(int64_t ns)
{
    return (uint64_t)((float)ns * ticks_per_ns);
}

struct timespec rls_clock_deadline(int64_t from_now_ns)
{
    int64_t ns = rls_clock_read(CLOCK_MONOTONIC) + from_now_ns;
    return (struct timespec){ns / RLS_CLOCK_SECOND, ns % RLS_CLOCK_SECOND};
}
