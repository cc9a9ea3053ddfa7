"""What recording costs Stable-Baselines3, beside cProfile, torch.profiler and VizTracer.

    python tests/bench/bench_training.py [ROUNDS [nothing|settled|fresh|trace]...]

One process imports the libraries and forks a child for every run, and the runs of a round take turns on one
core (turns.py). Only training is timed, after a warm-up: no tool pays for starting or for saving. The time
is the CPU time of all the job's threads: these jobs never wait, and the wall clock would add whatever else
runs on that core. rls also pays for the share of a core that rls-util-sampler takes.

The runs are too short for the sampler to settle, so the rows of a settled job fix its rate at that of one.
"""

import gc
import math
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from timing import BIN, cells, use_torch_python
from turns import describe, percent_over, pin, place, take_turns

SAMPLE_TARGET = 2
RATES = {"settled": ("50", "after 30 s"), "fresh": ("250", "first 30 s")}
PEERS = ("cProfile", "torch.profiler", "VizTracer")
# The algorithm, its arguments, and the steps of the warm-up and of the measurement.
WORKLOADS = {
    "PPO on CartPole": ("PPO", {"env": "CartPole-v1", "n_steps": 128}, 256, 2048),
    "SAC on Pendulum": ("SAC", {"env": "Pendulum-v1"}, 120, 160),
}


def start_profiler(name, folder):
    if name.endswith("threaded"):
        threading.Thread(target=signal.pause, daemon=True).start()
    if name.startswith(("sample", "trace")):
        import rlscope

        mode, *words = name.split()
        if words:
            os.environ["RLS_SAMPLE_HZ"] = words[0]
        rlscope.record(folder, mode=mode)
        flags = ["--rlscope-directory", folder, "--rlscope-root-pid", str(os.getpid())]
        profiler = subprocess.Popen([BIN / "rls-util-sampler", *flags], start_new_session=True)
        time.sleep(0.6)  # for its first reading of PSS; later ones are spaced to take 0.1% of a core
    elif name == "cProfile":
        import cProfile

        (profiler := cProfile.Profile()).enable()
    elif name == "torch.profiler":
        import torch

        (profiler := torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU])).start()
    elif name == "VizTracer":
        from viztracer import VizTracer

        (profiler := VizTracer(verbose=0)).start()
    else:
        profiler = None
    return profiler


def read_clocks(profiler):
    """The job's CPU time, rls-util-sampler's, and the wall time."""
    sampler = Path(f"/proc/{profiler.pid}/schedstat") if isinstance(profiler, subprocess.Popen) else None
    return time.process_time(), int(sampler.read_text().split()[0]) / 1e9 if sampler else 0, time.monotonic()


def be_job(name, workload, folder):
    import stable_baselines3

    algorithm, arguments, warm_up, steps = workload
    os.setpgid(0, 0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    # The layout of the heap is worth a percent or two, and must not be the same luck in every round.
    _litter = [bytes(random.randrange(4096)) for _ in range(random.randrange(4096))][::2]
    profiler = start_profiler(name, folder / name)
    model = getattr(stable_baselines3, algorithm)("MlpPolicy", seed=1, device="cpu", **arguments)
    before = []

    def on_step(*_):
        if model.num_timesteps == warm_up + 1:
            os.killpg(0, signal.SIGSTOP)
            before.extend(read_clocks(profiler))
        return True

    model.learn(warm_up + steps, on_step)
    job, sampler, wall = (now - then for now, then in zip(read_clocks(profiler), before, strict=True))
    (folder / f"{name}.txt").write_text(str(job * (1 + sampler / wall)))


def run_round(names, workload):
    """Each contender's seconds."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        jobs = []
        for name in names:
            if (child := os.fork()) == 0:
                try:
                    be_job(name, workload, Path(scratch))
                finally:
                    os._exit(0)
            jobs.append(child)
        if not all(os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1]) for child in jobs):
            sys.exit("a run failed")
        take_turns(jobs)
        return {name: float(Path(scratch, f"{name}.txt").read_text()) for name in names}


def race(names, rounds, workload):
    results = [run_round(random.Random(n).sample(names, len(names)), workload) for n in range(rounds)]
    return lambda name, other: percent_over(*([each[key] for each in results] for key in (name, other)))


def measure(rounds, chosen, workload):
    """A column of the table. The smallest effects get the most rounds, and the fewest others to wait for."""
    column = {}
    if "nothing" in chosen:
        noise = race(["plain", "again"], rounds // 3, workload)("again", "plain")
        column["Nothing: a second plain run"] = describe(noise)
    for part, (hertz, when) in RATES.items():
        for suffix, job in ((" threaded", "with threads"), ("", "of one thread")) if part in chosen else ():
            pair = [f"sample {hertz}{suffix}", f"plain{suffix}"]
            cost = race(pair, rounds, workload)(*pair)
            label = f"rls, `sample`, {when} of a job {job}; target {SAMPLE_TARGET}%"
            column[label] = f"{describe(cost)}, {place(cost, -math.inf, SAMPLE_TARGET)}"
    if "trace" in chosen:
        compare = race(["plain", "trace", *PEERS], rounds // 4, workload)
        column["rls, `trace`"] = describe(compare("trace", "plain"))
        column |= {peer: describe(compare(peer, "plain")) for peer in PEERS}
        for peer in PEERS:
            lead = compare("trace", peer)
            column[f"`trace` over {peer}; target below 0"] = f"{describe(lead)}, {place(lead, -math.inf, 0)}"
    return column


def main():
    use_torch_python()
    pin()
    import stable_baselines3  # noqa: F401 (so that no child imports these)
    import torch
    import viztracer  # noqa: F401

    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1)])  # the first one imports much
    gc.freeze()  # or a child's collections would copy every page
    rounds = int(sys.argv[1]) if sys.argv[1:] else 20
    chosen = sys.argv[2:] or ("nothing", *RATES, "trace")
    columns = [measure(rounds, chosen, workload) for workload in WORKLOADS.values()]
    for label in columns[0]:
        cells(label, *(column[label] for column in columns))


if __name__ == "__main__":
    main()
