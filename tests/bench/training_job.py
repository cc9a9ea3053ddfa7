"""One contender of bench_training.py or bench_frameworks.py, which passes it the settings as JSON.

It builds its model, waits for the others, and times the training. It then trains on until every contender
has its time, so that the slowest meets the same contention as the rest.
"""

import ctypes
import fcntl
import json
import mmap
import os
import random
import sys
import time
from pathlib import Path

from trainers import TRAINERS
from turns import read_thread_times


def start_profiler(name):
    """Returns what must be kept for it to go on."""
    if name == "cProfile":
        import cProfile

        (profiler := cProfile.Profile()).enable()
    elif name == "torch.profiler":
        import torch

        (profiler := torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU])).start()
    elif name == "VizTracer":
        from viztracer import VizTracer

        (profiler := VizTracer(verbose=0)).start()
    else:
        profiler = None
    return profiler


def read_clocks():
    """The parent is py-spy, where that is the contender."""
    return {"cpu": time.process_time(), "parent": read_thread_times(os.getppid()), "wall": time.monotonic()}


def call_at_depth(depth, function):
    return call_at_depth(depth - 1, function) if depth else function()


def draw_layout():
    """A process's layout is worth half a percent or so, and must not be the same luck in every round.

    The gaps that this leaves move objects, and libraries against each other. Python's cache of attributes
    places each type by a number that it gives in order of use, so those are given anew.
    """
    objects = [bytes(random.randrange(1024)) for _ in range(random.randrange(8192))]
    regions = [mmap.mmap(-1, mmap.PAGESIZE * random.randrange(1, 1024)) for _ in range(random.randrange(64))]
    types = [type("Drawn", (), {}) for _ in range(random.randrange(512))] + [object]
    for kind in types:
        types += type.__subclasses__(kind)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(object))
    for kind in random.sample(types, len(types)):
        hasattr(kind, "member")
    return objects[::2], regions[::2]


def main(name, folder, contenders, algorithm, depth=0, **settings):
    _kept = draw_layout()
    import torch

    torch.set_num_threads(1)
    folder = Path(folder)
    os.chdir(folder)
    trainer = TRAINERS[algorithm](algorithm, **settings)
    with open(folder / "start") as start:
        (folder / f"{name}.ready").touch()
        fcntl.flock(start, fcntl.LOCK_SH)

    _profiler = start_profiler(name)
    before = read_clocks()
    call_at_depth(depth, trainer.train)
    times = {clock: now - before[clock] for clock, now in read_clocks().items()}
    times["cpu"] -= trainer.untimed

    (folder / f"{name}.timed").touch()
    waiting = [folder / f"{other}.timed" for other in contenders]
    trainer.train_until(lambda: all(map(os.path.exists, waiting)))
    (folder / f"{name}.json").write_text(json.dumps(times | {"counts": trainer.count_operations()}))
    os._exit(0)  # no profiler saves


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
