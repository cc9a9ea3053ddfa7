"""Runs jobs on one core in short turns, so that all meet the same machine however its speed drifts.

A job is a process group that has stopped itself where the measurement begins. The next turn goes to the
job that has had the least CPU time. One that has ended keeps its turns, so the others do not speed up.
"""

import contextlib
import math
import os
import signal
import statistics
import time
from pathlib import Path

TURN = 0.025


def pin():
    """Keeps this process, and all that it starts, on one core."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def read_thread_times(pid):
    """The CPU time of the process's living threads."""
    seconds = 0
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            seconds += int((task / "schedstat").read_text().split()[0]) / 1e9
    return seconds


def read_cpu_time(pid):
    """Of the process's living threads and descendants."""
    seconds = read_thread_times(pid)
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            seconds += sum(map(read_cpu_time, (task / "children").read_text().split()))
    return seconds


def take_turns(groups):
    """Returns once each group's leader, a child of ours, has ended."""
    given, running, length = dict.fromkeys(groups, 0), set(groups), TURN
    while running:
        group = min(given, key=given.get)
        if group not in running:
            time.sleep(TURN)
            given[group] += length
            continue
        before = read_cpu_time(group)
        os.killpg(group, signal.SIGCONT)
        time.sleep(TURN)
        if os.waitpid(group, os.WNOHANG)[0]:
            running.remove(group)
        else:
            os.killpg(group, signal.SIGSTOP)
            length = max(read_cpu_time(group) - before, TURN / 10)
        given[group] += length


def percent_over(values, baselines):
    """The geometric mean of the paired ratios, less one, in percent; and its 95% interval."""
    logs = [math.log(value / base) for value, base in zip(values, baselines, strict=True)]
    freedom = len(logs) - 1
    series = 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3  # Cornish-Fisher
    student = {1: 12.706, 2: 4.303, 3: 3.182}.get(freedom, series)
    mean, margin = statistics.mean(logs), student * statistics.stdev(logs) / len(logs) ** 0.5
    return [100 * math.expm1(value) for value in (mean, mean - margin, mean + margin)]


def describe(interval, digits=1):
    return "{}% ({} to {})".format(*(f"{value:+.{digits}f}" for value in interval)).replace("-", "−")


def place(interval, least, most):
    _, low, high = interval
    return (
        "met"
        if least <= low and high <= most
        else "**missed**"
        if low > most or high < least
        else "straddled"
    )
