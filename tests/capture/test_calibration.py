"""Calibration, on a job that replays a loop with planted costs, so that every result is exact."""

import json
import random
import sqlite3
import sys
from collections import Counter
from contextlib import closing

import pytest
from traces import save_overlap, save_run

# 100 steps of 120 µs: 20 of Python, then the operation "update" with 50 of Python and a Backend call of 50.
# An operation costs 4 µs and a call 6; recording both costs 3 more, which no calibration run can see.
# $NOISE adds microseconds to each step of some runs.
PLANTED = """
import json, os, subprocess, sys
mode, only = os.environ["RLS_RECORD_MODE"], os.environ.pop("RLS_RECORD_ONLY", None)
operations, hooks = (mode == "trace" and only in (None, kind) for kind in ("operations", "hooks"))
run = os.environ["RLS_RECORD_DIRECTORY"].rpartition("config_calibration_")[2]
noise = json.loads(os.environ.get("NOISE", "{}")).get(run, 0)
lines, now = [], 0
for _ in range(100):
    now += 20 + 2 * operations
    python = 50 + 2 * operations + 6 * hooks + 3 * (operations and hooks) + noise
    lines += [f"Operation {now} {python + 50} update"] * operations
    lines += [f"Backend {now + 10} 50 matmul"] * hooks
    now += python + 50
os.environ["RLS_RECORD_MODE"] = "trace"
text = "\\n".join([f"Python 0 {now} loop", *lines])
subprocess.run([sys.argv[1], "main"], input=text, text=True, check=True)
"""


@pytest.fixture
def replay(rls):
    return rls.bin.parent / "tests" / "replay-job"


@pytest.fixture
def planted(replay):
    return [sys.executable, "-I", "-c", PLANTED, replay]


def microseconds(row, column):
    return round(float(row[column]) * 1e6, 3) if row[column] else None


def cells(rls, *words):
    rows = rls.table("breakdown", *words, "--where", "config=trace", "--where", "repetition=1")
    return {
        (row["operation"], row["category"]): (
            microseconds(row, "seconds"),
            microseconds(row, "corrected_seconds"),
        )
        for row in rows
        if row["phase"] == "training" and row["process"] == "main"
    }


def save_costs(rls, **costs):
    calibration = {"format": "rls-calibration", "version": 1, "costs_ns": costs}
    (rls.folder / "costs.json").write_text(json.dumps(calibration))


CORRECTED = {
    ("(none)", "Python"): (2200, 2000),
    ("update", "Python"): (6100, 5300),
    ("update", "Backend"): (5000, 5000),
}


def test_planted_costs_are_found_and_what_they_miss_shows_as_bias(rls, planted):
    one_bad_run = {"NOISE": '{"hooks_repetition_02": 30}'}
    done = rls("rls-prof", "-o", "out", "--workload", 'a,"b",1\nc', "--calibrate", *planted, env=one_bad_run)
    for text in (done.stderr, (rls.folder / "out" / "rls-summary.txt").read_text()):
        assert "from 13.3 ms to 12.3 ms; uninstrumented 12.0 ms, so a bias of +2.5% remains" in text
    saved = json.loads((rls.folder / "out" / "calibration.json").read_text())
    assert saved["costs_ns"] == pytest.approx({"operations": 4000, "hooks": 6000})
    assert cells(rls, "out") == CORRECTED

    stack = rls.table("correction", "out")
    assert [(row["source"], row["events"], microseconds(row, "seconds")) for row in stack] == [
        ("Corrected time", "", 12300),
        ("Backend calls", "100", 600),
        ("Operations", "100", 400),
    ]
    for row in stack:
        assert (row["config"], row["repetitions"], float(row["bias_percent"])) == ("trace", "3", 2.5)
        assert (microseconds(row, "total_seconds"), microseconds(row, "baseline_seconds")) == (13300, 12000)


def test_a_cost_within_the_noise_is_not_taken_out(rls, planted):
    noise = {"NOISE": '{"operations_repetition_01": -10, "operations_repetition_03": 12}'}
    done = rls("rls-prof", "-o", "out", "--calibrate", *planted, env=noise)
    assert "operations: lost in the noise" in done.stderr and "idle machine" in done.stderr
    measured = next(row for row in rls.table("calibration", "out") if row["kind"] == "operations")
    assert (float(measured["cost_ns"]), float(measured["error_ns"])) == pytest.approx((4000, 10728), abs=1)
    assert [microseconds(row, "seconds") for row in rls.table("correction", "out")] == [12700, 600, 0]


def test_a_calibration_is_reused_and_the_sql_view_agrees(rls, planted):
    rls("rls-prof", "-q", "-o", "first", "--calibrate", "--repetitions", "1", *planted)
    rls("rls-prof", "-q", "-o", "out", "--calibration", "first", *planted)
    assert [path.name for path in (rls.folder / "out").iterdir()] == ["config_trace_repetition_01"]
    assert rls.table("correction", "out")[0]["bias_percent"] == ""
    rls("rls-index", "out")
    with closing(sqlite3.connect(rls.folder / "plot_index.db")) as db:
        query = (
            "SELECT operation, category, round(seconds * 1e6), round(corrected_seconds * 1e6) FROM breakdown"
        )
        assert {row[:2]: row[2:] for row in db.execute(query + " WHERE phase = 'training'")} == CORRECTED
    assert cells(rls) == CORRECTED


def test_the_index_follows_when_costs_come_and_go(rls, planted):
    rls("rls-prof", "-q", "-o", "out", "--mode", "trace", *planted)
    rls("rls-index", "out")
    raw = cells(rls)
    assert {corrected for _, corrected in raw.values()} == {None} and rls.table("correction") == []
    record = rls.folder / "out" / "config_trace_repetition_01" / "run.json"
    before = record.read_text()

    save_costs(rls, operations=4000, hooks=6000)
    rls("rls-prof", "-q", "-o", "out", "--resume", "--calibration", "costs.json", *planted)
    rls("rls-index")
    assert cells(rls) == CORRECTED
    record.write_text(before)
    rls("rls-index")
    assert cells(rls) == raw
    record.write_text(json.dumps(json.loads(before) | {"costs_ns": {"hooks": -1}}))
    assert '"costs_ns" of "hooks"' in rls("rls-index", status=1).stderr


def test_a_workers_overhead_does_not_add_to_the_total(rls, replay):
    save_costs(rls, operations=10000)
    (rls.folder / "events").write_text("Python 0 100 loop\nOperation 20 50 step\n")
    script = f"{replay} main < events; {replay} 'worker 1' < events"
    rls("rls-prof", "-q", "-o", "out", "--calibration", "costs.json", "sh", "-c", script)
    stack = {row["source"]: microseconds(row, "seconds") for row in rls.table("correction", "out")}
    assert stack == {"Corrected time": 90, "Operations": 10}


@pytest.mark.parametrize("seed", range(8))
def test_an_operation_gives_what_it_owes_or_all_its_cpu_time(rls, replay, seed):
    rng = random.Random(seed)
    costs = {"operations": rng.choice([0, 700, 30000]), "hooks": rng.choice([0, 900, 50000])}
    save_costs(rls, **costs)
    lines, owed, now = [], Counter(), 5
    for _ in range(40):
        name, length = rng.choice("abc"), rng.randrange(10, 60)
        layer = rng.choice(["Backend", "Simulator", "Blocked"])
        lines += [f"Operation {now} {length} {name}", f"{layer} {now + 1} {length - 3} f"]
        lines += [f"GPU {now} {length // 2} kernel"] * rng.randrange(2)
        owed.update({name: costs["operations"] / 2 + costs["hooks"], "(none)": costs["operations"] / 2})
        now += length + rng.randrange(1, 9)
    text = "\n".join([f"Python 0 {now} loop", *lines])
    rls("rls-prof", "-q", "-o", "out", "--calibration", "costs.json", replay, "main", input=text)

    given, available = Counter(), Counter()
    for row in rls.table("breakdown", "out", "--where", "phase=training"):
        raw, corrected = (round(float(row[column]) * 1e9) for column in ("seconds", "corrected_seconds"))
        assert 0 <= corrected <= raw
        given[row["operation"]] += raw - corrected
        available[row["operation"]] += raw * (row["category"] != "Blocked")
    assert dict(given) == {name: min(owed[name], available[name]) for name in available}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read"),
        ("{", "line 1"),
        ("[]", "is no calibration"),
        ('{"format": "rls-calibration", "version": 2}', "newer rls"),
        ('{"format": "rls-calibration", "costs_ns": {"hooks": "5"}}', 'the cost of "hooks"'),
    ],
)
def test_a_bad_calibration_is_named_before_anything_runs(rls, text, message):
    if text:
        (rls.folder / "costs.json").write_text(text)
    done = rls("rls-prof", "-o", "out", "--calibration", "costs.json", "true", status=1)
    assert "costs.json" in done.stderr and message in done.stderr
    assert not (rls.folder / "out").exists()


def test_a_correction_made_by_rlscope_fills_the_table_too(rls):
    save_run(rls.folder / "in/config_uninstrumented", 80)
    save_overlap(
        rls.folder / "in/config_full.corrected_no/r.overlap_js.json", "ResourceOverlap", {"CPU": 100}, 100
    )
    save_overlap(rls.folder / "in/config_full/r.overlap_js.json", "ResourceOverlap", {"CPU": 88}, 100)
    stack = [
        (row["source"], microseconds(row, "seconds"), float(row["bias_percent"]))
        for row in rls.table("correction", "in")
    ]
    assert stack == [("Corrected time", 88, 10), ("Profiling", 12, 10)]
