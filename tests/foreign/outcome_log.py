"""A pytest plugin that logs each test's outcome at once, so that a crash keeps those before it.

It can also thin a suite out evenly, and it seeds the global generators before each test.
"""

import json
import random
import sys
import zlib

import pytest

SEEDERS = {"numpy.random": "seed", "torch": "manual_seed"}


def pytest_addoption(parser):
    parser.addoption("--outcome-log", help="append a line of JSON for each test to this file")
    parser.addoption("--one-in", type=int, default=1, help="keep one test in so many, by a hash of its name")


def log(config, name, outcome, seconds=0):
    with open(config.getoption("outcome_log"), "a") as file:
        print(json.dumps({"test": name, "outcome": outcome, "seconds": seconds}), file=file)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if zlib.crc32(item.nodeid.encode()) % config.getoption("one_in") == 0]


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.failed:
        log(collector.config, report.nodeid, "error: not collected")
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    log(item.config, item.nodeid, "crashed")  # until a later line replaces it
    random.seed(0)
    for module, function in SEEDERS.items():
        if module in sys.modules:
            getattr(sys.modules[module], function)(0)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.when == "call" or not report.passed:
        outcome = "error" if report.failed and report.when != "call" else report.outcome
        cause = f": {call.excinfo.typename}" if report.failed and call.excinfo else ""
        log(item.config, item.nodeid, outcome + cause, report.duration)
    return report
