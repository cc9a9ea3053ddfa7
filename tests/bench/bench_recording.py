"""What one operation costs, in C and in Python, and the memory that recording adds to the job's process."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import BIN, budget, duration, race, row, use_torch_python

C_TARGET_NS = 100
MEMORY_TARGET_MB = 32
LOOP = """
import sys, time, rlscope
step, clock = rlscope.operation("step", "Simulator"), time.time
for _ in range(int(sys.argv[1])):
    with step:
        clock()
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def recorded(mode, *command):
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.check_output(
            [BIN / "rls-prof", "-q", "-o", folder, "--mode", mode, *command], text=True
        )


def c_operation():
    _, *lines = recorded("trace", BIN.parent / "tests/bench-operation").splitlines()
    ours, clocks, chrome = (float(line.split()[-3]) / 1e9 for line in lines)
    budget("A C operation, push and pop", duration(ours), f"{C_TARGET_NS} ns", ours * 1e9 <= C_TARGET_NS)
    row("The same", ours, "Two `clock_gettime` calls", clocks)
    row("The same", ours, "Chrome JSON by `fprintf`", chrome)


def python_operation():
    import rlscope.api
    import torch

    def timer(find, context, count):
        def run():
            with context():
                make, start = find(), time.thread_time()
                for _ in range(count):
                    with make("step"):
                        pass
                return (time.thread_time() - start) / count

        return run

    with tempfile.TemporaryDirectory() as folder:
        folders = (Path(folder, str(number)) for number in range(1000))

        def recording():
            return rlscope.record(next(folders), auto=False)

        @contextlib.contextmanager
        def profiling():
            with recording():
                rlscope.api.handle_rlscope_args()
                with rlscope.api.prof.profile("main"):
                    yield

        times = race(
            {
                "`rlscope.operation`": timer(lambda: rlscope.operation, recording, 50_000),
                "`prof.operation`": timer(lambda: rlscope.api.prof.operation, profiling, 50_000),
                "peer": timer(lambda: torch.profiler.record_function, torch.profiler.profile, 2000),
            }
        )
    peer = times.pop("peer")
    for name, seconds in times.items():
        row(f"A Python operation, {name}", seconds, "`torch.profiler.record_function`", peer, 10)


def memory():
    plain = int(subprocess.check_output([sys.executable, "-c", LOOP, "1"]))
    for mode in ("sample", "trace"):
        added = (int(recorded(mode, sys.executable, "-c", LOOP, "10000000")) - plain) / 1024
        work = f"Memory added by `{mode}`, 10 M operations"
        budget(work, f"{added:.1f} MB", f"{MEMORY_TARGET_MB} MB", added < MEMORY_TARGET_MB)


if __name__ == "__main__":
    use_torch_python()
    c_operation()
    memory()
    python_operation()
