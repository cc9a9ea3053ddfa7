"""PyTorch: `forward` (`inference` without grad), `backward`, `optimizer` and `data_loading`."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from rlscope import _facts
from rlscope._auto.patches import Change, Patches, disguise_methods, timed
from rlscope._core import Operation

# Weak, as an operation that the script or its trainer has named around them says more.
FORWARD = Operation("forward", weak=True)
INFERENCE = Operation("inference", weak=True)
BACKWARD = Operation("backward", weak=True)
OPTIMIZER = Operation("optimizer", weak=True)
DATA_LOADING = Operation("data_loading", outermost=True)

_compiles = False


def _disguise(function: Callable[..., Any], wrapper: Callable[..., Any]) -> Callable[..., Any]:
    """The compiler would call a wrapper without its self. It can trace this, and sees the bare function."""
    is_compiling = getattr(sys.modules.get("torch.compiler"), "is_compiling", None)
    skip_code = getattr(sys.modules["torch._dynamo.eval_frame"], "skip_code", None)
    if not is_compiling or not skip_code:
        return function

    def method(*arguments: Any, **options: Any) -> Any:
        if is_compiling():
            return function(*arguments, **options)
        return wrapper(*arguments, **options)

    skip_code(method.__code__)  # never compiled by itself
    return functools.wraps(function)(method)


def until_compiled(patches: Patches, then: Callable[[Any], object] | None = None) -> Patches:
    """Returns patches for code that torch.compile and torch.export trace, as they cannot see into a wrapper.

    They are undone when the job first asks for either. then() gets the class of compiled modules.
    """
    traced = patches.part()

    def stand_down() -> None:
        global _compiles
        if traced.in_force:
            traced.undo()
            if not _compiles:
                _compiles = True
                disguise_methods(_disguise)
            if then and hasattr(sys.modules["torch._dynamo.eval_frame"], "OptimizedModule"):
                then(sys.modules["torch._dynamo.eval_frame"].OptimizedModule)

    def before(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def __init__(*arguments: Any, **options: Any) -> None:
            patches.guard(stand_down)
            function(*arguments, **options)

        return __init__

    def watch(eval_frame: Any) -> None:
        context = getattr(eval_frame, "OptimizeContext", object)
        if _compiles or context is object or "__init__" not in vars(context):
            stand_down()
        else:
            patches.change(context, "__init__", before)

    patches.when_imported("torch._dynamo.eval_frame", watch)
    return traced


def change_call(patches: Patches, kind: Any, change: Change) -> None:
    """For a class of modules, which mostly inherits __call__."""
    patches.put(kind, "__call__", change(kind.__call__))


def annotate(torch: Any, patches: Patches) -> None:
    evaluated = timed(FORWARD, torch.is_grad_enabled, INFERENCE)
    traced = until_compiled(patches, lambda compiled: change_call(patches, compiled, evaluated))
    traced.is_inner = lambda *_: True
    traced.change(torch.nn.Module, "__call__", evaluated)
    # A policy spends as long on its distribution as on its layers.
    methods = "__init__ sample rsample log_prob entropy"
    traced.for_each_subclass(
        torch.distributions.Distribution, lambda it: traced.change(it, methods, evaluated)
    )

    traced.change(torch.autograd, "backward", timed(BACKWARD))
    patches.change(torch.autograd, "_engine_run_backward", timed(BACKWARD))

    def adopt(optimizer: type) -> None:
        patches.change(optimizer, "step", timed(OPTIMIZER, _facts.extend_loop))

    def adopt_in_use(function: Callable[..., None]) -> Callable[..., None]:
        """PyTorch wraps step() when it makes a class's first optimizer. Ours goes around that."""

        @functools.wraps(function)
        def patch(self: Any) -> None:
            function(self)
            patches.guard(adopt, type(self))

        return patch

    patches.change(torch.optim.Optimizer, "_patch_step_function _hook_for_profile", adopt_in_use)
    kinds = [torch.optim.Optimizer]
    for kind in kinds:
        kinds += kind.__subclasses__()
        if getattr(kind.step, "hooked", False):
            adopt(kind)
    traced.change(torch.optim.Optimizer, "zero_grad", timed(OPTIMIZER))
    traced.change(torch.nn.utils, "clip_grad_norm_ clip_grad_value_", timed(OPTIMIZER))

    data = torch.utils.data
    patches.change(data.DataLoader, "__iter__", timed(DATA_LOADING))
    patches.change(getattr(data.dataloader, "_BaseDataLoaderIter", None), "__next__", timed(DATA_LOADING))
    for name in ("_MapDatasetFetcher", "_IterableDatasetFetcher"):  # what a worker process runs
        fetcher = getattr(sys.modules.get("torch.utils.data._utils.fetch"), name, None)
        patches.change(fetcher, "fetch", timed(DATA_LOADING))
