"""The script's own ranges of record_function and NVTX.

Libraries have ranges too, as PyTorch has around each optimizer's step. So most of the hooks are set only when
the script makes its first.
"""

from __future__ import annotations

import sys
from _thread import _local

from rlscope._auto import installation, range_names
from rlscope._auto.rules import Place, Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rlscope._core import Operation

PROFILER, TORCH_NVTX, NVTX = "torch.autograd.profiler", "torch.cuda.nvtx", "nvtx.nvtx"
PASSING_ON = ("contextlib", TORCH_NVTX, __name__, "rlscope._hooks")
MOST_PUSHED = 1000


class _Pushed(_local):
    def __init__(self) -> None:
        self.operations: list[Operation | None] = []


_pushed = _Pushed()
_added: dict[Place, installation.Installation | None] = {}


def _is_script_calling() -> bool:
    frame: Any = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__") in PASSING_ON:
        if frame.f_code.co_name == "inner":  # a context manager as a decorator
            code = getattr(frame.f_locals.get("func"), "__code__", frame.f_code)
            return range_names.is_own_file(code.co_filename)
        frame = frame.f_back
    return range_names.is_own_file(frame.f_code.co_filename)


def _adopt(name: object, watches: list[Place]) -> Operation | None:
    if not isinstance(name, str) or not _is_script_calling():
        return None
    if _added.get(watches[0]) is not installation.current:
        _added[watches[0]] = installation.current
        installation.add(watches)
    return range_names.add(name)


def _note_record(_self: object, name: object = None, *_: object, **__: object) -> None:
    _adopt(name, RECORDS)


def _note_annotation(_self: object, message: object = None, *_: object, **__: object) -> None:
    _adopt(message, ANNOTATIONS)


def _find_operation(block: Any) -> Operation | None:
    return range_names.find(getattr(block, "name", None) or getattr(block, "init_args", [None])[0])


def _enter(_result: object, block: object, /) -> None:
    if operation := _find_operation(block):
        operation.__enter__()


def _exit(block: object, /, *_: object, **__: object) -> None:
    if operation := _find_operation(block):
        operation.__exit__(None, None, None)


def _decorate(annotation: Any, func: Any) -> None:
    """Without a profiler of NVIDIA's, the decorator gives the function back as it is."""
    name = getattr(annotation, "init_args", [None])[0] or getattr(func, "__name__", None)
    if isinstance(name, str) and _is_script_calling() and (rule := range_names.add_rule(name)):
        installation.hook(rule, func)


def _push(_result: object, /, *values: object, **options: object) -> None:
    operation = _adopt(values[0] if values else options.get("msg", options.get("message")), POPS)
    pushed = _pushed.operations
    if (operation or pushed) and len(pushed) < MOST_PUSHED:
        pushed.append(operation)
        if operation:
            operation.__enter__()


def _pop(*_: object, **__: object) -> None:
    if _pushed.operations and (operation := _pushed.operations.pop()):
        operation.__exit__(None, None, None)


RECORDS: list[Place] = [
    Watch(PROFILER, "record_function.__enter__", after=_enter, not_from="torch."),
    Watch(PROFILER, "record_function.__exit__", before=_exit, not_from="torch."),
]
ANNOTATIONS: list[Place] = [
    Watch(NVTX, "annotate.__enter__?", after=_enter),
    Watch(NVTX, "annotate.__exit__?", before=_exit),
]
POPS: list[Place] = [Watch(TORCH_NVTX, "range_pop", before=_pop), Watch(NVTX, "pop_range", before=_pop)]

RULES = [
    Watch(
        PROFILER,
        "record_function.__init__",
        before=_note_record,
        not_from="torch.",
        finds_operations=True,
        called="from_c",
    ),
    Watch(TORCH_NVTX, "range_push", after=_push),
    Watch(NVTX, "push_range", after=_push),
    Watch(NVTX, "annotate.__init__", before=_note_annotation, called="from_c"),
    Watch(NVTX, "annotate.__call__", before=_decorate, called="from_c"),
]
