"""rls-top on jobs of known behaviour, in a log and in a terminal."""

import contextlib
import functools
import os
import re
import signal
import struct
import sys
import unicodedata

import pytest
from live_jobs import RUN, LiveJobs, Terminal, line_of, wait_for

# It keeps to a timetable, so a busy machine changes neither its rate nor its shares.
TIMED = """
import os, sys, time, rlscope
def simulate(until):
    while time.monotonic() < until: pass  # works
def rest(until):
    time.sleep(max(until - time.monotonic(), 0))  # rests
began, step = time.monotonic(), 0
while not os.path.exists("stop"):
    rlscope.report_progress(100 * step, 1_000_000)
    with rlscope.operation(sys.argv[1] if sys.argv[1:] else "simulation"):
        simulate(began + 0.4 * step + 0.1)
    with rlscope.operation("logging"):
        rest(began + 0.4 * step + 0.4)
    step += 1
"""
WORKERS = """
import multiprocessing, sys, threading, time, rlscope
def serve(pipe):
    pipe.recv()  # serves
def stray(pipe):
    while True: pass  # strays
def watch():
    threading.Event().wait()  # watches
context = multiprocessing.get_context("fork")
pipes = [context.Pipe() for _ in range(4)]
for i, (mine, theirs) in enumerate(pipes):
    context.Process(target=stray if i == 1 else serve, args=[theirs], daemon=True).start()
threading.Thread(target=watch, name="watcher", daemon=True).start()
with rlscope.operation("collect"):
    time.sleep(1000)  # leads
"""
IDLE = "import sys; sys.stdin.read()"


@pytest.fixture
def live(job):
    jobs = LiveJobs(job)
    yield jobs
    jobs.kill_all()


def share(screen, name):
    return int(re.search(rf"(\d+)% {re.escape(name)}", screen)[1])


def fills(width, screen):
    first, *_, last = screen.splitlines() * 2
    cells = sum(1 + (unicodedata.east_asian_width(character) == "W") for character in first)
    return cells == width and "running for" in first and "q: quit" in last


def find_stack(text, heading):
    return next((block for block in text.split("\n\n") if block.startswith(heading)), "")


@pytest.mark.slow
def test_shows_rate_time_left_operations_waits_and_lines_and_then_the_end(live, rls):
    job = live.start(TIMED)
    screen = wait_for(lambda: re.search(r"last ([5-9]|1\d) s", text := live.top()) and text)
    assert int(re.search(r"(\d+) steps/s", screen)[1]) == pytest.approx(250, rel=0.15)
    assert float(re.search(r"([\d.]+) min left", screen)[1]) == pytest.approx(66.5, rel=0.15)
    assert re.search(r"step [\d,]+00 of 1,000,000", screen)
    assert share(screen, "simulation") == pytest.approx(25, abs=10)
    assert share(screen, "logging") == pytest.approx(75, abs=15)
    assert share(screen, "sleep") == pytest.approx(75, abs=20)
    assert share(screen, f"rest (job.py:{line_of(TIMED, 'rests')})") == pytest.approx(75, abs=20)
    assert f"simulate (job.py:{line_of(TIMED, 'works')})" in screen
    assert re.search(r"CPU [\d.]+ of [\d.]+ cores?   Memory \d+ MiB of ", screen)
    for words in (["--once"], ["--once", RUN], ["."]):
        assert RUN in live.top(*words, status=0).splitlines()[0]

    (rls.folder / "stop").touch()
    assert job.wait() == 0
    assert not list(rls.folder.rglob(".live*"))
    assert re.search(r"The job has ended after [\d.]+ (s|min)\.", live.top(status=1))


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["sample", "trace", "off"])
def test_stacks_are_grouped_in_every_mode(live, mode):
    live.start(WORKERS, options=["--mode", mode])
    marks = {mark: f"(job.py:{line_of(WORKERS, mark)})" for mark in ("serves", "strays", "watches", "leads")}
    text = live.await_top(
        *marks.values(), "workers 1, 3-4: waiting (pipe)", "main: waiting (sleep)", words=["--stacks", "out"]
    )
    assert f"> serve {marks['serves']}" in find_stack(text, "workers 1, 3-4: waiting (pipe)")
    assert f"> stray {marks['strays']}" in find_stack(text, "worker 2: running")
    assert f"> watch {marks['watches']}" in find_stack(text, "main, ")
    screen = live.top(status=0)
    assert re.search(r"^4 workers ", screen, re.MULTILINE) and "has reported no progress" in screen
    assert ("Mode " + mode in screen) == (mode != "sample")


@pytest.mark.slow
def test_a_job_that_is_stopped_or_killed_is_said_to_be(live):
    live.start(TIMED)
    live.await_top("steps/s")
    live.send(signal.SIGSTOP, sys.executable)
    live.await_top("The job is stopped")
    live.kill_all()
    screen = live.top(status=1)
    assert "was killed" in screen and "stale" in screen.splitlines()[0] and " left" not in screen


@pytest.mark.slow
def test_a_host_is_judged_by_its_answers_and_not_by_its_clock(live, rls):
    other = {"LD_PRELOAD": str(rls.bin.parent / "tests/host-double.so"), "DOUBLE_HOST": "node7"}
    live.start(TIMED, env=other | {"DOUBLE_SKEW_NS": str(-7200 * 10**9)})
    live.await_top("steps/s")
    ahead = {"LD_PRELOAD": other["LD_PRELOAD"], "DOUBLE_SKEW_NS": str(3600 * 10**9)}
    assert "Stale" not in live.top(status=0, env=ahead)
    live.kill_all()
    state = rls.folder / RUN / ".live/node7.state"
    os.utime(state, (state.stat().st_mtime - 600,) * 2)
    assert re.search(r"nothing has come from node7 for 10\.\d min", live.top(status=1, env=ahead))


def test_without_a_folder_it_finds_the_job_on_this_host(live, rls, tmp_path_factory):
    live.start(IDLE)
    live.await_top("running for")
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    done = rls("env", "-C", elsewhere, "rls-top", status=None)
    # Other tests' jobs may be running too, and then it names them all.
    assert done.returncode == (2 if "jobs are running" in done.stderr else 0)
    assert str(rls.folder)[-20:] in done.stderr or "job.py" in done.stdout or "and others" in done.stderr


def test_each_gpu_is_shown_although_some_tell_nothing(live, rls):
    doubles = {"LD_LIBRARY_PATH": str(rls.bin.parent / "tests/nvml"), "NVML_DOUBLE": ""}
    live.run("rls-prof", "-q", "-o", "out", "cat", env=doubles)
    live.await_top("GPUs 0% 87% ? ?, 15.0 GiB of 120 GiB")


def test_several_jobs_or_none_are_an_error(live, rls):
    assert "nothing: there is no such folder" in rls("rls-top", "nothing", status=1).stderr
    assert ".: holds no run of rls" in rls("rls-top", ".", status=1).stderr
    assert "one folder at most" in rls("rls-top", "a", "b", status=2).stderr
    for name in "ab":
        live.run("rls-prof", "-q", "-o", f"runs/{name}", "cat")
        live.await_top("running for", words=[f"runs/{name}"])
    assert re.search(
        "2 jobs are running; name one of runs/a/.*, runs/b/", rls("rls-top", "runs", status=2).stderr
    )


def test_a_failed_job_says_how_it_ended(rls):
    rls("rls-prof", "-q", "-o", "out", "sh", "-c", "exit 7", status=7)
    assert "failed with status 7" in rls("rls-top", "out", status=1).stdout


def test_a_c_program_shows_its_lines_of_source(live):
    live.run("rls-prof", "-q", "-o", "out", "rls-example-cartpole", "tiles", "100000")
    assert re.search(r"% \w+ \(\S+\.c:\d+\)", live.await_top("steps/s", ".c:"))
    assert "main: running" in live.await_top("> main (", words=["--stacks", "out"])


@pytest.mark.slow
def test_a_job_that_was_attached_to_can_be_watched(live):
    live.job.write("job.py", WORKERS)
    job = live.run(sys.executable, "job.py")
    wait_for(lambda: len(live.pids()) == 5)
    live.run("rls-prof", "-q", "-o", "out", "--pid", job.pid)
    live.await_top("4 workers", f"job.py:{line_of(WORKERS, 'leads')}")


def test_damaged_files_are_passed_over(live, rls):
    live.start(IDLE)
    live.await_top("main ")
    live.kill_all()
    folder = rls.folder / RUN / ".live"
    whole = next(folder.glob("*.state")).read_bytes()
    (folder / "cut.state").write_bytes(whole[:40])
    (folder / "flipped.state").write_bytes(whole[:20] + bytes([whole[20] ^ 1]) + whole[21:])
    (folder / "huge.state").write_bytes(whole[:4] + struct.pack("<I", 2**32 - 1) + whole[8:])
    os.mkfifo(folder / "fifo.state")
    (rls.folder / "precious").write_text("kept")
    (folder / "cut.wishes").symlink_to(rls.folder / "precious")
    assert len(re.findall("^main ", live.top(), re.MULTILINE)) == 1
    assert (rls.folder / "precious").read_text() == "kept"


@pytest.mark.slow
def test_in_a_terminal_it_resizes_and_restores_it(live, rls):
    name = "模拟\x1b[31m\tenv"
    with contextlib.closing(Terminal(rls, 80, 24)) as terminal:
        terminal.press("stty -g > before; rls-top out; echo status $?", "Enter")
        terminal.await_text("Waiting for a job")
        live.start(TIMED, name)
        terminal.await_text("steps/s", "% 模拟␛[31m␉env", "Hot lines", "q: quit")
        assert "\x1b[36m" in terminal.read("-e")
        for width, height in (40, 10), (140, 40), (12, 3), (1, 1), (80, 24):
            terminal.resize(width, height)
            if width >= 40:
                screen = terminal.await_screen(functools.partial(fills, width))
                assert "steps/s" in screen and "Operations" in screen
        terminal.press("s")
        terminal.await_text("> <module> (job.py:")
        terminal.press("q")
        assert "steps/s" not in terminal.await_text("status 0")

        terminal.press("clear; LC_ALL=C NO_COLOR=1 rls-top; stty -g > after; echo again $?", "Enter")
        screen = terminal.await_text("steps/s", "% ?????[31m?env", "#")
        assert screen.isascii() and "\x1b[36m" not in terminal.read("-e")
        (rls.folder / "stop").touch()
        terminal.await_text("The job has ended")
        terminal.press("C-c")
        terminal.await_text("again 0")
        assert (rls.folder / "after").read_text() == (rls.folder / "before").read_text()
        assert terminal.tmux("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"
