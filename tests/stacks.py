"""Reads the table of stacks, and the jobs whose stacks are known."""

import contextlib
import json
import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

JOBS = Path(__file__).parent / "capture" / "package" / "jobs"
FULL_RATE = {"RLS_SAMPLE_HZ": "250", "OPENBLAS_NUM_THREADS": "1"}
RECORD = ["rls-prof", "-q", "--replace", "-o", "out"]


def python_frames(row):
    """Each is the function, the file and the line."""
    found = (re.fullmatch(r"(.*?) \((.*):(\d+)\)", frame) for frame in row["stack"].split(";"))
    return tuple((match[1], match[2], int(match[3])) for match in found if match)


def seconds_by(rows, key):
    total = Counter()
    for row in rows:
        total[key(row)] += float(row["seconds"])
    return total


def line_shares(rows, lines):
    """Of the time that the module's own code spent at these lines."""
    total = seconds_by(rows, lambda row: python_frames(row) and str(python_frames(row)[0][2]))
    return {line: 100 * total[line] / sum(total[other] for other in lines) for line in lines}


def judge_known_stacks(job, rows):
    """The samples of jobs/known_stacks.py: how many lie in its rounds, how many were unread, the impossible
    ones, and the functions that were seen."""
    listed = json.loads(job.run(JOBS / "known_stacks.py", "list").stdout)
    possible = {tuple((name, Path(file).name, line) for name, file, line in stack) for stack in listed}
    judged, unread, impossible, seen = 0, 0, Counter(), set()
    for row in rows:
        frames = tuple((name, Path(file).name, line) for name, file, line in python_frames(row))
        samples = 0 if row["wait"] else int(row["samples"] or 0)
        unread += samples * row["stack"].endswith("(unread)")
        if any(
            frame[:2] in {stack[-1][:2] for stack in possible} and "known" in frame[1] for frame in frames
        ):
            judged += samples
            seen |= {name.rpartition(".")[2] for name, *_ in frames}
            if frames[0][0] != "<module>" or frames[1:] not in possible:
                impossible[frames] += samples
    return judged, unread, +impossible, seen


@contextlib.contextmanager
def running(job, *words, prefix=()):
    with subprocess.Popen(
        [*prefix, job.python, *map(str, words)],
        cwd=job.rls.folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def attach(job, process, *options, **more):
    return job.rls("rls-prof", "-o", "out", "--pid", process.pid, *options, **more)
