"""The extension in Python jobs of known behaviour: operations, the profile hook and whole jobs."""

import shutil
import signal
from collections import Counter

import pytest

HEAD = "import os, sys, threading, time, rlscope\nfrom rlscope import operation, _core\n"


def counts(rls, *keys, table="operations"):
    found = Counter()
    for row in rls.table(table, "out"):
        found[tuple(row[key] for key in keys) if len(keys) > 1 else row[keys[0]]] += int(row["count"])
    return dict(found)


def seconds(rls, operation):
    found = Counter()
    for row in rls.table("breakdown", "out"):
        if row["operation"] == operation:
            found[row["category"]] += float(row["seconds"])
    return found


def test_which_nested_operations_are_recorded(rls, run_python):
    run_python(
        HEAD
        + """
O = _core.Operation
step, weak = O("step", outermost=True), O("weak", weak=True)
with step, O("inner"), step, weak:
    assert _core.current_operation() == "inner"
with O("evaluation", absorb=True), step, O("inner"):
    pass
with weak:
    pass
"""
    )
    expected = [("", "step"), ("step", "inner"), ("", "evaluation"), ("", "weak")]
    assert counts(rls, "parent", "operation") == dict.fromkeys(expected, 1)


def test_a_decorated_function_behaves_as_before(rls, run_python):
    run_python(
        HEAD
        + """
import copy, inspect, pickle
operation = _core.Operation
@operation("call")
def divide(a, b=1):
    "Divides."
    return a / b
class Agent:
    @operation("call")
    def act(self): return self
    @operation("call")
    @classmethod
    def make(cls): return cls
agent = Agent()
assert (divide(6, b=2), agent.act(), agent.make(), Agent.act(agent)) == (3, agent, Agent, agent)
assert (divide.__name__, divide.__doc__, str(inspect.signature(divide))) == ("divide", "Divides.", "(a, b=1)")
assert pickle.loads(pickle.dumps(divide)) is copy.deepcopy(divide) is divide
assert pickle.loads(pickle.dumps(operation("call")(abs)))(-2) == 2
try:
    divide(1, 0)
except ZeroDivisionError:
    assert _core.current_operation() is None
"""
    )
    assert counts(rls, "parent", "operation") == {("", "call"): 6}


@pytest.mark.parametrize("mode", ["sample", "trace"])
def test_each_task_has_its_own_stack(rls, run_python, mode):
    script = """
import asyncio
@operation("episode")
async def episode(number):
    for _ in range(3):
        with operation("ask"):
            await asyncio.sleep(0.01 + number / 1000)
async def main():
    await asyncio.gather(*map(episode, range(20)))
with operation("train"):
    asyncio.run(main())
"""
    run_python(HEAD + script, mode)
    assert counts(rls, "parent", "operation") == {
        ("", "train"): 1,
        ("train", "episode"): 20,
        ("episode", "ask"): 60,
    }
    asked = sum(float(row["seconds"]) for row in rls.table("operations", "out") if row["operation"] == "ask")
    assert asked >= 3 * sum(0.01 + number / 1000 for number in range(20))
    assert set(counts(rls, "kind", table="problems")) <= {"hook-blind"}


def test_thousands_of_tasks_are_open_at_once(rls, run_python):
    script = """
import asyncio
async def request(everyone):
    with operation("request"):
        await everyone.wait()
async def main():
    everyone = asyncio.Event()
    asyncio.get_running_loop().call_later(0.7, everyone.set)
    await asyncio.gather(*(request(everyone) for _ in range(50_000)))
asyncio.run(main())
"""
    run_python(HEAD + script)
    assert counts(rls, "parent", "operation") == {("", "request"): 50_000}
    assert not rls.table("problems", "out")


def test_no_exception_of_a_signal_handler_is_lost_in_a_task(run_python):
    script = """
import asyncio, signal
def expire(*_):
    raise TimeoutError
async def main():
    signal.signal(signal.SIGALRM, expire)
    for _ in range(100):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.001)
            end = time.monotonic() + 10
            while time.monotonic() < end:
                with operation("step"):
                    pass
        except TimeoutError:
            continue
        sys.exit("lost")
asyncio.run(main())
"""
    run_python(HEAD + script)


def test_each_greenlet_has_its_own_stack(rls, run_python):
    script = """
from greenlet import greenlet, getcurrent
main = getcurrent()
def loop(name):
    for _ in range(10):
        with operation(name):
            main.switch()
            with operation(name + " inner"):
                main.switch()
others = [greenlet(lambda name=name: loop(name)) for name in ("a", "b")]
while not others[0].dead:
    with operation("main"):
        for other in others:
            other.switch()
"""
    run_python(HEAD + script)
    inner = {(name, f"{name} inner"): 10 for name in "ab"}
    assert counts(rls, "parent", "operation") == {("", "a"): 10, ("", "b"): 10, ("", "main"): 21} | inner
    assert not rls.table("problems", "out")


def test_threads_that_follow_each_other_share_a_row(rls, run_python):
    script = """
def serve():
    with operation("request"):
        pass
for _ in range(3000):
    (thread := threading.Thread(target=serve)).start()
    thread.join()
"""
    run_python(HEAD + script)
    # A thread has not quite ended when join() returns, so the next may get another track.
    found = counts(rls, "thread")
    assert sum(found.values()) == 3000 and len(found) < 50


def test_the_guarded_functions_look_as_before(rls, python, run_python):
    script = """
import _signal, inspect, os, pickle, posix, sys
for function in (os._exit, _signal.signal, os.execve):
    print(function, function.__self__, function.__doc__, inspect.signature(function), pickle.dumps(function))
print(os._exit is posix._exit, os.execve in os.supports_fd, "threading" in sys.modules)
print(*(line for line in open("/proc/self/status") if line.startswith("Threads")))
try:
    os._exit("no status")
except TypeError as error:
    print(error)
"""
    assert run_python(script, "trace").stdout == rls(*python, "-c", script).stdout


def test_the_hook_counts_each_change_of_category(rls, run_python):
    script = """
import numpy
def fail():
    yield numpy.zeros(3)
    numpy.zeros(-1)
def work():
    with operation("plain"):
        for _ in range(100):
            len([]), numpy.zeros(3)
    with operation("raising"):
        for _ in range(10):
            try:
                list(fail())
            except ValueError:
                pass
    with operation("callback"):
        numpy.fromiter((n for n in range(5)), float)
    with operation("env", "Simulator"):
        numpy.zeros(3), time.sleep(0.05)
work()
thread = threading.Thread(target=work)
thread.start()
thread.join()
"""
    run_python(HEAD + script, "trace")
    found = counts(rls, "operation", "to_category", table="transitions")
    assert [found[name, "Native"] for name in ("plain", "raising", "callback")] == [2 * 100, 2 * 20, 2 * 7]
    env = seconds(rls, "env")
    assert env["Blocked"] >= 0.1 and env["Simulator"] > 0 and "Native" not in env
    assert counts(rls, "kind", table="problems") == {"hook-blind": 1}
    shutil.copytree(rls.folder / "out", rls.folder / "again")
    for command in ("rls-report", "rls-index"):
        done = rls(command, "--strict", "out", "again")
        assert " ".join((done.stdout + done.stderr).split()).count("mode trace sees only") == 1


def test_the_hook_starts_in_the_middle_of_running_threads_and_can_start_again(rls, python):
    script = """
def wait():
    go.wait()
    with operation("early"):
        time.sleep(0.05)
for repetition in (1, 2):
    go = threading.Event()
    (thread := threading.Thread(target=wait)).start()
    with (lambda: rlscope.record("out", mode="trace", repetition=repetition))():
        go.set()
        thread.join()
    assert sys.getprofile() is None
"""
    rls(*python, "-c", HEAD + script, env={"PYTHONPATH": str(rls.bin.parent / "python")})
    assert counts(rls, "repetition", "operation") == {("1", "early"): 1, ("2", "early"): 1}
    assert seconds(rls, "early")["Blocked"] >= 0.1


def test_losing_the_hook_is_a_problem(rls, run_python):
    run_python(HEAD + "sys.setprofile(lambda *_: None)", "trace")
    assert "hook-replaced" in counts(rls, "kind", table="problems")


POOL = """
import multiprocessing
def work(count):
    for _ in range(count):
        with operation("work"):
            pass
if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    with operation("parent", absorb=True):
        workers = [context.Process(target=work, args=(count,)) for count in (1, 2, 3, 4)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_are_named_in_the_order_of_their_starts(rls, python, method):
    (rls.folder / "job.py").write_text(HEAD + POOL)
    rls("rls-prof", "-q", "-o", "out", *python, "job.py", method)
    workers = {(f"worker {number}", "work"): number for number in (1, 2, 3, 4)}
    assert counts(rls, "process", "operation") == {("main", "parent"): 1} | workers
    assert len({row["process"] for row in rls.table("runs", "out")}) == 5
    assert not rls.table("problems", "out")


def test_ranks_and_their_workers(rls, python):
    (rls.folder / "job.py").write_text(HEAD + POOL)
    launch = 'for rank in 1 0; do RANK=$rank WORLD_SIZE=2 "$@" job.py spawn & done; wait'
    rls("rls-prof", "-q", "-o", "out", "sh", "-c", launch, "sh", *python)
    workers = {f"rank {rank} worker {number}": number for rank in (0, 1) for number in (1, 2, 3, 4)}
    assert counts(rls, "process") == {"rank 0": 1, "rank 1": 1} | workers


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os._exit(7)", 7),
        ("os.kill(os.getpid(), 15); time.sleep(60)", -signal.SIGTERM),
        ("os.kill(os.getpid(), 2); time.sleep(60)", -signal.SIGINT),
        ("os.kill(os.getpid(), 9)", -signal.SIGKILL),
        ("os.execvp('true', ['true'])", 0),
        ("os.execv(sys.executable, [sys.executable, '-c', 'pass'])", 0),
    ],
)
def test_what_was_recorded_survives(rls, run_python, ending, status):
    run_python(HEAD + f"for _ in range(5):\n with operation('step'): pass\n{ending}", status=status)
    assert counts(rls, "process", "operation") == {("main", "step"): 5}
    assert {row["process"] for row in rls.table("runs", "out")} == {"main"}
    assert set(counts(rls, "kind", table="problems")) <= {"failed-run"}


@pytest.mark.parametrize("mode", ["sample", "trace"])
def test_a_window_opens_inside_an_operation(rls, python, mode):
    script = """
with operation("before"):
    pass
with operation("long"):
    while _core.mode():
        with operation("step"):
            time.sleep(0.01)
"""
    window = ["--delay", "3", "--duration", "1"]
    rls("rls-prof", "-q", "-o", "out", "--mode", mode, *window, *python, "-c", HEAD + script)
    training = [row for row in rls.table("runs", "out") if row["phase"] == "training"]
    assert 0 < float(training[0]["wall_seconds"]) <= 1
    assert counts(rls, "parent", "operation")["long", "step"] <= 101
    assert seconds(rls, "step").most_common(1)[0][0] == "Blocked"


def test_a_window_opens_in_a_script_without_operations(rls, python):
    script = (
        "import time\nend = time.time() + 2\nwhile time.time() < end: sum(range(10000)), time.sleep(0.001)"
    )
    rls("rls-prof", "-q", "-o", "out", "--mode", "trace", "--delay", "0.5", *python, "-c", script)
    assert seconds(rls, "(none)")["Blocked"] > 0


def test_a_problem_from_before_the_window_is_kept(rls, python):
    script = """
for number in range(70_000):
    _core.Operation(f"step {number}")
rlscope.set_phase("late")
time.sleep(max(int(os.environ["RLS_RECORD_WINDOW_START_NS"]) / 1e9 + 0.1 - time.time(), 0))
"""
    rls("rls-prof", "-q", "-o", "out", "--delay", "2", *python, "-c", HEAD + script)
    assert counts(rls, "kind", table="problems")["too-many-names"] > 4000


def test_torchrun_with_data_loader_workers(rls, python_with_torch):
    script = """
import torch
for _ in torch.utils.data.DataLoader(range(8), num_workers=2, collate_fn=_core.Operation("collate")(list)):
    pass
"""
    (rls.folder / "job.py").write_text(HEAD + script)
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    rls("rls-prof", "-q", "-o", "out", *python_with_torch, *launch, "job.py")
    found = counts(rls, "operation", "process")
    workers = {process: count for (name, process), count in found.items() if name == "collate"}
    assert workers == {f"rank {rank} worker {number}": 4 for rank in (0, 1) for number in (1, 2)}
