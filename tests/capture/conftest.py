"""Ways to run the jobs of known-job.c, and commands that stay alive."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def job(rls):
    return rls.bin.parent / "tests" / "known-job"


@pytest.fixture
def record(rls, job):
    """Records one of the known jobs into out/."""

    def run(*words, mode="trace", **options):
        return rls("rls-prof", "-q", "-o", "out", "--mode", mode, job, *words, **options)

    return run


@pytest.fixture
def start(rls):
    """Starts a command in a process group of its own, and returns once it has printed "ready"."""
    started = []

    def run(*words):
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [str(word) for word in words],
            cwd=rls.folder,
            env=rls.env,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        assert process.stdout.readline() == "ready\n"
        return process

    yield run
    for process in started:
        if not process.stdout.closed:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


@pytest.fixture
def python():
    """The words that start this Python."""
    return [sys.executable]


@pytest.fixture
def python_with_torch():
    if not os.environ.get("RLS_FULL"):
        pytest.skip("needs tests/run.sh --full")
    return [Path(os.environ.get("RLS_TORCH_PYTHON", Path(__file__).parents[2] / "build/torch/bin/python"))]


@pytest.fixture
def run_python(rls, python):
    """Records a script, given as text, into out/."""

    def run(script, mode="sample", **options):
        return rls("rls-prof", "-q", "-o", "out", "--mode", mode, *python, "-c", script, **options)

    return run
