"""speedscope's files."""

import csv
import json
from collections import Counter

import pytest
from protos import write
from traces import cells, save, total_by, us

SCHEMA = "https://www.speedscope.app/file-format-schema.json"
FRAMES = [
    dict(name="<module>", file="/job/a.py", line=3, col=None),
    dict(name="step", file="/v/site-packages/gymnasium/core.py", line=7),
    dict(name="sleep", file="<built-in>", line=0),
    dict(name='process 7:"python a.py"', file="", line=0),
    dict(name='process 8:"python -c f(); g() --multiprocessing-fork"', file="", line=0),
]
MODULE, STEP = "<module> (/job/a.py:3)", "<module> (/job/a.py:3);step (/v/site-packages/gymnasium/core.py:7)"


def sampled(samples, weights, unit="milliseconds", name="t"):
    return dict(
        type="sampled", name=name, unit=unit, startValue=0, endValue=9, samples=samples, weights=weights
    )


def evented(end, *events):
    events = [dict(type=kind, at=at, frame=frame) for kind, at, frame in events]
    return dict(type="evented", name="t", unit="microseconds", startValue=0, endValue=end, events=events)


def document(*profiles):
    return {"$schema": SCHEMA, "profiles": profiles, "shared": {"frames": FRAMES}}


def stacks(rls, *profiles, by=("stack",)):
    save(rls.folder / "p.json", document(*profiles))
    return total_by(rls.table("stacks", "p.json"), *by)


def kinds(rls):
    return [row["kind"] for row in rls.table("problems", "p.json")]


@pytest.mark.parametrize(
    ("unit", "scale"),
    [("nanoseconds", 10**6), ("microseconds", 1000), ("milliseconds", 1), ("seconds", 1e-3)],
)
def test_samples_in_each_unit(rls, unit, scale):
    profile = sampled([[0, 1], [0], [], [0, 1], [0, 2]], [n * scale for n in (1, 2, 4, 8, 16)], unit)
    assert stacks(rls, profile, by=("operation", "category", "stack")) == {
        ("simulation", "Simulator", STEP): 9000,
        ("(none)", "Python", MODULE): 2000,
        ("(none)", "Untraced", ""): 4000,
        ("(none)", "Blocked", f"{MODULE};sleep"): 16_000,
    }
    assert kinds(rls) == []


def test_no_unit_is_a_problem(rls):
    assert stacks(rls, sampled([[0]], [3], "none"), by=("samples",)) == {"3": 30_000}
    assert kinds(rls) == ["assumed-rate"]


def test_events(rls):
    profile = evented(20, ("O", 2, 0), ("O", 3, 1), ("C", 7, 1), ("O", 7, 1), ("C", 8, 1), ("C", 15, 0))
    assert stacks(rls, profile) == {"": 7, MODULE: 8, STEP: 5}
    assert kinds(rls) == []


def test_events_that_do_not_match(rls):
    profile = evented(20, ("C", 1, 0), ("O", 2, 0), ("O", 3, 1), ("O", 4, 99), ("C", 7, 0), ("O", 5, 1))
    assert stacks(rls, profile) == {"": 2, MODULE: 1, STEP: 17}
    assert sorted(kinds(rls)) == [
        *("damaged-record", "impossible-time", "misnamed-end", "unclosed-interval", "unopened-interval")
    ]


def test_bad_samples_are_counted(rls):
    profile = sampled([[0], [0, 99], "[0]", [0], [0]], [1, 2, 4, -8])
    assert stacks(rls, profile, sampled([[0]], [64], "bytes")) == {MODULE: 1000, "": 6000}
    assert {row["kind"]: row["count"] for row in rls.table("problems", "p.json")} == {
        "damaged-record": "2",
        "impossible-time": "2",
        "unknown-metric": "1",
    }


def test_py_spys_processes_and_threads(rls):
    found = stacks(
        rls,
        sampled([[3, 4, 0, 1]], [8], name='Process 8 Thread 8 ""'),
        sampled([[3, 0, 1]], [1], name='Process 7 Thread 0x7F "MainThread"'),
        sampled([[3, 0]], [2], name='Process 7 Thread 9 "a "b""'),
        by=("process", "thread", "lead", "stack"),
    )
    assert found == {
        ("process 7", "MainThread", "true", STEP): 1000,
        ("process 7", 'a "b"', "false", MODULE): 2000,
        ("process 8", "thread 8", "true", STEP): 8000,
    }
    assert [(row["role"], row["title"]) for row in rls.table("runs", "p.json")] == [
        ("driver", "a.py"),
        ("worker", "a.py"),
    ]


def test_more_values_than_other_json_may_have(rls):
    content = document(sampled([[0] * 20 + [1]] * 200_000, [1] * 200_000))
    write(rls.folder / "p.json", json.dumps(content).encode())
    assert cells(rls.table("breakdown", "p.json")) == {("simulation", "Simulator", "CPU"): 200_000_000}


WHOLE = json.dumps(document(sampled([[0]], [1])))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WHOLE[:-30], "the file is cut off"),
        (WHOLE.replace('"shared":', '"shared"'), "not valid JSON at byte"),
        (WHOLE.replace("frames", "others"), 'lacks speedscope\'s "shared.frames"'),
        (WHOLE.replace("milliseconds", "bytes"), "as one in bytes is not"),
        (json.dumps(document(sampled([], []))), "the profile is empty"),
    ],
)
def test_what_cannot_be_read_is_named(rls, text, cause):
    write(rls.folder / "p.json", text.encode())
    said = rls("rls-report", "p.json", status=1).stderr
    assert "p.json: " in said and cause in said


def test_real_files(rls, corpus):
    with open(corpus / "stacks/VALUES.tsv") as file:
        values = {
            (row["file"], row["quantity"]): row["value"] for row in csv.DictReader(file, delimiter="\t")
        }
    name = "stacks/pyspy_bpe.speedscope.json"
    rows = rls.table("stacks", corpus / name)
    assert len({row["thread"] for row in rows}) == int(values[name, "profiles"])
    assert sum(int(row["samples"]) for row in rows) == int(values[name, "samples"])
    assert sum(us(row["seconds"]) for row in rows) == us(values[name, "total_weight[seconds]"])
    own = Counter()
    for row in rows:
        own[row["stack"].split(";")[-1].split(" (")[0]] += us(row["seconds"])
    for function in ("_handle_tasks", "join", "_recv"):
        assert own[function] == us(values[name, f"self_weight[{function}]"])
    assert {row["thread"] for row in rows if row["lead"] == "true"} == {"MainThread"}

    name = "stacks/evented.speedscope.json"
    found = total_by(rls.table("stacks", corpus / name), "stack")
    assert found == {"a;b;c": 50_000, "a;b;d": 40_000, "a;b": 50_000}
    assert sum(found.values()) == int(values[name, "span[none]"]) * 10_000
