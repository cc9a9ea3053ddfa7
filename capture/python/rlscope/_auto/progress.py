"""Takes metadata and progress from environments and from the models of Stable-Baselines3."""

from __future__ import annotations

from rlscope import _facts
from rlscope._core import progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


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


def _describe(source: int, env: Any) -> None:
    inner = _peek(env, "env") or _peek(env, "venv") or (_peek(env, "envs") or [None])[0]
    name = getattr(_peek(env, "spec"), "id", None)
    if name or not (inner or _peek(env, "processes")):
        _facts.describe(source, "env", name or type(env).__name__)
    elif inner:
        _describe(source, inner)


def begin_steps(env: Any, *_: object) -> None:
    _facts.begin_steps(_facts.ENVIRONMENT)
    _describe(_facts.ENVIRONMENT, env)


def begin_vector_steps(env: Any, *_: object) -> None:
    _facts.begin_steps(_facts.VECTOR_ENVIRONMENT)
    _describe(_facts.VECTOR_ENVIRONMENT, env)


def expect_learning(*_: object) -> None:
    _facts.claim_progress(_facts.TRAINER)


def _report_timesteps(model: Any, total: int) -> None:
    done = max(progress.offset + int(model.num_timesteps), progress.steps)
    _facts.report(_facts.TRAINER, done, progress.offset + int(total))


def begin_learning(_result: object, model: Any, *_: object) -> None:
    """The count goes on through all calls of learn(), of whatever model."""
    _facts.describe(_facts.TRAINER, "algo", type(model).__name__)
    _describe(_facts.TRAINER, model.env)
    _facts.claim_progress(_facts.TRAINER)
    progress.offset = progress.steps - int(model.num_timesteps)
    _report_timesteps(model, model._total_timesteps)


def end_learning(_result: object, callback: Any, *_: object) -> None:
    """A callback may have stopped it early, and then nothing remains to be done."""
    model = callback.model
    _report_timesteps(model, model.num_timesteps or model._total_timesteps)
