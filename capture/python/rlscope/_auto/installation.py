"""Hooks the functions that rules and watches name, as the job imports modules and defines classes."""

from __future__ import annotations

import sys

from rlscope import _core, _hooks
from rlscope._auto.rules import GYMS, Place, Rule
from rlscope._auto.watches import RUN_COMPILED, Watch
from rlscope._imports import when_imported
from rlscope._messages import warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


def _make_operation(rule: Rule, name: str | None) -> _core.Operation:
    return _core.Operation(name, rule.category, **{rule.nesting: True})


def _make_timing_hook(rule: Rule) -> _core.Hook:
    return _core.timing_hook(
        _make_operation(rule, rule.operation),
        test=sys.modules["torch._C"].is_grad_enabled if rule.without_grad else None,
        otherwise=_make_operation(rule, rule.without_grad) if rule.without_grad else None,
        within=_core.Operation(rule.within) if rule.within else None,
        inner=rule.inner,
    )


def _get_package(place: Place) -> str:
    return place.module.partition(".")[0]


class Installation:
    def __init__(self, places: Sequence[Rule | Watch], packages: Sequence[str], logs_stacks: bool) -> None:
        """packages are those that draw a warning if they have none of the places."""
        self._in_force = True
        self._logs_stacks = logs_stacks
        self._hooks: dict[object, _core.Hook] = {}
        self._inherited = [place for place in places if place.overrides]
        self._base_names = {(place.module, place.owner) for place in self._inherited}
        self._bases: dict[str, set[type]] = {}  # by package, with a key once any place was found in it
        self._given_init_subclass: list[type] = []
        by_module: dict[str, list[Rule | Watch]] = {}
        for place in places:
            by_module.setdefault(place.module, []).append(place)
        for name, found in by_module.items():
            self._await_module(name, found)
        for name in packages:
            when_imported(name, self._enter_package)

    def remove(self) -> None:
        self._in_force = False
        for hook in (RUN_COMPILED, *self._hooks.values()):
            hook.detach()
        for base in self._given_init_subclass:
            del base.__init_subclass__

    def _await_module(self, name: str, places: list[Rule | Watch]) -> None:
        when_imported(name, lambda module: self._enter_module(module, places))

    def _enter_module(self, module: Any, places: list[Rule | Watch]) -> None:
        bases = set()
        for place in places if self._in_force else ():
            owner: Any = vars(module).get(place.owner) if place.owner else module
            if place.owner and not isinstance(owner, type):
                continue
            package = self._bases.setdefault(_get_package(place), set())
            if place.overrides:
                package.add(owner)
                bases.add(owner)
            else:
                self._hook_members(place, owner)
        for base in bases:
            self._adopt_family(base)
            if module.__name__.partition(".")[0] in GYMS:
                self._watch_definitions(base)

    def _enter_package(self, package: Any) -> None:
        if self._in_force and package.__name__ not in self._bases:
            warn(f"{package.__name__} gets no automatic operations: its modules are not as expected")
        for base in self._bases.get(package.__name__, ()):
            self._adopt_family(base)

    def _adopt_family(self, base: type) -> None:
        kinds = [base]
        for kind in kinds:
            self._adopt(kind)
            kinds += type.__subclasses__(kind)

    def _adopt(self, kind: type) -> None:
        """Bases are known by name, so that a class is adopted alike before its module has run to the end."""
        names = {(base.__module__, base.__qualname__): base for base in kind.__mro__}
        if not self._in_force or self._base_names.isdisjoint(names):
            return
        for place in self._inherited:
            base = names.get((place.module, place.owner))
            if base is None:
                continue
            for owner in kind.__mro__:
                if owner not in base.__mro__[1:]:
                    self._hook_members(place, owner)

    def _watch_definitions(self, base: Any) -> None:
        """An environment need not call any method of its base, so it has to be found when it is defined."""
        typing = sys.modules.get("typing")
        if typing and issubclass(base, typing.Generic):
            if "definitions" not in self._hooks:
                adopt = _hooks.guarded(lambda _result, kind, *_: self._adopt(kind))
                self._hooks["definitions"] = _core.watching_hook(after=adopt)
            # From Python 3.12 on, the method is written in C and calls this function.
            function = vars(typing).get("_generic_init_subclass") or typing.Generic.__init_subclass__.__func__
            _hooks.attach(self._hooks["definitions"], function)
        elif not any("__init_subclass__" in vars(kind) for kind in base.__mro__[:-1]):  # Gym before 0.22

            def __init_subclass__(kind: Any, /, **options: object) -> None:
                super(base, kind).__init_subclass__(**options)
                _hooks.guarded(self._adopt)(kind)

            base.__init_subclass__ = classmethod(__init_subclass__)
            self._given_init_subclass.append(base)

    def _hook_members(self, place: Rule | Watch, owner: object) -> None:
        for name in place.functions:
            member = vars(owner).get(name)
            if member is None:
                continue
            if place not in self._hooks:
                self._hooks[place] = (
                    _make_timing_hook(place) if isinstance(place, Rule) else self._make_watching_hook(place)
                )
            _hooks.attach(self._hooks[place], member, place.called)
            if isinstance(place, Rule) and (place.operation or place.category) and self._logs_stacks:
                self._log_callers(place, member)

    def _log_callers(self, rule: Rule, function: object) -> None:
        from rlscope._stacks import make_logger

        if id(function) not in self._hooks:
            log = make_logger(function, _make_operation(rule, rule.operation))
            self._hooks[id(function)] = _core.watching_hook(before=_hooks.guarded(log), inner=rule.inner)
            _hooks.attach(self._hooks[id(function)], function, rule.called)

    def _adopt_classes_of(self, *values: object) -> None:
        for value in values:
            self._adopt(type(value))

    def _make_watching_hook(self, watch: Watch) -> _core.Hook:
        before, after = watch.before, watch.after
        if watch.finds_classes and watch.once_per_class:
            before = self._adopt_classes_of
        elif watch.finds_classes:
            after = self._adopt_classes_of
        return _core.watching_hook(
            watch.effect,
            before=before and _hooks.guarded(before),
            after=after and _hooks.guarded(after),
            once_per_class=watch.once_per_class,
            inner=watch.inner,
        )
