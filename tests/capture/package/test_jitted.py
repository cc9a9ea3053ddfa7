"""JAX's jitted functions, and the waits for their work. tests/frameworks/test_jax.py has steps and Orbax."""

import os

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        os.environ.get("RLS_SANITIZE") == "1",
        reason="JAX throws C++ exceptions, which a preloaded sanitizer cannot follow; see test_dispatch.py",
    ),
]

START = """
import copy, functools, gc, traceback, weakref
import jax, jax.numpy as jnp, numpy as np, rlscope
x = jax.device_put(np.ones((300, 300), "f"))
def work(x, rounds=12):
    return jax.lax.fori_loop(0, rounds, lambda _, it: jnp.sin(it @ it), x)
"""


def test_functions_are_named_and_the_job_sees_no_difference(job):
    script = (
        START
        + """
@functools.partial(jax.jit, static_argnums=1)
def scale(x, factor):
    return inner(x) * factor
@jax.jit
def inner(x):
    return x + 1
class Agent:
    @functools.partial(jax.jit, static_argnums=0)
    def act(self, x):
        return -x
    def __call__(self, x):
        return x
def shift(x, by):
    return x + by
agent, shifted, mapped = Agent(), jax.jit(functools.partial(shift, by=2)), jax.pmap(lambda it: it)
ahead = jax.jit(jnp.tanh).lower(x).compile()
for factor in (1, 2, 1, 2, 2):
    scale(x, factor), agent.act(x), shifted(x), jnp.add(x, x), mapped(x[:1]), ahead(x), jax.jit(agent)(x)
with rlscope.operation("outer"):
    inner(x), mapped(x[:1])
print(type(scale), scale._cache_size(), sorted(vars(scale)), jax.make_jaxpr(scale, static_argnums=1)(x, 3))
print(copy.copy(shifted)(0.0), memoryview(inner(x)).shape, x.block_until_ready() is x)
try:
    inner("text")
except TypeError as error:
    print([(it.name, it.lineno) for it in traceback.extract_tb(error.__traceback__)])
function = jax.jit(work)
references = weakref.ref(function(x)), weakref.ref(function)
del function
gc.collect()
print([it() for it in references])
deleted = inner(x)
deleted.delete()
print(float(shifted(x)[0, 0]))
try:
    deleted.block_until_ready()
except RuntimeError as error:
    print(error)
"""
    )
    expected = job.alone(script).stdout
    assert "[None, None]" in expected and "deleted" in expected
    assert job(script).stdout == expected
    counts = {name: count for name, count in job.counts().items() if not name.startswith("wait for ")}
    assert counts.pop("compile") > 0
    assert counts == {
        **dict.fromkeys(["scale", "act", "<lambda>", "tanh", "Agent"], 5),
        **{"shift": 6, "inner": 4, "outer": 1, "work": 1},
    }
    recompilations = job.rows("counts", counter="recompilations")
    assert sum(int(row["amount"]) for row in recompilations) == 1
    assert not job.rows("problems", kind="rule-not-applied")


def test_waits_are_credited_to_what_dispatched_the_work(job):
    script = (
        START
        + """
def make(name):
    function = lambda x: (work(x), work(x * 2)[0, 0])
    function.__name__ = name
    return jax.jit(function)
ways = {
    "method": lambda it: it[0].block_until_ready(), "tree": jax.block_until_ready, "get": jax.device_get,
    "number": lambda it: float(it[1]), "item": lambda it: it[1].item(), "numpy": lambda it: np.asarray(it[0]),
    "text": lambda it: f"{it[1]:.2f}",
}
anonymous, first, second = jax.jit(lambda x: work(x, 60)), make("first"), make("second")
jax.block_until_ready((anonymous(x), first(x), second(x), x @ x))
def wait(name, dispatch, way):
    rlscope.set_phase(name)
    for _ in range(4):
        result = dispatch()
        with rlscope.operation("logging"):
            way(result)
for name, way in ways.items():
    wait(name, lambda: first(x), way)
wait("chain", lambda: second(first(x)[0]), ways["number"])
wait("earlier", lambda: (first(x), second(x)), lambda it: (float(it[0][1]), float(it[1][1])))
wait("ready", lambda: jax.block_until_ready(x), np.asarray)
wait("primitives", rlscope.operation("eager")(lambda: functools.reduce(jnp.matmul, [x] * 20)), np.asarray)
wait("training", rlscope.operation("update")(lambda: anonymous(x)), jax.block_until_ready)
"""
    )
    job(script, mode="trace")
    # An operation begins an instant before its category, and a busy host can take the core in between.
    waited = job.seconds("resource", operation="wait for update")
    assert waited["CPU"] > 0.95 * sum(waited.values())
    expected = [(way, "first") for way in ("method", "tree", "get", "number", "item", "numpy", "text")]
    expected += [("chain", "first and second"), ("earlier", "first"), ("earlier", "second")]
    expected += [("primitives", "eager"), ("training", "update")]
    seen = {(row["phase"], row["operation"]) for row in job.rows("operations")}
    assert not {(phase, f"wait for {name}") for phase, name in expected} - seen
    assert {name for phase, name in seen if phase == "ready"} == {"logging"}


@pytest.mark.parametrize("waits", [True, False], ids=["at each step", "behind a full queue"])
def test_the_finding_blames_the_work_and_not_the_wait(job, waits):
    script = f"""{START}
step = jax.jit(lambda x: work(x, 2))
result = step(x).block_until_ready()
rlscope.set_phase("loop")
for number in range(300):
    with rlscope.operation("update"):
        result = step(result)
    with rlscope.operation("logging"):
        {"result.block_until_ready()" if waits else "pass"}
"""
    job(script)
    findings = {row["kind"]: row for row in job.rls.table("findings", "--where", "phase=loop", "out")}
    assert not findings.keys() & {"blocked", "hot-code", "spike"}
    assert not any("logging" in row["message"] for row in findings.values())
    found = findings["awaited-work"]
    assert ("waits for work that ‘update’ dispatched" if waits else "in ‘update’") in found["message"]
    causes = {row["cause"] for row in job.rows("waits", phase="loop")}
    assert "xla" in causes
