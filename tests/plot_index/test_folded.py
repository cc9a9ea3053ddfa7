"""Folded stacks of py-spy, austin and Python 3.15."""

import gzip
import shutil
import sys
from pathlib import Path

import pytest
from protos import write
from traces import cells, total_by

SB3 = "stable_baselines3/common"
LEARN = f"<module> (train.py:9);learn ({SB3}/on_policy_algorithm.py:324)"
ROLLOUT = f"{LEARN};collect_rollouts ({SB3}/on_policy_algorithm.py:218)"
STEP = f"{ROLLOUT};step ({SB3}/vec_env/base_vec_env.py:222);step (my env (v2).py:10)"
PY_SPY = f"""\
{STEP};deepcopy (copy.py:146) 30
{ROLLOUT} 10
{LEARN};train (stable_baselines3/ppo/ppo.py:275);backward (torch/_tensor.py:623) 25
 5
<module> (train.py:11);join (threading.py:1112) 10
{STEP};deepcopy (copy.py:146) 20
"""
PY_SPY_CELLS = {
    ("simulation", "Simulator", "CPU"): 500_000,
    ("rollout", "Python", "CPU"): 100_000,
    ("update", "Backend", "CPU"): 250_000,
    ("(none)", "Untraced", "Unknown"): 50_000,
    ("(none)", "Blocked", "Idle"): 100_000,
}


def table(rls, name, content, file="p.txt"):
    write(rls.folder / file, content if isinstance(content, bytes) else content.encode())
    return rls.table(name, file)


def problems(rls, file="p.txt"):
    return [(row["kind"], row["place"]) for row in rls.table("problems", file)]


def test_py_spy_gets_operations_lines_and_waits(rls):
    assert cells(table(rls, "breakdown", PY_SPY)) == PY_SPY_CELLS
    top = rls.table("hotspots", "p.txt")[0]
    assert [top[key] for key in ("operation", "file", "line", "callee", "samples")] == [
        *("simulation", "my env (v2).py", "10", "copy.deepcopy", "50")
    ]
    assert total_by(rls.table("waits", "p.txt"), "cause") == {"lock": 100_000}
    operations = rls.table("operations", "p.txt")
    assert total_by(operations, "operation", "parent", "count") == {
        ("rollout", "", ""): 600_000,
        ("simulation", "rollout", ""): 500_000,
        ("update", "", ""): 250_000,
    }
    assert total_by(rls.table("functions", "p.txt"), "function")["step (my env (v2).py)"] == 500_000


@pytest.mark.parametrize(
    "content",
    [
        PY_SPY.replace("\n", "\r\n").encode(),
        PY_SPY.replace("\n", "\r").encode(),
        PY_SPY.encode("utf-8-sig"),
        PY_SPY.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + PY_SPY.encode("utf-16-be"),
        PY_SPY.replace("\n", "  \n\n").rstrip().encode(),
        gzip.compress(PY_SPY.encode(), mtime=0),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "utf-16-be", "spaces", "gzip"],
)
def test_how_the_text_is_saved_changes_nothing(rls, content):
    assert cells(table(rls, "breakdown", content)) == PY_SPY_CELLS
    assert problems(rls) == [("assumed-rate", "")]


def test_a_stated_rate_gives_the_seconds(rls):
    assert total_by(table(rls, "runs", "# rate: 250 Hz\n" + PY_SPY), "format", value="wall_seconds") == {
        "folded": 400_000
    }
    assert problems(rls) == []


def test_commands_and_thread_names_may_hold_the_separator(rls):
    parent = 'process 7:"python /job/train.py"'
    child = 'process 8:"python -c from m import f; f("a");g() --multiprocessing-fork"'
    rows = table(
        rls,
        "stacks",
        f"{parent};thread (0x7F): MainThread;{ROLLOUT} 3\n"
        f"{parent};thread (9): a; b;_bootstrap (threading.py:1);log (train.py:2) 4\n"
        f"{parent};{child};thread (8);step (gymnasium/core.py:5) 200\n"
        f"{parent};{child} 1\n",
    )
    assert total_by(rows, "process", "thread", "lead", "stack") == {
        ("process 7", "MainThread", "true", ROLLOUT): 30_000,
        ("process 7", "a; b", "false", "_bootstrap (threading.py:1);log (train.py:2)"): 40_000,
        ("process 8", "thread 8", "true", "step (gymnasium/core.py:5)"): 2_000_000,
        ("process 8", "", "false", ""): 10_000,
    }
    runs = rls.table("runs", "p.txt")
    assert [(row["role"], row["title"]) for row in runs] == [("driver", "train.py"), ("worker", "train.py")]


def test_threads_that_are_not_named_do_not_lengthen_the_run(rls):
    text = "<module> (a.py:1) 10\nThread._bootstrap (threading.py:9);poll (a.py:5) 30\n"
    assert cells(table(rls, "breakdown", text)) == {("(none)", "Python", "CPU"): 100_000}


def test_a_worker_thread_leads_if_the_main_one_only_waits(rls):
    text = "<module> (a.py:1);join (threading.py:2) 40\n_bootstrap (threading.py:9);work (a.py:5) 30\n"
    assert cells(table(rls, "breakdown", text)) == {("(none)", "Python", "CPU"): 300_000}


def test_native_frames(rls):
    root = "0x7fdba1bd824a (libc.so.6);<module> (a.py:1)"
    text = (
        f"{root};clock_nanosleep (libc.so.6);0x7fd1 (libc.so.6) 1\n"
        f"{root};at::mm (libtorch_cpu.so);sgemm (libmkl.so.2) 2\n"
        f"{root};dot (multiarray.c:12) 3\n"
    )
    assert total_by(table(rls, "stacks", text), "category", "wait") == {
        ("Blocked", "sleep"): 10_000,
        ("Backend", ""): 20_000,
        ("Native", ""): 30_000,
    }


AUSTIN = "# austin: 3.7.0\n# interval: 100\n# mode: {}\n\n{}\n# duration: 1000\n"


@pytest.mark.parametrize("thread", ["T0:12", "T12"])
def test_austin_counts_microseconds(rls, thread):
    at = f"P12;{thread};C:\\job\\a.py:<module>:3"
    lines = f"{at} 300\n{at};:GC: 200\nP12;{thread} 50\nP12;{thread};:INVALID: 25\n{at} 100\n"
    rows = table(rls, "stacks", AUSTIN.format("wall", lines))
    assert total_by(rows, "process", "category", "stack") == {
        ("main", "Python", "<module> (C:\\job\\a.py:3)"): 400,
        ("main", "GC", "<module> (C:\\job\\a.py:3);(garbage collection)"): 200,
        ("main", "Untraced", ""): 400,
    }
    assert problems(rls) == [("unreadable-stack", "line 8")]


def test_austins_full_mode_says_when_a_thread_is_idle(rls):
    lines = "P1;T0:1;/a.py:f:3 600,0,-4096\nP1;T0:1;/a.py:f:4 400,1,0\n"
    assert cells(table(rls, "breakdown", AUSTIN.format("full", lines))) == {
        ("(none)", "Python", "CPU"): 600,
        ("(none)", "Blocked", "Idle"): 400,
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (AUSTIN.format("memory", "P1;T0:1;/a.py:f:3 4096\n").encode(), "holds bytes and no times"),
        (b"MOJ\x03\x01austin\x003.7.0\x00", "convert it with mojo2austin"),
        (AUSTIN.format("wall", "").encode(), "the profile is empty"),
        (b"f (a.py:1) 4000000000000\n" * 2, "more than 145 years"),
    ],
)
def test_what_cannot_be_read_is_named(rls, content, cause):
    write(rls.folder / "p.austin", content)
    said = rls("rls-report", "p.austin", status=1).stderr
    assert "p.austin: " in said and cause in said


def test_python_3_15(rls):
    text = "tid:77;job.py:<module>:9;on_policy_algorithm.py:OnPolicyAlgorithm.collect_rollouts:2;<GC> 3\n"
    assert total_by(table(rls, "stacks", text), "thread", "operation", "category") == {
        ("thread 77", "rollout", "GC"): 30_000
    }


def test_bad_lines_cost_only_themselves(rls):
    text = "# rate: 100\n" + PY_SPY + "f (a.py:1) -3\nf (a.py:1);g (a"
    assert cells(table(rls, "breakdown", text)) == PY_SPY_CELLS
    assert problems(rls) == [("damaged-record", "line 8"), ("cut-off", "line 9")]


def test_the_first_stack_may_be_longer_than_what_is_looked_at(rls):
    stack = ";".join(f"function_{n} (some/folder/file.py:{n + 1})" for n in range(400))
    assert [row["stack"] for row in table(rls, "stacks", f"{stack} 1\n")] == [stack]


def test_plain_names_say_nothing_of_the_work(rls):
    text = "main;parse;next 2\nmain;run 1\n"
    assert total_by(table(rls, "stacks", text), "stack", "category") == {
        ("main;parse;next", "Untraced"): 20_000,
        ("main;run", "Untraced"): 10_000,
    }


@pytest.mark.parametrize(
    "text",
    [
        "epoch 1; loss 3\nepoch 2; loss 2\n",
        "INFO;step 1\nINFO;step 2\n",
        "ppo;baseline 120\nppo;profiled 150\n",
        "2026-01-01 12:00:01 INFO reached step (train.py:10) 5\n",
        "train.py:10: step 5\ntrain.py:10: step 6\n",
        "train.py 120\nmodel.py 80\n",
        "libfoo.so 120\nlibbar.so 80\n",
        "name;count\na;1\nb;2\n",
        "# rate: 100\nalpha 1\nbeta 2\n",
        "MOJITO 2\nLIME 1\n",
        "loading\nstarting\nwaiting\nmain (a.py:1) 2\ndone\n",
    ],
)
def test_other_text_is_passed_over(rls, text):
    write(rls.folder / "logs/out.log", text.encode())
    said = rls("rls-report", "logs", status=1).stderr
    assert "found no run" in said and "out.log" not in said


JOB = """\
import time
def spin(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end: pass
spin(0.5)
spin(1.5)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        ["py-spy", "record", "--idle", "--format", "raw", "--threads", "--subprocesses", "-o", "out", "--"],
        ["py-spy", "record", "--idle", "--format", "speedscope", "--subprocesses", "-o", "out", "--"],
        ["austin", "--interval", "5ms", "-o", "out"],
    ],
    ids=["raw", "speedscope", "austin"],
)
def test_fresh_recordings(rls, words):
    tool = shutil.which(words[0], path=f"{Path(sys.executable).parent}:{rls.env['PATH']}")
    if not tool:
        pytest.skip(f"needs {words[0]}")
    (rls.folder / "job.py").write_text(JOB)
    # Either tool may report the end of the job as an error.
    rls("sh", "-c", f'"$@" {sys.executable!r} job.py', "sh", tool, *words[1:], status=None)
    rows = [row for row in rls.table("stacks", "out") if "spin" in row["stack"]]
    short, long = (
        sum(float(row["seconds"]) for row in rows if f"job.py:{n});" in row["stack"]) for n in (5, 6)
    )
    assert long / (short + long) == pytest.approx(0.75, abs=0.1)
    assert short + long == pytest.approx(2, abs=0.5)
