"""The index under kill -9, a full disk and other processes; and folders that could hang the walk.

faults.c stops rls-index at a chosen call, so nothing here depends on timing. RLS_EXHAUSTIVE=1 tries each
write to a file, where the default is one in eight and all other calls.
"""

import ctypes
import gzip
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest
from test_upgrades import load
from traces import note, save, save_trace

INDEX = "plot_index.db"
STRIDE = 1 if os.environ.get("RLS_EXHAUSTIVE") else 8


def runs(rls, *words):
    return [row["run"] for row in rls.table("runs", *words)]


def dump(path):
    """Unlike rls, this does not mend the file."""
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return list(db.iterdump())


def faulty(rls, fault):
    return {"LD_PRELOAD": str(rls.bin.parent / "tests/libtest-faults.so"), "RLS_TEST_FAULT": fault}


def hasty(rls):
    """The variables with which a command's sleeps pass 20 times as fast."""
    return faulty(rls, "kill 0") | {"RLS_TEST_HASTE": "20"}


@pytest.fixture
def rls(rls):
    """An index of the run "old", with the backup of one of "older"."""
    for name in ("older", "old", "a", "b"):
        save_trace(rls.folder / f"{name}.json", [note(f"{name} {i}", i, i + 1) for i in range(100)])
    rls("rls-index", "--index", f"saved/{INDEX}", "older.json", env=faulty(rls, "kill 0"))
    rls("rls-index", "--index", f"saved/{INDEX}", "--replace", "old.json", env=faulty(rls, "kill 0"))
    restore(rls)
    return rls


def restore(rls, empty=False):
    for path in rls.folder.glob(f"{INDEX}*"):
        path.unlink()
    if not empty:
        shutil.copytree(rls.folder / "saved", rls.folder, dirs_exist_ok=True)


def list_calls(rls, *words):
    lines = rls("rls-index", *words, env=faulty(rls, "list")).stderr.splitlines()
    return [line.split()[1] for line in lines if line.startswith("call ")]


def choose(calls):
    return [n for n, call in enumerate(calls, 1) if call != "write" or n % STRIDE == 1 % STRIDE]


@pytest.mark.parametrize("words", ["a.json", "--replace a.json", "--recover"])
def test_a_kill_at_any_call_leaves_the_old_index_or_the_new(rls, words):
    old = (rls.folder / INDEX).read_bytes()
    calls = list_calls(rls, *words.split())
    assert calls[-1] in ("unlink", "rename"), "one call makes the change, and it is the last"
    half_written = 0
    for number in choose(calls):
        restore(rls)
        rls("rls-index", *words.split(), env=faulty(rls, f"kill {number}"), status=-signal.SIGKILL)
        half_written += (rls.folder / INDEX).read_bytes() != old
        rls("rls-index", "--dry-run", "old.json", env=faulty(rls, "kill 0"))
        assert (rls.folder / INDEX).read_bytes() == old, number
    assert half_written or words != "a.json"
    rls("rls-index", *words.split())
    assert runs(rls) == {"a.json": ["a", "old"], "--replace a.json": ["a"], "--recover": ["older"]}[words]


def test_a_killed_first_index_is_an_empty_one(rls):
    restore(rls, empty=True)
    *calls, last = list_calls(rls, "a.json")
    assert (calls[-1], last) == ("unlink", "sync"), "a new index is synced once, after its commit"
    wanted = dump(rls.folder / INDEX)
    for number in choose(calls):
        restore(rls, empty=True)
        rls("rls-index", "a.json", env=faulty(rls, f"kill {number}"), status=-signal.SIGKILL)
        if number == len(calls):
            assert "holds no run" in rls("rls-report", status=1).stderr
        rls("rls-index", "a.json", env=faulty(rls, "kill 0"))
        assert dump(rls.folder / INDEX) == wanted, number


def kill_half_way(rls):
    last = len(list_calls(rls, "a.json"))
    restore(rls)
    rls("rls-index", "a.json", env=faulty(rls, f"kill {last}"), status=-signal.SIGKILL)


def test_a_killed_writers_journal_stays_out_of_the_index_that_replaces_it(rls):
    kill_half_way(rls)
    rls("rls-index", "--replace", "b.json")
    assert runs(rls) == ["b"]
    assert dump(rls.folder / f"{INDEX}.bak.2") == dump(rls.folder / "saved" / INDEX)


@pytest.mark.parametrize("words", ["a.json", "--replace a.json"])
def test_a_disk_that_fills_at_any_call_leaves_the_old_index(rls, words):
    old, names = (rls.folder / INDEX).read_bytes(), sorted(rls.folder.iterdir())
    calls = list_calls(rls, *words.split())
    new = dump(rls.folder / INDEX)
    failures = 0
    for number in choose(calls):
        restore(rls)
        done = rls("rls-index", *words.split(), env=faulty(rls, f"full {number}"), status=None)
        if done.returncode == 0:
            assert dump(rls.folder / INDEX) == new
            continue
        failures += 1
        assert (
            done.returncode == 1 and f"{INDEX}: cannot use the index: database or disk is full" in done.stderr
        )
        assert (rls.folder / INDEX).read_bytes() == old and sorted(rls.folder.iterdir()) == names
    assert failures > 3


def restore_version_1(rls):
    restore(rls, empty=True)
    load(rls.folder / INDEX, "index-v1.sql")


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_an_upgrade_happens_wholly_or_not_at_all(rls, fault):
    restore_version_1(rls)
    old, cells = dump(rls.folder / INDEX), rls.table("breakdown")
    # The backup is renamed into place, and then the removal of the journal commits the upgrade.
    calls = list_calls(rls, "a.json")
    calls = calls[: calls.index("unlink", calls.index("rename")) + 1]
    half_written = 0
    for number in choose(calls):
        restore_version_1(rls)
        before = (rls.folder / INDEX).read_bytes()
        done = rls("rls-index", "a.json", env=faulty(rls, f"{fault} {number}"), status=None)
        assert done.returncode == -signal.SIGKILL if fault == "kill" else done.returncode in (0, 1)
        half_written += (rls.folder / INDEX).read_bytes() != before
        found = rls.table("breakdown", "--where", "env=Pong")
        assert found == cells, number
        backups = [dump(path) for path in rls.folder.glob(f"{INDEX}.bak.*")]
        assert backups in ([], [old]), number
        assert dump(rls.folder / INDEX) == old or (backups and "upgraded" in done.stderr), number
    assert half_written or fault == "full"


def test_no_room_to_sort_costs_only_the_large_trace(rls):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    (rls.folder / "large.json").write_bytes(gzip.compress(b"[" + b'{"ph":"X","ts":1,"dur":0},' * 50_000))
    words = ("rls-index", "--memory", "1", "large.json", "a.json")
    assert "large.json: cannot sort its events in" in rls(*words, status=1, preexec_fn=fill_disk).stderr
    assert runs(rls) == ["a", "old"]
    rls(*words)
    assert runs(rls) == ["a", "large", "old"]


@contextmanager
def started(rls, *words, env=None):
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen(words, cwd=rls.folder, env=rls.env | (env or {}), **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def stopped(rls, number, *words):
    """A writer that is held before that call, and must succeed once it is let go."""
    with started(rls, "rls-index", *words, env=faulty(rls, f"stop {number}")) as writer:
        assert os.waitid(os.P_PID, writer.pid, os.WSTOPPED | os.WEXITED).si_code == os.CLD_STOPPED
        yield writer
        writer.send_signal(signal.SIGCONT)
        assert writer.wait() == 0, writer.stderr.read()


def test_a_reader_sees_the_old_index_during_a_write(rls):
    with stopped(rls, 1, "a.json"):
        assert runs(rls) == ["old"]
    assert runs(rls) == ["a", "old"]


@pytest.mark.parametrize(
    ("words", "seen", "left"),
    [("a.json", ["a", "old"], ["a", "b", "old"]), ("--replace a.json", ["a"], ["a", "b"])],
    ids=["refresh", "replace"],
)
def test_others_wait_for_a_writer_that_is_about_to_commit(rls, words, seen, left):
    last = len(list_calls(rls, *words.split()))
    restore(rls)
    with (
        stopped(rls, last, *words.split()) as first,
        started(rls, "rls-index", "b.json", env=hasty(rls)) as second,
        started(rls, "rls-report", "--table", "runs") as reader,
    ):
        assert f"waiting for another process to finish with {INDEX}" in second.stderr.readline()
        first.send_signal(signal.SIGCONT)
        assert second.wait() == 0, second.stderr.read()
        read = [line.split(",")[0] for line in reader.stdout][1:]
        assert read in (seen, left) or (read == ["old"] and "--replace" in words)
    assert runs(rls) == left


def test_a_watcher_lets_go_of_an_index_that_was_replaced_while_it_waited(rls):
    last = len(list_calls(rls, "--replace", "a.json"))
    restore(rls)
    with (
        stopped(rls, last, "--replace", "a.json") as first,
        started(rls, "rls-index", "--watch", "--interval", "0.1", "b.json", env=hasty(rls)) as watcher,
    ):
        assert any("waiting for another process" in line for line in watcher.stderr)
        first.send_signal(signal.SIGCONT)
        while runs(rls) != ["a", "b"]:
            assert watcher.poll() is None
        watcher.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, watcher.pid, os.WSTOPPED)
        held = [os.readlink(entry) for entry in os.scandir(f"/proc/{watcher.pid}/fd")]
        assert not [path for path in held if path.endswith(f"{INDEX} (deleted)")]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_to_the_index_does_not_cost_the_writer_its_lock(rls, link):
    """Closing any descriptor of a file drops all of the process's locks on it."""
    save_trace(rls.folder / "out/c.json", [note("c", 0, 1)])
    link(rls.folder / INDEX, rls.folder / "out/latest.db")
    with (
        stopped(rls, 1, "out"),
        closing(sqlite3.connect(rls.folder / INDEX, timeout=0)) as db,
        pytest.raises(sqlite3.OperationalError, match="locked"),
    ):
        db.execute("BEGIN IMMEDIATE")
    assert "is the index being written" in rls("rls-index", "out/latest.db", status=1).stderr


def test_newer_versions_are_refused_by_name(rls):
    shutil.copy(rls.folder / INDEX, rls.folder / "theirs.db")
    with closing(sqlite3.connect(rls.folder / "theirs.db")) as db:
        db.execute("PRAGMA user_version = 7")
    save(rls.folder / "new/run.json", {"format": "rls-run", "version": 8, "rls_version": "9"})
    (rls.folder / "new/utilization_0.tsv").write_text("rls-utilization\t9\thost\n")
    errors = rls("rls-index", "theirs.db", "new", "a.json", status=1).stderr
    assert "theirs.db: is an index of format version 7" in errors
    assert "run.json: is in version 8 of the run record" in errors
    assert "utilization_0.tsv: is in version 9 of the sampler's format" in errors
    assert runs(rls) == ["a", "old"]
    for command in ("rls-plot breakdown --out a.png", "rls-export venn --out venn"):
        assert "format version 7" in rls(*command.split(), "--index", "theirs.db", status=1).stderr


def obey_permissions():
    """Root is otherwise above them."""
    drop_from_bounding_set, override, read_search = 24, 1, 2
    for capability in (override, read_search):
        ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)


@pytest.fixture
def ordinary(rls):
    """The options that run a command as a user to whom permissions apply."""
    (rls.folder / "probe").touch(0)
    if rls("cat", "probe", status=None, preexec_fn=obey_permissions).returncode == 0:
        pytest.skip("permissions do not apply to root")
    return {"preexec_fn": obey_permissions}


def test_what_may_not_be_read_is_named_and_its_runs_stay(rls, ordinary):
    for path in ("out/locked/c.json", "out/unsearchable/d.json", "private/run/e.json", "out/f.json"):
        save_trace(rls.folder / path, [note("x", 0, 1)])
    (rls.folder / "out/link").symlink_to("../private/run")
    rls("rls-index", "out")
    before = runs(rls)
    modes = {"out/locked": 0, "out/unsearchable": 0o400, "private": 0}
    for name, mode in modes.items():
        (rls.folder / name).chmod(mode)
    save_trace(rls.folder / "out/secret.json", [note("x", 0, 1)]).chmod(0)
    errors = rls("rls-index", "out", status=1, **ordinary).stderr
    for name in modes:
        (rls.folder / name).chmod(0o700)
    for cause in (
        "locked: cannot list",
        "d.json: cannot open",
        "link: cannot open",
        "secret.json: cannot open",
    ):
        assert f"{cause}: Permission denied" in errors
    assert runs(rls) == before and len(before) == 5


def test_a_reader_who_may_not_mend_the_index_is_told_so(rls, ordinary):
    kill_half_way(rls)
    (rls.folder / INDEX).chmod(0o444)
    assert "was killed while writing it" in rls("rls-report", status=1, **ordinary).stderr


def test_an_old_index_that_may_not_be_written_opens_in_every_command(rls, ordinary):
    folder = rls.folder / "archive"
    folder.mkdir()
    load(folder / INDEX, "index-v1.sql")
    (folder / INDEX).chmod(0o444)
    folder.chmod(0o555)
    index = ("--index", folder / INDEX)
    assert "ppo/Pong" in rls("rls-report", *index, **ordinary).stdout
    rls("rls-plot", "breakdown", "--out", "a.svg", *index, **ordinary)
    rls("rls-export", "venn", "--out", "venn", *index, **ordinary)
    rls("rls-index", "--dry-run", "a.json", *index, **ordinary)
    rls("rls-index", folder / INDEX, **ordinary)
    assert len(runs(rls)) == 3
    assert "cannot be upgraded" in rls("rls-index", "a.json", *index, status=1, **ordinary).stderr
    folder.chmod(0o755)


def test_loops_of_links_end(rls):
    for name, target in {"self": "self", "x": "y", "y": "x", "sub/up": "..", "sub/here": "."}.items():
        save_trace(rls.folder / "out/sub/c.json", [note("c", 0, 1)])
        (rls.folder / "out" / name).symlink_to(target)
    assert runs(rls, "out") == ["c"]
    assert "out/x: cannot open: Too many levels" in rls("rls-index", "out/x", status=1).stderr


def test_a_pipe_or_device_in_the_place_of_any_file_hangs_nothing(rls):
    trace = rls.folder / "out/config_time_breakdown/process/p/phase/q/category_events.trace_0.proto"
    trace.parent.mkdir(parents=True)
    trace.touch()
    (rls.folder / "out/cupti_overhead").mkdir()
    (rls.folder / "out/zero.json").symlink_to("/dev/zero")
    for name in ("pipe", "out/cupti_overhead/cupti_overhead.json"):
        os.mkfifo(rls.folder / name)
    assert "cupti_overhead.json: cannot read" in rls("rls-index", "out", status=1).stderr
    for command in (
        "rls-index --index pipe a.json",
        "rls-index --index pipe",
        "rls-report --index pipe",
        "rls-report pipe",
        "rls-report --json pipe",
        "rls-report --html r.html --template pipe",
        "rls-plot breakdown --out a.png --theme pipe",
    ):
        done = rls(*command.split(), status=None)
        assert done.returncode in (1, 2) and "pipe: " in done.stderr, command
