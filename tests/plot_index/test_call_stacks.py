"""The stacks of profilers that record calls: torch.profiler, VizTracer and pyinstrument."""

import random
from collections import Counter

import pytest
from plot_index.test_profiles import SESSION, TREE, for_html, records, rendered
from traces import event, note, op, save, save_trace, total_by


def frame(name, start, end, **more):
    return event("python_function", name, start, end, **more)


def test_kineto_has_stacks_only_with_python_frames(rls):
    events = [note("update", 10, 60), op(20, 50)]
    save_trace(rls.folder / "plain.json", events)
    assert rls.table("stacks", "plain.json") == []
    events += [
        frame("train.py(5): step", 0, 90),
        frame("torch/nn/modules/linear.py(130): forward", 15, 55),
        frame("<built-in function sleep>", 70, 90),
        frame("train.py(9): log", 0, 100, tid=2),
        frame("threading.py(320): wait", 0, 95, tid=2),
    ]
    save_trace(rls.folder / "t.json", events)
    step, forward = "step (train.py:5)", "step (train.py:5);forward (torch/nn/modules/linear.py:130)"
    assert total_by(rls.table("stacks", "t.json"), "lead", "operation", "category", "wait", "stack") == {
        ("true", "(none)", "Python", "", step): 20,
        ("true", "update", "Python", "", step): 10,
        ("true", "update", "Python", "", forward): 10,
        ("true", "update", "Backend", "", f"{forward};aten::mm"): 30,
        ("true", "(none)", "Blocked", "sleep", f"{step};<built-in function sleep>"): 20,
        ("true", "(none)", "Blocked", "unknown", ""): 5,
        ("true", "(none)", "Python", "", ""): 5,
        ("false", "(none)", "Blocked", "lock", "log (train.py:9);wait (threading.py:320)"): 95,
        ("false", "(none)", "Python", "", "log (train.py:9)"): 5,
    }
    top = rls.table("hotspots", "t.json")[0]
    assert (top["operation"], top["file"], top["callee"]) == (
        "update",
        "train.py",
        "torch.nn.modules.linear.forward",
    )


def test_the_autograd_engines_time_belongs_to_the_function_that_called_it(rls):
    engine = "<built-in method run_backward of torch._C._EngineBase object at 0x7f>"
    events = [note("forward", 0, 60), frame("a.py(1): step", 0, 100), frame(engine, 60, 100)]
    save_trace(rls.folder / "t.json", [*events, op(65, 95, "AddmmBackward0", tid=2)])
    assert total_by(rls.table("hotspots", "t.json"), "operation", "function")["backward", "step"] == 30


def make_calls(rng, start, end, depth):
    while depth and start < end - 1 and rng.random() < 0.8:
        first = rng.randrange(start, end - 1)
        start = rng.randrange(first + 1, end)
        yield f"f{rng.randrange(3)} (/a.py:{depth})", first, start
        yield from make_calls(rng, first, start, depth - 1)


@pytest.mark.parametrize("seed", range(5))
def test_viztracer_against_each_instant(rls, seed):
    rng = random.Random(seed)
    threads = {tid: [("run (/a.py:9)", 0, 400), *make_calls(rng, 0, 400, 5)] for tid in (1, 2, 3)}
    events = [event("fee", *call, tid=tid) for tid, calls in threads.items() for call in calls]
    save(
        rls.folder / "v.json",
        [*events, event("user", "a", 50, 150, tid=2), event("user", "b", 100, 300, tid=3)],
    )
    expected = Counter(
        (str(tid), ";".join(name for name, start, end in calls if start <= now < end))
        for tid, calls in threads.items()
        for now in range(400)
    )
    rows = rls.table("stacks", "v.json")
    assert total_by(rows, "thread", "stack") == expected
    lead = [row for row in rows if row["lead"] == "true"]
    assert total_by(lead, "operation", "category") == total_by(
        rls.table("breakdown", "v.json"), "operation", "category"
    )
    assert total_by(rls.table("stacks", "v.json", "--from", "100us", "--to", "130us"), "lead") == {
        "true": 30,
        "false": 60,
    }


@pytest.mark.parametrize(
    ("document", "main", "walk"),
    [
        ({"root_frame": rendered(*TREE), **SESSION}, 1, 5),
        ({"session": SESSION, "frame_tree": for_html(*TREE)}, 1, 5),
        ({**SESSION, "frame_records": list(records(*TREE))}, 9, 9),
    ],
    ids=["json", "html", "session"],
)
def test_pyinstrument(rls, document, main, walk):
    save(rls.folder / "p.json", document)
    main, walk = f"main (a.py:{main})", f"walk (a.py:{walk})"
    assert total_by(rls.table("stacks", "p.json"), "category", "wait", "stack") == {
        ("Python", "", main): 3_000_000,
        ("Python", "", f"{main};{walk}"): 1_000_000,
        ("Python", "", f"{main};{walk};{walk}"): 1_000_000,
        ("Blocked", "sleep", f"{main};{walk};{walk};sleep"): 3_000_000,
        ("Native", "", f"{main};{walk};dot"): 2_000_000,
        ("Untraced", "", ""): 500_000,
    }
