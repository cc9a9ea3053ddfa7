"""A job that measures its own shares of Python, `a @ b` in NumPy, a C simulator and sleep, and prints them.

    known_shares.py SIMULATOR_LIBRARY OPERATION_MICROSECONDS SECONDS [torch]

The thread's CPU clock gives each section's time, and the rest of an operation is Blocked: sleep, and whatever
other processes took. That clock also charges a sleeper for being woken, before it runs, so of a sleep only
what the kernel's ticks find is Python. With "torch", a third operation keeps PyTorch's pool threads spinning.
"""

import ctypes
import json
import random
import statistics
import sys
import time
from collections import Counter

import numpy as np
import rlscope

MIXES = {
    "act": {"Python": 0.6, "Native": 0.3, "Simulator": 0.1},
    "learn": {"Python": 0.1, "Native": 0.5, "Simulator": 0.2, "Blocked": 0.2},
}

library, length, budget = sys.argv[1], float(sys.argv[2]) * 1e-6, float(sys.argv[3])
rlscope.register_library("*/known-sim.so", "Simulator")
simulate = ctypes.CDLL(library).known_sim_step
cpu, wall = time.thread_time, time.perf_counter
TICK_CLOCK = -4  # Linux's count of the ticks that found this thread running


def time_nothing():
    """What one reading of the CPU clock takes. A section's two put that much inside it, and outside."""
    began, start = wall(), cpu()
    used, spent = cpu() - start, wall() - began
    return spent - used


def interpret(count):
    for _ in range(count):
        count ^= 1


def fit(work, seconds, size=16):
    """The size at which work(size)() takes about that long."""
    while True:
        run, best = work(size), 1.0
        for _ in range(5):
            start = cpu()
            run()
            best = min(best, cpu() - start)
        if best >= seconds:
            return run
        size += size // 8 + 1


def multiply(size):
    a, b = np.ones((size, 48)), np.ones((48, 48))
    return lambda: a @ b


# Each pass of an operation is one section, drawn by its mix, so that reading the clocks costs little of it.
sections = {
    "Python": fit(lambda size: lambda: interpret(size), length),
    "Native": fit(multiply, length),
    "Simulator": fit(lambda size: lambda: simulate(size), length),
    "Blocked": lambda: time.sleep(length / 2),
}
if "torch" in sys.argv:
    import torch

    torch.set_num_threads(2)
    tensor = torch.ones(1 << 17)

operations = {name: rlscope.operation(name) for name in MIXES}
truth = {name: Counter() for name in MIXES}
draw = random.Random(1)
reading = statistics.median(time_nothing() for _ in range(1000))
end = wall() + budget
while wall() < end:
    if "torch" in sys.argv:
        with rlscope.operation("wake the pool"):
            tensor.tanh()
    for name in list(MIXES) * 20:
        category = draw.choices(list(MIXES[name]), list(MIXES[name].values()))[0]
        section, sleeps = sections[category], category == "Blocked"
        before = cpu()
        with operations[name]:
            ticked = sleeps and time.clock_gettime(TICK_CLOCK)
            began, start = wall(), cpu()
            section()
            used, spent = cpu() - start, wall() - began
            ticked = sleeps and time.clock_gettime(TICK_CLOCK) - ticked
        # The operation's edges lie about midway between the outer readings and the inner.
        truth[name]["Python"] += (cpu() - before - used) / 2 + reading
        if sleeps:
            used = ticked - reading
        truth[name]["Python" if sleeps else category] += used - reading
        truth[name]["Blocked"] += spent - used - reading
print(json.dumps(truth))
