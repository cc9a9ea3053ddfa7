"""Calls a function when the job imports a module, without importing it for the job.

It hooks the function with which Python runs every module, so the job sees no new finder, loader or frame.
"""

from __future__ import annotations

import sys

from rlscope import _core, _hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any

_waiting: dict[str, list[Callable[[Any], object]]] = {}
_hook: _core.Hook | None = None


def _after_loading(module: object, spec: ModuleSpec) -> None:
    for callback in _waiting.pop(spec.name, ()):
        callback(module)


def _start_watching() -> None:
    global _hook
    _hook = _core.watching_hook(after=_after_loading)
    _hooks.attach(_hook, sys.modules["_frozen_importlib"]._load_unlocked, "untraced")
    when_imported("torch._dynamo.eval_frame", lambda it: _hooks.hide_from_compiler(it, _after_loading))


def when_imported(name: str, callback: Callable[[Any], object]) -> None:
    """Calls back once: now if the module is there, else when its body has run. A failure is a warning."""
    if not _hook:
        _start_watching()
    module = sys.modules.get(name)
    if module is None:
        _waiting.setdefault(name, []).append(_hooks.guarded(callback))
    else:
        _hooks.guarded(callback)(module)
