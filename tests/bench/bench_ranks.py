"""A job of 1,024 ranks: recorded, indexed whole and in shards, and reported.

    bench_ranks.py [kineto] [recorded]

Needs 3 GB in $TMPDIR. Times are CPU seconds, which is what a cluster bills.
"""

import contextlib
import ctypes
import filecmp
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import BIN, cells, duration

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from ranks import RANKS_ON_HOST, save_job

RANKS = 1024
SHARDS = 64
PR_SET_CHILD_SUBREAPER = 36


def start(command, *words, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([BIN / command, *map(str, words)], **quiet, **options)


def finish(child):
    """CPU seconds and peak megabytes."""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0, child.args
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def finish_orphans():
    """The costs of the detached processes, which are the collectors."""
    with contextlib.suppress(ChildProcessError):
        while True:
            usage = os.wait4(-1, 0)[2]
            yield usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def show(work, *costs):
    seconds, megabytes = zip(*costs, strict=True)
    slowest = f"; the slowest {duration(max(seconds))}" if len(costs) > 1 else ""
    cells(work, f"{duration(sum(seconds))}, {max(megabytes):.0f} MB{slowest}")


def weigh(*paths):
    return f"{sum(path.stat().st_size for path in paths) / 1e6:,.1f} MB"


def save_table(name, index):
    path = Path(f"{index}.{name}.csv")
    with open(path, "wb") as file:
        subprocess.run([BIN / "rls-report", "--table", name, "--index", index], stdout=file, check=True)
    return path


def index_and_report(name):
    index = Path(f"{name}.db")
    cost = finish(start("rls-index", "--index", index, name))
    show(f"Index {RANKS:,} ranks, {name}: {weigh(*Path(name).rglob('*.*'))} into {weigh(index)}", cost)
    for work, *words in [
        ("Its summary", "rls-report"),
        ("Its HTML report", "rls-report", "--html", f"{name}.html"),
        ("Its breakdown", "rls-plot", "breakdown", "--out", f"{name}-breakdown.png"),
        ("Its timeline", "rls-plot", "timeline", "--out", f"{name}-timeline.png"),
    ]:
        show(work, finish(start(*words, "--index", index)))


def kineto():
    with ProcessPoolExecutor(1) as pool:  # A child's peak memory is never less than this process's.
        pool.submit(save_job, Path("kineto"), RANKS, steps=10, launches=300).result()
    index_and_report("kineto")
    costs = [finish(start("rls-index", "--shard", f"{i}/{SHARDS}", "kineto")) for i in range(SHARDS)]
    show(f"The same in {SHARDS} shards", *costs)
    show("Merging them", finish(start("rls-index", *Path().glob("plot_index.shard-*"))))
    for table in ("runs", "breakdown", "operations", "kernels", "steps", "problems"):
        assert filecmp.cmp(
            save_table(table, "plot_index.db"), save_table(table, "kineto.db"), shallow=False
        ), table


def recorded():
    """All tasks run at once, on made-up hosts."""
    tests = BIN.parent / "tests"
    step = os.environ | {
        "SLURM_STEP_ID": "0",
        "SLURM_STEP_NUM_TASKS": str(RANKS),
        "LD_PRELOAD": str(tests / "host-double.so"),
    }
    words = ["-q", "--patience", "10m", "-o", "recorded", tests / "known-job", "loop", 50]
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    tasks = [
        start(
            "rls-prof",
            *words,
            env=step | {"SLURM_PROCID": str(i), "DOUBLE_HOST": f"node{i // RANKS_ON_HOST}"},
        )
        for i in range(RANKS)
    ]
    show(f"Record {RANKS:,} tasks as one run, the job included", *map(finish, tasks), *finish_orphans())
    index_and_report("recorded")
    assert save_table("runs", "recorded.db").read_text().count(",training,rls,ok,") == RANKS


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for benchmark in (kineto, recorded):
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                benchmark()


if __name__ == "__main__":
    main()
