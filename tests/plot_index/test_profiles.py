"""cProfile's dumps and pyinstrument's trees."""

import marshal
import pstats
import sys

import pytest
from protos import write
from traces import EPOCH, cells, event, save, us

STATS = {
    ("train.py", 1, "<module>"): (1, 1, 0.5, 4.0, {}),
    ("/é/" + "x" * 300 + ".py", 7, "fit"): (
        1,
        2**40,
        0.25,
        3.5,
        {("train.py", 1, "<module>"): (1, 1, 0.2, 3.5)},
    ),
    ("~", 0, "<built-in method torch.mm>"): (9, 9, 2.0, 2.0, {}),
    ("~", 0, "<method 'acquire' of '_thread.lock' objects>"): (2, 2, 1.25, 1.25, {}),
}


def functions(rls, *words):
    return {
        row["function"]: (row["category"], row["count"], float(row["seconds"]), float(row["self_seconds"]))
        for row in rls.table("functions", *words)
    }


@pytest.mark.parametrize("version", [2, 3, 4])
def test_a_dump_in_each_version_of_marshal(rls, version):
    write(rls.folder / "out", marshal.dumps(STATS, version))
    assert functions(rls, "out") == {
        "<module> (train.py:1)": ("Python", "1", 4, 0.5),
        f"fit (/é/{'x' * 300}.py:7)": ("Python", str(2**40), 3.5, 0.25),
        "torch.mm": ("Native", "9", 2, 2),
        "_thread.lock.acquire": ("Blocked", "2", 1.25, 1.25),
    }
    assert cells(rls.table("breakdown", "out")) == {
        ("(none)", "Python", "CPU"): 750_000,
        ("(none)", "Native", "CPU"): 2_000_000,
        ("(none)", "Blocked", "Idle"): 1_250_000,
    }


def assert_agrees_with_pstats(rls, path):
    stats = pstats.Stats(str(path))
    rows = rls.table("functions", path)
    assert len(rows) == len(stats.stats)
    assert sum(int(row["count"]) for row in rows) == stats.total_calls
    assert sum(float(row["self_seconds"]) for row in rows) == pytest.approx(stats.total_tt, abs=1e-5)


def test_a_fresh_dump(rls):
    (rls.folder / "job.py").write_text("import json, time, argparse\ntime.sleep(0.05)\n")
    rls(sys.executable, "-m", "cProfile", "-o", "job.prof", "job.py")
    assert_agrees_with_pstats(rls, rls.folder / "job.prof")
    category, count, seconds, _ = functions(rls, "job.prof")["time.sleep"]
    assert (category, count) == ("Blocked", "1") and seconds >= 0.05
    assert [row["run"] for row in rls.table("runs", "job.prof")] == ["job"]


def test_real_dumps(rls, corpus):
    paths = list(corpus.glob("smdebug/**/python_stats"))
    assert len(paths) == 3
    for path in paths:
        assert_agrees_with_pstats(rls, path)


def test_the_autograd_engine_is_work_where_its_threads_are_not_shown(rls):
    engine = "<method 'run_backward' of 'torch._C._EngineBase' objects>"
    write(rls.folder / "c.prof", marshal.dumps({("~", 0, engine): (3, 3, 2.0, 2.0, {})}))
    save(rls.folder / "p.json", {"root_frame": rendered("_EngineBase.run_backward", "<built-in>", 0, 2, [])})
    save(rls.folder / "v.json", [event("fee", "torch._C._EngineBase.run_backward", 0, 2_000_000)])
    for name in ("c.prof", "p.json", "v.json"):
        assert cells(rls.table("breakdown", name)) == {("(none)", "Backend", "CPU"): 2_000_000}


SAMPLED = {("__sampled__",): True}


def test_a_sampled_profile_counts_samples_and_no_calls(rls):
    """As Python 3.15's profiling.sampling writes it, at 1 kHz."""
    stats = {
        ("job.py", 4, "burn"): (600, 600, 0.6, 0.6, {("job.py", 10, "main"): 600}),
        ("/usr/lib/python3.15/threading.py", 369, "Condition.wait"): (200, 200, 0.2, 0.2, {}),
        ("job.py", 10, "main"): (0, 800, 0.0, 0.8, {}),
    }
    write(rls.folder / "s.pstats", marshal.dumps(stats | SAMPLED))
    assert functions(rls, "s.pstats") == {
        "burn (job.py:4)": ("Python", "", 0.6, 0.6),
        "Condition.wait (/usr/lib/python3.15/threading.py:369)": ("Blocked", "", 0.2, 0.2),
        "main (job.py:10)": ("Python", "", 0.8, 0),
    }
    rows = rls.table("breakdown", "s.pstats")
    assert [(row["category"], row["samples"]) for row in rows] == [("Python", "600"), ("Blocked", "200")]
    assert [(row["format"], row["events"]) for row in rls.table("runs", "s.pstats")] == [
        ("profiling.sampling", "800")
    ]
    assert rls.table("problems", "s.pstats") == []


def test_a_sampled_profile_may_be_empty(rls):
    write(rls.folder / "s.pstats", marshal.dumps(SAMPLED))
    assert "s.pstats: the profile is empty" in rls("rls-report", "s.pstats", status=1).stderr


def test_a_cut_dump_keeps_its_whole_functions(rls):
    write(rls.folder / "cut.prof", marshal.dumps(STATS)[:-10])
    assert len(functions(rls, "cut.prof")) == 3
    assert [row["kind"] for row in rls.table("problems", "cut.prof")] == ["cut-off"]


# main calls walk, which calls itself and sleeps.
TREE = ("main", "a.py", 1, 10, [
    ("walk", "a.py", 5, 7, [
        ("walk", "a.py", 5, 4, [("sleep", "<built-in>", 0, 3, []), ("[self]", "", 0, 1, [])]),
        ("dot", "<built-in>", 0, 2, []),
    ]),
])  # fmt: skip
SESSION = {"start_time": EPOCH / 1e6, "duration": 10.5, "sample_count": 100, "start_call_stack": []}


def rendered(name, file, line, time, children):
    return dict(
        function=name, file_path=file, line_no=line, time=time, children=[rendered(*c) for c in children]
    )


def for_html(name, file, line, time, children):
    identifier = f"{name}\0{file}\0{line}" if file else name
    return dict(identifier=identifier, time=time, attributes={}, children=[for_html(*c) for c in children])


def records(name, file, line, time, children, stack=("MainThread\0<thread>\0" + "1",)):
    stack = (*stack, f"{name}\0{file}\0{line}\1l9") if file else stack
    yield [stack, time - sum(child[3] for child in children)]
    for child in children:
        yield from records(*child, stack)


@pytest.mark.parametrize(
    "document",
    [
        {"root_frame": rendered(*TREE), **SESSION},
        {"session": SESSION, "frame_tree": for_html(*TREE)},
        {**SESSION, "frame_records": list(records(*TREE))},
    ],
    ids=["json", "html", "session"],
)
def test_each_form_of_pyinstrument(rls, document):
    save(rls.folder / "p.json", document)
    assert functions(rls, "p.json") == {
        "main (a.py:1)": ("Python", "", 10, 3),
        "walk (a.py:5)": ("Python", "", 7, 2),
        "sleep": ("Blocked", "", 3, 3),
        "dot": ("Native", "", 2, 2),
    }
    rows = rls.table("breakdown", "p.json")
    assert [(row["category"], us(row["seconds"]), row["samples"]) for row in rows] == [
        ("Python", 5_000_000, "50"),
        ("Blocked", 3_000_000, "30"),
        ("Native", 2_000_000, "20"),
        ("Untraced", 500_000, ""),
    ]


def test_a_failed_recording_is_a_problem(rls):
    save(rls.folder / "python_stats.json", {"root_frame": None})
    assert "took no sample" in rls("rls-index", ".", status=None).stderr
