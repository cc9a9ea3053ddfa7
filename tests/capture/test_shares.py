"""The shares of mode sample, against a job that measures its own. No other test runs meanwhile."""

import json
import os
from pathlib import Path

import pytest
from sampled import ONE_THREAD, cells, shares

HERE = Path(__file__).parent


def check_known_shares(rls, python, *words, **env):
    library = rls.bin.parent / "tests" / "known-sim.so"
    sleep_cost = rls(*python, HERE / "sleep_cost.py").stdout.strip()
    command = [*python, HERE / "known_shares.py", library, sleep_cost, *words]
    truth = json.loads(rls("rls-prof", "-q", "-o", "out", *command, env=ONE_THREAD | env).stdout)
    assert set(truth) == {"act", "learn"}
    for operation, seconds in truth.items():
        expected, found = shares(seconds), shares(cells(rls, operation))
        for category in {*expected, *found}:
            assert abs(found.get(category, 0) - expected.get(category, 0)) <= 3, (operation, found, expected)


# Sections that span several samples leave little to chance. Short ones are each hit or missed at random, so
# they need some 4,000 samples an operation to put 3 points four deviations away. The rate is fixed, as
# settling would give too few.
@pytest.mark.slow
def test_known_shares(rls, python):
    check_known_shares(rls, python, 20_000, 10, RLS_SAMPLE_HZ="250")


@pytest.mark.skipif(os.environ.get("RLS_SANITIZE") == "1", reason="the sanitizers slow each edge")
def test_known_shares_in_operations_of_100_microseconds_while_the_pool_spins(rls, python_with_torch):
    check_known_shares(rls, python_with_torch, 100, 60, "torch", RLS_SAMPLE_HZ="250")
