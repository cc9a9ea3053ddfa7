"""How near `rls-prof --calibrate` brings a traced Stable-Baselines3 run to the uninstrumented one.

    python tests/bench/bench_calibration.py [REPETITIONS]

Calibration wants a steady machine. To make one, the four runs of a repetition take turns on one core
(turns.py), which stretches all times alike; `--calibrate --resume` finds them recorded and does the rest.
"Bias" is that of the correction table. For the interval, every repetition is calibrated by its own runs,
which makes the repetitions independent and counts the error of the costs too.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from timing import BIN, TORCH_PYTHON, cells, table
from turns import describe, percent_over, pin, place, take_turns

TARGET = 3
TRAIN = """
import os, signal, torch
from stable_baselines3 import PPO, SAC
torch.set_num_threads(1)
model = {}("MlpPolicy", "{}", seed=1, device="cpu")
os.killpg(0, signal.SIGSTOP)
model.learn({})
os._exit(0)
"""
WORKLOADS = {"PPO on CartPole": ("PPO", "CartPole-v1", 4096), "SAC on Pendulum": ("SAC", "Pendulum-v1", 400)}
CONFIGS = ("uninstrumented", "calibration_operations", "calibration_hooks", "trace")


def record(out, repetition, command):
    jobs = {}
    for config in random.Random(repetition).sample(CONFIGS, len(CONFIGS)):
        mode = "off" if config == "uninstrumented" else "trace"
        jobs[config] = subprocess.Popen(
            [BIN / "rls-prof", "-q", "--no-utilization", "--mode", mode, "-o", out.parent / config, *command],
            env=os.environ | {"ONLY": config.partition("_")[2]},
            start_new_session=True,
        )
    if not all(os.WIFSTOPPED(os.waitpid(job.pid, os.WUNTRACED)[1]) for job in jobs.values()):
        sys.exit("a run failed")
    take_turns([job.pid for job in jobs.values()])
    for config in CONFIGS:
        (made,) = (out.parent / config).glob("config_*")
        path = made.rename(out / f"config_{config}_repetition_{repetition:02}") / "run.json"
        path.write_text(
            json.dumps(json.loads(path.read_text()) | {"config": config, "repetition": repetition})
        )


def measure(workload, repetitions):
    script = 'RLS_RECORD_ONLY=$ONLY exec "$@"'
    command = ["--", "sh", "-c", script, "sh", TORCH_PYTHON, "-c", TRAIN.format(*workload)]
    totals = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        (out := Path(scratch, "out")).mkdir()
        for repetition in range(1, repetitions + 1):
            record(out, repetition, command)
        flags = ["-q", "-o", out, "--calibrate", "--no-gpu", "--resume", "--repetitions", str(repetitions)]
        subprocess.run([BIN / "rls-prof", *flags, *command], check=True, capture_output=True)
        shown = float(table("correction", out)[0]["bias_percent"])
        for row in sorted(table("totals", out), key=lambda row: int(row["repetition"])):
            totals[row["config"]].append(float(row["seconds"]))
    runs = zip(*(totals[config] for config in CONFIGS), strict=True)
    corrected = [traced - (operations - base) - (hooks - base) for base, operations, hooks, traced in runs]
    slowdown, bias = (percent_over(each, totals["uninstrumented"]) for each in (totals["trace"], corrected))
    return (
        describe(slowdown),
        f"{shown:+.1f}%".replace("-", "−"),
        f"{describe(bias)}, {place(bias, -TARGET, TARGET)}",
    )


def main():
    repetitions = int(sys.argv[1]) if sys.argv[1:] else 8
    if repetitions < 4:
        sys.exit("an interval needs at least 4 repetitions")
    pin()
    columns = [measure(workload, repetitions) for workload in WORKLOADS.values()]
    labels = ("`trace`, uncorrected", "Corrected: the table's bias", f"Corrected: paired; target ±{TARGET}%")
    for texts in zip(labels, *columns, strict=True):
        cells(*texts)


if __name__ == "__main__":
    main()
