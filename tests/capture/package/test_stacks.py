"""The stacks of mode sample, on every Python, and the causes of waits."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
from stacks import FULL_RATE, JOBS, RECORD, judge_known_stacks, python_frames, seconds_by

ROOT = Path(__file__).resolve().parents[3]
SPIN = """
import time
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(3000))
"""
MANY_PLACES = """
for chain in range(80):
    for depth in range(100):
        exec(f"def c{chain}_{depth}(): " + (f"c{chain}_{depth + 1}()" if depth < 99 else "spin(0.006)"))
def main():
    for chain in 2 * [*range(80)]:
        globals()[f"c{chain}_0"]()
main()
"""


def names(row):
    return [name for name, *_ in python_frames(row)]


def longest(rows):
    return max(rows, key=lambda row: float(row["seconds"]))


def test_offsets_agree_with_the_headers(each_python):
    folder = each_python.run("-c", "import sysconfig; print(sysconfig.get_path('include'))").stdout.strip()
    source = JOBS / "cpython-offsets.c.in"
    includes = [f"-I{path}" for path in (ROOT, folder, f"{folder}/internal")]
    subprocess.run(
        [shutil.which("cc"), "-w", *includes, "-xc", source, "-o", each_python.rls.folder / "check"],
        check=True,
    )
    assert each_python.rls("./check").stdout == ""


def test_no_stack_is_impossible(each_python):
    """RLS_EXHAUSTIVE takes 100,000 samples over the five Pythons."""
    seconds = 85 if os.environ.get("RLS_EXHAUSTIVE") else 2
    each_python.run(JOBS / "known_stacks.py", seconds, prefix=RECORD, env=FULL_RATE)
    judged, unread, impossible, seen = judge_known_stacks(each_python, each_python.rows("stacks"))
    print(f"{judged} samples, {unread} unread")
    assert not impossible
    assert judged > 40 * seconds and unread < 0.03 * judged
    assert {"made_a", "made_b", "wrapper", "inner_generator", "inner_coroutine", "work"} <= seen


@pytest.mark.parametrize(("depth", "outer"), [(200, 201), (900, 63), (6000, 0)])
def test_a_deep_stack_keeps_its_ends(each_python, depth, outer):
    each_python(
        SPIN
        + f"""
import sys
sys.setrecursionlimit(10_000)
def descend(depth):
    return descend(depth - 1) if depth else (spin(0.2), time.sleep(0.3))
descend({depth})
"""
    )
    rows = each_python.rows("stacks")
    for row in (longest(row for row in rows if row["wait"] == wait) for wait in ("", "sleep")):
        before, gap, _ = row["stack"].partition("(frames left out)")
        assert bool(gap) == (depth > 200)
        assert before.count("descend (") == outer and before.startswith("<module>") == bool(outer)
        assert not gap or len(names(row)) == 192 + (64 if outer else 0)


def test_more_places_than_the_cache_holds_are_named_rightly(each_python):
    each_python.run("-c", SPIN + MANY_PLACES, prefix=RECORD, env=FULL_RATE)
    stacks = [names(row) for row in each_python.rows("stacks")]
    whole = [stack[: stack.index("spin")] for stack in stacks if "spin" in stack]
    assert len(whole) > 40
    for stack in whole:
        chain = stack[2].partition("_")[0]
        assert stack == ["<module>", "main", *(f"{chain}_{depth}" for depth in range(100))]


def test_frames_and_code_that_go_back_to_the_system_are_not_touched(job):
    """The recording starts in a greenlet, whose first chunk of frames is freed with it."""
    script = """
import contextlib, time, greenlet, rlscope
def descend(depth):
    return descend(depth - 1) if depth else exec(large.replace())
large = compile("if not __name__:\\n" + " x = 1\\n" * 40_000, "large", "exec")
def work():
    for depth in range(140, 200, 6):
        descend(depth)
with contextlib.ExitStack() as stack:
    greenlet.greenlet(lambda: stack.enter_context(rlscope.record("out"))).switch()
    end = time.thread_time() + 1.5
    while time.thread_time() < end:
        work(), greenlet.greenlet(work).switch()
"""
    job.run("-c", script, env=FULL_RATE | {"MALLOC_MMAP_THRESHOLD_": "4096"})
    assert "descend" in names(longest(job.rows("stacks")))


def test_threads_and_children_have_stacks(each_python):
    each_python(
        SPIN
        + """
import multiprocessing, threading
def in_thread(): spin(0.15), time.sleep(0.4)
def in_fork(): spin(0.15)
def in_spawn(): spin(0.15)
if __name__ == "__main__":
    for worker in (
        multiprocessing.get_context("fork").Process(target=in_fork),
        multiprocessing.get_context("spawn").Process(target=in_spawn),
        threading.Thread(target=in_thread, name="loader"),
    ):
        worker.start()
        worker.join()
"""
    )
    rows = each_python.rows("stacks")
    seen = {(name, row["process"], row["thread"], row["wait"]) for row in rows for name in names(row)}
    assert {("in_thread", "main", "loader", ""), ("in_thread", "main", "loader", "sleep")} <= seen
    assert len({process for name, process, *_ in seen if name in ("in_fork", "in_spawn")} - {"main"}) == 2
    assert not [
        row
        for row in rows
        if "rlscope" in row["stack"]
        or ("execsitecustomize" in row["stack"] and "source_to_code" in row["stack"])
    ]


def test_a_thread_that_threading_did_not_start_has_stacks(job):
    job(
        SPIN
        + """
import _thread
done = _thread.allocate_lock()
done.acquire()
def unknown_to_threading():
    end = time.monotonic() + 1.7
    while time.monotonic() < end:
        sum(range(1_000_000))
    done.release()
_thread.start_new_thread(unknown_to_threading, ())
done.acquire()
"""
    )
    assert ["unknown_to_threading"] in [
        names(row) for row in job.rows("stacks", thread="other threads", wait="")
    ]


def test_a_job_that_records_itself_has_stacks(job):
    job.alone(SPIN + "import rlscope\nwith rlscope.record('out'):\n    spin(0.2)\n")
    assert names(longest(job.rows("stacks", wait=""))) == ["<module>", "spin"]


WAITS = {
    "sleep": "time.sleep(0.4)",
    "lock": "threading.Event().wait(0.4)",
    "pipe": "subprocess.Popen(['sleep', '0.4'], stdout=subprocess.PIPE).stdout.read()",
    "child": "subprocess.run(['sleep', '0.4'])",
}


def check_waits(job, **options):
    lines = ["import rlscope, subprocess, threading, time"]
    lines += [f"with rlscope.operation('{cause}'): {call}" for cause, call in WAITS.items()]
    job("\n".join(lines), **options)
    for line, cause in enumerate(WAITS, 2):
        rows = job.rows("stacks", operation=cause)
        row = longest(rows)
        assert (row["wait"], [frame[2] for frame in python_frames(row)[:1]]) == (cause, [line]), rows
        waited = seconds_by(job.rows("waits", operation=cause), lambda row: row["cause"])
        assert waited[cause] == pytest.approx(0.4, abs=0.1)


def test_each_wait_has_its_cause_and_line(each_python):
    check_waits(each_python)


def test_a_wait_stays_in_its_operation_though_the_first_look_began_in_the_one_before(job):
    preload = f"{os.environ.get('RLS_ASAN_RUNTIME', '')} {job.rls.bin.parent}/tests/disk-double.so"
    slow = {"LD_PRELOAD": preload, "DOUBLE_DISK": str(job.rls.folder), "DOUBLE_SLOW_FILES": "/schedstat"}
    check_waits(job, env=slow)


def test_a_waiting_thread_is_not_woken(job):
    done = job(
        """
        import resource, time
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
        time.sleep(1)
        print(resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw - before)
        """
    )
    assert done.stdout == "1\n"
    assert python_frames(longest(job.rows("stacks", wait="sleep")))[0][2] == 4


def test_the_gil_is_told_from_a_lock(each_python):
    each_python(
        """
        import rlscope, threading
        turns = 0
        def hog():
            global turns
            while True:
                turns += sum(range(20_000))
        threading.Thread(target=hog, name="hog", daemon=True).start()
        with rlscope.operation("loop"):
            for _ in range(80):  # Each pass loses the interpreter once, however few cores are free.
                seen = turns
                while turns == seen:
                    pass
        """
    )
    waited = seconds_by(each_python.rows("waits", operation="loop"), lambda row: row["cause"])
    assert waited["gil"] > 0.7 * (sum(waited.values()) - waited["cpu"]) and waited["lock"] == 0
    each_python.rls("rls-index", "--index", "index.db", "out")
    query = "SELECT holder FROM stack_times WHERE wait = 'gil' AND is_lead ORDER BY ns DESC LIMIT 1"
    with contextlib.closing(sqlite3.connect(each_python.rls.folder / "index.db")) as index:
        assert index.execute(query).fetchone() == ("hog",)


def test_collections_and_system_calls_are_not_the_interpreter(each_python):
    each_python(
        """
        import gc, os, rlscope, time
        kept = [[number] for number in range(100_000)]
        for name, call in ("gc", gc.collect), ("kernel", lambda: os.urandom(1 << 20)):
            with rlscope.operation(name):
                end = time.thread_time() + 0.2
                while time.thread_time() < end:
                    call()
        """
    )
    assert (each_python.busiest("gc"), each_python.busiest("kernel")) == ("GC", "System")
    assert longest(each_python.rows("stacks", category="GC"))["stack"].endswith(":8);(garbage collection)")


def test_native_time_is_named(job):
    job(
        """
        import ctypes, time
        zlib, data = ctypes.CDLL("libz.so.1"), bytes(1 << 22)
        while time.process_time() < 0.4:
            zlib.adler32_z(1, data, len(data))
        """
    )
    frames = longest(job.rows("stacks", category="Native"))["stack"].split(";")
    assert frames[0].endswith("job.py:5)") and frames[-1].startswith("adler32_z (libz.so.1")


def test_a_library_may_be_overwritten_between_two_processes(job):
    padding = "".join(f"int unused_{number}(void) {{ return {number}; }}\n" for number in range(2000))
    for name, before in ("first", padding), ("second", ""):
        job.write(f"{name}.c", f"{before}void {name}(void) {{ for (volatile int i = 0; i < 1000000; i++); }}")
        job.rls("cc", "-shared", "-fPIC", "-o", f"{name}.so", f"{name}.c")
    job.write(
        "call.py",
        "import ctypes, sys, time\nwhile time.process_time() < 0.3: ctypes.CDLL('./lib.so')[sys.argv[1]]()",
    )
    script = "; ".join(f"cp {name}.so lib.so; {job.python} call.py {name}" for name in ("first", "second"))
    job.rls(*RECORD, "sh", "-c", script, env=job.env)
    assert job.rows("problems") == []
    assert {"first (lib.so)", "second (lib.so)"} <= {
        row["stack"].split(";")[-1] for row in job.rows("stacks")
    }


def test_a_lock_is_blocked_in_mode_trace(job):
    job(
        """
        import rlscope, threading
        lock = threading.Lock()
        lock.acquire()
        threading.Timer(0.4, lock.release).start()
        with rlscope.operation("enter"), lock:
            pass
        """,
        mode="trace",
    )
    seconds = job.seconds("category", operation="enter")
    assert seconds["Blocked"] > 0.9 * sum(seconds.values())
