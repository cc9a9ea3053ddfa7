"""The stacks of a program in C."""

from pathlib import Path

import pytest
from stacks import python_frames, seconds_by


def test_a_c_program_has_functions_and_lines(rls):
    rls("rls-prof", "-q", "-o", "out", rls.bin.parent / "tests" / "known-calls", env={"RLS_SAMPLE_HZ": "250"})
    rows = [row for row in rls.table("stacks", "out") if row["operation"] == "round" and python_frames(row)]
    calls = seconds_by(rows, lambda row: (*(name for name, *_ in python_frames(row)), row["wait"]))
    heavy, light = calls["main", "heavy", ""], calls["main", "light", ""]
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.12)
    assert calls["main", "rest", "sleep"] == pytest.approx(0.4, abs=0.1)

    source = Path(__file__).with_name("known-calls.c")
    line = next(number for number, text in enumerate(source.read_text().splitlines(), 1) if "heavy's" in text)
    hottest = next(row for row in rls.table("hotspots", "out") if row["function"] != "rest")
    assert (hottest["file"], hottest["line"], hottest["function"]) == (str(source), str(line), "heavy")
    functions = [row for row in rls.table("functions", "out") if row["function"].startswith("heavy")]
    assert functions and not any(row["count"] for row in functions)
