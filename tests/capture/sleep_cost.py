"""Prints the seconds for which one short sleep runs on the CPU, without reading any CPU clock.

Two processes share a core. One notes the time and sleeps, over and over, and the other spins until it sees a
new note. In between lies what every sleep runs: the call, setting a timer, a switch and leaving the kernel.
"""

import mmap
import os
import statistics
import time

SLEEP = 50e-6
SLEEPS = 5000

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
note = memoryview(mmap.mmap(-1, 8)).cast("d")
spinner = os.getpid()
if os.fork() == 0:
    while os.getppid() == spinner:
        note[0] = time.clock_gettime(time.CLOCK_MONOTONIC_RAW)
        time.sleep(SLEEP)
    os._exit(0)

costs, seen = [], 0
while len(costs) < SLEEPS:
    if note[0] != seen:
        seen = note[0]
        costs.append(time.clock_gettime(time.CLOCK_MONOTONIC_RAW) - seen)
print(statistics.median(costs))
