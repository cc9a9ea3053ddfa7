"""Runs benchmarks, and puts the rows that each prints in the place of its rows in docs/performance.md."""

import re
import subprocess
import sys
from pathlib import Path

from timing import ROOT

PAGE = ROOT / "docs" / "performance.md"


def publish(script):
    start = f"| `{script.stem.removeprefix('bench_')}` "
    place = re.compile(f"(^{re.escape(start)}.*\n)+", re.MULTILINE)
    if not place.search(PAGE.read_text()):
        sys.exit(f"{PAGE}: no row starts with {start}; add one to the table that is to hold its results")
    done = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, text=True)
    rows = "".join(f"{start}{line}\n" for line in done.stdout.splitlines() if line.startswith("|"))
    if done.returncode or not rows:
        print(f"{script}: failed, so its rows stay as they were", file=sys.stderr)
        return False
    print(rows, end="", flush=True)
    PAGE.write_text(place.sub(lambda _: rows, PAGE.read_text(), count=1))
    return True


if __name__ == "__main__":
    folder = Path(__file__).parent
    scripts = [folder / f"bench_{name}.py" for name in sys.argv[1:]] or sorted(folder.glob("bench_*.py"))
    sys.exit(sum(not publish(script) for script in scripts) > 0)
