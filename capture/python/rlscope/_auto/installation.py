"""Hooks the functions that rules and watches name, as the job imports modules and defines classes."""

from __future__ import annotations

import sys

from rlscope import _core, _hooks
from rlscope._auto import problems, timing
from rlscope._auto.compiler import RUN_COMPILED
from rlscope._auto.rules import Place, Rule, Setup, Watch
from rlscope._imports import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

GYMS = ("gymnasium", "gym", "pettingzoo")

current: Installation | None = None


def hook(place: Place, member: object) -> None:
    """For a function that is known only while the job runs, such as the method of an actor."""
    if current:
        current.hook_member(place, "", member)


def add(places: Iterable[Place]) -> None:
    """For rows that are wanted only once the job has done something."""
    if current:
        current.add(places)


class Installation:
    def __init__(self, logs_stacks: bool) -> None:
        self._in_force = True
        self._logs_stacks = logs_stacks
        self._hooks: dict[object, _core.Hook] = {}
        self._inherited: list[Place] = []
        self._base_names: set[tuple[str, str]] = set()
        self._given_init_subclass: list[type] = []
        self._undoing: list[Callable[[], object]] = []

    def add_package(self, name: str, list_places: Callable[[str], Iterable[Place]]) -> None:
        """Asks for the rows once the job has imported the package."""

        def enter(package: Any) -> None:
            places = list(list_places(name)) if self._in_force else []
            for place in places:
                if place.is_in(name) and place.required and not problems.has_module(package, place.module):
                    problems.add_place(place)
            self.add(places)

        when_imported(name, enter)

    def add(self, places: Iterable[Place]) -> None:
        by_module: dict[str, list[Place]] = {}
        for place in places:
            by_module.setdefault(place.module, []).append(place)
            if place.overrides:
                self._inherited.append(place)
                self._base_names.add((place.module, place.owner))
        for name, found in by_module.items():
            self._await_module(name, found)

    def remove(self) -> None:
        self._in_force = False
        for made in (RUN_COMPILED, *self._hooks.values()):
            made.detach()
        for base in self._given_init_subclass:
            del base.__init_subclass__
        for undo in self._undoing:
            undo()

    def _await_module(self, name: str, places: list[Place]) -> None:
        when_imported(name, lambda module: self._enter_module(module, places))

    def _enter_module(self, module: Any, places: list[Place]) -> None:
        bases: dict[type, bool] = {}
        for place in places if self._in_force else ():
            if isinstance(place, Setup):
                self._set_up(place, module)
                continue
            owner: Any = vars(module).get(place.owner) if place.owner else module
            if place.owner and not isinstance(owner, type):
                problems.add_place(place)
                continue
            for name in place.required:
                if not any(name in vars(kind) for kind in (owner.__mro__ if place.overrides else [owner])):
                    problems.add_function(place, name)
            if place.overrides:
                # Otherwise a class that is defined later shows itself by calling its base's __init__.
                is_silent = place.package in GYMS or (place.prevails and "__init__" not in vars(owner))
                bases[owner] = bases.get(owner) or is_silent
                self._base_names.add((owner.__module__, owner.__qualname__))
                place.base = owner.__module__, owner.__qualname__
            else:
                self._hook_members(place, owner)
        for base, is_silent in bases.items():
            self._adopt_family(base)
            if is_silent:
                self._watch_definitions(base)

    def _set_up(self, setup: Setup, module: Any) -> None:
        try:
            if undo := setup.begin(module):
                self._undoing.append(undo)
        except (AttributeError, KeyError, TypeError) as error:
            problems.add_function(setup, "", f"has changed ({error})")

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
            base = names.get(place.base)
            if base is None:
                continue
            for owner in kind.__mro__:
                if owner not in base.__mro__[1:]:
                    self._hook_members(place, owner)

    def _watch_definitions(self, base: Any) -> None:
        """For classes that need not call any method of their base, as environments need not."""
        typing = sys.modules.get("typing")
        if typing and issubclass(base, typing.Generic):
            if "definitions" not in self._hooks:
                adopt = _hooks.guarded(lambda _result, kind, /, *_, **__: self._adopt(kind))
                self._hooks["definitions"] = _core.watching_hook(after=adopt)
            # From Python 3.12 on, the method is written in C and calls this function.
            function = vars(typing).get("_generic_init_subclass") or typing.Generic.__init_subclass__.__func__
            _hooks.attach(self._hooks["definitions"], function)
        elif not any("__init_subclass__" in vars(kind) for kind in base.__mro__[:-1]):

            def __init_subclass__(kind: Any, /, **options: object) -> None:
                super(base, kind).__init_subclass__(**options)
                _hooks.guarded(self._adopt)(kind)

            base.__init_subclass__ = classmethod(__init_subclass__)
            self._given_init_subclass.append(base)

    def _hook_members(self, place: Place, owner: object) -> None:
        for name in place.functions:
            member = vars(owner).get(name)
            fault = None if member is None else self.hook_member(place, name, member)
            if fault and name in place.required and not place.overrides:
                problems.add_function(place, name, fault)

    def hook_member(self, place: Place, name: str, member: object) -> str | None:
        """Returns why it cannot be hooked."""
        function = _hooks.find_function(member, isinstance(place, Rule) and place.block)
        if function is None:
            return "is no Python function"
        is_watch_in_c = isinstance(place, Watch) and place.effect
        if _hooks.runs_later(function) and (place.overrides or is_watch_in_c):
            return "is a coroutine or a generator"
        is_shared = not isinstance(place, Rule) or timing.is_plain(place, function)
        key = place if is_shared else (place, function.__code__)
        if key not in self._hooks:
            if isinstance(place, Rule):
                made = timing.make_hook(place, name, function)
                if isinstance(made, str):
                    return made
                self._hooks[key] = made
            elif isinstance(place, Watch):
                self._hooks[key] = self._make_watching_hook(place)
        self._hooks[key].attach(function, place.called, place.prevails)
        if isinstance(place, Rule) and (place.operation or place.category) and self._logs_stacks:
            self._log_callers(place, function)
        return None

    def _log_callers(self, rule: Rule, function: object) -> None:
        from rlscope._stacks import make_logger

        if id(function) not in self._hooks:
            log = make_logger(function, timing.make_operation(rule, rule.operation))
            self._hooks[id(function)] = _core.watching_hook(before=_hooks.guarded(log), inner=rule.inner)
            _hooks.attach(self._hooks[id(function)], function, rule.called)

    def _adopt_classes_of(self, /, *values: object, **options: object) -> None:
        for value in (*values, *options.values()):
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
            wrap=watch.wrap and _hooks.guarded(watch.wrap),
            size=watch.size and _hooks.guarded(watch.size),
            once_per_class=watch.once_per_class,
            not_from=watch.not_from,
            inner=watch.inner,
            finds_operations=watch.finds_operations,
        )
