/* What one wait adds to a thread's CPU clock before the thread runs again. The kernel starts that clock when
 * it decides to wake the thread, and a virtual machine can take 25 µs from there. No tick finds the thread in
 * that time, so it shows as the lead of the exact clock over the one that counts ticks. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t each_ns; /* 0 until there have been enough waits to tell */
    int64_t cpu_ns, ticked_ns;
    int64_t waits, unseen_ns;
} RlsWakeupCost;

/* Takes the thread's two clocks, and its waits since the last call. The first call only notes the clocks. */
void rls_wakeup_cost_update(RlsWakeupCost *self, int64_t cpu_ns, int64_t ticked_ns, int64_t waits);
