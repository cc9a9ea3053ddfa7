"""Lets torch.compile trace through annotations, whether or not the process records.

Its tracer, Dynamo, takes them for contextlib.nullcontext, the one context manager that adds no node to a
graph and that may hold a graph break.
"""

from __future__ import annotations

import sys

from rlscope._imports import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    _F = TypeVar("_F", bound=Callable[..., Any])

_ignored: set[type] = set()


def _make_null_context(*_arguments: object, **_options: object) -> object:
    import contextlib

    return contextlib.nullcontext()


def gives_annotation(function: _F) -> _F:
    """Marks a function that makes a context manager. Dynamo traces the attribute in its place."""
    function._torchdynamo_inline = _make_null_context  # type: ignore[attr-defined]
    return function


def _trace_as_null_context(builder: Any, _annotation: object) -> object:
    names = sys.modules["torch._dynamo.variables.builder"]
    builder.install_guards(names.GuardBuilder.TYPE_MATCH)
    return names.NullContextVariable(source=builder.source)


def ignore_instances(kind: type) -> None:
    """For context managers that were made outside the compiled code. Adds kind to Dynamo's table of types."""
    if kind in _ignored:
        return
    _ignored.add(kind)

    def register(names: Any) -> None:
        find_table = getattr(getattr(names, "VariableBuilder", None), "_type_dispatch", None)
        if find_table and hasattr(names, "NullContextVariable"):
            find_table()[kind] = _trace_as_null_context

    when_imported("torch._dynamo", lambda _: register(sys.modules.get("torch._dynamo.variables.builder")))
