"""Sums over the tables of a recording, and its collector."""

import contextlib
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path


def ns(seconds):
    return int(Decimal(seconds) * 10**9)


def sums(rows, *keys, value="seconds"):
    total = Counter()
    for row in rows:
        key = tuple(row[key] for key in keys)
        total[key if len(key) > 1 else key[0]] += int(row[value]) if value == "count" else ns(row[value])
    return dict(total)


def counts(rls, *keys, folder="out"):
    return sums(rls.table("operations", folder), *keys, "operation", value="count")


def problems(rls, folder="out"):
    return sums(rls.table("problems", folder), "kind", value="count")


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def find_collectors(folder):
    """The pids of the living collectors that write below this folder."""
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            words = command.read_bytes().split(b"\0")
            if words[0] == b"rls-collector" and words[2].startswith(bytes(folder.resolve()) + b"/"):
                found.append(int(command.parent.name))
    return found


def await_no_collector(folder):
    eventually(lambda: not find_collectors(folder))
