"""Traces that today's profilers make here and now, against what each profiler says of its own trace."""

import gzip
import json
import os
import sys
from collections import Counter
from decimal import Decimal

import pytest
from conftest import ROOT
from traces import total_by, us

pytestmark = pytest.mark.slow


def run(rls, module, script, *words):
    """Runs job.py under a Python that has the module."""
    (rls.folder / "job.py").write_text(script)
    for python in (sys.executable, os.environ.get("RLS_TORCH_PYTHON", ROOT / "build/torch/bin/python")):
        probe = f"import importlib.util as u; exit(not u.find_spec('{module}'))"
        if os.path.isfile(python) and rls(python, "-c", probe, status=None).returncode == 0:
            # These jobs load nothing of ours, and a preloaded ASan breaks JAX's C++ exceptions.
            return rls(python, *words, "job.py", env={"LD_PRELOAD": ""}).stdout
    assert not os.environ.get("RLS_FULL"), f"{module} is missing"
    pytest.skip(f"{module} is not installed")


def durations(path):
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    sums = Counter()
    for event in json.loads(text, parse_float=Decimal)["traceEvents"]:
        sums[event.get("name")] += event.get("dur", 0)
    return sums


def test_torch_profiler(rls):
    script = """
import json, time, torch
from torch.profiler import profile, record_function, schedule, tensorboard_trace_handler
model = torch.nn.Linear(64, 64)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
plan = schedule(wait=1, warmup=1, active=3, repeat=1)
with profile(schedule=plan, on_trace_ready=tensorboard_trace_handler("log"), with_stack=True) as profiler:
    for step in range(5):
        with record_function("rollout"):
            time.sleep(0.01)
        with record_function("update"):
            model(torch.ones(8, 64)).sum().backward()
            optimizer.step()
        profiler.step()
print(json.dumps({e.key: [e.count, e.cpu_time_total] for e in profiler.key_averages()}))
"""
    stated = json.loads(run(rls, "torch", script).splitlines()[-1])
    rls("rls-index", "log")
    assert [(row["run"], row["step"]) for row in rls.table("steps")] == [("log", n) for n in "234"]
    operations = total_by(rls.table("operations"), "operation")
    for name in ("rollout", "update", "Optimizer.step#SGD.step"):
        assert float(operations[name]) == pytest.approx(stated[name][1], abs=0.01)
    [addmm] = rls.table("functions", "--where", "function=aten::addmm")
    assert (addmm["operation"], addmm["category"]) == ("update", "Backend")
    assert [int(addmm["count"]), float(us(addmm["seconds"]))] == pytest.approx(
        stated["aten::addmm"], abs=0.01
    )
    assert total_by(rls.table("breakdown"), "operation", "category")["rollout", "Blocked"] >= 30_000


SLEEPER = """
import time
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
def wait():
    time.sleep(0.1)
fib(10)
wait()
"""


def by_function(rls, path):
    return {row["function"].split(" ")[0]: row for row in rls.table("functions", path)}


def test_a_thread_that_waited_before_torch_profiler_began(rls):
    script = """
import cProfile, multiprocessing, threading, time, torch
ours, theirs = multiprocessing.Pipe()
threading.Thread(target=ours.recv, daemon=True).start()
time.sleep(0.1)
x = torch.ones(300, 300, requires_grad=True)
with torch.profiler.profile(with_stack=True) as profiler:
    for _ in range(20):
        x @ x
profiler.export_chrome_trace("t.json")
with torch.profiler.profile() as profiler:
    pass
profiler.export_chrome_trace("empty.json")
cProfile.run("(x @ x).sum().backward()", "backward.prof")
"""
    run(rls, "torch", script)
    assert total_by(rls.table("breakdown", "t.json"), "category")["Backend"] == pytest.approx(
        durations(rls.folder / "t.json")["aten::matmul"], abs=1
    )
    assert "the trace is empty" in rls("rls-report", "empty.json", status=1).stderr
    assert set(total_by(rls.table("breakdown", "backward.prof"), "category")) == {
        "Backend",
        "Native",
        "Python",
    }


def test_viztracer(rls):
    run(rls, "viztracer", SLEEPER, "-m", "viztracer", "-o", "viz.json")
    rows = by_function(rls, "viz.json")
    assert (rows["fib"]["count"], rows["fib"]["category"]) == ("177", "Python")
    assert us(rows["time.sleep"]["seconds"]) == durations(rls.folder / "viz.json")["time.sleep"] >= 100_000
    assert rows["time.sleep"]["category"] == "Blocked"


@pytest.mark.parametrize("renderer", ["json", "session"])
def test_pyinstrument(rls, renderer):
    run(rls, "pyinstrument", SLEEPER, "-m", "pyinstrument", "-r", renderer, "-o", "out")
    rows = by_function(rls, "out")
    assert rows["sleep"]["category"] == "Blocked"
    assert 99_000 <= us(rows["sleep"]["self_seconds"]) <= us(rows["wait"]["seconds"])
    stated = json.loads((rls.folder / "out").read_text())["duration"]
    assert float(rls.table("runs", "out")[0]["wall_seconds"]) == pytest.approx(stated, abs=1e-3)


def test_jax(rls):
    script = """
import time, jax, jax.numpy as jnp
update = jax.jit(lambda x: jnp.tanh(x @ x).sum())
with jax.profiler.trace("log", create_perfetto_trace=True):
    for step in range(5, 8):
        time.sleep(0.2)  # a pool thread still at work would rightly take the rollout's Blocked time
        with jax.profiler.StepTraceAnnotation("train", step_num=step):
            with jax.profiler.TraceAnnotation("rollout"):
                time.sleep(0.01)
            with jax.profiler.TraceAnnotation("update", rate=3):
                update(jnp.ones((99, 99))).block_until_ready()
"""
    run(rls, "jax", script)
    [export] = rls.folder.glob("log/**/*.trace.json.gz")
    stated = durations(export)
    for path, form in (("log", "xplane"), (export, "xprof-json")):
        rls("rls-index", "--replace", path)
        assert {(row["run"], row["format"]) for row in rls.table("runs")} == {("log", form)}
        assert [row["step"] for row in rls.table("steps")] == ["5", "6", "7"]
        # The first step compiles, and no pass of the compiler may pass for an operation.
        assert total_by(rls.table("operations"), "operation") == {
            name: pytest.approx(stated[name], abs=Decimal("0.01")) for name in ("rollout", "update")
        }
        assert total_by(rls.table("breakdown"), "operation", "category")["rollout", "Blocked"] >= 30_000
