"""rls-export speedscope and rls-export folded."""

import json
from collections import Counter

import pytest
from stack_traces import SITE, STANDARD, Trace, native, own, python, remark, thread
from traces import cells, op, save_trace, total_by

MAIN = [own("<module>", 20)]
COPY = [*MAIN, own("step", 10), python("deepcopy", f"{STANDARD}/copy.py", 146)]
SGEMM = [*MAIN, python("backward", f"{SITE}/torch/_tensor.py", 6), native("sgemm", "/lib/libblas.so")]
COLUMNS = ("operation", "category", "wait", "stack", "lead")
ODD = '# a;b "c"\n(é)'


@pytest.fixture
def run(rls):
    trace = Trace(1000)
    trace.operation("simulation", 0, 400)
    trace.run(0, 400, "Simulator", COPY)
    trace.operation("update", 400, 700)
    trace.run(400, 600, "Backend", SGEMM)
    trace.run(600, 700, "GC", [*MAIN, remark("(garbage collection)")])
    trace.wait(700, 900, "sleep", [*MAIN, own("nap", 3)])
    trace.run(900, 1000, "Python", MAIN)
    other = thread(1, "logger")
    trace.run(0, 40, "Python", [own("log", 30)], other)
    trace.wait(40, 1000, "lock", [own("log", 31)], other)
    trace.save(rls.folder / "run")
    return "run"


def read_speedscope(path):
    """Checks what speedscope's schema and loader demand, and returns each profile's weights by stack."""
    document = json.loads(path.read_text())
    assert document["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    assert document["exporter"].startswith("rls@")
    assert document["activeProfileIndex"] < len(document["profiles"])
    frames = document["shared"]["frames"]
    types = dict(name=str, file=str, line=int)
    assert all("name" in frame and all(type(frame[key]) is types[key] for key in frame) for frame in frames)
    found = {}
    for profile in document["profiles"]:
        assert (profile["type"], profile["unit"], profile["startValue"]) == ("sampled", "nanoseconds", 0)
        assert min(profile["weights"]) > 0 and profile["endValue"] == sum(profile["weights"])
        weights = found.setdefault(profile["name"], Counter())
        for sample, weight in zip(profile["samples"], profile["weights"], strict=True):
            assert min(sample) >= 0
            weights[tuple(frames[number]["name"] for number in sample)] += weight
    return found


def test_speedscope(rls, run):
    rls("rls-export", "speedscope", run, "--out", "a.speedscope.json")
    lead, other = read_speedscope(rls.folder / "a.speedscope.json").values()
    assert lead == {
        ("simulation", "<module>", "step", "deepcopy", "Simulator"): 400e6,
        ("update", "<module>", "backward", "sgemm", "Backend"): 200e6,
        ("update", "<module>", "(garbage collection)", "GC"): 100e6,
        ("(none)", "<module>", "nap", "sleep"): 200e6,
        ("(none)", "<module>"): 100e6,
    }
    assert other == {("(none)", "log"): 40e6, ("(none)", "log", "lock"): 960e6}
    columns = ("thread", "samples", *COLUMNS)
    assert total_by(rls.table("stacks", "a.speedscope.json"), *columns) == total_by(
        rls.table("stacks", run), *columns
    )
    assert rls.table("problems", "a.speedscope.json") == []


def test_folded(rls, run):
    rls("rls-export", "folded", run, "--out", "a.txt")
    module = "<module> (/job/train.py:20)"
    assert sorted((rls.folder / "a.txt").read_text().splitlines()) == [
        f"(none) (operation);{module} 100000",
        f"(none) (operation);{module};nap (/job/train.py:3);sleep (wait) 200000",
        f"simulation (operation);{module};step (/job/train.py:10);deepcopy ({STANDARD}/copy.py:146);"
        "Simulator (category) 400000",
        "thread 1 (logger) (thread);(none) (operation);log (/job/train.py:30) 40000",
        f"update (operation);{module};(garbage collection);GC (category) 100000",
        f"update (operation);{module};backward ({SITE}/torch/_tensor.py:6);sgemm (libblas.so);"
        "Backend (category) 200000",
    ]
    kept = [row for row in rls.table("stacks", run) if row["wait"] != "lock"]
    assert total_by(rls.table("stacks", "a.txt"), *COLUMNS) == total_by(kept, *COLUMNS)
    assert rls.table("problems", "a.txt") == []


@pytest.mark.parametrize("form", ["speedscope", "folded"])
def test_processes_read_back_apart(rls, run, form):
    worker = Trace(1000, process="player")
    worker.operation("simulation", 0, 1000)
    worker.run(0, 1000, "Simulator", COPY)
    worker.save(rls.folder / run)
    rls("rls-export", form, run, "--out", "out")
    for role in ("role=driver", "role=worker"):
        assert cells(rls.table("breakdown", "out", "--where", role)) == cells(
            rls.table("breakdown", run, "--where", role)
        )


@pytest.mark.parametrize(("form", "name"), [("speedscope", ODD), ("folded", '# a,b "c"␊(é)')])
def test_names_stay_text(rls, form, name):
    trace = Trace(100)
    trace.operation(ODD, 0, 100)
    trace.run(0, 100, "Python", [own(ODD, 1)])
    trace.save(rls.folder / "run")
    rls("rls-export", form, "run", "--out", "out")
    assert total_by(rls.table("hotspots", "out"), "operation", "function") == {(name, name): 100_000}


@pytest.mark.parametrize("form", ["speedscope", "folded"])
def test_a_window(rls, run, form):
    rls("rls-export", form, run, "--to", "400ms", "--out", "out")
    assert cells(rls.table("breakdown", "out")) == {("simulation", "Simulator", "CPU"): 400_000}


@pytest.mark.parametrize("form", ["speedscope", "folded"])
def test_a_run_without_stacks_leaves_no_file(rls, form):
    save_trace(rls.folder / "t.json", [op(0, 9)])
    assert "hold no stacks" in rls("rls-export", form, "t.json", "--out", "out", status=1).stderr
    assert [path.name for path in rls.folder.iterdir()] == ["t.json"]
