"""Inputs that are large in one dimension, for the tests of limits and the benchmark of growth.

Each function writes count of something into a folder, and returns the path to give a command. Item i takes
longer than item i - 1, so the largest come last.
"""

import json

from report.studies import SECOND, record
from traces import EPOCH, call, event, kernel, note, op, save_overlap


def save_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def save_events(path, events):
    return save_lines(path, [json.dumps({"traceEvents": events})])


def timed_workloads(folder, count):
    """Two repetitions of two configs for each."""
    rows = (
        f"w{i},{config},{(10 + i / 100) * cost + repetition / 10:.3f}"
        for i in range(count)
        for config, cost in (("uninstrumented", 1), ("trace", 1.2))
        for repetition in range(2)
    )
    return save_lines(folder / "timings.csv", ["workload,config,seconds", *rows])


def timed_configs(folder, count):
    """Two repetitions of each, all of one workload. The first is the baseline."""
    rows = (
        f"ppo,{f'c{i}' if i else 'uninstrumented'},{10 + i / 100 + repetition / 10:.3f}"
        for i in range(count)
        for repetition in range(2)
    )
    return save_lines(folder / "timings.csv", ["workload,config,seconds", *rows])


def traced_workloads(folder, count):
    for i in range(count):
        record(folder / f"w{i}", "uninstrumented", 1 + i / 1000, workload=f"w{i}", steps=2)
        record(folder / f"w{i}", "trace", 1.2 + i / 1000, workload=f"w{i}", steps=2)
    return folder


def traced_configs(folder, count):
    """All of one workload. The first is the baseline."""
    for i in range(count):
        record(folder, f"c{i}" if i else "uninstrumented", 1 + i / 1000, steps=2)
    return folder


def processes(folder, count):
    """One Chrome trace of no known make, with two operations in each pid."""
    events = [
        event("work", name, SECOND + i + half * (1000 + i), SECOND + i + (half + 1) * (1000 + i), pid=i + 1)
        for i in range(count)
        for half, name in enumerate(("read", "compute"))
    ]
    return save_events(folder / "trace.json", events)


def phases(folder, count):
    """RL-Scope's files of two processes, which take turns."""
    start = EPOCH
    for i in range(count):
        wall = 1000 + i
        save_overlap(
            folder / f"phase_{i}.overlap_js.json",
            "ResourceOverlap",
            {"CPU": wall - 300, ("CPU", "GPU"): 300},
            process=("play", "train")[i % 2],
            phase=f"phase_{i}",
            start_time_usec=start,
            end_time_usec=start + wall,
        )
        start += wall
    return folder


def names(folder, count):
    """One trace of PyTorch's profiler, in which each operation has a function and a kernel of its own."""
    events, start = [], SECOND
    for i in range(count):
        end = start + 100 + i
        events += [
            note(f"operation {i}", start, end),
            event("python_function", f"train.py({i}): function_{i}", start, end),
            op(start + 10, end - 10),
            call(start + 20, start + 30, correlation=i + 1),
            kernel(start + 40, end, f"void at::native::gemm<{i}>(float*)", correlation=i + 1),
        ]
        start = end
    return save_events(folder / "trace.json", events)
