"""Seeded runs of a job on an unsteady machine, and what the gate says of them."""

import csv
import io
import subprocess
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Job:
    """Shares are of a step's usual time, or of the run's."""

    steps: int = 1000
    rollout: int = 0  # after so many steps comes an update that takes as long as they did
    report: int = 1  # steps to a marker
    jitter: float = 0.1  # the deviation of a step's time...
    likeness: float = 0.8  # ...and its correlation with that of the step before
    drift: float = 0.02  # the deviation of the machine's speed, which forgets in a quarter of the run
    offset: float = 0.01  # the deviation between whole runs, which no single run can show
    stalls: float = 3  # in an average run, at random steps
    stall: float = 0.005  # their mean length, which is exponential
    warm_up: float = (
        0.05  # the mean extra time, also exponential, that dies away over the first 1% of the steps
    )


def wander(rng, shape, likeness):
    """Rows of a stationary autoregressive process of deviation 1."""
    values = rng.standard_normal(shape)
    for i in range(1, shape[1]):
        values[:, i] = likeness * values[:, i - 1] + np.sqrt(1 - likeness**2) * values[:, i]
    return values


def simulate(rng, job, runs, slowdown):
    """Each run's time for each marker, in units of a step."""
    shape, places = (runs, job.steps), np.arange(job.steps)
    times = np.exp(
        job.jitter * wander(rng, shape, job.likeness)
        + job.drift * wander(rng, shape, np.exp(-4 / job.steps))
        + job.offset * rng.standard_normal((runs, 1))
    )
    if job.rollout:
        times[:, job.rollout - 1 :: job.rollout] *= 1 + job.rollout
        times /= 2
    times *= 1 + slowdown
    times += (rng.random(shape) < job.stalls / job.steps) * rng.exponential(job.stall * job.steps, shape)
    fading = np.exp(-places / (job.steps / 300))
    times += rng.exponential(job.warm_up * job.steps, (runs, 1)) * fading / fading.sum()
    return times.reshape(runs, -1, job.report).sum(axis=2)


def save_runs(folder, runs):
    """As torch.profiler would, with steps of 10 ms. Each run is a workload of its own."""
    folder.mkdir(parents=True)
    for number, times in enumerate(runs):
        lengths = np.rint(times * 10_000).astype(int)
        head = f'{{"ph":"X","cat":"user_annotation","pid":{number + 1},"tid":1,"name":"ProfilerStep#'
        spans = enumerate(zip((1 + lengths.cumsum() - lengths).tolist(), lengths.tolist(), strict=True))
        events = ",".join(f'{head}{i}","ts":{start},"dur":{length}}}' for i, (start, length) in spans)
        (folder / f"trial{number}.json").write_text(f"[{events}]")


def fails(pair):
    """Whether this row of the table compare gives a status other than 0."""
    return pair["verdict"] in ("regression", "error", "different work")


def try_gate(report, folder, job, trials, seed):
    """The shares of equal pairs, and of pairs with a slowdown of 15%, that fail a gate of 5%."""
    rng = np.random.default_rng(seed)
    for side, slowdown in (("base", 0), ("equal", 0), ("slower", 0.15)):
        save_runs(folder / side, simulate(rng, job, trials, slowdown))
    shares = []
    for side in ("equal", "slower"):
        words = [
            report,
            "--compare",
            folder / "base",
            folder / side,
            "--fail-above",
            "5%",
            "--table",
            "compare",
        ]
        done = subprocess.run(words, capture_output=True, text=True)
        pairs = list(csv.DictReader(io.StringIO(done.stdout)))
        assert len(pairs) == trials and all(pair["ci_low"] for pair in pairs), done.stderr
        shares.append(sum(map(fails, pairs)) / trials)
    return shares
