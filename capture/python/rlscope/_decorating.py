"""Puts a function inside a context manager. The result is a plain function, which any tool can handle."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from typing import Any

Scope = AbstractContextManager[Any]


@types.coroutine
def _drive(steps: Any, scope: Scope) -> Generator[Any, Any, Any]:
    """Runs a generator or coroutine, and leaves the scope whenever that is suspended."""
    resume, value = steps.send, None
    while True:
        try:
            with scope:
                result = resume(value)
        except StopIteration as end:
            return end.value
        try:
            resume, value = steps.send, (yield result)
        except BaseException as error:
            resume, value = steps.throw, error


def _is_compiling() -> bool:
    """torch.compile would cut its graph at the scope."""
    compiler = sys.modules.get("torch.compiler")
    return compiler is not None and hasattr(compiler, "is_compiling") and compiler.is_compiling()


def decorate(function: Any, scope: Scope, *, holds_across_await: bool) -> Any:
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(decorate(function.__func__, scope, holds_across_await=holds_across_await))
    if not callable(function) or isinstance(function, type):
        raise TypeError(f"only a function can be decorated, not {function!r}")

    def call(*arguments: Any, **options: Any) -> Any:
        if _is_compiling():
            return function(*arguments, **options)
        with scope:
            return function(*arguments, **options)

    def generate(*arguments: Any, **options: Any) -> Any:
        if _is_compiling():
            return (yield from function(*arguments, **options))
        return (yield from _drive(function(*arguments, **options), scope))

    async def wait(*arguments: Any, **options: Any) -> Any:
        if not holds_across_await:
            return await _drive(function(*arguments, **options), scope)
        with scope:
            return await function(*arguments, **options)

    plain: Callable[..., Any] = generate if inspect.isgeneratorfunction(function) else call
    decorated = wait if inspect.iscoroutinefunction(function) else plain
    # torch.compile keeps its graphs with the code object, and only a few of them.
    decorated.__code__ = decorated.__code__.replace()
    return functools.wraps(function)(decorated)
