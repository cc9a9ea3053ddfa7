"""The shares of three lines of known cost. These run alone, as a busy machine can move them by 6 points."""

import json
import os

import pytest
from stacks import FULL_RATE, JOBS, RECORD, attach, line_shares, running

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        os.environ.get("RLS_SANITIZE") == "1", reason="accuracy is measured in the plain build"
    ),
]


def test_three_lines_get_their_shares(each_python):
    done = each_python.run(JOBS / "three_lines.py", 4, prefix=RECORD, env=FULL_RATE)
    expected = json.loads(done.stdout.splitlines()[-1])
    found = line_shares(each_python.rows("stacks"), expected)
    print(found, expected)
    assert found == pytest.approx(expected, abs=3)


def test_three_lines_get_their_shares_when_attached(each_python):
    with running(each_python, JOBS / "three_lines.py", 6) as process:
        attach(each_python, process, "-q")
        expected = json.loads(process.stdout.readline())
    found = line_shares(each_python.rows("stacks"), expected)
    print(found, expected)
    assert found == pytest.approx(expected, abs=5)
