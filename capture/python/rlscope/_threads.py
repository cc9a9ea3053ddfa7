"""Has the sampler adopt each thread of the threading module, including one that never opens an operation."""

from __future__ import annotations

from rlscope import _core, _hooks
from rlscope._imports import when_imported


def _adopt(_thread: object) -> None:
    if _core.mode() == "sample":
        _core.adopt_thread()


_hook = _core.watching_hook(before=_hooks.guarded(_adopt))


def adopt_new_threads() -> None:
    """Thread._bootstrap is the first function that a new thread runs."""
    when_imported("threading", lambda threading: _hooks.attach(_hook, threading.Thread._bootstrap, "from_c"))
