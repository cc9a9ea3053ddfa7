"""What the real rls-prof costs Stable-Baselines3, beside cProfile, torch.profiler, VizTracer and py-spy.

The contenders of a round are separate processes (training_job.py) that start to train together on one core.
The kernel interleaves them every few milliseconds, so all meet the same machine however its speed drifts. The
time is the CPU time of learn(), in all the job's threads and from its first step. No tool pays for starting
or saving. The collector shares the core, and bench_collector.py measures its time.

A process's luck with addresses is worth about as much as the effects, and longer training does not even it
out. So there are many rounds, each process draws its own layout of heap, libraries and stack, and a round's
contenders share one hash seed, which the next round changes. A run under rls counts only if its operations
were counted exactly.

py-spy samples by the wall clock, so it shares its core with only one plain run. Even so it stops the job
twice as often for each step as it would alone.
"""

import argparse
import fcntl
import json
import math
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean, mean

from timing import BIN, PEER_PYTHON, TORCH_PYTHON, cells, count_operations
from turns import describe, percent_over, place

JOB = Path(__file__).with_name("training_job.py")
TARGETS = {"sample": 1, "off": 0.3}
MODES = (*TARGETS, "trace")
PEERS = ("cProfile", "torch.profiler", "VizTracer")
WORKLOADS = {
    "PPO": {"algorithm": "PPO", "env": "CartPole-v1", "steps": 4096, "rounds": 160},
    "SAC": {"algorithm": "SAC", "env": "Pendulum-v1", "steps": 350, "rounds": 40},
}


def start_job(name, names, workload, folder, hash_seed):
    if name in MODES:
        tool = [BIN / "rls-prof", "-q", "--mode", name, "-o", folder / name]
    elif name == "py-spy":
        tool = [PEER_PYTHON.with_name("py-spy"), "record", "--format", "raw", "-o", folder / name, "--"]
    else:
        tool = []
    settings = workload | {"name": name, "contenders": names, "folder": str(folder)}
    del settings["rounds"]
    python = settings.pop("python", TORCH_PYTHON)
    env = {"PYTHONHASHSEED": str(hash_seed), "PADDING": "x" * random.randrange(4096)}
    env |= {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    with open(folder / f"{name}.log", "w") as log:
        return subprocess.Popen(
            [*tool, python, JOB, json.dumps(settings)],
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def await_files(jobs, folder, suffix):
    while missing := [name for name in jobs if not (folder / f"{name}.{suffix}").exists()]:
        for name in missing:
            if jobs[name].poll() is not None and not (folder / f"{name}.{suffix}").exists():
                sys.exit(f"{name} failed:\n{(folder / f'{name}.log').read_text()}")
        time.sleep(0.5)


def run_round(names, workload):
    """What each contender measured."""
    jobs, hash_seed = {}, random.randrange(1, 2**32)
    with tempfile.TemporaryDirectory() as scratch, open(Path(scratch, "start"), "w") as start:
        folder = Path(scratch)
        fcntl.flock(start, fcntl.LOCK_EX)
        try:
            for name in random.sample(names, len(names)):
                jobs[name] = start_job(name, names, workload, folder, hash_seed)
            await_files(jobs, folder, "ready")
            fcntl.flock(start, fcntl.LOCK_UN)
            await_files(jobs, folder, "json")
            for job in jobs.values():
                job.wait()
        finally:
            for job in jobs.values():
                if job.poll() is None:
                    os.killpg(job.pid, signal.SIGKILL)
        results = {name: json.loads((folder / f"{name}.json").read_text()) for name in names}
        for name in {"sample", "trace"}.intersection(names):
            found, expected = count_operations(folder / name), results[name]["counts"]
            if any(found[operation] != count for operation, count in expected.items()):
                sys.exit(f"{name} counted {dict(found)}, and the job {expected}")
    return results


def race(options, names, rounds, workload):
    """Each contender's results, round by round. Each core runs its share of the rounds."""
    results = []

    def run_rounds(core, count):
        os.sched_setaffinity(0, {core})  # of this thread, and of all that it starts
        for _ in range(count):
            results.append(last := run_round(names, workload))
            base = last["plain"]["cpu"]
            others = ", ".join(f"{name} {last[name]['cpu'] / base - 1:+.2%}" for name in names[1:])
            line = f"{workload['algorithm']} {len(results)}/{rounds}: plain {base:.2f} s, {others}"
            print(line, file=sys.stderr)

    cores = options.cores
    with ThreadPoolExecutor(len(cores)) as pool:
        list(pool.map(run_rounds, cores, [len(range(i, rounds, len(cores))) for i in range(len(cores))]))
    return {name: [each[name] for each in results] for name in names}


def compare(results, name, *baselines):
    seconds = {key: [each["cpu"] for each in rounds] for key, rounds in results.items()}
    bases = zip(*(seconds[baseline] for baseline in baselines), strict=True)
    return percent_over(seconds[name], list(map(geometric_mean, bases)))


def measure_modes(options, workload, modes=tuple(TARGETS)):
    results = race(options, ["plain", "again", *modes], options.rounds or workload["rounds"], workload)
    column = {"Nothing: a second plain run": describe(compare(results, "again", "plain"), 2)}
    for mode in modes:
        cost, target = compare(results, mode, "plain", "again"), TARGETS[mode]
        column[f"rls, `{mode}`; target {target}%"] = f"{describe(cost, 2)}, {place(cost, -math.inf, target)}"
    return column


def measure_depth(options, workload):
    results = race(options, ["plain", "again", "sample"], options.depth_rounds, workload | {"depth": 100})
    cost, target = compare(results, "sample", "plain", "again"), TARGETS["sample"]
    label = f"rls, `sample`, under 100 more frames; target {target}%"
    return {label: f"{describe(cost, 2)}, {place(cost, -math.inf, target)}"}


def measure_peers(options, workload):
    results = race(options, ["plain", "trace", *PEERS], options.peer_rounds, workload)
    column = {"rls, `trace`": describe(compare(results, "trace", "plain"))}
    column |= {peer: describe(compare(results, peer, "plain")) for peer in PEERS}
    for peer in PEERS:
        lead = compare(results, "trace", peer)
        column[f"`trace` over {peer}; target below 0"] = f"{describe(lead)}, {place(lead, -math.inf, 0)}"
    return column


def measure_py_spy(options, workload):
    results = race(options, ["plain", "py-spy"], options.peer_rounds, workload)
    share = mean(each["parent"] / each["wall"] for each in results["py-spy"])
    return {
        "py-spy, in the job": describe(compare(results, "py-spy", "plain")),
        "py-spy's own process": f"{share:.1%} of a core",
    }


PARTS = {"modes": measure_modes, "depth": measure_depth, "peers": measure_peers, "py-spy": measure_py_spy}


def main(description, workloads, parts):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, help="of the part 'modes' (default: the workload's own)")
    parser.add_argument("--depth-rounds", type=int, default=90, help="of the part 'depth' (default: 90)")
    parser.add_argument("--peer-rounds", type=int, default=4, help="of the other parts (default: 4)")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--workloads", nargs="+", choices=workloads, default=list(workloads))
    parser.add_argument(
        "--cores",
        nargs="+",
        type=int,
        default=sorted(os.sched_getaffinity(0)),
        help="rounds run at once, each on one of these (default: all)",
    )
    options = parser.parse_args()
    if min(options.rounds or 2, options.depth_rounds, options.peer_rounds) < 2:
        parser.error("an interval needs at least 2 rounds")
    columns = {name: {} for name in options.workloads}
    for name, column in columns.items():
        for part in options.parts:
            column |= parts[part](options, workloads[name])
    for label in columns[options.workloads[0]]:
        cells(label, *(columns[name][label] for name in options.workloads))


if __name__ == "__main__":
    main(__doc__, WORKLOADS, PARTS)
