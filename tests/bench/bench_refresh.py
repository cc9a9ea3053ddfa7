"""Refreshing an index of 10,000 unchanged files, against `find` with a stat of each."""

import json
import os
import tempfile
from pathlib import Path

from timing import BIN, process, race, row

COUNT = 10_000


def main():
    text = json.dumps({"traceEvents": [{"ph": "X", "name": "step", "pid": 1, "tid": 1, "ts": 0, "dur": 5}]})
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for i in range(COUNT):
            path = Path(f"out/job_{i // 100}/trace_{i}.json")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        # -newer makes find stat every file, and it prints none.
        find = process("find", "out", "-newer", "plot_index.db")
        times = race({"rls": process(BIN / "rls-index", "out"), "find": find}, rounds=21)
    row(
        f"Re-index {COUNT:,} unchanged files",
        times["rls"],
        "`find` with a stat of each",
        times["find"],
        1 / 3,
    )


if __name__ == "__main__":
    main()
