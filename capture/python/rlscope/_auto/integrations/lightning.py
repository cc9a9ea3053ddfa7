"""Lightning and its Fabric, under both names of their packages.

The total of steps follows from max_epochs and max_steps, and the sanity check is start-up. Fabric has the
steps of a plain loop.
"""

from __future__ import annotations

import sys

from rlscope import _facts, _hooks
from rlscope._auto import installation
from rlscope._auto.ranks import note_rank
from rlscope._auto.rules import Place, Rule, Watch
from rlscope._core import batches, progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Fit:
    """Counts the batches in which an optimizer stepped. Lightning's global_step counts each optimizer."""

    counts = False
    first_step = first_batch = 0

    def begin(self, _result: object, loop: Any, /) -> None:
        _facts.describe(_facts.TRAINER, "algo", "Lightning")
        _facts.describe(_facts.TRAINER, "model", type(loop.trainer.lightning_module).__name__)
        # In RL, the steps are those of the environments.
        self.counts = not any(name in sys.modules for name in installation.GYMS)
        batches.tracker, batches.plan = None, _hooks.guarded(self.plan)
        batches.steps = batches.total = 0
        self.first_step = batches.completed = loop.epoch_loop.global_step
        self.first_batch = loop.epoch_loop.batch_progress.total.processed
        self.plan(loop)
        if self.counts:
            progress.begin_training("optimizer", 0, batches.total)

    def begin_epoch(self, _result: object, loop: Any, /, *_: object, **__: object) -> None:
        self.plan(loop)

    def plan(self, part: Any) -> None:
        """Under manual optimisation, the rest is taken to go as it has so far."""
        if not self.counts:
            return
        trainer, steps, left = part.trainer, batches.steps, []
        loop = trainer.fit_loop.epoch_loop
        is_automatic = trainer.lightning_module.automatic_optimization
        # This is what global_step reads, through five properties.
        if is_automatic:
            batches.tracker = loop.automatic_optimization.optim_progress.optimizer.step.total
        else:
            batches.tracker = loop.manual_optimization.optim_step_progress.total
        size, epochs = trainer.num_training_batches, trainer.max_epochs
        if isinstance(size, int) and epochs is not None and epochs >= 0:
            now, later = size - loop.batch_progress.current.processed, epochs - trainer.current_epoch - 1
            if is_automatic:
                group = trainer.accumulate_grad_batches
                left.append(-(-now // group) + later * -(-size // group))
            else:
                done = loop.batch_progress.total.processed - self.first_batch
                left.append((now + later * size) * (steps / max(done, 1) if steps else 1))
        if trainer.max_steps >= 0:
            share = steps / (batches.completed - self.first_step) if steps else 1
            left.append((trainer.max_steps - batches.completed) * share)
        batches.total = min(steps + round(min(left)), sys.maxsize) if left else -1

    def end(self, *_: object) -> None:
        """It may have stopped early, and then nothing remains to be done."""
        batches.tracker = None
        if self.counts:
            progress.report(batches.steps, batches.steps)


_fit = _Fit()
CALLBACK = Rule(__name__, "", "callback", nesting="weak", transparent=True, incidental=True)
MODULE_HOOKS = ("on_train_batch_start", "on_train_batch_end", "on_train_epoch_start", "on_train_epoch_end")


def _is_covered(loop: Any, /) -> bool:
    """Whether Lightning's own rows say all, so that PyTorch's would only cost time."""
    return bool(_fit.counts and loop.trainer.lightning_module.automatic_optimization)


def _hook_callbacks(trainer: Any, /) -> None:
    """Only what is overridden, as each step calls many of the bases' empty methods."""
    for owner in (*trainer.callbacks, trainer.lightning_module):
        is_module = owner is trainer.lightning_module
        for kind in type(owner).__mro__:
            if not kind.__module__.endswith((".callbacks.callback", ".core.hooks")):
                for name, member in vars(kind).items():
                    if name in MODULE_HOOKS if is_module else name.startswith("on_"):
                        installation.hook(CALLBACK, member)


# fmt: off
def _list_trainer_rules(package: str) -> list[Place]:
    strategy, loops = f"{package}.strategies.strategy", f"{package}.loops"
    strategies = f"{package.replace('.', '/')}/strategies/"
    logger = f"{package}.trainer.connectors.logger_connector.logger_connector"
    return [
        # Under manual optimisation, the backward pass and the optimizer lie inside this step.
        Rule(strategy, "Strategy.training_step", "forward", nesting="weak", transparent=True,
             overrides=True, defined_in=strategies),
        Rule(strategy, "Strategy.backward", "backward", nesting="weak",
             overrides=True, defined_in=strategies),
        Rule(strategy, "Strategy.optimizer_step", "optimizer", nesting="weak", transparent=True,
             overrides=True, inner=True, defined_in=strategies),
        Rule(f"{loops}.optimization.automatic", "_AutomaticOptimization._optimizer_step",
             "optimizer", nesting="weak", transparent=True),
        Rule(f"{package}.core.module", "LightningModule.lr_scheduler_step", "optimizer",
             nesting="weak", overrides=True),
        Rule(f"{loops}.evaluation_loop", "_EvaluationLoop.run", "evaluation"),
        Rule(f"{loops}.fetchers", "_DataFetcher.__iter__", "data_loading", overrides=True),
        Rule(f"{loops}.fetchers", "_PrefetchDataFetcher.__next__", "data_loading"),
        Rule(f"{loops}.fetchers", "_DataFetcherWrapper.__next__?", "data_loading"),
        Rule(strategy, "Strategy.batch_to_device", "data_loading", overrides=True, defined_in=strategies),
        Rule(f"{package}.trainer.trainer", "Trainer.save_checkpoint", "checkpoint", incidental=True),
        Rule(f"{package}.core.module", "LightningModule.log log_dict", "logging", incidental=True),
        Rule(logger, "_LoggerConnector.log_metrics on_batch_end on_epoch_end update_train_epoch_metrics",
             "logging", incidental=True),
        Rule(f"{package}.callbacks.callback", "Callback.setup", "callback", nesting="weak", transparent=True,
             incidental=True, runs_as=f"{package.replace('.', '/')}/trainer/call.py:_call_callback_hooks"),

        Watch(f"{package}.trainer.call", "_call_setup_hook", before=_hook_callbacks),
        Watch(f"{loops}.fit_loop", "_FitLoop.advance", "train", before=_is_covered),
        Watch(f"{loops}.fit_loop", "_FitLoop.on_run_start", after=_fit.begin),
        Watch(f"{loops}.training_epoch_loop", "_TrainingEpochLoop.on_run_start", after=_fit.begin_epoch),
        Watch(logger, "_LoggerConnector.on_batch_end", "count_batch"),
        Watch(f"{loops}.fit_loop", "_FitLoop.on_run_end", "extend_loop", before=_fit.end),
        Watch(f"{package}.trainer.trainer", "Trainer.save_checkpoint", "extend_loop"),
        Watch(f"{package}.core.module", "LightningModule.__init__", finds_classes=True),
        Watch(strategy, "Strategy.__init__", finds_classes=True),
        Watch(strategy, "Strategy.setup_environment", after=note_rank, overrides=True),
    ]


def _list_fabric_rules(package: str) -> list[Place]:
    fabric, strategy = f"{package}.fabric", f"{package}.strategies.strategy"
    return [
        Rule(fabric, "Fabric.save", "checkpoint", incidental=True),
        Rule(fabric, "Fabric.log_dict", "logging", incidental=True),
        Rule(fabric, "Fabric.call", "callback", nesting="weak", transparent=True, incidental=True),
        Watch(fabric, "Fabric.save", "extend_loop"),
        Watch(strategy, "Strategy.__init__", finds_classes=True),
        Watch(strategy, "Strategy.setup_environment", after=note_rank, overrides=True),
    ]
# fmt: on


RULES = [
    *_list_trainer_rules("lightning.pytorch"),
    *_list_trainer_rules("pytorch_lightning"),
    *_list_fabric_rules("lightning.fabric"),
    *_list_fabric_rules("lightning_fabric"),
]
