"""A run of three days, with the default --keep-events.

tests/capture/generate-run.c invents it at the pace of PPO on CartPole, and writes it through the collector's
own code. Times are CPU seconds of the whole process, which reads the trace itself. Needs 1 GB in $TMPDIR.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from timing import BIN, cells, duration, judge, table

HOURS = 72
BUDGET = 256e6
STEP_MICROSECONDS = 600


def measure(*words):
    """CPU seconds and peak megabytes."""
    child = subprocess.Popen(
        [BIN / words[0], *words[1:]], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    words = [BIN.parent / "tests/generate-run", "out", HOURS * 3600, int(BUDGET), STEP_MICROSECONDS]
    lines = subprocess.check_output([str(word) for word in words], text=True).splitlines()
    done = {name: (int(count), int(total)) for name, count, total in map(str.split, lines)}
    (trace,) = Path("out").rglob("*.rls")
    size = trace.stat().st_size

    rows = table("operations", "out")
    is_exact = len(rows) == 5 and all(
        done[row["operation"]] == (int(row["count"]), int(row["seconds"].replace(".", ""))) for row in rows
    )
    operations = sum(int(row["count"]) for row in rows)
    cells(
        f"Counts and totals of {operations / 1e6:.0f} M operations",
        "exact" if is_exact else "wrong",
        judge("exact", is_exact),
    )

    stalls = sum(int(row["count"]) for row in table("stalls", "out"))
    cells(f"Its {done['stalls'][0]:,} stalls, among the updates", f"{stalls:,} found", "")

    for work, words in (("The summary", []), ("The HTML report", ["--html", "report.html"])):
        seconds, megabytes = measure("rls-report", "out", *words)
        cells(
            work,
            f"{duration(seconds)}, {megabytes:.0f} MB",
            judge("10 s and 512 MB", seconds < 10 and megabytes < 512),
        )

    with trace.open("r+b") as file:
        file.seek(size - 1_000_000)
        rest = file.read()
        file.truncate(size - len(rest))
        first, _ = measure("rls-index", "out")
        file.seek(0, os.SEEK_END)
        file.write(rest)
    again, _ = measure("rls-index", "out")
    cells("Indexing its last megabyte", f"{duration(again)}, after {duration(first)} for the rest", "")

    hours_of_events = BUDGET / (size_of_events() / 1800) / 3600
    rate = (size - BUDGET) / (HOURS - hours_of_events) / 1e6
    cells(
        f"An hour past the budget, which lasts {hours_of_events:.1f} h",
        f"{rate:.2f} MB",
        judge("2 MB", rate < 2),
    )


def size_of_events():
    """Of half an hour."""
    subprocess.run(
        [BIN.parent / "tests/generate-run", "all", "1800", "all", str(STEP_MICROSECONDS)],
        check=True,
        capture_output=True,
    )
    return next(Path("all").rglob("*.rls")).stat().st_size


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
