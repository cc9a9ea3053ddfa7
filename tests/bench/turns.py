"""Runs jobs on one core in short turns, so that all meet the same machine however its speed drifts.

A job is a process group that has stopped itself where the measurement begins. Every job gets the same
share of the time, also after others have ended.
"""

import math
import os
import signal
import statistics
import time

TURN = 0.025


def pin():
    """Keeps this process, and all that it starts, on one core."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def take_turns(groups):
    """Returns once each group's leader, a child of ours, has ended."""
    running = set(groups)
    due = time.monotonic()
    while running:
        for group in groups:
            due += TURN
            if group in running:
                os.killpg(group, signal.SIGCONT)
            time.sleep(max(due - time.monotonic(), 0))
            if group in running and os.waitpid(group, os.WNOHANG)[0]:
                running.remove(group)
            elif group in running:
                os.killpg(group, signal.SIGSTOP)


def percent_over(values, baselines):
    """The geometric mean of the paired ratios, less one, in percent; and its 95% interval."""
    logs = [math.log(value / base) for value, base in zip(values, baselines, strict=True)]
    freedom = len(logs) - 1
    student = 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3  # Cornish-Fisher
    mean, margin = statistics.mean(logs), student * statistics.stdev(logs) / len(logs) ** 0.5
    return [100 * math.expm1(value) for value in (mean, mean - margin, mean + margin)]


def describe(interval):
    return "{:+.1f}% ({:+.1f} to {:+.1f})".format(*interval).replace("-", "−")


def place(interval, least, most):
    _, low, high = interval
    return (
        "met"
        if least <= low and high <= most
        else "**missed**"
        if low > most or high < least
        else "straddled"
    )
