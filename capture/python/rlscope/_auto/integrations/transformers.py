"""Transformers: generate() in any script, and the Trainer, on which those of TRL build.

A step is one global_step, and a resumed run counts only the steps that were left.
"""

from __future__ import annotations

from rlscope import _core, _facts
from rlscope._auto import completions
from rlscope._auto.rules import Rule, Watch
from rlscope._core import progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _describe_model(model: Any, /, *_: object, source: int = _facts.ENVIRONMENT, **__: object) -> None:
    path = getattr(getattr(model, "config", None), "_name_or_path", None)
    completions.describe_model(source, path or type(model).__name__)


def _describe_trainer(trainer: Any, /, *_: object, **__: object) -> None:
    _facts.describe(_facts.TRAINER, "algo", type(trainer).__name__.removesuffix("Trainer") or "Trainer")
    _describe_model(trainer.model, source=_facts.TRAINER)


def _begin_training(
    _result: object, _handler: object, _args: object, state: Any, *_: object, **__: object
) -> None:
    progress.begin_training("optimizer", state.global_step, state.max_steps)


def _end_step(_handler: object, _args: object, state: Any, *_: object, **__: object) -> None:
    progress.report(state.global_step, state.max_steps)


def _end_training(_handler: object, _args: object, state: Any, *_: object, **__: object) -> None:
    """A callback may have stopped it early, and then nothing remains to be done."""
    progress.report(state.global_step, state.global_step or state.max_steps)


def _count_inputs(_trainer: object, inputs: Any, *_: object, **__: object) -> None:
    """By the shape, as the mask may be on a GPU."""
    ids = inputs.get("input_ids") if hasattr(inputs, "get") else None
    if hasattr(ids, "numel"):
        _core.count("tokens", ids.numel())  # type: ignore[union-attr]


def _measure(rows: list[list[int]], start: int, ends: list[int], pad: int | None) -> list[int]:
    """Each row's tokens from the start to its first end token. It runs often, so it calls little."""
    lengths = []
    for row in rows:
        del row[:start]
        for end in ends:
            if end in row:
                del row[row.index(end) + 1 :]
        while pad is not None and len(row) > 1 and row[-1] == pad and pad not in ends:
            row.pop()
        lengths.append(len(row))
    return lengths


def _count_sampled(
    result: Any,
    _model: object,
    input_ids: Any,
    logits_processor: object,
    stopping_criteria: list[object],
    generation_config: Any,
    *_: object,
    **__: object,
) -> None:
    sequences = getattr(result, "sequences", result)
    (rows, width), start = sequences.shape, input_ids.shape[1]
    end = generation_config.eos_token_id
    if rows == 1 or end is None:
        lengths = [width - start] * rows
    elif sequences.is_cpu:
        # Only padding tells where a completion was stopped by anything but its end token.
        stops = any(not type(it).__name__.startswith(("Max", "EosToken")) for it in stopping_criteria)
        pad = generation_config.pad_token_id if stops else None
        ends = [end] if isinstance(end, int) else list(map(int, end))
        lengths = _measure(sequences.tolist(), start, ends, pad)
    else:
        completions.unread.batches += 1
        return
    completions.count(lengths)
    completions.count_batch(lengths, is_padded=True)


def _count_unpadded(results: Any, /, *_: object, **__: object) -> None:
    completions.count([len(result.generated_tokens) for result in results.values()])


GENERATION, TRAINER, CALLBACKS = (
    "transformers.generation.utils",
    "transformers.trainer",
    "transformers.trainer_callback",
)
BATCHING = "transformers.generation.continuous_batching"
FILES = "transformers/trainer_seq2seq.py trl/trainer/"

# fmt: off
RULES = [
    completions.make_rule(GENERATION, "GenerationMixin.generate"),
    Rule(TRAINER, "Trainer.compute_loss", "forward", without_grad="inference", nesting="weak",
         transparent=True, overrides=True, defined_in=FILES),
    Rule(TRAINER, "Trainer._clip_grad_norm? _get_grad_norm?", "optimizer", nesting="weak"),
    Rule(TRAINER, "Trainer.get_batch_samples?", "data_loading", overrides=True),
    Rule(TRAINER, "Trainer.evaluate predict", "evaluation", nesting="absorb",
         overrides=True, defined_in=FILES),
    Rule(TRAINER, "Trainer._save_checkpoint save_model", "checkpoint", incidental=True,
         overrides=True, defined_in=FILES),
    Rule(TRAINER, "Trainer.log", "logging", incidental=True, overrides=True, defined_in=FILES),

    Watch(GENERATION, "GenerationMixin.generate", before=_describe_model, once_per_class=True),
    Watch(GENERATION, "GenerationMixin._sample", after=_count_sampled),
    Watch(TRAINER, "Trainer.train evaluate predict", before=_describe_trainer),
    Watch(TRAINER, "Trainer.evaluate predict", "evaluate"),
    Watch(TRAINER, "Trainer._save_checkpoint save_model", "extend_loop"),
    # The loop calls it once for each batch, whatever a subclass has made of training_step().
    Watch(TRAINER, "Trainer.floating_point_ops", before=_count_inputs),
    Watch(CALLBACKS, "CallbackHandler.on_train_begin", after=_begin_training),
    Watch(CALLBACKS, "CallbackHandler.on_step_end", before=_end_step),
    Watch(CALLBACKS, "CallbackHandler.on_train_end", before=_end_training),
    Watch(TRAINER, "Trainer.__init__", finds_classes=True),
]
for module in (BATCHING, f"{BATCHING}.continuous_api"):
    RULES += [
        Watch(module, "ContinuousMixin.generate_batch?", after=_count_unpadded),
        completions.make_rule(module, "ContinuousMixin.generate_batch?"),
    ]
# fmt: on
