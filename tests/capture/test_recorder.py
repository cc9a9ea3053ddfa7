"""librlscope in jobs of known behaviour, seen through the tables."""

import os
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from recorded import await_no_collector, counts, problems, sums

SANITIZED = os.environ.get("RLS_SANITIZE") == "1"
# Ticks are turned into time between two readings of the system's clock, each this exact at worst.
CLOCK_ERROR_NS = 20_000


def own_times(output):
    """For each operation, the least and the most that the job's own clock readings allow."""
    low, high = Counter(), Counter()
    for name, inner, outer in map(str.split, output.splitlines()):
        low[name] += int(inner) - CLOCK_ERROR_NS
        high[name] += int(outer) + CLOCK_ERROR_NS
    return {name: range(low[name], high[name]) for name in low}


def test_cells_agree_with_the_jobs_own_clock_and_add_up(rls, record):
    began = time.time_ns()
    allowed = own_times(record("loop", 20).stdout)
    elapsed = time.time_ns() - began
    rows = rls.table("breakdown", "out")
    cells = sums(rows, "phase", "operation", "category", "resource")
    assert cells["startup", "load", "Blocked", "Idle"] in allowed["load"]
    assert cells["training", "rollout", "Simulator", "CPU"] in allowed["rollout"]
    assert cells["training", "update", "Backend", "CPU"] in allowed["update"]
    assert cells["training", "save", "Disk", "CPU"] in allowed["save"]

    runs = rls.table("runs", "out")
    assert sums(rows, "phase") == sums(runs, "phase", value="wall_seconds")
    assert sum(cells.values()) < elapsed
    assert {(run["workload"], run["process"], run["status"]) for run in runs} == {("PPO/Pong", "main", "ok")}
    assert counts(rls) == {"load": 1, "rollout": 20, "update": 20, "save": 1}
    assert problems(rls) == {}


def test_mode_off_keeps_phases_and_progress_only(rls, record):
    record("loop", 2, mode="off,trace")
    off = [row for row in rls.table("runs", "out") if row["config"] == "uninstrumented"]
    assert {row["phase"]: row["steps"] for row in off} == {"startup": "", "training": "20", "shutdown": ""}
    assert {row["config"] for row in rls.table("operations", "out")} == {"trace"}
    assert {row["basis"] for row in rls.table("overhead", "out")} == {"extrapolated"}


@pytest.mark.parametrize("mode", ["off", "trace"])
def test_without_progress_training_runs_from_the_first_operation_to_the_last(rls, record, mode):
    allowed = own_times(record("no-progress", mode=mode).stdout)
    wall = sums(rls.table("runs", "out"), "phase", value="wall_seconds")
    assert wall["training"] in allowed["step"]
    assert min(wall["startup"], wall["shutdown"]) > 29_000_000


@pytest.mark.parametrize("name", ["late-reports", "early-reports"])
def test_every_step_is_training_wherever_the_loop_reports(rls, record, name):
    record(name, 5)
    assert counts(rls, "phase") == {("training", "step"): 5}


def test_operations_shorter_than_the_clocks_step_stay_in_training(rls, record):
    doubles = " ".join(str(rls.bin.parent / "tests" / f"{part}-double.so") for part in ("host", "disk"))
    without_tsc = {"LD_PRELOAD": doubles, "DOUBLE_EMPTY_FILES": "current_clocksource"}
    record("brief-steps", 5, env=without_tsc | {"DOUBLE_TICK_NS": "10000"})
    assert counts(rls, "phase") == {("training", "step"): 5}


def test_a_phase_that_is_entered_again_is_one_part(rls, record):
    allowed = own_times(record("phases").stdout)
    runs, rows = rls.table("runs", "out"), rls.table("breakdown", "out")
    assert sorted(run["phase"] for run in runs) == ["../eval/é", "collect", "startup"]
    assert sums(rows, "phase") == sums(runs, "phase", value="wall_seconds")
    cells = sums(rows, "phase", "category")
    assert cells["collect", "Simulator"] in allowed["act"]
    assert cells["../eval/é", "Backend"] in allowed["score"]
    assert {category for phase, category in cells if phase == "collect"} == {"Simulator", "Native"}
    assert all(path.parents[1].name == "phase" for path in rls.folder.rglob("*.rls"))


@pytest.mark.parametrize("launcher", [[], ["rls-prof", "-q", "-o", "out", "--mode", "trace"]])
def test_a_program_written_for_rlscope(rls, job, launcher):
    done = rls(*launcher, job, "rlscope")
    folder = "out" if launcher else "own/folder"
    assert os.listdir(rls.folder) == [folder.split("/")[0]]
    assert "recording process 'trainer'" in done.stderr
    assert counts(rls, "phase", folder=folder) == {("learn", "step"): 3, ("learn", "only reported"): 1}
    rows = rls.table("breakdown", folder)
    assert {(row["machine"], row["process"]) for row in rows} == {("node7", "trainer")}
    cells = sums(rows, "operation", "category")
    stated_us = {"Python": 1000, "Backend": 2000 - 250, "CUDA": 250, "Simulator": 1500}
    assert {name: cells["step", name] for name in stated_us} == {k: 3000 * v for k, v in stated_us.items()}
    assert cells["only reported", "Untraced"] == 2_000_000
    assert problems(rls, folder) == {}


def test_replayed_events_keep_their_own_clock(rls, job):
    rls(job, "replay")
    assert sums(rls.table("breakdown", "replayed"), "operation", "category", "resource") == {
        ("outer", "Python", "CPU"): 40_000,
        ("outer", "Python", "CPU + GPU"): 30_000,
        ("inner", "Python", "CPU"): 20_000,
        ("inner", "Python", "CPU + GPU"): 10_000,
    }
    assert problems(rls, "replayed") == {"foreign-clock": 1}


def test_a_second_run_into_one_folder_overwrites_nothing_and_says_so(rls, job):
    assert rls(job, "replay").stderr == ""
    assert "already holds a trace" in rls(job, "replay").stderr
    assert len(rls.table("runs", "replayed")) == 2


@pytest.mark.parametrize("name", ["loop", "phases", "threads", "forks"])
def test_nothing_happens_when_not_recording(rls, job, name):
    assert rls(job, name).stderr == ""
    assert os.listdir(rls.folder) == []


def test_misuse_is_refused_and_counted(rls, record):
    record("misuse", 3)
    assert counts(rls) == {"outer": 1, "deep": 1023, "x" * 1024: 2, "bad \ufffd(": 1} | {
        f"name {i}": 1 for i in range(3)
    }
    assert problems(rls) == {"unmatched-pop": 2, "too-deep": 77, "outside-phase": 1}


@pytest.mark.slow
def test_names_past_the_limit_are_merged(rls, record):
    record("misuse", 70_000)
    found = counts(rls)
    assert sum(found.values()) == 70_000 + 1027
    assert found["(other)"] == problems(rls)["too-many-names"] > 4000


def test_each_thread_has_its_own_stack(rls, record):
    record("threads", 20_000)
    found = counts(rls, "thread", "parent")
    expected = {("", "episode"): 20_000, ("episode", "env_step"): 40_000, ("", "never popped"): 1}
    assert found == {(f"thread {i}", *key): count for i in (1, 2, 3, 4) for key, count in expected.items()}


def test_a_thread_older_than_the_recording_is_recorded(rls, job):
    rls(job, "early-thread", 5)
    found = counts(rls, "thread", folder="own")
    assert found["thread 1", "env_step"] == found["thread 2", "env_step"] == 10


def test_exit_while_threads_record(rls, record):
    record("exit-among-threads", status=5)
    assert counts(rls)["step"] == 1000
    assert problems(rls) == {"failed-run": 1}


def test_the_process_ends_with_its_last_thread(rls, record):
    assert record("main-thread-ends").stdout == "buffered output"
    assert counts(rls) == {"early": 2, "late": 3}
    assert problems(rls) == {}


def test_forked_workers_are_named_in_order_and_repeat_nothing(rls, record):
    assert record("forks").stdout == "0 0 -15 -9 "
    workers = {(f"worker {i}", "work"): 100 * i for i in (1, 2, 3, 4)}
    assert counts(rls, "process") == {("main", "before fork"): 7, ("main", "parent"): 1} | workers
    assert problems(rls) == {}


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer's own allocator can deadlock in such a fork")
def test_forks_while_threads_record(rls, record):
    record("fork-while-busy", 60)
    children = {key: count for key, count in counts(rls, "process").items() if key[0] != "main"}
    assert children == {(f"worker {i}", "child"): 3 for i in range(1, 60, 2)}


def test_programs_started_by_a_script_are_all_recorded(rls, job):
    rls("rls-prof", "-q", "-o", "out", "sh", "-c", f"cd /; {job} many 5 & {job} many 5; wait")
    assert counts(rls, "process") == {("main", "step"): 5, ("worker 1", "step"): 5}


def test_kill_9_keeps_what_was_open(rls, start, job):
    process = start("rls-prof", "-q", "-o", "out", job, "hang")
    deadline = time.monotonic() + 60
    stuck = 0
    while stuck < 10**9 and time.monotonic() < deadline:
        time.sleep(0.3)
        stuck = sums(rls.table("breakdown", "out", status=None), "operation").get("stuck", 0)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    await_no_collector(rls.folder)
    assert counts(rls) == {"epoch": 1, "step": 50, "stuck": 1}
    assert sums(rls.table("breakdown", "out"), "operation")["stuck"] >= 10**9
    assert problems(rls) == {"failed-run": 1}


def test_closed_descriptors_are_not_written_to(rls, record):
    record("close-descriptors")
    assert (rls.folder / "data").read_text() == "mine"
    assert counts(rls) == {"step": 100_010}


def test_a_long_run_loses_nothing_in_bounded_memory(rls, record):
    steps = 500_000 if SANITIZED else 5_000_000
    peak_kb = int(record("many", steps).stdout)
    assert SANITIZED or peak_kb < 16_000
    assert counts(rls) == {"step": steps}


def test_exit_from_a_signal_handler_completes_the_trace(rls, record):
    record("exit-in-handler", status=signal.SIGALRM)
    assert problems(rls) == {"failed-run": 1}


def test_a_signal_that_the_job_blocks_waits_for_it(rls, record):
    record("blocked-signal")
    assert counts(rls) == {"step": 1}


@pytest.mark.skipif(SANITIZED, reason="the sanitizers add libraries")
def test_the_library_needs_only_libc_and_exports_only_its_api(rls):
    library = rls.bin.parent / "lib" / "librlscope.so"
    needed = re.findall(
        r"NEEDED.*\[(.+?)\.so", subprocess.check_output(["readelf", "-d", library], text=True)
    )
    assert {name for name in needed if not name.startswith("ld-")} == {"libc"}
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True).split()
    assert all(name.startswith("rlscope_") for name in symbols)
    released = re.findall(r"rlscope_\w+", Path(__file__).with_name("released-api.h").read_text())
    assert set(released) <= set(symbols) and library.with_name("librlscope.so.0").exists()


@pytest.mark.parametrize(("agent", "passes"), [("tiles", 4000), ("fourier", 1500)])
def test_the_example_learns_and_is_not_changed_by_recording(rls, agent, passes):
    output = rls(
        "rls-prof", "-q", "-o", "out", "--mode", "off,trace", "rls-example-cartpole", agent, passes
    ).stdout
    scores = [float(score) for score in re.findall(r"balances for +([\d.]+)", output)]
    assert scores[:6] == scores[6:]
    assert scores[0] < 20 and scores[5] > 400
    found = counts(rls, "phase")
    assert {name: found["training", name] for name in ("inference", "simulation", "update")} == dict.fromkeys(
        ("inference", "simulation", "update"), passes
    )
    assert {"Simulator", "Backend", "Features"} <= set(sums(rls.table("breakdown", "out"), "category"))
