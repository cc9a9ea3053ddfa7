"""rls-prof --pid, on jobs that the tests start without rls."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from recorded import eventually
from stacks import JOBS, attach, judge_known_stacks, python_frames, running, seconds_by

LOOP = """
import time
print("ready", flush=True)
while True:
    sum(range(100_000))
    time.sleep(0.002)
"""


@pytest.mark.slow
def test_stacks_that_change_all_the_time(each_python):
    """The job is not stopped for a look, so a torn stack is rare and not impossible."""
    with running(
        each_python, JOBS / "known_stacks.py", 100 if os.environ.get("RLS_EXHAUSTIVE") else 2
    ) as process:
        attach(each_python, process, "-q")
    rows = [row | {"stack": row["stack"].removesuffix(";(unread)")} for row in each_python.rows("stacks")]
    judged, unread, impossible, _ = judge_known_stacks(each_python, rows)
    print(f"{judged} samples, {unread} unread, {impossible.total()} impossible", impossible.most_common(5))
    assert judged > 50 and impossible.total() <= 1 + 0.02 * judged


def test_the_report_names_operations_lines_and_children(job):
    job.write(
        "job.py",
        """
        import copy, gymnasium, multiprocessing, time
        def idle():
            time.sleep(60)
        class Slow(gymnasium.Wrapper):
            def step(self, action):
                copy.deepcopy(list(range(2000)))
                return self.env.step(action)
        multiprocessing.get_context("fork").Process(target=idle).start()
        env = gymnasium.wrappers.Autoreset(Slow(gymnasium.make("CartPole-v1")))
        env.reset()
        print("ready", flush=True)
        while True:
            env.step(0)
        """,
    )
    with running(job, "job.py") as process:
        done = attach(job, process, "--duration", "1.5s")
        assert process.poll() is None
    assert "job.py:7" in done.stderr and (job.rls.folder / "out" / "rls-report.html").exists()
    (run,) = job.rows("runs", process="main")
    assert (run["config"], run["status"], run["title"]) == ("attach", "ok", "job.py")
    assert float(run["wall_seconds"]) == pytest.approx(1.5, abs=0.3)
    assert job.seconds("operation", process="main")["simulation"] > 0.9 * float(run["wall_seconds"])
    assert [row["count"] for row in job.rows("operations", operation="simulation")] == [""]
    waited = seconds_by(
        job.rows("stacks", process="worker 1", wait="sleep"), lambda row: python_frames(row)[-1][0]
    )
    assert waited["idle"] > 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_job_is_left_as_it_was(job, ending):
    job.write("job.py", LOOP)
    with running(job, "job.py") as process:

        def describe():
            status = Path(f"/proc/{process.pid}/status").read_text()
            lines = re.findall(r"^(?:TracerPid|Threads|Sig[BIC]\w+|SigPnd|ShdPnd):.*", status, re.M)
            return lines, Path(f"/proc/{process.pid}/maps").read_text(), os.listdir(f"/proc/{process.pid}/fd")

        before = describe()
        command = ["rls-prof", "-q", "-o", "out", "--pid", str(process.pid)]
        with subprocess.Popen(command, cwd=job.rls.folder, env=job.rls.env) as reader:
            eventually(lambda: sum(path.stat().st_size for path in job.rls.folder.rglob("*.rls")) > 1500)
            assert describe() == before
            reader.send_signal(ending)
        assert reader.returncode == (0 if ending == signal.SIGINT else -ending)
        assert describe() == before and process.poll() is None
    assert job.rows("stacks", wait="")


def test_without_permission_it_says_what_is_needed(job):
    job.write("job.py", "import ctypes\nctypes.CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE\n" + LOOP)
    unprivileged = [shutil.which("setpriv"), "--bounding-set=-sys_ptrace"] if os.geteuid() == 0 else []
    with running(job, "job.py") as process:
        done = job.rls(*unprivileged, "rls-prof", "-o", "out", "--pid", process.pid, status=1)
    assert f"process {process.pid}: the system does not allow reading its memory" in done.stderr
    assert re.search("sudo|SYS_PTRACE", done.stderr) and not (job.rls.folder / "out").exists()


def test_what_cannot_be_read_is_refused(job):
    with subprocess.Popen(["sleep", "60"]) as other:
        assert "runs Python" in attach(job, other, status=1).stderr
        assert "leave out the command 'true'" in attach(job, other, "true", status=2).stderr
        assert "--mode needs a command" in attach(job, other, "--mode", "trace", status=2).stderr
        other.kill()
    assert f"there is no process {other.pid}" in attach(job, other, status=1).stderr


@pytest.mark.slow
def test_an_old_python_is_refused(job):
    job.use_python("3.8")
    job.write("job.py", LOOP)
    with running(job, "job.py") as process:
        assert "rls knows CPython 3.10 to 3.14" in attach(job, process, status=1).stderr
