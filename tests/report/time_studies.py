"""Runs whose course over time is known. Times are in milliseconds."""

from report.stack_studies import INSET, ROOT
from stack_traces import Trace, own

EARLY, LATE = [ROOT, own("early", 10)], [ROOT, own("late", 20)]
UPLOAD = [ROOT, own("upload", 25)]


def play_steps(steps, **options):
    """Each step is (operation, length, category or "sleep", stack, steps done), and reports its progress."""
    trace, now, done = Trace(sum(step[1] for step in steps), **options), 0, 0
    trace.reports, trace.step_unit = [(0, 0)], "environment"
    for operation, length, what, stack, count in steps:
        trace.operation(operation, now, now + length)
        if what == "sleep":
            trace.blocked(now, now + length)
            trace.seen(now + INSET, length, what, stack)
        else:
            trace.sample(now + INSET, length, what, stack)
        now, done = now + length, done + count
        if count:
            trace.reports.append((now, done))
    return trace


def halves(seconds=8, slowdown=1, **options):
    """1,000 steps a second in early(), and then 250 in late(), each divided by the slowdown."""
    count, length = seconds * 25, 20 * slowdown
    early = [("simulation", length, "Simulator", EARLY, 20)] * count
    return play_steps([*early, *[("update", length, "Python", LATE, 5)] * count], **options)


def stalling(stalls=3, length=600):
    """Steps of 10 ms for 2 s, with a sleep after each such stretch but the last."""
    steady = [("simulation", 10, "Simulator", EARLY, 1)] * 200
    return play_steps([*steady, ("simulation", length, "sleep", UPLOAD, 1)] * stalls + steady)
