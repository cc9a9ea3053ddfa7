"""Automatic operations: rules.py names them, and installation.py hooks their functions."""

from __future__ import annotations

from rlscope import _core, _hooks
from rlscope._auto import progress, watches
from rlscope._auto.installation import Installation
from rlscope._auto.rules import GYMS, RULES, Rule
from rlscope._imports import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PACKAGES = (*GYMS, "stable_baselines3", "torch")

_current: Installation | None = None
_named = _logs_stacks = False


def _list_categories() -> list[Rule]:
    """The rules for Gymnasium and Gym, without their operation."""
    return [
        Rule(rule.module, f"{rule.owner}.{' '.join(rule.functions)}", None, rule.category, overrides=True)
        for rule in RULES
        if rule.module.partition(".")[0] in GYMS
    ]


def _teach_dill(dill: Any) -> None:
    """It chooses by the exact type how to save an object."""
    dill.Pickler.dispatch[_core.FUNCTION_SUBTYPE] = dill.Pickler.dispatch[_hooks.FunctionType]


def install(named: bool = True, logs_stacks: bool = False) -> None:
    """Unless named, there are no operations, and environments only count as Simulator."""
    global _current, _named, _logs_stacks
    uninstall()
    places: list[Rule | watches.Watch] = [*(RULES if named else _list_categories()), *watches.CONSTRUCTORS]
    if named:
        places += watches.PROGRESS + watches.LAST_WORK
        _core.progress.identify = _hooks.guarded(progress.identify, quiet=True)  # as naming it warns
    if _core.FUNCTION_SUBTYPE:
        places += watches.COMPILER
        when_imported("dill._dill", _teach_dill)
    _current = Installation(places, PACKAGES if named else GYMS, logs_stacks)
    _named, _logs_stacks = named, logs_stacks


def uninstall() -> None:
    global _current
    if _current:
        _current.remove()
    _current = None


def drop_operations() -> None:
    """For a script that has operations of its own throughout."""
    if _current and _named:
        install(named=False, logs_stacks=_logs_stacks)
