"""A job that measures its own shares of Python, a NumPy product, a C simulator and sleep, and prints them.

    known_shares.py SIMULATOR_LIBRARY SLEEP_COST OPERATION_MICROSECONDS SECONDS [torch]

It uses none of the recorder's clocks or estimates, only CLOCK_MONOTONIC_RAW. An operation repeats one unit,
which is a fixed amount of one category's work, or a sleep. Each unit is timed, which follows a machine that
drifts. A sleep is Blocked, but for the cost that sleep_cost.py prints. A unit that takes much longer than is
usual has lost the CPU, and its excess is Blocked too.

With "torch", a third operation keeps PyTorch's pool threads spinning.
"""

import contextlib
import ctypes
import functools
import itertools
import json
import random
import statistics
import sys
import time
from array import array
from collections import Counter, defaultdict

import numpy as np
import rlscope

MIXES = {
    "act": {"Python": 0.6, "Native": 0.3, "Simulator": 0.1},
    "learn": {"Python": 0.1, "Native": 0.5, "Simulator": 0.2, "Blocked": 0.2},
}

library, sleep_cost = sys.argv[1], float(sys.argv[2])
length, budget = float(sys.argv[3]) * 1e-6, float(sys.argv[4])
# Calling a unit takes the interpreter a few microseconds, so units are as long as still shows a preemption.
UNIT = min(length, 400e-6)
PREEMPTED = UNIT + 200e-6  # of excess: more than drift explains, and less than another process's turn
rlscope.register_library("*/known-sim.so", "Simulator")
simulate = ctypes.CDLL(library).known_sim_step
now = functools.partial(time.clock_gettime, time.CLOCK_MONOTONIC_RAW)


def interpret(count):
    for _ in range(count):
        count ^= 1


def multiply(size):
    """It allocates nothing, as an allocator's work differs from call to call."""
    a, b, product = np.ones((size, 48)), np.ones((48, 48)), np.ones((size, 48))
    return lambda: np.matmul(a, b, product)


def fit(work, size=16):
    """work(size), at the size for which calling it takes about a unit."""
    while True:
        run, best = work(size), 1.0
        for _ in range(5):
            start = now()
            run()
            best = min(best, now() - start)
        if best >= UNIT:
            return run
        size += size // 8 + 1


def split(durations):
    """The seconds on the CPU and off it, of pieces that all did the same work."""
    usual = statistics.median(durations)
    lost = sum(each - usual for each in durations if each - usual > PREEMPTED)
    return sum(durations) - lost, lost


# For each category: a unit, and how many of them make an operation.
count = max(round(length / UNIT), 1)
sections = {
    "Python": (fit(lambda size: lambda: interpret(size)), range(count)),
    "Native": (fit(multiply), range(count)),
    "Simulator": (fit(lambda size: lambda: simulate(size)), range(count)),
    "Blocked": (lambda: time.sleep(length / 2), range(1)),
}
if "torch" in sys.argv:
    import torch

    torch.set_num_threads(2)
    tensor = torch.ones(1 << 17).tanh()
    # If they share MKL, NumPy now has two threads too, and a unit that waits for one is no fixed work.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(torch._C.__file__).MKL_Set_Num_Threads_Local(1)

operations = {name: rlscope.operation(name) for name in MIXES}
units, edges = defaultdict(lambda: array("d")), defaultdict(lambda: array("d"))
draw = random.Random(1)
end = now() + budget
while now() < end:
    if "torch" in sys.argv:
        with rlscope.operation("wake the pool"):
            tensor.tanh()
    for name in list(MIXES) * 20:
        category = draw.choices(list(MIXES[name]), list(MIXES[name].values()))[0]
        (unit, repeats), operation, stamps = sections[category], operations[name], []
        before = now()
        with operation:
            stamps.append(now())
            for _ in repeats:
                unit()
                stamps.append(now())
        after = now()
        units[name, category].extend(stop - start for start, stop in itertools.pairwise(stamps))
        edges[name].extend((stamps[0] - before, after - stamps[-1]))

truth = {name: Counter() for name in MIXES}
for (name, category), durations in units.items():
    running, lost = split(durations)
    truth[name][category] += running
    if category == "Blocked":
        truth[name].update({"Python": sleep_cost * len(durations), "Blocked": -sleep_cost * len(durations)})
    truth[name]["Blocked"] += lost
# An operation begins and ends about midway between the outer readings and the inner.
for name, durations in edges.items():
    running, lost = split(durations)
    truth[name].update({"Python": running / 2, "Blocked": lost / 2})
print(json.dumps(truth))
