"""The full HTML report of 1,000 runs, as a whole process, against its budget of 2 s and 5 MB."""

import sys
import tempfile
from pathlib import Path

from timing import BIN, budget, duration, process, race

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from report.studies import sweep


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        process(BIN / "rls-index", sweep(folder / "out", 100), cwd=folder)()
        seconds = race({"html": process(BIN / "rls-report", "--html", "report.html", cwd=folder)}, 5)["html"]
        megabytes = (folder / "report.html").stat().st_size / 1e6
    ours = f"{duration(seconds)}, {megabytes:.1f} MB"
    budget("The HTML report of 1,000 runs", ours, "2 s and 5 MB", seconds < 2 and megabytes < 5)


if __name__ == "__main__":
    main()
