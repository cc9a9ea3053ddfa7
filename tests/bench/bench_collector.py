"""The share of a core that the collector takes, for one training process and for 64 that step CartPole.

    python tests/bench/bench_collector.py [SECONDS]      default: 20

The time is that of all the collector's threads, from the end of the job's imports until the collector exits,
over the seconds for which the job works. The 64 workers have the lowest priority, or they would hold the
collector below its target by taking the cores. A run counts only if it lost no operation and has no problem.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import BIN, TORCH_PYTHON, cells, count_operations, judge, table
from turns import read_cpu_time

COLLECTOR = "rls-collector"
# Each prints a line when it begins to work, and then its number of steps and resets.
TRAINER = """
import sys, time, torch
from stable_baselines3 import PPO
torch.set_num_threads(1)
model = PPO("MlpPolicy", "CartPole-v1", seed=1, device="cpu")
print(flush=True)
end = time.monotonic() + float(sys.argv[1])
model.learn(10**9, lambda *_: time.monotonic() < end)
print(model.num_timesteps + 1, flush=True)
"""
WORKERS = """
import multiprocessing, os, sys, time, gymnasium
context = multiprocessing.get_context("fork")
start, counts = context.Barrier(65), context.SimpleQueue()

def work():
    os.nice(19)
    env, count, over = gymnasium.make("CartPole-v1"), 0, True
    start.wait()
    end = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < end:
        if over:
            env.reset()
        count += 1 + over
        over = any(env.step(count % 2)[2:4])
    counts.put(count)

workers = [context.Process(target=work) for _ in range(64)]
for worker in workers:
    worker.start()
start.wait()
print(flush=True)
print(sum(counts.get() for _ in workers), flush=True)
"""
JOBS = {"One process: PPO on CartPole": (TRAINER, 1), "64 processes that step CartPole": (WORKERS, 10)}


def find_collector(folder):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            name, words = (process / "comm").read_text().strip(), (process / "cmdline").read_bytes()
            if name == COLLECTOR and folder.encode() in words:
                return int(process.name)
    sys.exit(f"no {COLLECTOR} serves {folder}")


def measure(script, seconds):
    """The collector's CPU time, and the operations that it took in."""
    with tempfile.TemporaryDirectory() as folder:
        command = [BIN / "rls-prof", "-q", "-o", folder, TORCH_PYTHON, "-c", script, str(seconds)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
            job.stdout.readline()
            collector = find_collector(folder)
            first = last = read_cpu_time(collector)
            steps = int(job.stdout.readline())
            while job.poll() is None:
                last = max(last, read_cpu_time(collector))
                time.sleep(0.005)
        counts, problems = count_operations(folder), table("problems", folder)
    if job.returncode or problems or counts["simulation"] != steps:
        sys.exit(
            f"status {job.returncode}, {counts['simulation']} of {steps} simulations, problems: {problems}"
        )
    return last - first, counts.total()


def main():
    seconds = float(sys.argv[1]) if sys.argv[1:] else 20
    for name, (script, target) in JOBS.items():
        used, operations = measure(script, seconds)
        percent = 100 * used / seconds
        cells(name, f"{operations / seconds:,.0f}", f"{percent:.2f}%", judge(f"{target}%", percent < target))


if __name__ == "__main__":
    main()
