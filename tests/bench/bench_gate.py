"""How often --fail-above 5% fails two equal runs, and how often it fails a slowdown of 15%.

The simulated runs are those of tests/report/simulated_runs.py, which rls-report reads as traces. The real
ones are 50 rollouts of examples/ppo.py, recorded one after another in rounds of three: a base between an
equal run and a slowed one, which swap places from round to round. Each has a seed of its own.
"""

import argparse
import csv
import io
import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median, pstdev

from timing import BIN, cells, judge

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from report.simulated_runs import Job, fails, try_gate

JOB = Path(__file__).with_name("gate_job.py")
ROLLOUTS = Job(steps=2048, rollout=64, report=64)
USUAL = {
    "1,000 even steps": Job(),
    "2,048 steps, with an update after every 128": Job(steps=2048, rollout=128),
    "32 reports, each of a rollout and its update": ROLLOUTS,
}
HARD = {
    "32 reports; drift of 5%": replace(ROLLOUTS, drift=0.05),
    "32 reports; whole runs differ by 5%": replace(ROLLOUTS, offset=0.05),
    "32 reports; one stall a run, of 5% of it": replace(ROLLOUTS, stalls=1, stall=0.05),
    "Only 100 even steps": Job(steps=100),
    "Only 10 even steps": Job(steps=10),
}


def row(runs, pairs, equal, slower, has_target):
    target = judge("2% and 95%", equal <= 0.02 and slower >= 0.95) if has_target else ""
    cells(runs, f"{pairs:,}", f"{equal:.1%}", f"{slower:.1%}", target)


def record(folder, rounds):
    for number in range(rounds):
        order = [("equal", 0), ("base", 0), ("slower", 0.15)][:: 1 if number % 2 else -1]
        for place, (side, slowdown) in enumerate(order):
            out, job = (
                folder / f"{number}-{side}",
                [sys.executable, JOB, str(slowdown), str(3 * number + place)],
            )
            if not out.exists():
                subprocess.run([BIN / "rls-prof", "-q", "--no-gpu", "-o", out, *job], check=True)


def compare(folder, number, side):
    sides = [folder / f"{number}-{name}" for name in ("base", side)]
    words = [BIN / "rls-report", "--compare", *sides, "--fail-above", "5%", "--table", "compare"]
    done = subprocess.run(words, capture_output=True, text=True)
    (found,) = csv.DictReader(io.StringIO(done.stdout))
    if not found["ci_low"]:
        sys.exit(f"{sides[1]}: {found['message']}")
    return found


def share(pairs, test):
    return sum(map(test, pairs)) / len(pairs)


def measure_real(folder, rounds):
    record(folder, rounds)
    equal, slower = ([compare(folder, i, side) for i in range(rounds)] for side in ("equal", "slower"))
    row("Real: PPO on CartPole, 50 reports", rounds, share(equal, fails), share(slower, fails), True)
    by_total = [
        share(pairs, lambda pair: float(pair["total_change_percent"]) > 5) for pairs in (equal, slower)
    ]
    row("The same, if any total over 5% longer failed", rounds, *by_total, False)

    coreless = [re.search(r"no core for ([\d.]+)%", pair["caveats"]) for pair in equal]
    wrong = [pair for pair in equal if fails(pair)] + [pair for pair in slower if not fails(pair)]
    warned = sum(bool(re.search("no core|too noisy", pair["caveats"])) for pair in wrong)
    total, step = (
        pstdev(float(pair[c]) for pair in equal) for c in ("total_change_percent", "change_percent")
    )
    crowding = median(float(found[1]) if found else 0 for found in coreless)
    print(
        f"The median base had no core for {crowding:.0f}%. Equal runs "
        f"differ with a deviation of {total:.1f}% in their totals, and of {step:.1f}% in a step as compared. "
        f"Of {len(wrong)} wrong verdicts, {warned} warn of noise or crowding.",
        file=sys.stderr,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000, help="of each simulation (default: 1000)")
    parser.add_argument("--rounds", type=int, default=40, help="of real runs (default: 40)")
    parser.add_argument("--keep", type=Path, help="a folder for the recordings; those in it are used again")
    options = parser.parse_args()
    for seed, (name, job) in enumerate((USUAL | HARD).items() if options.trials else (), 1):
        with tempfile.TemporaryDirectory() as scratch:
            shares = try_gate(BIN / "rls-report", Path(scratch), job, options.trials, seed)
        row(name, options.trials, *shares, name in USUAL)
    with tempfile.TemporaryDirectory() as scratch:
        if options.rounds:
            measure_real(options.keep or Path(scratch), options.rounds)


if __name__ == "__main__":
    main()
