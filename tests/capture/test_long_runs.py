"""Steps, history, --keep-events and growing traces. generate-run.c gives the expected values."""

import gzip
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from recorded import counts, ns, problems, sums
from trace_frames import frames

TRACE = "process/main/phase/default_phase/trace_0.rls"
OPERATIONS = ["learn", "rollout", "inference", "simulation", "update"]
FIXTURE = Path(__file__).parent / "format-2"
SECOND = 10**9


def generate(rls, seconds, keep, step_us, *words, folder="out"):
    """Each name's count and nanoseconds."""
    lines = rls(rls.bin.parent / "tests/generate-run", folder, seconds, keep, step_us, *words).stdout
    return {name: (int(count), int(total)) for name, count, total in map(str.split, lines.splitlines())}


def training(rls, table, *words):
    return rls.table(table, "--where", "phase=training", *words)


def by_name(rows, key):
    return {name: (count, sums(rows, key)[name]) for name, count in sums(rows, key, value="count").items()}


def check_sums(rls, *words):
    """Every table of time adds up to the same wall time, and every table of steps to the same steps."""
    (run,) = training(rls, "runs", *words)
    cells = sums(training(rls, "breakdown", *words), "operation", "category")
    history, stretches = (training(rls, name, *words) for name in ("history", "throughput"))
    assert sum(cells.values()) == ns(run["wall_seconds"])
    assert sums(history, "operation", "category") == cells
    assert sums(history, "start_seconds") == sums(stretches, "start_seconds") and len(stretches) <= 1000
    assert sum(ns(row["seconds"]) for row in training(rls, "stacks", *words)) == ns(run["wall_seconds"])
    steps = training(rls, "steps", *words)
    assert sum(int(row["count"]) for row in steps) == int(run["steps"])
    assert sum(int(row["steps"]) for row in stretches) == int(run["steps"])
    return run, steps


@pytest.mark.parametrize("gpu", [[], ["gpu"]])
@pytest.mark.parametrize("keep", ["all", "0", "300kB", "5MB"])
def test_counts_and_totals_stay_exact(rls, keep, gpu):
    done = generate(rls, 400, keep, 800, *gpu)
    rls("rls-index", "out")
    operations = training(rls, "operations")
    assert by_name(operations, "operation") == {name: done[name] for name in OPERATIONS}
    assert {row["operation"]: row["parent"] for row in operations} == dict(
        zip(OPERATIONS, ["", "learn", "rollout", "rollout", "learn"], strict=True)
    )
    (learn,) = (row for row in operations if row["operation"] == "learn")
    assert learn["p50_seconds"] == learn["seconds"]
    (inference,) = (row for row in operations if row["operation"] == "inference")
    assert float(inference["p50_seconds"]) == pytest.approx(400e-6, rel=0.02)
    assert by_name(training(rls, "kernels"), "operation") == ({"update": done["gemm"]} if gpu else {})
    assert sums(training(rls, "waits"), "cause") == {"sleep": done["stalls"][1]}
    assert rls.table("problems") == []

    run, steps = check_sums(rls)
    assert (int(run["steps"]), ns(run["wall_seconds"])) == (done["steps"][0], done["learn"][1])
    assert ns(run["gpu_busy_seconds"] or 0) == done["gemm"][1]
    assert sum(ns(row["seconds"]) for row in steps) == done["learn"][1] and len(steps) <= 3000
    stalls = [row for row in steps if row["count"] == "1" and ns(row["seconds"]) > 3 * SECOND]
    assert [round(float(row["start_seconds"])) for row in stalls] == [97, 194, 291, 388]
    assert {row["phase"]: ns(row["wall_seconds"]) for row in rls.table("runs")} == {
        "startup": 1_000_123_456,
        "training": done["learn"][1],
        "shutdown": 300_000_000,
    }


def test_throughput_and_history_show_when_it_stalled(rls):
    generate(rls, 110, "all", 800)
    stalled = [row for row in training(rls, "throughput", "out") if row["steps"] == "0"]
    inside = [row for row in stalled if 97 <= float(row["start_seconds"]) < 100]
    assert 2.7 < sum(float(row["seconds"]) for row in inside) < 3.1
    blocked = training(rls, "history", "out", "--where", "category=Blocked")
    assert all(96.8 < float(row["start_seconds"]) < 100 for row in blocked)
    assert sums(blocked, "operation") == {"rollout": 3 * SECOND}


def test_an_hour_of_summaries_is_under_two_megabytes(rls):
    generate(rls, 3600, "0", 5000)
    assert (rls.folder / "out" / TRACE).stat().st_size < 2e6
    assert "only summaries" in rls("rls-report", "out").stdout


def test_a_window_of_steps_is_exact_inside_a_group(rls):
    generate(rls, 20, "all", 800)
    rls("rls-index", "out")
    assert not {"2000", "2100"} & {row["step"] for row in training(rls, "steps")}
    run, steps = check_sums(rls, "--steps", "2000-2099")
    assert [int(row["step"]) for row in steps] == list(range(2000, 2100)) and run["steps"] == "100"
    assert sums(training(rls, "operations", "--steps", "2000-2099"), "operation", value="count") == {
        "learn": 1,
        "rollout": 2,
        "inference": 100,
        "simulation": 100,
        "update": 1,
    }


def test_a_window_of_time_keeps_the_runs_clock(rls):
    generate(rls, 20, "all", 800)
    run, steps = check_sums(rls, "out", "--from", "5s", "--to", "8s")
    assert ns(run["wall_seconds"]) == 3 * SECOND and 5 <= float(steps[0]["start_seconds"]) < 5.5
    assert (
        ns(training(rls, "throughput", "out", "--from", "5s", "--to", "8s")[0]["start_seconds"]) == 5 * SECOND
    )


def test_operations_that_begin_together_stay_nested_where_they_are_cut(rls):
    generate(rls, 3, "all", 800)
    rows = training(rls, "operations", "out", "--to", "1.0002s")
    assert {row["operation"]: row["parent"] for row in rows} == {
        "learn": "",
        "rollout": "learn",
        "inference": "rollout",
    }


def test_a_window_grows_to_whole_summaries_unless_its_events_were_kept(rls):
    generate(rls, 200, "0", 800)
    generate(rls, 200, "all", 800, folder="whole")
    window = ["--from", "130s", "--to", "131s"]
    assert [row["kind"] for row in rls.table("problems", "out", *window)] == ["widened-window"]
    assert 30 < float(check_sums(rls, "out", *window)[0]["wall_seconds"]) < 62

    step = next(
        row["step"]
        for row in training(rls, "steps", "out")
        if row["count"] == "1" and float(row["seconds"]) > 3
    )
    for table in ("breakdown", "operations", "hotspots", "steps"):
        kept, whole = (
            [list(row.values())[4:] for row in training(rls, table, folder, "--steps", step)]
            for folder in ("out", "whole")
        )
        assert kept and kept == whole
    rls("rls-export", "timeline", "out", "--from", "90s", "--to", "110s", "--out", "t.json")
    assert '"simulation"' in (rls.folder / "t.json").read_text()


TABLES = [
    "runs",
    "breakdown",
    "operations",
    "kernels",
    "steps",
    "throughput",
    "history",
    "stacks",
    "problems",
]


def read_tables(rls, *words):
    return {name: sorted(tuple(row.values()) for row in rls.table(name, *words)) for name in TABLES}


def count_checkpoints(rls):
    with closing(sqlite3.connect(rls.folder / "plot_index.db")) as db:
        return db.execute("SELECT count(*) FROM checkpoints").fetchone()[0]


@pytest.mark.slow
@pytest.mark.parametrize("keep", ["all", "9MB"])
def test_a_growing_trace_is_read_from_where_the_last_reading_ended(rls, keep):
    generate(rls, 700, keep, 600, "gpu")
    path = rls.folder / "out" / TRACE
    data = path.read_bytes()
    rls("rls-index", "out", "--index", "fresh.db")
    for size in (len(data) // 3, 2 * len(data) // 3, len(data) - 200_000, len(data) - 120_000):
        path.write_bytes(data[:size])
        rls("rls-index", "out")
    assert count_checkpoints(rls) == 1
    path.write_bytes(data[:10_000] + bytes(3_000_000) + data[3_010_000:])
    rls("rls-index", "out")
    assert read_tables(rls) == read_tables(rls, "--index", "fresh.db")
    assert count_checkpoints(rls) == 0


def test_another_trace_in_the_place_of_a_growing_one_is_read_whole(rls):
    generate(rls, 250, "all", 600)
    path = rls.folder / "out" / TRACE
    path.write_bytes(path.read_bytes()[:-1000])
    rls("rls-index", "out")
    assert count_checkpoints(rls) == 1
    done = generate(rls, 250, "all", 500, folder="other")
    path.write_bytes((rls.folder / "other" / TRACE).read_bytes())
    rls("rls-index", "out")
    assert by_name(training(rls, "operations"), "operation") == {name: done[name] for name in OPERATIONS}


def test_a_large_gzipped_trace_gives_the_same(rls):
    done = generate(rls, 300, "all", 500)
    path = rls.folder / "out" / TRACE
    path.with_suffix(".rls.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    path.unlink()
    assert by_name(training(rls, "operations", "out"), "operation") == {
        name: done[name] for name in OPERATIONS
    }


def test_version_2_is_read_whole(rls):
    """format-2/ is from generate-run. Never make it again: it stands for the traces that users keep."""
    assert any(batch[13] for _, batch, _ in frames((FIXTURE / TRACE).read_bytes()))
    assert by_name(training(rls, "operations", FIXTURE), "operation") == {
        "learn": (1, 178110661595),
        "rollout": (3, 156608700056),
        "inference": (6144, 76633742558),
        "simulation": (6144, 38521140753),
        "update": (2, 21501961539),
    }
    assert by_name(training(rls, "kernels", FIXTURE), "operation") == {"update": (80, 60249228861)}
    assert check_sums(rls, FIXTURE)[0]["steps"] == "6144"
    assert rls.table("problems", FIXTURE) == []


def test_a_damaged_or_lost_summary_is_a_problem_and_keeps_the_wall_time(rls):
    data = (FIXTURE / TRACE).read_bytes()
    wall = sums(rls.table("runs", FIXTURE), "phase", value="wall_seconds")
    ends = [12, *(end for end, _, _ in frames(data))]
    place = [number for number, (_, batch, _) in enumerate(frames(data)) if batch[13]][1]
    start, end = ends[place], ends[place + 1]
    path = rls.folder / "out" / TRACE
    path.parent.mkdir(parents=True)
    for kind, middle in (("damaged-summary", data[start : end - 50] + b"\xff" * 50), ("lost-batches", b"")):
        path.write_bytes(data[:start] + middle + data[end:])
        assert kind in problems(rls)
        assert sums(rls.table("breakdown", "out"), "phase") == wall


@pytest.mark.slow
def test_random_damage_to_summaries_never_breaks_the_sums(rls):
    data = (FIXTURE / TRACE).read_bytes()
    rng = random.Random(14)
    for number in range(25):
        damaged = bytearray(data)
        for _ in range(3):
            damaged[rng.randrange(200, len(data))] = rng.randrange(256)
        path = rls.folder / f"out/{number}" / TRACE
        path.parent.mkdir(parents=True)
        path.write_bytes(damaged)
    rls("rls-index", "out", status=None)
    cells = sums(rls.table("breakdown"), "run", "phase")
    assert len(cells) > 25 and cells == sums(rls.table("runs"), "run", "phase", value="wall_seconds")
    rls("rls-report")


JOB = """
import threading, time, rlscope
def work():
    for _ in range(500):
        with rlscope.operation("fetch"):
            time.sleep(0.004)
def upload():
    time.sleep(3)
worker = threading.Thread(target=work)
rlscope.report_progress(0)
with rlscope.operation("learn"):
    worker.start()
    for number in range(1, 3001):
        with rlscope.operation("act"):
            sum(range(20_000))
        if number == 1500:
            upload()
        rlscope.report_progress(number)
    worker.join()
    time.sleep(2.5)
"""


@pytest.mark.slow
def test_a_real_job_keeps_its_counts_and_waits(rls, python):
    rls("rls-prof", "-q", "-o", "out", "--keep-events", "0", *python, "-c", JOB)
    assert counts(rls) == {"learn": 1, "act": 3000, "fetch": 500} and problems(rls) == {}
    assert "only summaries" in rls("rls-report", "out").stdout
    assert 5.2 < sums(training(rls, "waits", "out"), "cause")["sleep"] / SECOND < 6
    slowest = max(training(rls, "steps", "out"), key=lambda row: float(row["seconds"]))
    assert (slowest["step"], slowest["count"]) == ("1499", "1")
    assert any(
        row["function"] == "upload" and float(row["seconds"]) > 2.7
        for row in training(rls, "hotspots", "out")
    )


@pytest.mark.parametrize("size", ["", "MB", "-1", "5 apples", "nan"])
def test_a_size_that_is_none_is_refused(rls, size):
    assert f"--keep-events takes a size, such as 50MB or 2GB, or 'all', not '{size}'" in (
        rls("rls-prof", f"--keep-events={size}", "true", status=2).stderr
    )


EPOCHS = """
import os, sys, time, rlscope
for _ in range(3):
    for number in range(41):
        rlscope.report_progress(number)
        with rlscope.operation("work"):
            time.sleep(0.002)
if sys.argv[1:]:
    os.kill(os.getpid(), 9)
"""


def test_a_count_that_starts_again_keeps_its_steps(rls, run_python):
    run_python(EPOCHS)
    assert [row["steps"] for row in rls.table("totals", "out")] == ["120"]


def test_a_killed_run_has_its_rate_and_figures_but_no_total(rls, python):
    rls("rls-prof", "-q", "-o", "out", *python, "-c", EPOCHS, "killed", status=None)
    summary = " ".join(rls("rls-report", "out").stdout.split())
    assert "1 failed" in summary and "what was recorded so far" in summary and "(120 steps in" in summary
    assert rls.table("totals", "out") == []
    rls("rls-plot", "throughput", "out", "--out", "t.png")
