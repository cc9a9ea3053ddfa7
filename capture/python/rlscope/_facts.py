"""Metadata and progress, which several sources may know. The best informed one is recorded."""

import sys

from rlscope import _core
from rlscope._core import progress

# Sources, from the least informed to the best.
NOBODY, ENVIRONMENT, VECTOR_ENVIRONMENT, TRAINER, SCRIPT = range(5)

_metadata_sources: dict[str, int] = {}
_annotated = False


def forget() -> None:
    """For a new recording in the same process."""
    _metadata_sources.clear()
    progress.source, progress.steps, progress.offset = TRAINER if _annotated else NOBODY, 0, 0


def describe(source: int, key: str, value: object) -> None:
    """The script may change its mind. Of other sources, the first word counts."""
    if source == SCRIPT or source > _metadata_sources.get(key, NOBODY):
        _metadata_sources[key] = source
        _core.add_metadata(key, str(value))


def report(source: int, done: int, total: int = 0) -> None:
    if source == progress.source:
        progress.steps = done
        _core.report_progress(done, total)


def claim_progress(source: int) -> None:
    progress.source = max(source, progress.source)


def begin_steps(source: int) -> None:
    """Before an environment's first step. In a worker process, the counting is left to the parent."""
    if progress.source < source:
        multiprocessing = sys.modules.get("multiprocessing")
        claim_progress(TRAINER if multiprocessing and multiprocessing.parent_process() else source)
        report(source, progress.steps)


def note_annotation() -> None:
    """The script's own operations show its loop better than the steps of its environments do.

    Where those are counted already, an operation says that training goes on after the latest.
    """
    global _annotated
    _annotated = True
    if progress.source == NOBODY:
        claim_progress(TRAINER)
    elif progress.source < TRAINER:
        _core.report_progress(progress.steps)
