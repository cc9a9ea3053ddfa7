"""The collector: its life, and a job that runs on whatever happens to it."""

import errno
import os
import select
import shutil
import signal
import socket
import struct
import sys
import tempfile
from pathlib import Path

import pytest
from recorded import await_no_collector, counts, eventually, find_collectors, problems, sums

SANITIZED = os.environ.get("RLS_SANITIZE") == "1"
PROF = ["rls-prof", "-q", "-o", "out"]
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become another user")


class Obedient:
    """A job that does what it is told, under rls-prof or recording by its environment alone."""

    def __init__(self, rls, start, job, launcher):
        self.rls = rls
        self.process = start(*launcher, job, "obey")
        self.tell("before 100", "dump -")

    def tell(self, *orders):
        for order in orders:
            self.process.stdin.write(order + "\n")
            self.process.stdin.flush()
            answer = int(self.process.stdout.readline())
        return answer

    def signal_collector(self, number):
        (collector,) = find_collectors(self.rls.folder)
        ended = os.pidfd_open(collector)  # readable once all its threads are gone, and its socket with them
        os.kill(collector, number)
        if number == signal.SIGKILL:
            assert select.select([ended], [], [], 60)[0]
        if number == signal.SIGSTOP:
            eventually(lambda: ") T" in Path(f"/proc/{collector}/stat").read_text())
        os.close(ended)

    def finish(self):
        output, errors = self.process.communicate(timeout=120)
        assert (self.process.returncode, output) == (0, "")
        await_no_collector(self.rls.folder)
        return errors


@pytest.fixture(params=["rls-prof", "no launcher"])
def obedient(request, rls, start, job):
    disk = [f"LD_PRELOAD={rls.bin.parent}/tests/disk-double.so", f"DOUBLE_DISK={rls.folder}"]
    alone = [f"RLS_RECORD_DIRECTORY={rls.folder.resolve()}/out", "RLS_RECORD_MODE=sample"]
    return Obedient(rls, start, job, ["env", *disk, *(PROF if request.param == "rls-prof" else alone)])


def test_a_short_job_gets_its_answer_from_a_collector_that_is_ending(rls, job):
    for _ in range(60):
        assert rls(job, "alone").stderr == ""
        await_no_collector(rls.folder)  # which would put the folder back
        shutil.rmtree(rls.folder / "out")


@pytest.mark.parametrize("launcher", [[], PROF])
def test_a_job_gains_no_thread_child_descriptor_or_signal(rls, job, launcher):
    assert rls(*launcher, job, "alone").stderr == ""
    assert counts(rls) == {"step": 100_000}
    await_no_collector(rls.folder)


def test_one_collector_serves_all_processes_and_ends_with_the_last(rls, start, job):
    script = (
        f"{job} hang > a & {job} hang > b & until test -s a && test -s b; do sleep 0.01; done; echo ready"
    )
    process = start(*PROF, "sh", "-c", script)
    assert process.wait(timeout=60) == 0
    assert len(find_collectors(rls.folder)) == 1
    os.killpg(process.pid, signal.SIGKILL)
    await_no_collector(rls.folder)
    assert counts(rls) == {"epoch": 2, "step": 100, "stuck": 2}
    assert problems(rls) == {}


def test_a_killed_process_keeps_all_that_it_had_finished(rls, start, job):
    obedient = Obedient(rls, start, job, PROF)
    obedient.signal_collector(signal.SIGSTOP)
    obedient.tell("phase late", "last 1234", "push open")
    os.killpg(obedient.process.pid, signal.SIGKILL)
    obedient.process.communicate()
    obedient.signal_collector(signal.SIGCONT)
    await_no_collector(rls.folder)
    assert counts(rls, "phase") == {("training", "before"): 100, ("late", "last"): 1234, ("late", "open"): 1}


def test_a_scheduler_that_warns_all_processes_does_not_end_it(rls, obedient):
    obedient.signal_collector(signal.SIGTERM)
    obedient.tell("after 100")
    assert obedient.finish() == ""
    assert (counts(rls), problems(rls)) == ({"before": 100, "after": 100}, {})


def test_a_killed_collector_is_replaced_and_the_loss_is_named(rls, obedient):
    obedient.tell("push epoch")
    for _ in range(2):
        obedient.signal_collector(signal.SIGKILL)
        obedient.tell("sleep 2100", "after 100000", "dump -")
    assert obedient.finish() == ""
    assert counts(rls, "process", "parent") == {
        ("main", "", "before"): 100,
        ("main", "", "epoch"): 2,
        ("main", "epoch", "after"): 200_000,
    }
    assert set(problems(rls)) == {"unfinished", "collector-died"}
    messages = [row["message"] for row in rls.table("problems", "out")]
    assert sum(" s of the process are missing" in message for message in messages) == 2


def test_a_collector_that_is_killed_at_the_end_is_missed(rls, obedient):
    obedient.signal_collector(signal.SIGKILL)
    assert obedient.finish() == ""
    assert counts(rls) == {"before": 100}
    assert "collector-died" in problems(rls)


def test_a_stopped_collector_costs_counted_events_and_no_time_of_an_operation(rls, obedient):
    obedient.signal_collector(signal.SIGSTOP)
    obedient.tell("flood 1000000", "push unseen", "sleep 300", "pop -", "push epoch")
    obedient.signal_collector(signal.SIGCONT)
    obedient.tell("dump -", "after 100", "pop -")
    assert obedient.finish() == ""
    found, lost = counts(rls, "parent"), problems(rls)
    flood = found.pop(("", "flood"))
    assert found == {("", "before"): 100, ("", "epoch"): 1, ("epoch", "after"): 100}
    # Two events make an operation. The gap may begin between them.
    assert list(lost) == ["lost-events"] and lost["lost-events"] - 3 - 2 * (1_000_000 - flood) in (0, 1)
    assert sums(rls.table("breakdown", "out"), "operation")["(none)"] > 300_000_000


def test_rls_prof_resumes_a_collector_that_stays_stopped(rls, start, job):
    obedient = Obedient(rls, start, job, PROF)
    obedient.signal_collector(signal.SIGSTOP)
    obedient.tell("after 100")
    assert obedient.finish() == ""
    assert (counts(rls), problems(rls)) == ({"before": 100, "after": 100}, {})


@pytest.mark.skipif(SANITIZED, reason="this Python does not preload the sanitizers")
@pytest.mark.slow
def test_children_that_start_under_a_stopped_collector_are_not_held_up(rls, start, python):
    script = """if True:
        import os, time, rlscope
        print("ready", flush=True)
        input()
        began = time.monotonic()
        for _ in range(20):
            if (child := os.fork()) == 0:
                with rlscope.operation("child"):
                    os._exit(0)
            os.waitpid(child, 0)
        print(time.monotonic() - began < 60)
    """
    words = ["sh", "-c", 'ulimit -Sn 64; exec "$@"', "sh", *PROF, *python, "-c", script]
    process = start(*words)
    (collector,) = find_collectors(rls.folder)
    os.kill(collector, signal.SIGSTOP)
    output, errors = process.communicate("\n", timeout=120)
    assert (output, errors) == ("True\n", "")
    # The queue is short, so that descriptors on their way never use up the job's own allowance.
    assert 0 < counts(rls)["child"] < 20 and "collector-stopped" in problems(rls)


def test_many_phases_fit_a_low_limit_of_descriptors(rls, start, job):
    obedient = Obedient(rls, start, job, ["sh", "-c", 'ulimit -n 64; exec "$@"', "sh", *PROF])
    for phase in range(100):
        obedient.tell(f"phase {phase}", "step 1", "dump -")
    assert obedient.finish() == ""
    assert (counts(rls), problems(rls)) == ({"before": 100, "step": 100}, {})


@pytest.mark.parametrize("space_returns", [False, True])
def test_a_full_disk_is_reported_and_training_finishes(rls, obedient, space_returns):
    (rls.folder / "full").touch()
    assert obedient.tell("lost 100000", "dump -") == errno.ENOSPC
    if space_returns:
        (rls.folder / "full").unlink()
        obedient.tell("after 100")
    assert "could not be written: No space left on device" in obedient.finish()
    assert counts(rls) == {"before": 100} | ({"after": 100} if space_returns else {})
    assert list(problems(rls)) == ["lost-batches" if space_returns else "unfinished"]


def test_a_disk_that_hangs_holds_up_nothing_and_loses_nothing_for_a_while(rls, obedient):
    (rls.folder / "hangs").touch()
    obedient.tell("during 1000000", "sleep 600", "phase late", "during 1")
    (rls.folder / "hangs").unlink()
    assert obedient.finish() == ""
    assert (counts(rls), problems(rls)) == ({"before": 100, "during": 1_000_001}, {})


@pytest.mark.parametrize("clear", [shutil.rmtree, lambda folder: folder.rename(folder.with_name("backup"))])
@pytest.mark.parametrize("remade", [False, True])
def test_a_job_that_clears_its_folder_is_recorded_whole(rls, obedient, clear, remade):
    obedient.tell("phase first", "early 10", "dump -")
    clear(rls.folder / "out")
    obedient.tell("phase second", "late 20", "sleep 700")
    assert not (rls.folder / "out").exists()
    if remade:
        (rls.folder / "out").mkdir()
    assert obedient.finish() == ""
    assert counts(rls, "phase") == {
        ("training", "before"): 100,
        ("first", "early"): 10,
        ("second", "late"): 20,
    }
    assert problems(rls) == {}


def test_on_nfs_a_cleared_folder_is_a_problem(rls, start, job):
    nfs = [f"LD_PRELOAD={rls.bin.parent}/tests/host-double.so", "DOUBLE_FILE_SYSTEM=0x6969"]
    obedient = Obedient(rls, start, job, ["env", *nfs, *PROF, "--no-utilization"])
    shutil.rmtree(rls.folder / "out")
    obedient.tell("after 20", "dump -")
    obedient.finish()
    assert counts(rls) == {"after": 20}
    assert "deleted-traces" in problems(rls)


@pytest.mark.parametrize(
    "threads", [500, pytest.param(5000 if SANITIZED else 210_000, marks=pytest.mark.slow)]
)
def test_many_short_threads_are_one_row(rls, record, threads):
    record("short-threads", threads, mode="sample")
    assert counts(rls, "thread") == {("thread 1", "request"): threads}
    assert problems(rls) == {}


def test_a_library_that_was_copied_alone_needs_the_program_on_the_path(rls, job):
    shutil.copy(rls.bin.parent / "lib" / "librlscope.so.0", rls.folder)
    variables = {"LD_LIBRARY_PATH": str(rls.folder), "RLS_RECORD_DIRECTORY": "out"}
    done = rls(job, "many", 5, env=variables | {"PATH": "/nowhere"})
    assert "rls-collector was not found; the job runs on unrecorded" in done.stderr
    assert rls(job, "many", 5, env=variables).stderr == ""
    assert counts(rls) == {"step": 5}


def test_it_is_not_for_running_by_hand(rls):
    assert "started by rls-prof" in rls("rls-collector", "--serve", "out", status=2).stderr


def find_socket(folder):
    (collector,) = find_collectors(folder)
    inode = os.readlink(f"/proc/{collector}/fd/3").removeprefix("socket:[").removesuffix("]")
    rows = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
    return next("\0" + row[7][1:] for row in rows if row[6] == inode)


def ask_to_finish(name, user):
    """Whether this test's collector answers a process of that user."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            os.setuid(user)
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
                connection.connect(name)
                connection.send(struct.pack("QQ", 4, 0))
                status = 0 if connection.recv(64) else 1
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


@as_root
def test_only_the_jobs_own_user_is_served(rls, obedient):
    name = find_socket(rls.folder)
    assert ask_to_finish(name, 0) and not ask_to_finish(name, 65534)
    assert obedient.finish() == ""


@as_root
@pytest.mark.skipif(SANITIZED, reason="the sanitizers need /proc of their own user")
def test_it_needs_no_root_and_no_dev_shm_and_works_in_a_container(rls, job):
    if not shutil.which("bwrap"):
        (pytest.fail if os.environ.get("RLS_FULL") == "1" else pytest.skip)("bubblewrap is missing")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        container = ["bwrap", "--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev", "--as-pid-1"]
        container += [
            "--unshare-pid",
            "--unshare-net",
            "--unshare-ipc",
            "--size",
            "4096",
            "--tmpfs",
            "/dev/shm",
        ]
        container += [word for name in ("lib", "lib64") for word in ("--symlink", f"usr/{name}", f"/{name}")]
        container += ["--ro-bind", rls.bin.parent, "/rls", "--bind", folder, "/work", "--chdir", "/work"]
        container += ["--setenv", "LD_LIBRARY_PATH", "/rls/lib", "--cap-add", "ALL"]
        done = rls(
            *container, *NOBODY, "/rls/bin/rls-prof", "-q", "-o", "out", f"/rls/tests/{job.name}", "pool", 40
        )
        assert done.stderr == ""
        run = Path(folder, "out")
        assert (counts(rls, folder=run), problems(rls, run)) == ({"dispatch": 40, "nap": 40}, {})
        assert sums(rls.table("breakdown", run), "operation", "category")["dispatch", "Backend"] > 400_000_000
        assert {path.stat().st_uid for path in run.rglob("*")} == {65534}


@pytest.mark.parametrize(
    ("prefix", "flags", "remedy"),
    [
        ("env PYTHONPATH=src", "", "PYTHONPATH was replaced"),
        ("", "-uI", "-I and -E ignore PYTHONPATH"),
        ("env -i", "", "its environment was cleared"),
    ],
)
def test_a_python_that_cannot_be_entered_is_named_with_the_remedy(rls, prefix, flags, remedy):
    rls(sys.executable, "-m", "venv", "--without-pip", "bare")
    (rls.folder / "train.py").write_text("import time; time.sleep(1)")
    done = rls("rls-prof", "-o", "out", "sh", "-c", f"{prefix} bare/bin/python {flags} train.py; true")
    (problem,) = rls.table("problems", "out")
    assert problem["kind"] == "unrecorded-process"
    assert "train.py" in problem["message"] and remedy in problem["message"]
    assert "with rls-prof" not in " ".join(done.stderr.split())
