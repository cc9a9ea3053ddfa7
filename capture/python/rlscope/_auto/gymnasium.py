"""Gymnasium, and Gym before it: `simulation`, the name of the environment, and its steps."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

from rlscope import _core, _facts
from rlscope._auto.patches import Patches, find_owner, timed
from rlscope._core import Operation

# Its time is the simulator's in whatever language, but for talking to environments in other processes.
SIMULATION = Operation("simulation", "Simulator", outermost=True)
REMOTE_SIMULATION = Operation("simulation", "Python", outermost=True)


class _Stepping(threading.local):
    active = False  # this thread is in a step or a check, whose steps are not to be counted


_stepping = _Stepping()


def _peek(env: Any, name: str) -> Any:
    """Reads no property and sends no message, as either could run the job's own code.

    Nor does it ask for __dict__, which in Python 3.11 slows every later use of the attributes.
    """
    if any(hasattr(type(vars(kind).get(name)), "__get__") for kind in type(env).__mro__):
        return None
    try:
        return object.__getattribute__(env, name)
    except AttributeError:
        return None


def describe(source: int, env: Any) -> None:
    inner = _peek(env, "env") or _peek(env, "venv") or (_peek(env, "envs") or [None])[0]
    name = getattr(_peek(env, "spec"), "id", None)
    if name or not (inner or _peek(env, "processes")):
        _facts.describe(source, "env", name or type(env).__name__)
    elif inner:
        describe(source, inner)


def uncounted(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that steps an environment to check it, long before training."""

    @functools.wraps(function)
    def check(*arguments: Any, **options: Any) -> Any:
        before, _stepping.active = _stepping.active, True
        try:
            return function(*arguments, **options)
        finally:
            _stepping.active = before

    return check


def _count_steps(patches: Patches, owner: type, source: int, operation: Operation) -> None:
    """Progress is reported outside the outermost step, so that no phase begins or ends within one."""

    def change(function: Callable[..., Any]) -> Any:
        timed_step = timed(operation)(function)
        described = False

        @functools.wraps(function)
        def step(self: Any, /, *arguments: Any, **options: Any) -> Any:
            nonlocal described
            if _stepping.active and _facts.progress_source <= source:
                return timed_step(self, *arguments, **options)
            if not described:
                described = True
                patches.guard(describe, source, self)
            if _facts.progress_source < source:
                _facts.begin_steps(source)
            if _facts.progress_source > source:  # Another counts from now on, so this frame can go.
                patches.replace(owner, "step", timed_step)
                return timed_step(self, *arguments, **options)
            _stepping.active = True
            try:
                result = timed_step(self, *arguments, **options)
            finally:
                _stepping.active = False
            count = getattr(self, "num_envs", 1) if source == _facts.VECTOR_ENVIRONMENT else 1
            _facts.report(source, _facts.steps + (count if isinstance(count, int) else 1))
            return result

        return _core.wrap(step, operation, test=bool)  # times nothing, but pickles as the bare function

    patches.change(owner, "step", change)


def annotate(gym: Any, patches: Patches) -> None:
    vector = getattr(gym, "vector", None)
    vectors, remote = getattr(vector, "VectorEnv", ()), getattr(vector, "AsyncVectorEnv", ())

    def adopt(kind: type) -> None:
        operation = REMOTE_SIMULATION if issubclass(kind, remote) else SIMULATION
        if patches.named:
            source = _facts.VECTOR_ENVIRONMENT if issubclass(kind, vectors) else _facts.ENVIRONMENT
            _count_steps(patches, find_owner(kind, "step"), source, operation)
        else:
            operation = Operation(None, operation.category)
        patches.change_inherited(kind, "step reset step_async step_wait", timed(operation))

    def adopt_wrapped(function: Callable[..., None]) -> Callable[..., None]:
        """A class that came to a worker by cloudpickle had no methods yet when it was defined."""

        @functools.wraps(function)
        def __init__(self: Any, env: Any, *arguments: Any, **options: Any) -> None:
            function(self, env, *arguments, **options)
            for kind in (type(self), type(env)):
                if issubclass(kind, gym.Env):
                    patches.guard(adopt, kind)

        return __init__

    patches.is_inner = lambda _, name: name == "step"
    patches.for_each_subclass(gym.Env, adopt)
    if vectors and not issubclass(vectors, gym.Env):
        patches.for_each_subclass(vectors, adopt)
    patches.change(gym.Wrapper, "__init__", adopt_wrapped)
    checker = f"{gym.__name__}.utils.env_checker"
    patches.when_imported(checker, lambda module: patches.change(module, "check_env", uncounted))
