"""Jobs that stay alive while a test watches them, and a terminal to watch them in."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

RUN = "out/config_sample_repetition_01"
QUICK_HANGS = {"RLS_TEST_HANG_FLOOR_NS": str(10**9)}


def wait_for(look, seconds=60):
    """The first true result of look()."""
    deadline = time.monotonic() + seconds
    while not (result := look()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
    return result


def line_of(script, mark):
    return next(number for number, line in enumerate(script.splitlines(), 1) if line.endswith(f"# {mark}"))


class LiveJobs:
    """Runs jobs under rls-prof. Every process of theirs, and every collector, is known by one variable."""

    def __init__(self, job):
        self.job, self.rls, self.started = job, job.rls, []
        self.mark = f"RLS_TEST_JOB={job.rls.folder}\0".encode()

    def start(self, script, *words, options=(), env=None, launcher=()):
        self.job.write("job.py", script)
        return self.run(
            "rls-prof", "-q", "-o", "out", *options, self.job.python, *launcher, "job.py", *words, env=env
        )

    def run(self, *words, env=None):
        env = self.rls.env | self.job.env | {"RLS_TEST_JOB": str(self.rls.folder)} | (env or {})
        if runtime := os.environ.get("RLS_ASAN_RUNTIME"):
            env |= {"LD_PRELOAD": f"{runtime} {env.get('LD_PRELOAD', '')}", "ASAN_OPTIONS": "detect_leaks=0"}
        words = [str(word) for word in words]
        process = subprocess.Popen(
            words, cwd=self.rls.folder, env=env, stdin=subprocess.PIPE, start_new_session=True
        )
        self.started.append(process)
        return process

    def pids(self, command=""):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self.mark in (process / "environ").read_bytes() and (
                    process / "cmdline"
                ).read_text().startswith(command):
                    found.append(int(process.name))
        return found

    def send(self, number, command=""):
        for pid in self.pids(command):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def kill_all(self):
        """As a scheduler does, so that none of them has time for a last word."""
        self.send(signal.SIGSTOP)
        wait_for(lambda: self.send(signal.SIGKILL) or not self.pids())
        for process in self.started:
            process.stdin.close()
            process.wait()

    def top(self, *words, status=None, **options):
        return self.rls("rls-top", *(words or ["out"]), status=status, **options).stdout

    def await_top(self, *texts, words=(), **options):
        def look():
            self.last = self.top(*words, **options)
            return all(text in self.last for text in texts) and self.last

        try:
            return wait_for(look)
        except AssertionError:
            pytest.fail(f"rls-top never showed {texts}:\n{self.last}")

    def await_hang(self):
        """Returns once the stacks are in the traces, which are written before the state."""
        return self.await_top("stack is kept")


class Terminal:
    """A shell in a tmux server of its own."""

    def __init__(self, rls, width, height, **env):
        if not shutil.which("tmux"):
            pytest.skip("needs tmux")
        self.rls, self.name = rls, f"rls-test-{os.getpid()}"
        variables = {"LC_ALL": "C.UTF-8", "PS1": "$ ", "PATH": rls.env["PATH"]} | env
        shell = shlex.join(["env", "-u", "COLUMNS", "-u", "LINES", *map("=".join, variables.items()), "sh"])
        self.tmux("new-session", "-d", "-x", width, "-y", height, shell, ";", "set", "status", "off")
        self.resize(width, height)
        self.await_text("$")

    def tmux(self, *words, **options):
        return self.rls("tmux", "-u", "-f", "/dev/null", "-L", self.name, *words, **options).stdout

    def close(self):
        self.tmux("kill-server", status=None)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def read(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def await_screen(self, check):
        try:
            return wait_for(lambda: check(screen := self.read()) and screen)
        except AssertionError:
            pytest.fail(f"the screen stayed:\n{self.read()}")

    def await_text(self, *texts):
        return self.await_screen(lambda screen: all(text in screen for text in texts))
