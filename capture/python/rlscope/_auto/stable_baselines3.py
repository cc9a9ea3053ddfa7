"""Stable-Baselines3: `rollout`, `inference`, `update`, `evaluation`, `simulation`, algo, env, progress."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rlscope import _core, _facts
from rlscope._auto.gymnasium import REMOTE_SIMULATION, SIMULATION, describe, uncounted
from rlscope._auto.patches import Change, Patches, timed, without_inner
from rlscope._auto.torch import change_call, until_compiled
from rlscope._core import Operation

ROLLOUT = Operation("rollout", outermost=True)
INFERENCE = Operation("inference", outermost=True)
UPDATE = Operation("update", outermost=True)
EVALUATION = Operation("evaluation", absorb=True)

# Changing a class drops the interpreter's caches for it, and from 3.13 on, 1,000 changes end its caching.
MAX_LIFTS = 16


class _Progress:
    """Counts on through all calls of learn(), of whatever model."""

    offset = 0

    def begin(self, model: Any) -> None:
        _facts.describe(_facts.TRAINER, "algo", type(model).__name__)
        describe(_facts.TRAINER, model.env)
        _facts.claim_progress(_facts.TRAINER)
        self.offset = _facts.steps - model.num_timesteps
        self.go_on(model)

    def go_on(self, model: Any, total: int | None = None) -> None:
        steps = max(self.offset + int(model.num_timesteps), _facts.steps)
        _facts.report(_facts.TRAINER, steps, self.offset + int(total or model._total_timesteps))

    def end(self, model: Any) -> None:
        """A callback may have stopped it early, and then nothing remains to be done."""
        self.go_on(model, model.num_timesteps)


def _followed_by(patches: Patches, action: Callable[[Any], object]) -> Change:
    def change(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def method(self: Any, /, *arguments: Any, **options: Any) -> Any:
            result = function(self, *arguments, **options)
            patches.guard(action, self)
            return result

        return method

    return change


class _Learning:
    """Takes the inner patches out during the first calls of learn()."""

    calls = 0
    active = False

    def change(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def learn(*arguments: Any, **options: Any) -> Any:
            if self.active or self.calls >= MAX_LIFTS:
                return function(*arguments, **options)
            self.calls, self.active = self.calls + 1, True
            try:
                with without_inner():
                    return function(*arguments, **options)
            finally:
                self.active = False

        return _core.wrap(learn, UPDATE, test=bool)  # times nothing, but pickles as the bare function


def _follow_progress(common: Any, patches: Patches) -> None:
    progress = _Progress()
    algorithm, callback = common.base_class.BaseAlgorithm, common.callbacks.BaseCallback
    patches.change(
        algorithm, "__init__", _followed_by(patches, lambda _: _facts.claim_progress(_facts.TRAINER))
    )
    patches.change(algorithm, "_setup_learn", _followed_by(patches, progress.begin))
    # learn() always has a callback, if only an empty one.
    patches.change(callback, "on_rollout_start", _followed_by(patches, lambda it: progress.go_on(it.model)))
    patches.change(callback, "on_training_end", _followed_by(patches, lambda it: progress.end(it.model)))


def annotate(package: Any, patches: Patches) -> None:
    common = package.common
    learning = _Learning()
    workers = common.vec_env.SubprocVecEnv
    # With workers, step_wait() is what tells the pipes from the simulator.
    patches.is_inner = lambda owner, name: name == "step_wait" and not issubclass(owner, workers)

    def adopt_algorithm(kind: type) -> None:
        if kind is not common.base_class.BaseAlgorithm:
            patches.change_inherited(kind, "learn", learning.change)
        patches.change_inherited(kind, "collect_rollouts", timed(ROLLOUT))
        patches.change_inherited(kind, "train", timed(UPDATE))
        patches.change_inherited(kind, "_sample_action", timed(INFERENCE))

    def adopt_environment(kind: type) -> None:
        remote = issubclass(kind, workers)
        operation = REMOTE_SIMULATION if remote else SIMULATION
        patches.change(kind, "step reset step_wait" + " step_async" * remote, timed(operation))

    patches.for_each_subclass(common.base_class.BaseAlgorithm, adopt_algorithm)
    patches.for_each_subclass(common.vec_env.VecEnv, adopt_environment)

    # The actors and critics of an update are policies too.
    acting = timed(INFERENCE, ROLLOUT.is_innermost)
    traced = until_compiled(patches, lambda compiled: change_call(patches, compiled, acting))
    policy = common.policies.BasePolicy
    change_call(traced, policy, acting)
    patches.for_each_subclass(policy, lambda kind: patches.change(kind, "predict", timed(INFERENCE)))
    traced.for_each_subclass(policy, lambda kind: traced.change(kind, "predict_values", acting))

    patches.change_everywhere(common.evaluation, "evaluate_policy", timed(EVALUATION))
    patches.when_imported(
        "sb3_contrib.common.maskable.evaluation",
        lambda module: patches.change_everywhere(module, "evaluate_policy", timed(EVALUATION)),
    )
    patches.when_imported(
        "stable_baselines3.common.env_checker", lambda module: patches.change(module, "check_env", uncounted)
    )
    patches.guard(_follow_progress, common, patches)
