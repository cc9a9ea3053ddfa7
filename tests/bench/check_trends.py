"""Whether `slowing`, `spike` and `memory-growth` are found where they were planted, and nowhere else.

    python tests/bench/check_trends.py FOLDER [RUNS] [JOB.py...]      default: 20 runs

It records each healthy job RUNS times and each planted fault once, in about 20 minutes. FOLDER keeps the
recordings, and those that it has are not made again, so a changed rule is judged in seconds. Each further
JOB.py is a healthy job of your own. The status is 1 if any run has a wrong answer.
"""

import os
import subprocess
import sys
from pathlib import Path

from timing import BIN, ROOT, TORCH_PYTHON, cells, table

KINDS = ("slowing", "spike", "memory-growth")
FAULTY = Path(__file__).with_name("trend_job.py")
STOCK = [TORCH_PYTHON, ROOT / "examples/stable_baselines.py", "--algo"]
HEALTHY = {
    "SB3 PPO": [*STOCK, "PPO", "--steps", "12288"],
    "SB3 SAC": [*STOCK, "SAC", "--env", "Pendulum-v1", "--steps", "500"],
    "SB3 DQN": [*STOCK, "DQN", "--steps", "10000"],
    "dqn.py": [sys.executable, ROOT / "examples/dqn.py"],
    "ppo.py": [sys.executable, ROOT / "examples/ppo.py"],
    "cartpole.c": [BIN / "rls-example-cartpole"],
}
PLANTED = [[algorithm, kind] for kind in KINDS for algorithm in ("PPO", "SAC", "DQN")]
PLANTED += [["PPO", "memory-growth", "2"]]


def record(folder, command):
    """The findings of the run in this folder, which is made unless it is there."""
    if not folder.exists():
        partial = folder.with_name("partial")
        words = [BIN / "rls-prof", "-q", "--replace", "-o", partial, "--", *command]
        subprocess.run(words, check=True, capture_output=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        partial.rename(folder)
    return table("findings", folder)


def is_found(findings, kind):
    lines = FAULTY.read_text().splitlines()
    marked = [str(number) for number, line in enumerate(lines, 1) if line.endswith(f"# {kind}")] or [""]
    return any(row["kind"] == kind and row["line"] in marked for row in findings[:2])


def main():
    folder, runs = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 20
    folder.mkdir(parents=True, exist_ok=True)
    healthy = HEALTHY | {Path(job).name: [sys.executable, job] for job in sys.argv[3:]}
    alarms = dict.fromkeys(healthy, 0)
    missed = 0
    for run in range(runs):
        for name, command in healthy.items():
            found = record(folder / f"{name.replace(' ', '-')}-{run}", command)
            messages = [row["message"] for row in found if row["kind"] in KINDS]
            alarms[name] += bool(messages)
            for message in messages:
                print(f"{name}, run {run}: {message}", file=sys.stderr)
        for words in PLANTED if run == 0 else []:
            found = record(folder / "-".join(words), [TORCH_PYTHON, FAULTY, *words])
            missed += not is_found(found, words[1])
            message = next((row["message"] for row in found if row["kind"] == words[1]), "")
            cells(" ".join(words), "found" if is_found(found, words[1]) else "**missed**", message)
    for name, count in alarms.items():
        cells(name, f"{count} of {runs} runs raise one")
    return 1 if missed or any(alarms.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
