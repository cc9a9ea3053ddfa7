"""The object that RL-Scope's scripts know as `rlscope.prof`."""

from __future__ import annotations

import contextlib
import functools
import logging
import sys
import time
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import rlscope
from rlscope import _core, _dynamo
from rlscope.api._arguments import Settings

DEFAULT_PHASE = "default_phase"

logger = logging.getLogger("rlscope")
logger.propagate = False
logger.setLevel(logging.INFO)
_handler = logging.StreamHandler()
_handler.setFormatter(logging.Formatter("rlscope: %(message)s"))
logger.addHandler(_handler)

# Each thread and each asyncio task has its own.
_open: ContextVar[tuple[_core.Operation, ...]] = ContextVar("rlscope operations", default=())
_get_open, _set_open = _open.get, _open.set
_find_operation = functools.lru_cache(4096)(_core.Operation)

_callbacks: list[tuple[Callable[[], object], Callable[[], object]]] = []
_callbacks_are_on = False


class RLScopeAPIError(Exception):
    """The script broke a rule of the interface."""


def register_wrap_module(wrap_module: Callable[[], object], unwrap_module: Callable[[], object]) -> None:
    """Has the first called when profiling starts, or now if it has, and the second when it stops."""
    _callbacks.append((wrap_module, unwrap_module))
    if _callbacks_are_on:
        wrap_module()


def _switch_callbacks(on: bool) -> None:
    global _callbacks_are_on
    if on != _callbacks_are_on:
        _callbacks_are_on = on
        for callback in [pair[0] for pair in _callbacks] if on else [pair[1] for pair in _callbacks[::-1]]:
            callback()


class _Scope:
    """set_operation() and end_operation(), with their usual paths written out to save the calls."""

    __slots__ = ("__weakref__", "_alone", "_name", "_profiler", "_settings")

    def __init__(self, profiler: Profiler, name: str) -> None:
        self._profiler, self._name, self._settings = profiler, name, profiler.settings
        self._alone: tuple[_core.Operation, ...] | None = None  # the stack when only this is open

    def __enter__(self) -> None:
        if self._alone and not _get_open():
            _set_open(self._alone)
            self._alone[0].__enter__()
            return
        self._profiler.set_operation(self._name)
        if self._profiler._annotating and len(_get_open()) == 1:
            self._alone = _get_open()
            _ready.add(self)

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        stack = _get_open()
        if stack is self._alone and self._settings.trace_time_sec is None:
            _set_open(())
            stack[0].__exit__(None, None, None)
            return
        # An exception may have passed an end_operation() by, and no complaint about that may hide it.
        while kind and self._name in [it.name for it in _get_open()[:-1]]:
            self._profiler._pop()
        self._profiler.end_operation(self._name, kind is not None)


_dynamo.ignore_instances(_Scope)
_MAX_SCOPES = 4096
_ready: weakref.WeakSet[_Scope] = weakref.WeakSet()  # that take their short paths until tracing ends


class Profiler:
    """Time before tracing begins is the phase `startup`, and time after it `shutdown`.

    The settings can be read as attributes, such as prof.max_passes.
    """

    def __init__(self, settings: Settings, *, reports_progress: bool = False, delay: bool = False) -> None:
        self._recording = _core.mode() is not None
        settings.disable = settings.disable or settings.just_sample_util or not self._recording
        self.settings = settings
        self.reports_progress = reports_progress
        self.delay = delay
        self.process_name: str | None = None
        self.phase = settings.phase or DEFAULT_PHASE
        self.metadata: dict[str, object] = {}
        self._scopes: dict[str, _Scope] = {}
        self.num_passes = 0
        self.percent_complete: float | None = None
        self.tracing_enabled = False
        self._started = self._warm = self._annotating = False
        self._tracing_since = settings.internal_start_trace_time_sec

        logger.setLevel(logging.DEBUG if settings.debug else logging.INFO)
        if settings.line_numbers:
            _handler.setFormatter(
                logging.Formatter("rlscope: %(asctime)s %(filename)s:%(lineno)d: %(message)s")
            )
        self.set_metadata({key: it for key, it in (("algo", settings.algo), ("env", settings.env)) if it})
        if self._recording:
            _core.pause()

    if TYPE_CHECKING:  # the settings

        def __getattr__(self, name: str) -> Any: ...

    def set_metadata(self, variables: Mapping[str, object]) -> None:
        """Adds columns to the run. `algo` and `env` also name its workload."""
        self.metadata.update(variables)
        rlscope.set_metadata(variables)

    def set_process_name(self, process_name: str) -> None:
        if not process_name:
            raise RLScopeAPIError("the name of a process cannot be empty")
        self.process_name = process_name
        _core.set_names(process=process_name)

    def set_phase(self, phase: str) -> None:
        if _get_open():
            names = ", ".join(str(operation.name) for operation in _get_open())
            raise RLScopeAPIError(f"cannot begin the phase '{phase}' while operations are open: {names}")
        if phase != self.phase:
            self.phase, self.percent_complete = phase, None
            if self.tracing_enabled:
                _core.set_phase(phase)

    @contextlib.contextmanager
    def profile(
        self, process_name: str, phase_name: str = DEFAULT_PHASE, handle_utilization_sampler: bool = True
    ) -> Iterator[None]:
        """Surrounds the measured part of the script. Utilisation is always sampled by rls-prof."""
        self.set_process_name(process_name)
        self.set_phase(phase_name)
        self.start()
        try:
            yield
        finally:
            self.stop()

    def start(
        self, start_utilization_sampler: bool = False, handle_utilization_sampler: bool = False
    ) -> None:
        """With stop(), what profile() does around its block."""
        if not self._recording or self._started:
            return
        self._started = True
        if not (self.disable or self.disable_pyprof or self.disable_pyprof_interceptions):
            _switch_callbacks(True)
        if self._warm or not self.delay:
            self.enable_tracing()

    def stop(self) -> None:
        if not self._started:
            return
        while _get_open():
            self._pop()
        while _ready:
            _ready.pop()._alone = None
        if self.tracing_enabled:
            _core.pause()
            _core.set_phase("shutdown")
            logger.debug("tracing ends after %d passes", self.num_passes)
        elif not sys.exc_info()[0]:
            logger.warning("nothing was traced: %s", self._explain_delay())
        self._started = self._warm = self._annotating = self.tracing_enabled = False
        self.percent_complete = None
        _switch_callbacks(False)
        _core.flush()

    def finish(self, should_exit: bool = True) -> None:
        self.stop()
        if should_exit:
            sys.exit(0)

    def _explain_delay(self) -> str:
        if not self._warm:
            return "the script passed delay=True, and never called prof.enable_tracing()"
        if not self.num_passes:
            return "the script passed reports_progress=True, and never called prof.report_progress()"
        return f"there were {self.num_passes} passes, and the first {self.delay_passes} are left out"

    def enable_tracing(self) -> None:
        """Says that the warm-up is over. A script that reports progress is traced from its next report."""
        self._warm = self._recording
        if self._started and not self.reports_progress:
            self._begin_tracing()

    def _begin_tracing(self) -> None:
        if self.tracing_enabled:
            return
        logger.debug("tracing begins, in the phase '%s'", self.phase)
        self.tracing_enabled = True
        self._annotating = not (self.disable or self.disable_pyprof or self.disable_pyprof_annotations)
        self.get_start_trace_time_sec()
        _core.set_phase(self.phase)
        if not self.disable:
            _core.resume()

    def get_start_trace_time_sec(self) -> float:
        """From when the time limit counts. It is now, if tracing has not begun."""
        self._tracing_since = self._tracing_since or time.time()
        return self._tracing_since

    def set_max_passes(self, max_passes: int, skip_if_set: bool = False) -> None:
        if not skip_if_set or (self.max_passes is None and self.trace_time_sec is None):
            self.settings.max_passes = max_passes

    def set_delay_passes(self, delay_passes: int, skip_if_set: bool = False) -> None:
        if not skip_if_set or self.delay_passes is None:
            self.settings.delay_passes = delay_passes

    def set_max_operations(self, operation: str, num_pushes: int) -> None:
        """Does nothing, as no hardware counters are read."""

    def report_progress(
        self,
        percent_complete: float | None = None,
        num_timesteps: int | None = None,
        total_timesteps: int | None = None,
    ) -> None:
        """Call it at the start of each pass of the loop. On reaching a limit, it exits with status 0."""
        if not self._recording:
            return
        if not self.reports_progress:
            raise RLScopeAPIError("report_progress() needs handle_rlscope_args(..., reports_progress=True)")
        if num_timesteps is None or total_timesteps is None or num_timesteps < 0 or total_timesteps <= 0:
            raise RLScopeAPIError(
                "report_progress() needs num_timesteps of 0 or more and total_timesteps above 0, "
                f"not {num_timesteps} and {total_timesteps}"
            )
        fraction = num_timesteps / total_timesteps if percent_complete is None else percent_complete
        if not fraction >= (self.percent_complete or 0):
            raise RLScopeAPIError(
                f"percent_complete cannot fall from {self.percent_complete or 0} to {fraction}"
            )
        self.percent_complete = fraction
        if not (self._started and self._warm):
            return

        traced_passes = self.num_passes - (self.settings.delay_passes or 0)
        self.num_passes += 1
        if traced_passes >= 0:
            self._begin_tracing()
            rlscope.report_progress(num_timesteps, total_timesteps)
            if self.settings.max_passes is not None and traced_passes >= self.settings.max_passes:
                self._reach_limit(f"{traced_passes} passes")
            self._check_time()

    def _check_time(self) -> None:
        limit = self.settings.trace_time_sec
        if limit is not None and time.time() - self.get_start_trace_time_sec() >= limit:
            self._reach_limit(f"{limit:g} s")

    def _reach_limit(self, limit: str) -> None:
        logger.info("traced %s, so the script exits", limit)
        self.finish()

    @_dynamo.gives_annotation
    def operation(self, operation: str, skip: bool = False) -> contextlib.AbstractContextManager[None]:
        """Names what the script does in the block. Operations nest, but none inside one of its own name."""
        if skip:
            return contextlib.nullcontext()
        scope = self._scopes.get(operation)
        if scope is None:
            if len(self._scopes) >= _MAX_SCOPES:
                self._scopes.clear()
            scope = self._scopes[operation] = _Scope(self, operation)
        return scope

    def set_operation(self, bench_name: str) -> None:
        if not self._annotating:
            return
        stack = _get_open()
        for outer in stack:
            if outer.name == bench_name:
                raise RLScopeAPIError(f"the operation '{bench_name}' is already open")
        _set_open((*stack, _find_operation(bench_name).__enter__()))

    def _pop(self) -> None:
        stack = _get_open()
        _set_open(stack[:-1])
        stack[-1].__exit__(None, None, None)

    def end_operation(self, bench_name: str, skip_finish: bool = False) -> None:
        """One that began before tracing did is not open, and ends without a trace."""
        stack = _get_open()
        if stack and stack[-1].name != bench_name:
            raise RLScopeAPIError(
                f"cannot end '{bench_name}' while the innermost operation is '{stack[-1].name}'"
            )
        if stack:
            self._pop()
        if self.settings.trace_time_sec is None or self.reports_progress or skip_finish:
            return
        if self.tracing_enabled:
            self._check_time()


class _Setting:
    """Reads a setting as an attribute of Profiler. A __getattr__() would slow down its other attributes."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, profiler: Profiler | None, kind: type) -> Any:
        return getattr(profiler.settings, self._name) if profiler else self


for _name in Settings.__dataclass_fields__.keys() - vars(Profiler).keys():
    setattr(Profiler, _name, _Setting(_name))
