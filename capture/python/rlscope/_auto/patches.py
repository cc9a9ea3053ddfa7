"""Changes to a library that can be undone, and that pass over whatever another version of it lacks."""

from __future__ import annotations

import contextlib
import functools
import sys
import weakref
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from rlscope import _core
from rlscope._auto import pickling
from rlscope._imports import when_imported
from rlscope._messages import warn
from rlscope._wrapping import wrap

Change = Callable[[Any], Any]  # from a function to the one that takes its place

_ABSENT = object()

_all: weakref.WeakSet[Patches] = weakref.WeakSet()
_disguise: Callable[[Any, Any], object] | None = None


def disguise_methods(disguise: Callable[[Any, Any], object]) -> None:
    """From now on, each wrapper in a class gives way to disguise(bare function, wrapper)."""
    global _disguise
    _disguise = disguise
    for patches in list(_all):
        for (owner, name), (_, wrapper) in list(patches._made.items()):
            patches.replace(owner, name, wrapper)


@contextlib.contextmanager
def without_inner() -> Iterator[None]:
    """Takes the inner patches out for a while. Even one that only passes a call on has its cost."""
    lifted = [
        (patches, owner, name, old, new)
        for patches in list(_all)
        for (owner, name), (old, new) in list(patches._made.items())
        if patches.is_inner(owner, name)
        and type(new) is _core.Wrapper
        and old is not _ABSENT
        and vars(owner).get(name) is new
    ]
    for _, owner, name, old, _ in lifted:
        setattr(owner, name, old)
    try:
        yield
    finally:
        for patches, owner, name, old, new in lifted:
            if patches.in_force and vars(owner).get(name) is old:
                patches._set(owner, name, old, new)


def timed(
    operation: _core.Operation,
    test: Callable[[], object] | None = None,
    otherwise: _core.Operation | None = None,
) -> Change:
    return lambda function: wrap(function, operation, test, otherwise)


def rebind(swaps: list[tuple[object, object]]) -> None:
    """Gives the new function to every module that took the old one by name."""
    new_by_id = {id(old): new for old, new in swaps}
    for module in list(sys.modules.values()):
        # A lazy module would load itself if asked in the usual way.
        members = object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
        for name, value in list(members.items()):
            if id(value) in new_by_id:
                members[name] = new_by_id[id(value)]


def find_owner(kind: type, name: str) -> type:
    """The class that gives kind this method, which may be a mix-in."""
    return next((base for base in kind.__mro__ if name in vars(base)), kind)


class Patches:
    def __init__(self, library: str, named: bool = True) -> None:
        self.library = library
        self.named = named
        self.in_force = True
        # Whether the patch of this owner and name adds nothing within a trainer's operations.
        self.is_inner: Callable[[Any, str], bool] = lambda *_: False
        self._made: dict[tuple[Any, str], tuple[object, object]] = {}  # the old value and the new
        self._parts: list[Patches] = []
        _all.add(self)

    def part(self) -> Patches:
        """Patches that can be undone before the others."""
        self._parts.append(Patches(self.library, self.named))
        return self._parts[-1]

    def guard(self, action: Callable[..., object], *arguments: object) -> None:
        """Runs our own code from inside the job, which must not see it fail."""
        if not self.in_force:
            return
        try:
            action(*arguments)
        except Exception as error:
            warn(f"some automatic operations of {self.library} are left out: {error!r}")

    def when_imported(self, name: str, action: Callable[[Any], object]) -> None:
        when_imported(name, functools.partial(self.guard, action))

    def put(self, owner: Any, name: str, value: object) -> None:
        if self.in_force:
            old = vars(owner).get(name, _ABSENT)
            self._set(owner, name, old, value)

    def replace(self, owner: Any, name: str, value: object) -> None:
        """Puts a patch in the place of an earlier one, if that is still there."""
        old, earlier = self._made.get((owner, name), (None, _ABSENT))
        if vars(owner).get(name) is earlier:
            self._set(owner, name, old, value)

    def _set(self, owner: Any, name: str, old: object, value: object) -> None:
        if type(value) is _core.Wrapper and old is not _ABSENT:
            pickling.originals[value] = old
            value = _disguise(old, value) if _disguise and isinstance(owner, type) else value
        setattr(owner, name, value)
        self._made[owner, name] = old, value

    def change(self, owner: Any, names: str, change: Change) -> None:
        """Replaces each of these functions that the class or module itself defines, once."""
        for name in names.split() if owner is not None else ():
            function = vars(owner).get(name)
            if type(function) in (FunctionType, _core.Wrapper) and (owner, name) not in self._made:
                self.put(owner, name, change(function))

    def change_everywhere(self, module: ModuleType, name: str, change: Change) -> None:
        """As change(), for a function that other modules have already imported."""
        self.change(module, name, change)
        if (module, name) in self._made:
            rebind([self._made[module, name]])

    def change_inherited(self, kind: type, names: str, change: Change) -> None:
        for name in names.split():
            self.change(find_owner(kind, name), name, change)

    def for_each_subclass(self, base: Any, action: Callable[[Any], object]) -> None:
        """Acts on base, on its subclasses, and on those still to be defined."""
        own = vars(base).get("__init_subclass__")

        def __init_subclass__(kind: Any, /, **options: object) -> None:
            inherited = own.__get__(None, kind) if own else super(base, kind).__init_subclass__
            inherited(**options)
            self.guard(action, kind)

        self.put(base, "__init_subclass__", classmethod(__init_subclass__))
        kinds = [base]
        for kind in kinds:
            self.guard(action, kind)
            kinds += type.__subclasses__(kind)

    def undo(self) -> None:
        """What the job has put over a patch stays."""
        self.in_force = False
        for part in self._parts:
            part.undo()
        for (owner, name), (old, new) in self._made.items():
            pickling.originals.pop(new, None)
            if vars(owner).get(name) is not new:
                continue
            if old is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, old)
        if self._made:
            rebind([(new, old) for old, new in self._made.values() if old is not _ABSENT])
        self._made.clear()
