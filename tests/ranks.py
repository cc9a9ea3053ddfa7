"""Writes the Kineto traces of a data-parallel job. Times are microseconds."""

import json

from traces import EPOCH, call, kernel, note, op

RANKS_ON_HOST = 8
STRAGGLER = 777
LAUNCH_US = 100


def describe_step(step, launches, kernel_us):
    """Every rank's step takes as long, as the all-reduce waits for the slowest."""
    work_us = launches * LAUNCH_US
    start = EPOCH + step * 2 * work_us
    events = [
        note(f"ProfilerStep#{step}", start, start + 2 * work_us),
        note("forward", start, start + work_us // 2),
        note("backward", start + work_us // 2, start + work_us),
        note("Optimizer.step#Adam.step", start + work_us, start + 2 * work_us),
    ]
    for i in range(launches):
        at, link = start + i * LAUNCH_US, step * launches + i + 1
        shapes = {"Input Dims": [[32, 3, 224, 224], [64, 3, 7, 7], []], "Input type": ["float", "float", ""]}
        events += [
            op(at, at + 60, f"aten::op{i % 40}", **shapes),
            call(at + 10, at + 30, correlation=link),
            kernel(
                start + 40 + i * kernel_us,
                start + 40 + (i + 1) * kernel_us,
                f"gemm_{i % 100}",
                correlation=link,
            ),
        ]
    reduce = kernel(
        start + 40 + launches * kernel_us, start + 2 * work_us, "ncclKernel_AllReduce_RING_LL_Sum_float"
    )
    return [*events, reduce, call(start + work_us + 10, start + 2 * work_us, "cudaStreamSynchronize")]


def save_job(folder, ranks, steps, launches):
    """The straggler's kernels take 150 µs, and all others' 100 µs."""
    folder.mkdir(parents=True)
    bodies = {
        kernel_us: json.dumps(
            [event for step in range(steps) for event in describe_step(step, launches, kernel_us)], indent=1
        )
        for kernel_us in (100, 150)
    }
    for rank in range(ranks):
        head = {
            "distributedInfo": {"rank": rank, "world_size": ranks},
            "host_name": f"node{rank // RANKS_ON_HOST}",
        }
        body = bodies[150 if rank == STRAGGLER else 100]
        (folder / f"rank{rank}.pt.trace.json").write_text(f'{json.dumps(head)[:-1]}, "traceEvents": {body}}}')
