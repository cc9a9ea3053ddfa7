"""A short selection of other projects' tests has the same outcomes with and without rls-prof."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.slow
@pytest.mark.skipif(os.environ.get("RLS_SANITIZE") == "1", reason="the suites' libraries are not sanitized")
def test_the_short_selection_has_the_same_outcomes():
    assert subprocess.run([sys.executable, HERE / "run.py", "--short"]).returncode == 0


def test_the_comparison_tells_a_difference_from_a_flaky_test(monkeypatch, capsys):
    monkeypatch.syspath_prepend(HERE)
    from run import compare

    passing = dict.fromkeys(("same", "harmed", "flaky", "lost"), "passed")
    runs = {
        "plain": passing,
        "sample": passing | {"harmed": "failed: TypeError", "flaky": "failed: AssertionError"},
        "trace": {test: outcome for test, outcome in passing.items() if test != "lost"},
        "plain again": passing | {"flaky": "failed: AssertionError"},
    }
    assert compare(runs.get) == (passing, 2, 1)
    assert capsys.readouterr().out.splitlines()[::2] == [
        "  DIFFERS: harmed",
        "  flaky: flaky",
        "  DIFFERS: lost",
    ]
