"""A job cannot tell that its functions are hooked, in any Python. The libraries here are small stand-ins."""

import pytest

GYMNASIUM = """
import typing, warnings
warnings.warn("whoever imports me is told", stacklevel=2)

T = typing.TypeVar("T")

class Env(typing.Generic[T]):
    def step(self, action):
        raise NotImplementedError
    def reset(self, *, seed=None):
        pass

class Wrapper(Env):
    def __init__(self, env):
        self.env = env
    def step(self, action):
        return self.env.step(action)
"""

WORLD = """
import sys, gymnasium as gym
class World(gym.Env):
    def step(self, action: int, force=1, *, dry=False) -> int:
        "Moves on."
        return action * force
"""

INSPECTION = """
import asyncio, copy, functools, gc, inspect, io, pickle, traceback, types, warnings, weakref
from unittest import mock

def show(*values):
    print(*values, sep=" | ")

step = World.step
show(inspect.getfullargspec(step), inspect.signature(World().step), inspect.getsource(step))
show(step.__doc__, step.__module__, step.__qualname__, vars(step), dir(step), repr(step).split(" at ")[0])
show(inspect.isfunction(step), inspect.ismethod(World().step))
show(type(step), step.__class__ is types.FunctionType)
show([sorted(vars(kind)) for kind in World.__mro__[:-1]], hasattr(step, "__wrapped__"))
show([type(finder).__name__ for finder in sys.meta_path], type(gym.core.__loader__))
show(copy.copy(step) is step, copy.deepcopy(step) is step, pickle.dumps(step), pickle.dumps(World().step))
pickle._Pickler(file := io.BytesIO()).dump(step)
show(file.getvalue(), type(step)(step.__code__, {}, "clone", (3,))(None, 2, dry=True))

class Noisy(gym.Env):
    def step(self, action):
        warnings.warn("blames the caller", stacklevel=2)
        show([frame.name for frame in traceback.extract_stack()])
        return 1 / action
try:
    gym.Wrapper(Noisy()).step(0)
except ZeroDivisionError:
    traceback.print_exc()
try:
    World().step()
except TypeError as error:
    show(error)

class Remote(gym.Env):
    async def step(self, action):
        return action
    def reset(self):
        yield 1
show(inspect.iscoroutinefunction(Remote().step), asyncio.run(Remote().step(4)))
show(inspect.isgeneratorfunction(Remote.reset), list(Remote().reset()))

with mock.patch.object(World, "step", autospec=True, side_effect=lambda self, action: type(self).__name__):
    show(World().step(1))
show(World.step is step, inspect.signature(mock.create_autospec(World).step))

class Plain(World):
    pass
class Doubled(World):
    def step(self, action):
        return 2 * super().step(action)
class Both(Plain, Doubled):
    pass
show(Both().step(3))
with mock.patch.object(World, "step", lambda self, action: -action):
    show(Plain().step(3), Both().step(3))

step.__defaults__ = (5,)
step.__doc__ = "Changed."
show(World().step(2), functools.partial(World().step, force=7)(2), step.__doc__)

def make():
    class Passing(gym.Env):
        def step(self, action):
            return __class__
    Passing().step(0)
    return weakref.ref(Passing), weakref.ref(Passing.step)
references = [reference for _ in range(20) for reference in make()]
gc.collect()
show(any(reference() for reference in references))
"""


@pytest.fixture(params=["3.10", "own", "3.14"])
def library(job, request):
    if request.param != "own":
        job.use_python(request.param)
    job.write("gymnasium/__init__.py", "from gymnasium.core import Env, Wrapper")
    job.write("gymnasium/core.py", GYMNASIUM)


def test_inspection_warnings_mocks_and_pickles_are_as_without_rls(job, library):
    alone = job.alone(WORLD + INSPECTION)
    assert "blames the caller" in alone.stderr and "whoever imports me" in alone.stderr
    for mode in ("off", "sample", "trace"):
        recorded = job(WORLD + INSPECTION, mode=mode)
        assert (recorded.stdout, recorded.stderr) == (alone.stdout, alone.stderr)
    assert job.counts()["simulation"] == 26


def test_calls_that_the_interpreter_has_specialised_are_counted(job, library):
    script = """
import rlscope
def play(env):
    method = env.step
    for _ in range(500):
        env.step(1), method(1), type(env).step(env, 1), env.step(*[1]), env.step(action=1)
for repetition in (1, 2):
    play(World()), play(gym.Wrapper(World()))
    with rlscope.record("out", repetition=repetition):
        play(World()), play(gym.Wrapper(World()))
    assert not is_hooked(World.step) and type(World.step) is types.FunctionType
"""
    job.alone(job.IS_HOOKED + WORLD + script)
    assert job.counts() == {"simulation": 10000}
    assert [row["steps"] for row in job.rows("runs", phase="training")] == ["5000", "5000"]


def test_mode_off_keeps_no_timing_hook_once_progress_is_known(job, library):
    script = """
import rlscope
env = World()
for step in range(3):
    rlscope.report_progress(step)
    env.reset(), env.step(0)
print(is_hooked(env.reset), is_hooked(env.step))
"""
    assert job(job.IS_HOOKED + WORLD + script, mode="off").stdout == "False False\n"
    assert job.rows("runs", phase="training")[0]["env"] == "World"
    assert job(job.IS_HOOKED + WORLD + script, mode="sample").stdout == "True True\n"


def test_a_failing_callback_is_a_warning_but_ctrl_c_gets_through(job, library):
    script = """
class Spec:
    def __init__(self, error):
        self.error = error
    @property
    def id(self):
        raise self.error
for error in (KeyError, KeyboardInterrupt):
    try:
        print(type("Odd", (World,), {"spec": Spec(error)})().step(2))
    except KeyboardInterrupt:
        print("interrupted")
print(World().step(3))
"""
    done = job(WORLD + script)
    assert done.stdout == "2\ninterrupted\n3\n" and done.stderr.count("rlscope: warning") == 1
    assert job.rows("runs", phase="training")[0]["steps"] == "2"


def test_a_new_thread_is_adopted_before_it_runs(job, library):
    script = """
import threading
from rlscope import _core
calls = []
_core.adopt_thread = lambda name: calls.append(threading.get_ident())
thread = threading.Thread(target=lambda: print(calls == [threading.get_ident()]))
thread.start(), thread.join()
"""
    assert job(script, options=["--no-auto"]).stdout == "True\n"
    assert job(script, mode="off").stdout == "False\n"


def test_a_gym_whose_environments_are_not_generic(job):
    job.write("gym/__init__.py", "from gym.core import Env")
    job.write("gym/core.py", "class Env:\n    pass")
    job(WORLD.replace("gymnasium as gym", "gym") + "World().step(0)")
    assert job.counts() == {"simulation": 1}


def test_dill_sends_the_scripts_environment_by_value(job):
    pytest.importorskip("dill")
    script = WORLD + "import dill\nprint(dill.dumps(World), dill.loads(dill.dumps(World))().step(2))"
    job.write("gymnasium/__init__.py", "from gymnasium.core import Env")
    job.write("gymnasium/core.py", GYMNASIUM)
    assert job(script).stdout == job.alone(script).stdout
