"""How indexing and drawing grow: with cores, with the size of a trace, and with the size of the index.

Needs 3 GB in $TMPDIR.
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import BIN, CORPUS, budget, duration, process, race, row

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from traces import save_run

EVENT = (
    '  {{\n    "ph": "X", "cat": "{}", "name": "{}", "pid": {}, "tid": 7,\n    "ts": @{:06}.125, "dur": {},\n'
    '    "args": {{\n      "External id": 1, "correlation": #{:03},\n'
    '      "Input Dims": [[32, 3, 224, 224], [64, 3, 7, 7], []], "Input type": ["float", "float", ""],\n'
    '      "Sequence number": 714649, "Fwd thread id": 1, "Ev Idx": 95306, "Record function id": 0\n'
    "    }}\n  }},\n"
)
BLOCK = "".join(
    EVENT.format(cat, f"{name}{i % 40 if cat != 'cuda_runtime' else ''}", pid, 1000 * i + start, length, i)
    for cat, name, pid, start, length in [
        ("cpu_op", "aten::op", 99, 0, 600),
        ("cuda_runtime", "cudaLaunchKernel", 99, 100, 20),
        ("kernel", "void gemm_", 0, 200, 500),
    ]
    for i in range(1000)
).encode()


def index(*words):
    """Seconds and peak megabytes of a fresh index."""
    Path("plot_index.db").unlink(missing_ok=True)
    start = time.perf_counter()
    child = subprocess.Popen([BIN / "rls-index", *words], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def count_events():
    query = [BIN / "rls-report", "--table", "runs"]
    lines = subprocess.run(query, check=True, capture_output=True, text=True).stdout.splitlines()
    column = lines[0].split(",").index("events")
    return sum(int(line.split(",")[column] or 0) for line in lines[1:])


def cores():
    Path("many").mkdir()
    for i in range(96):
        Path(f"many/{i}.json.gz").write_bytes(
            (CORPUS / "hta/trace_diff/control/control.json.gz").read_bytes()
        )
    times = race({jobs: lambda jobs=jobs: index("many", "--jobs", jobs)[0] for jobs in "12"})
    row("Index 96 gzipped traces on two cores", times["2"], "One core", times["1"], 1.8)
    times = race({jobs: lambda jobs=jobs: index("many/0.json.gz", "--jobs", jobs)[0] for jobs in "12"}, 15)
    row("One of them, inflated on the second core", times["2"], "One core", times["1"])


def write_trace(path, blocks):
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else open(path, "wb") as file:
        file.write(b'{"traceEvents": [\n')
        for i in range(1, blocks + 1):
            file.write(BLOCK.replace(b"@", b"%d" % (1_700_000_000 + i)).replace(b"#", b"%d" % i))
        file.write(b"{}]}\n")


def huge():
    blocks = 2_500_000_000 // len(BLOCK) // 10 * 10
    for path in (Path("huge.json"), Path("huge.json.gz")):
        results = []
        for count in (blocks // 10, blocks):
            write_trace(path, count)
            results.append(min(index(path) for _ in range(3)))
            assert count_events() == 3000 * count + 1
        path.unlink()
        (small, _), (seconds, megabytes) = results
        ours = f"{duration(seconds)}, {megabytes:.0f} MB; {seconds / small:.1f}× a tenth of it"
        work = f"Index a 2.5 GB trace, {'gzipped' if path.suffix == '.gz' else 'plain'}"
        budget(work, ours, "512 MB and 12×", megabytes < 512 and seconds <= 12 * small)


def own_traces():
    for i in range(10):
        process(
            BIN / "rls-prof", "-q", "--mode", "trace", "-o", f"own/{i}", BIN.parent / "tests/bench-operation"
        )()
    seconds, megabytes = min(index("own", "--jobs", "1") for _ in range(3))
    rate = count_events() / seconds / 1e6
    budget(
        "Analyse our own traces on one core",
        f"{rate:.1f} M events/s, {megabytes:.0f} MB",
        "10 M/s",
        rate >= 10,
    )


def selection():
    for i in range(10_000):
        config = "trace" if i % 2 else "uninstrumented"
        save_run(Path(f"sweep/w{i // 10}/config_{config}_repetition_{i % 10 // 2 + 1:02}"), 1000 + i % 10)
    process(BIN / "rls-index", "sweep", "--index", "all.db")()
    process(BIN / "rls-index", "sweep/w500", "--index", "ten.db")()
    plot = [BIN / "rls-plot", "overhead", "--where", "workload=w500", "--out", "fig.png", "--index"]
    times = race({name: process(*plot, f"{name}.db") for name in ("all", "ten")}, 15)
    row("A figure of ten runs out of 10,000", times["all"], "An index of those ten", times["ten"], 0.5)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for benchmark in (cores, own_traces, huge, selection):
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                benchmark()


if __name__ == "__main__":
    main()
