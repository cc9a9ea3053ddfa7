"""Gives each new thread of the threading module a timer or the profile hook, with or without operations."""

from __future__ import annotations

from rlscope import _core, _hooks
from rlscope._imports import when_imported


def _adopt(thread: object) -> None:
    _core.adopt_thread(getattr(thread, "_name", None))


_hook = _core.watching_hook(before=_hooks.guarded(_adopt))


def adopt_new_threads() -> None:
    """Thread._bootstrap is the first function that a new thread runs."""
    when_imported("threading", lambda threading: _hooks.attach(_hook, threading.Thread._bootstrap, "from_c"))
