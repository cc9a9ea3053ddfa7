"""Mode sample, in jobs that measure themselves."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from sampled import ONE_THREAD, cells, shares

HERE = Path(__file__).parent
BURN = """
import os, signal, threading, time, rlscope
def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(20000))
"""


@pytest.mark.slow
def test_a_settled_job_gets_fewer_and_heavier_samples_until_it_waits(rls, run_python):
    run_python(
        BURN
        + """
with rlscope.operation("old"):
    burn(2.5)
    with rlscope.category("Late"):
        burn(4)
    for _ in range(75):
        time.sleep(0.02)
    with rlscope.category("Woken"):
        burn(0.3)
    burn(1)
with rlscope.operation("new"):
    burn(2)
"""
    )
    samples, seconds = cells(rls, "old", "samples"), cells(rls, "old")
    assert samples["Python"] > 3.5 * 50 + 100 and 4 * 20 < samples["Late"] < 4 * 70
    assert 3.4 < seconds["Late"] < 4.6  # under 3 if all samples weighed the same
    assert samples["Woken"] > 0.3 * 100
    assert 2 * 20 < cells(rls, "new", "samples")["Python"] < 2 * 70


@pytest.mark.slow
def test_a_thread_with_very_many_operations_gets_half_the_samples_while_they_last(rls, run_python):
    script = """
def work(name, seconds, block):
    end = time.thread_time() + seconds
    with rlscope.category(name):
        while time.thread_time() < end:  # seldom, as reading it gives the core away between two ticks
            for _ in range(2000):
                with block:
                    sum(range(2000))
work("Early", 3, rlscope.operation("short"))
work("Dense", 4, rlscope.operation("short"))
with rlscope.operation("long"):
    work("Between", 1, contextlib.nullcontext())
    work("Sparse", 4, contextlib.nullcontext())
"""
    run_python("import contextlib, time, rlscope" + script)
    samples, seconds = cells(rls, "short", "samples"), cells(rls, "short")
    assert samples["Early"] > 200 and 4 * 10 < samples["Dense"] < 4 * 32
    assert seconds["Dense"] / seconds["Early"] == pytest.approx(4 / 3, rel=0.25)
    assert cells(rls, "long", "samples")["Sparse"] > 1.4 * samples["Dense"]


@pytest.mark.slow
def test_neither_a_crowded_core_nor_one_long_wait_brings_back_the_full_rate(rls, run_python):
    run_python(
        BURN
        + """
import subprocess
with rlscope.operation("work"):
    burn(3)
    time.sleep(1.2)
    with rlscope.category("Rested"):
        burn(0.5)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    rival = subprocess.Popen(["sh", "-c", "while kill -0 $PPID; do :; done"])
    with rlscope.category("Crowded"):
        end = time.thread_time() + 2
        while time.thread_time() < end:  # seldom, as reading it gives the core away between two ticks
            sum(range(2_000_000))
            time.sleep(0.0001)
    rival.kill()
"""
    )
    samples = cells(rls, "work", "samples")
    assert 0.5 * 10 < samples["Rested"] < 0.5 * 80 and 2 * 10 < samples["Crowded"] < 2 * 150


@pytest.mark.slow
def test_the_rate_can_be_fixed(rls, run_python):
    run_python(BURN + "with rlscope.operation('a'): burn(2)", env={"RLS_SAMPLE_HZ": "25"})
    assert 2 * 10 < cells(rls, "a", "samples")["Python"] < 2 * 50
    assert cells(rls, "a")["Python"] == pytest.approx(2, abs=0.2)


@pytest.mark.slow
def test_a_sample_near_the_end_of_a_phase_keeps_its_weight(rls, run_python):
    script = """
for _ in range(40):
    rlscope.set_phase("a")
    with rlscope.operation("both"):
        for name in ("First", "Second"):
            with rlscope.category(name):
                burn(0.04)
    rlscope.set_phase("b")
"""
    run_python(BURN + script, env={"RLS_SAMPLE_HZ": "10"})
    samples, seconds = cells(rls, "both", "samples"), cells(rls, "both")
    assert seconds["First"] / samples["First"] == pytest.approx(
        seconds["Second"] / samples["Second"], rel=0.15
    )


@pytest.mark.parametrize("rate", ["0", "1000", "50Hz"])
def test_an_impossible_rate_is_named_and_ignored(rls, run_python, rate):
    done = run_python(BURN + "with rlscope.operation('a'): burn(0.2)", env={"RLS_SAMPLE_HZ": rate})
    assert f"RLS_SAMPLE_HZ={rate} is ignored; give a whole number from 1 to 250" in done.stderr
    assert cells(rls, "a", "samples")["Python"] > 10


@pytest.mark.skipif(
    os.environ.get("RLS_SANITIZE") == "1", reason="AddressSanitizer's free() takes a tenth of the time"
)
def test_numpy_and_pytorch_are_told_apart_in_one_blas(rls, python_with_torch):
    script = """
import time, numpy, torch, rlscope
torch.set_num_threads(1)
matrices, end = {"numpy": numpy.ones((150, 150)), "torch": torch.ones(200, 200)}, time.thread_time() + 4
while time.thread_time() < end:
    for name, a in matrices.items():
        with rlscope.operation(name):
            a @ a
"""
    rls("rls-prof", "-q", "-o", "out", *python_with_torch, "-c", script, env=ONE_THREAD)
    numpy, torch = cells(rls, "numpy"), cells(rls, "torch")
    assert numpy["Native"] > 10 * numpy["Backend"]
    assert torch["Backend"] > 10 * torch["Native"]


def test_python_in_an_environment_is_simulator_and_its_waits_are_blocked(rls, run_python):
    run_python(BURN + "with rlscope.operation('step', 'Simulator'): burn(0.2); time.sleep(0.2)")
    found = cells(rls, "step")
    assert set(found) == {"Simulator", "Blocked"}
    assert found["Simulator"] == pytest.approx(0.2, abs=0.02)
    assert found["Blocked"] > 0.195


@pytest.mark.slow
def test_work_of_other_threads_counts_while_the_lead_waits(rls, run_python):
    run_python(
        BURN
        + """
with rlscope.operation("wait"):
    thread = threading.Thread(target=burn, args=(1.5,))
    thread.start()
    thread.join()
"""
    )
    assert 1 < cells(rls, "wait")["Python"] < 1.6


@pytest.mark.skipif(
    os.environ.get("RLS_SANITIZE") == "1", reason="AddressSanitizer starts every thread itself"
)
def test_spinning_is_not_work(rls, python_with_torch):
    script = """
import time, torch, rlscope
torch.set_num_threads(2)
torch.ones(1 << 20).sum()
before = time.process_time()
while time.process_time() < before + 0.5:
    torch.ones(1 << 20).sum()
    with rlscope.operation("sleep"):
        time.sleep(0.2)
"""
    rls("rls-prof", "-q", "-o", "out", *python_with_torch, "-c", script, env={"OMP_WAIT_POLICY": "active"})
    assert shares(cells(rls, "sleep"))["Blocked"] > 95


def test_threads_from_before_and_after_the_start_are_sampled(rls, python):
    script = (
        BURN
        + """
def act(name):
    go.wait()
    with turn, rlscope.operation(name):
        burn(0.3)
go, turn = threading.Event(), threading.Lock()
threads = [threading.Thread(target=act, args=(name,)) for name in ("early", "late")]
threads[0].start()
with rlscope.record("out"):
    threads[1].start()
    go.set()
    for thread in threads:
        thread.join()
"""
    )
    rls(*python, "-c", script, env={"PYTHONPATH": str(rls.bin.parent / "python")})
    for name in ("early", "late"):
        assert cells(rls, name)["Python"] == pytest.approx(0.3, abs=0.05)


def test_the_jobs_signals_and_timers_are_its_own(rls, run_python):
    done = run_python(
        BURN
        + """
got = []
for number in (signal.SIGPROF, signal.SIGALRM, signal.SIGURG, signal.SIGRTMAX - 1):
    assert signal.signal(number, lambda number, _: got.append(signal.Signals(number).name)) == signal.SIG_DFL
assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
signal.setitimer(signal.ITIMER_PROF, 0.05)
signal.setitimer(signal.ITIMER_REAL, 0.05)
with rlscope.operation("work"):
    burn(0.3)
print(sorted(got))
"""
    )
    assert done.stdout == "['SIGALRM', 'SIGPROF']\n"
    assert cells(rls, "work")["Python"] == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize(
    ("kind", "obstacle"),
    [
        (
            "signal-taken",
            "for n in (signal.SIGURG, *range(signal.SIGRTMIN, signal.SIGRTMAX + 1)): signal.signal(n, print)",
        ),
        (
            "unsampled-threads",
            "import resource; resource.setrlimit(resource.RLIMIT_SIGPENDING, (0, 0))",
        ),
    ],
)
def test_work_that_cannot_be_sampled_is_untraced_and_the_cause_is_named(rls, run_python, kind, obstacle):
    script = """
def work():
    with rlscope.operation("work"):
        burn(0.3)
thread = threading.Thread(target=work)
thread.start()
thread.join()
"""
    assert run_python(BURN + obstacle + script).stdout == ""
    assert [row["kind"] for row in rls.table("problems", "out")] == [kind]
    assert set(cells(rls, "work")) <= {"Untraced", "Blocked"}
    assert sum(cells(rls, "work").values()) >= 0.3


def test_a_handler_that_c_code_sets_gets_one_signal_at_most_and_sampling_goes_on(rls, record):
    assert int(record("own-signal", mode="sample").stdout) <= 1
    assert cells(rls, "work", "samples")["Native"] > 50
    assert not rls.table("problems", "out")


@pytest.mark.slow
def test_a_thread_that_gets_no_signal_counts_for_its_library_in_the_right_operation(rls, record):
    record("pool", 75, mode="sample")
    starter = "Native" if os.environ.get("RLS_SANITIZE") == "1" else "Backend"  # the sanitizer starts threads
    assert cells(rls, "dispatch")[starter] == pytest.approx(75 * 0.02, rel=0.15)
    assert shares(cells(rls, "nap"))["Blocked"] > 90


@pytest.mark.slow
def test_the_work_of_xlas_pool_is_backend(rls, run_python):
    if os.environ.get("RLS_SANITIZE") == "1":
        pytest.skip("JAX is too slow under the sanitizers")
    script = """
import time, jax, jax.numpy as jnp, rlscope
@jax.jit
def multiply(a):
    return jax.lax.fori_loop(0, 20, lambda _, b: jnp.tanh(b @ a), a)
matrix, pool_seconds = jnp.ones((256, 256)), 0
multiply(matrix).block_until_ready()
while pool_seconds < 2:
    before = time.process_time() - time.thread_time()
    with rlscope.operation("update"):
        multiply(matrix).block_until_ready()
    pool_seconds += time.process_time() - time.thread_time() - before
    with rlscope.operation("nap"):
        time.sleep(0.02)
"""
    run_python(script)
    update = sum((cells(rls, name) for name in ("update", "multiply", "wait for multiply")), Counter())
    assert update["Backend"] > 0.8 and update["Backend"] > 10 * (update["Native"] + update["Python"])
    assert shares(cells(rls, "nap"))["Blocked"] > 85


@pytest.mark.slow
def test_time_without_samples_is_untraced(rls, run_python):
    script = """
with rlscope.operation("work"):
    burn(0.2)
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGURG})
    burn(3)
"""
    run_python(BURN + script)
    assert cells(rls, "work")["Untraced"] > 2
    assert [row["kind"] for row in rls.table("problems", "out")] == ["unsampled-time"]


def test_short_waits_land_in_their_own_operation(rls, run_python):
    script = """
for _ in range(300):
    with rlscope.operation("work"):
        burn(0.003)
    with rlscope.operation("wait"):
        time.sleep(0.001)
"""
    run_python(BURN + script)
    assert cells(rls, "wait")["Blocked"] > 0.28


@pytest.mark.slow
def test_a_settled_job_still_places_short_waits_that_are_rare(rls, run_python):
    script = """
with rlscope.operation("work"):
    burn(3)
for _ in range(40):
    with rlscope.operation("work"):
        burn(0.06)
    with rlscope.operation("wait"):
        time.sleep(0.002)
"""
    run_python(BURN + script)
    assert cells(rls, "wait")["Blocked"] > 35 * 0.002


def test_a_second_recording_is_sampled_from_its_start(rls, python):
    script = "for number in (1, 2):\n with rlscope.record(f'out{number}'): burn(0.3)"
    rls(*python, "-c", BURN + script, env={"PYTHONPATH": str(rls.bin.parent / "python")})
    (rls.folder / "out2").rename(rls.folder / "out")
    assert cells(rls, "(none)")["Python"] > 0.25


def test_a_rate_that_is_ignored_is_named_before_a_window_too(rls, python):
    words = ["rls-prof", "-q", "-o", "out", "--delay", "0.2", *python, "-c", BURN + "burn(0.4)"]
    assert "RLS_SAMPLE_HZ=0 is ignored" in rls(*words, env={"RLS_SAMPLE_HZ": "0"}).stderr


@pytest.mark.skipif(os.environ.get("RLS_SANITIZE") == "1", reason="AddressSanitizer needs larger stacks")
@pytest.mark.slow
def test_nothing_is_written_below_a_stack_pointer_in_the_heap(rls):
    done = rls("rls-prof", "-q", "-o", "out", rls.bin.parent / "tests" / "small-stacks")
    assert done.stdout == "0 and 0 bytes overwritten\n"
    assert cells(rls, "fibers", "samples")["Native"] > 50


def test_a_c_program_keeps_its_own_categories(rls, record):
    record("loop", 20, mode="sample")
    assert max(cells(rls, "rollout").items(), key=lambda cell: cell[1])[0] == "Simulator"
    assert not rls.table("problems", "out")


@pytest.mark.skipif(
    os.environ.get("RLS_SANITIZE") == "1", reason="AddressSanitizer can deadlock in such forks"
)
@pytest.mark.parametrize("interpreter", ["python", "python_with_torch"])
@pytest.mark.slow
def test_a_short_soak(rls, request, interpreter):
    assert shutil.which("c++"), "install g++"
    command = ["rls-prof", "-q", "-o", "out", *request.getfixturevalue(interpreter), HERE / "soak.py", 3]
    rounds = json.loads(rls(*command, stdin=subprocess.DEVNULL).stdout)
    counts = Counter()
    for row in rls.table("operations", "out"):
        counts[row["operation"]] += int(row["count"])
    assert {name: counts[name] for name in rounds} == rounds
    assert counts["compute"] == rounds["fork"] + 3 * rounds["spawn_threads"]
