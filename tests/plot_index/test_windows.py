"""--from, --to and --steps, and the timeline export: what reads the traces again."""

import json
from collections import defaultdict

import pytest
from traces import EPOCH, call, event, kernel, note, op, save_run, save_trace, total_by, us


@pytest.fixture
def job(rls):
    """Two ranks, the second starting 10 later, with a slow first step."""
    for rank in (0, 1):
        events = []
        for step, (start, end) in enumerate([(10 * rank, 700), (700, 800), (800, 900)], 5):
            name = "warm-up" if step == 5 else "update"
            events += [
                note(f"ProfilerStep#{step}", start, end),
                note(name, start, end),
                op(start, start + 50),
            ]
            events += [call(start + 1, start + 2, correlation=step), kernel(end - 30, end, correlation=step)]
        save_trace(rls.folder / f"job/{rank}.json", events, rank, baseTimeNanoseconds=EPOCH * 1000)
    rls("rls-index", "job")
    return rls


@pytest.mark.parametrize("window", [["--steps", "6-"], ["--steps", "6-7"], ["--from", "700us"]])
def test_leaving_out_warm_up(job, window):
    before = (job.folder / "plot_index.db").read_bytes()
    assert total_by(job.table("breakdown", *window), "process", "operation") == {
        ("rank 0", "update"): 200,
        ("rank 1", "update"): 200,
    }
    assert [(r["run"], r["steps"], us(r["gpu_busy_seconds"])) for r in job.table("runs", *window)] == [
        ("job", "2", 60)
    ] * 2
    assert (job.folder / "plot_index.db").read_bytes() == before


def test_time_counts_from_the_start_of_the_run(job):
    rows = job.table("breakdown", "--from", "0.005ms", "--to", "40us", "job")
    assert total_by(rows, "process") == {"rank 0": 35, "rank 1": 30}
    assert total_by(job.table("breakdown", "--to", "5us"), "process") == {"rank 0": 5}
    assert total_by(job.table("breakdown", "--steps", "6", "--where", "process=rank 1"), "process") == {
        "rank 1": 100
    }


def test_windows_that_cannot_be_had(job):
    def fails(*words, status=1):
        return job("rls-report", "--table", "runs", *words, status=status).stderr

    assert "nothing lies in that window" in fails("--steps", "99")
    assert "--from needs a time" in fails("--from", "soon", status=2)
    assert "ends before it starts" in fails("--steps", "7-6", status=2)
    save_run(job.folder / "totals", 100)
    assert "only totals" in fails("--from", "1us", "totals")
    assert "left out" in fails("--from", "1us", "totals", "job", status=0)
    (job.folder / "job/1.json").unlink()
    assert "1.json: cannot open" in fails("--steps", "6")


def exported(rls, *words):
    rls("rls-export", "timeline", "--out", "t.json", *words)
    return json.loads((rls.folder / "t.json").read_text())["traceEvents"]


def test_the_timeline_holds_each_event_and_its_launch(job):
    events = exported(job, "--steps", "6")
    processes = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    slices = {(processes[e["pid"]], e["name"], e["ts"], e["dur"]) for e in events if e["ph"] == "X"}
    one = [
        ("ProfilerStep#6", 700, 100),
        ("update", 700, 100),
        ("aten::mm", 700, 50),
        ("cudaLaunchKernel", 701, 1),
        ("gemm", 770, 30),
    ]
    assert slices == {(f"rank {rank}", *piece) for rank in (0, 1) for piece in one}
    flows = defaultdict(list)
    for e in events:
        flows[e.get("id")].append((e["ph"], e.get("ts")))
    assert [ends for key, ends in flows.items() if key] == [[("s", 701), ("f", 770)]] * 2


def test_slices_that_do_not_nest_get_a_row_each_and_names_stay_text(rls):
    name = '"\\</script>\n长'
    save_trace(
        rls.folder / "in.json", [event("", name, 0, 50), event("", "B", 30, 80), event("", "C", 35, 40)]
    )
    rows = {e["name"]: e["tid"] for e in exported(rls, "in.json") if e["ph"] == "X"}
    assert rows[name] == rows["C"] != rows["B"]


def test_many_slices_that_overlap_share_as_few_rows_as_they_can(rls):
    save_trace(rls.folder / "in.json", [event("", "A", i + 1, i + 41) for i in range(200)])
    rows = defaultdict(list)
    for e in exported(rls, "in.json"):
        if e["ph"] == "X":
            rows[e["tid"]].append(e["ts"])
    assert sorted(rows.values()) == [list(range(first, 200, 40)) for first in range(40)]


def test_a_cut_step_is_no_sample(job):
    assert [row["step"] for row in job.table("steps", "--from", "750us")] == ["7", "7"]


def test_totals_within_a_time_window_are_not_compared(rls):
    for side, length in (("base", 1000), ("new", 3000)):
        for config in ("uninstrumented", "trace"):
            for i in (1, 2):
                save_trace(rls.folder / f"{side}/config_{config}_repetition_0{i}/t.json", [op(0, length + i)])
    compare = ["rls-report", "--compare", "base", "new", "--fail-above", "5%"]
    rls(*compare, status=3)
    assert "whole marked steps" in " ".join(rls(*compare, "--to", "500us", status=1).stdout.split())
    assert {row["overhead_percent"] for row in rls.table("overhead", "base", "--to", "500us")} == {""}
