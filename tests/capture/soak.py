"""Keeps the recorder busy with all that has crashed or hung profilers: the thread pools of PyTorch, oneDNN
and XLA, fibers with small stacks, threads that come and go, dlopen and dlclose, C++ exceptions and forks.

    rls-prof -o out python tests/capture/soak.py [SECONDS] [--kill-collector SECONDS]

PyTorch and JAX are left out where they are not installed; build/foreign/venv has both. Needs a C++ compiler.
Prints the rounds of each activity, and exits with 1 if any gets a wrong result or makes no progress for two
minutes.
"""

import argparse
import contextlib
import ctypes
import faulthandler
import importlib.util
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
import rlscope

PATIENCE = 120
SOURCE = Path(__file__).with_suffix(".cpp")
COLLECTOR = "rls-collector"
RESTART_PATIENCE = 30
LONGEST_STOP = 10


def compute():
    with rlscope.operation("compute"):
        assert sum(range(100_000)) == 4_999_950_000


def spawn_threads():
    threads = [threading.Thread(target=compute) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def fork():
    child = os.fork()
    if child == 0:
        compute()
        os._exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    assert subprocess.run(["true"], check=False).returncode == 0
    time.sleep(0.5)


def native_activities(folder):
    kept, churned = folder / "kept.so", folder / "churned.so"
    subprocess.run(["c++", "-shared", "-fPIC", "-pthread", "-fno-gnu-unique", SOURCE, "-o", kept], check=True)
    shutil.copy(kept, churned)
    library = ctypes.CDLL(str(kept))

    def throw():
        assert library.throw_many(200) == 200

    def load():
        assert library.load_many(bytes(churned), 20) == 20

    def fibers():
        assert library.run_fibers(50) == 100

    return [throw, load, fibers]


def draw_integers(*shape):
    """Floats so small that every sum of their products is exact, in whatever order a kernel adds them."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(np.float32)


def torch_activities():
    if not importlib.util.find_spec("torch"):
        return []
    import torch

    torch.set_num_threads(2)
    model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.Tanh(), torch.nn.Linear(256, 1))
    optimizer = torch.optim.Adam(model.parameters())

    def train():
        optimizer.zero_grad()
        inputs, targets = torch.randn(256, 256), torch.randn(256, 1)
        (model(inputs) - targets).square().mean().backward()
        w1, b1, w2, b2 = (parameter.detach().double().numpy() for parameter in model.parameters())
        hidden = np.tanh(inputs.numpy() @ w1.T + b1)
        slope = 2 * (hidden @ w2.T + b2 - targets.numpy()) / len(inputs) @ w2 * (1 - hidden**2)
        np.testing.assert_allclose(model[0].weight.grad, slope.T @ inputs.numpy(), atol=1e-5)
        optimizer.step()
        try:
            torch.zeros(2) @ torch.zeros(3)
        except RuntimeError:
            return
        raise AssertionError("PyTorch did not throw")

    return [train, *onednn_activities(torch)]


def onednn_activities(torch):
    if not torch.backends.mkldnn.is_available():
        return []
    images, filters = draw_integers(4, 16, 34, 34), draw_integers(32, 16, 3, 3)
    rows, weights = draw_integers(256, 512), draw_integers(384, 512)
    windows = np.lib.stride_tricks.sliding_window_view(images, (3, 3), (2, 3))
    maps, product = np.einsum("nchwij,fcij->nfhw", windows, filters), np.einsum("ik,jk", rows, weights)

    def run(function, *arrays):
        return function(*(torch.from_numpy(array).to_mkldnn() for array in arrays)).to_dense()

    def onednn():
        assert np.array_equal(run(torch.nn.functional.conv2d, images, filters), maps)
        assert np.array_equal(run(torch.nn.functional.linear, rows, weights), product)

    return [onednn]


def jax_activities():
    if not importlib.util.find_spec("jax"):
        return []
    import jax

    size, steps = 256, 20
    start, weights = draw_integers(128, size), draw_integers(128, size)[::-1]
    shift = np.roll(np.eye(size, dtype=np.float32), 1, axis=1)  # moves every column one to the right
    by_start = np.roll(weights, -steps, axis=1)
    by_shift = sum(
        np.einsum("ni,nj", np.roll(start, step, axis=1), np.roll(weights, step + 1 - steps, axis=1))
        for step in range(steps)
    )

    def score(start, shift):
        end, _ = jax.lax.scan(lambda state, _: (state @ shift, None), start, length=steps)
        return (end * weights).sum()

    differentiate, calls = jax.jit(jax.grad(score, (0, 1))), itertools.count(1)

    def scan():
        if next(calls) % 100 == 0:
            jax.clear_caches()  # so that generated code comes and goes
        assert all(map(np.array_equal, differentiate(start, shift), (by_start, by_shift)))

    return [scan]


def find_collector():
    """The pid of this job's own collector, once there is one."""
    folder = os.environb[b"RLS_RECORD_DIRECTORY"]
    deadline = time.monotonic() + RESTART_PATIENCE

    def is_ours(process):
        return (process / "comm").read_text().strip() == COLLECTOR and folder in (
            process / "cmdline"
        ).read_bytes()

    while time.monotonic() < deadline:
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if is_ours(process):
                    return int(process.name)
        time.sleep(0.2)
    raise AssertionError(f"the job has had no collector for {RESTART_PATIENCE} s")


def disturb_collector(period, ending):
    """Kills it and stops it by turns."""
    sent = {signal.SIGKILL: 0, signal.SIGSTOP: 0}
    for number in itertools.cycle(sent):
        if ending.wait(period):
            break
        collector = find_collector()
        os.kill(collector, number)
        sent[number] += 1
        if number == signal.SIGSTOP:
            ending.wait(min(period / 2, LONGEST_STOP))
            with contextlib.suppress(ProcessLookupError):
                os.kill(collector, signal.SIGCONT)
    print(
        "soak: the collector was killed {} times and stopped {} times".format(*sent.values()), file=sys.stderr
    )


def start_thread(function, *arguments):
    """Its failure ends the process."""

    def run():
        try:
            function(*arguments)
        except BaseException:
            traceback.print_exc()
            os._exit(1)

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("seconds", nargs="?", type=float, default=1200, help="default: 1200")
    parser.add_argument(
        "--kill-collector", type=float, metavar="SECONDS", help="kill or stop the job's collector this often"
    )
    options = parser.parse_args()
    if options.kill_collector and "RLS_RECORD_DIRECTORY" not in os.environ:
        parser.error("--kill-collector needs rls-prof")
    warnings.filterwarnings("ignore", r".*fork\(\)")  # Python's and JAX's, about forks among threads
    rounds, ending = {}, threading.Event()

    def repeat(activity):
        while not rounds[activity.__name__] or not ending.is_set():
            with rlscope.operation(activity.__name__):
                activity()
            rounds[activity.__name__] += 1

    with tempfile.TemporaryDirectory() as folder:
        activities = [spawn_threads, fork, *native_activities(Path(folder))]
        activities += torch_activities() + jax_activities()
        rounds.update({activity.__name__: 0 for activity in activities})
        threads = [start_thread(repeat, activity) for activity in activities]
        if options.kill_collector:
            threads.append(start_thread(disturb_collector, options.kill_collector, ending))
        end = time.monotonic() + options.seconds
        while not ending.is_set():
            before = dict(rounds)
            faulthandler.dump_traceback_later(PATIENCE, exit=True)
            while any(rounds[name] == count for name, count in before.items()):
                time.sleep(0.1)
            if time.monotonic() >= end:
                ending.set()
        for thread in threads:
            thread.join()
        faulthandler.cancel_dump_traceback_later()
    print(json.dumps(rounds))


if __name__ == "__main__":
    main()
