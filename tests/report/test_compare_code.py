"""The lines and functions that rls-report --compare names."""

import json
import random
import re
import sys

import pytest
from protos import write
from stack_traces import Trace, own
from traces import event, op, save, save_trace


def fold(rls, path, stacks):
    """stacks maps a folded stack to its samples, of 10 ms."""
    text = "".join(f"{stack} {samples}\n" for stack, samples in stacks.items())
    write(rls.folder / path, f"# rate: 100\n{text}".encode())


def changes(rls, *columns, table="compare-lines", clear=True):
    rows = rls.table(table, "--compare", "base", "new", status=None)
    return [
        (*(row[column] for column in columns), round(float(row["change_seconds"]), 6))
        for row in rows
        if not clear or row["verdict"] != "no clear change"
    ]


def lines(rls, **options):
    return changes(rls, "function", "base_line", "new_line", **options)


def step(file, samples):
    return {f"step ({file}:{line})": count for line, count in samples.items()}


def test_a_moved_line_is_named_in_every_format(rls):
    fold(rls, "base/p.txt", {"step (/old/a.py:10);deepcopy (copy.py:9)": 100, "step (/old/a.py:11)": 300})
    fold(rls, "new/p.txt", {"step (/new/a.py:11);deepcopy (copy.py:9)": 900, "step (/new/a.py:12)": 300})
    assert changes(rls, "file", "base_line", "new_line", "callee", "verdict", clear=False) == [
        ("/new/a.py", "10", "11", "copy.deepcopy", "slower", 8),
        ("/new/a.py", "11", "12", "", "no clear change", 0),
    ]
    assert sorted(changes(rls, "function", "origin", table="compare-functions")) == [
        ("copy.deepcopy", "library", 8),
        ("step", "own", 8),
    ]
    row = ["a.py:11 (was 10)", "step", "copy.deepcopy", "1.00 s", "9.00 s", "+8.00 s", "+200%"]
    words = ("rls-report", "--compare", "base", "new")
    assert row in [re.split(r"\s{2,}", line.strip()) for line in rls(*words, status=1).stdout.splitlines()]
    markdown = rls(*words, "--markdown", status=1).stdout.replace("`", "").replace("\\", "")
    assert row in [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown.splitlines()]
    tables = json.loads(rls(*words, "--json", "-", status=1).stdout)
    assert tables["compare-lines"]["new_line"] == [11, 12]
    assert tables["compare-functions"]["change_seconds"] == [8, 8]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({3: 100, 4: 500}, {3: 500, 4: 2500}, [("4", "4", 20), ("3", "3", 4)]),
        ({10: 500, 11: 100}, {15: 100}, [("10", "", -5)]),
        ({10: 500, 11: 100}, {10: 100}, [("10", "", -5)]),
        ({10: 500, 13: 100}, {20: 40, 21: 40}, [("", "", -5.2)]),
        ({10: 100, 11: 100}, {20: 100}, [("", "", -1)]),
    ],
    ids=["all-slower", "removed", "removed-in-place", "rewritten", "either"],
)
def test_lines_that_have_only_numbers(rls, before, after, expected):
    fold(rls, "base/p.txt", step("a.py", before))
    fold(rls, "new/p.txt", step("a.py", after))
    assert changes(rls, "base_line", "new_line") == expected


def test_files_of_one_name_are_told_apart(rls):
    fold(rls, "base/p.txt", step("/old/a.py", {1: 100}) | step("/old/sub/a.py", {1: 500}))
    fold(rls, "new/p.txt", step("/a/a.py", {1: 400}) | step("/a/sub/a.py", {1: 500}))
    assert changes(rls, "file", clear=False) == [("/a/a.py", 3), ("/a/sub/a.py", 0)]


def test_a_script_may_be_renamed(rls):
    fold(rls, "base/p.txt", step("slow.py", {1: 500}))
    fold(rls, "new/p.txt", step("fast.py", {2: 100}))
    assert changes(rls, "file", "base_line", "new_line") == [("fast.py", "1", "2", -4)]


def test_functions_that_are_measured_match_by_their_start(rls):
    for side, first, end in (("base", 5, 1_000_000), ("new", 50, 1_200_000)):
        save(rls.folder / side / "v.json", [event("fee", f"f (/{side}/a.py:{first})", 0, end)])
    assert lines(rls) == [("f", "5", "50", 0.2)]


def test_chance_is_no_change(rls):
    rng = random.Random(1)
    shares = [1 / n for n in range(1, 61)]
    for _ in range(10):
        for side in ("base", "new"):
            hits = rng.choices(range(60), shares, k=300)
            fold(rls, f"{side}/p.txt", {f"f{n} (a.py:{n + 1})": hits.count(n) for n in set(hits)})
        assert lines(rls) == []
    assert len(lines(rls, clear=False)) > 50
    assert "No line or function changed" in rls("rls-report", "--compare", "base", "new", status=1).stdout


@pytest.mark.parametrize(
    ("counts", "expected"), [((1490, 1500, 1510), [("step", "1", "1", 5)]), ((500, 1500, 2500), [])]
)
def test_repetitions_must_agree(rls, counts, expected):
    for number, count in enumerate(counts, 1):
        fold(rls, f"base/config_a_repetition_{number}/p.txt", step("a.py", {1: 1000}))
        fold(rls, f"new/config_a_repetition_{number}/p.txt", step(f"/run{number}/a.py", {1: count}))
    assert lines(rls) == expected


def test_a_busier_machine_changes_no_line(rls):
    for side, length in (("base", 2000), ("new", 6000)):
        trace = Trace(length)
        trace.run(0, 2000, "Python", [own("step", 5)])
        if length > 2000:
            trace.wait(2000, length, "cpu", [])
        trace.save(rls.folder / side)
    assert lines(rls, clear=False) == [("step", "5", "5", 0)]


def test_a_side_without_stacks_has_no_lines(rls):
    fold(rls, "base/p.txt", step("a.py", {1: 500}))
    save_trace(rls.folder / "new/t.json", [op(0, 9)])
    assert lines(rls, clear=False) == []
    assert "No line" not in rls("rls-report", "--compare", "base", "new", status=1).stdout


BEFORE = """\
import time
def step():
    time.sleep(0.6)
    time.sleep(0.3)
    time.sleep(0.5)
step()
"""
AFTER = """\
import time


def step():
    unused = 0
    if unused == 0:
        time.sleep(0.3)
        time.sleep(0.01)
    time.sleep(0.6)
step()
"""


def test_recorded_lines_are_known_by_their_text(rls):
    for side, text in (("base", BEFORE), ("new", AFTER)):
        write(rls.folder / f"{side}-source/job.py", text.encode())
        rls("rls-prof", "--output", side, sys.executable, f"{side}-source/job.py")
    found = {row[:3]: row[3] for row in lines(rls, clear=False) if row[0] == "step"}
    assert found["step", "3", "9"] == pytest.approx(0, abs=0.15)
    assert found["step", "4", "7"] == pytest.approx(0, abs=0.15)
    assert lines(rls)[0][:2] == ("step", "5") and lines(rls)[0][3] == pytest.approx(-0.5, abs=0.15)
