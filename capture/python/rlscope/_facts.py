"""Metadata, which several sources may know. The best informed one is recorded."""

from rlscope import _core

# Sources, from the least informed to the best.
NOBODY, ENVIRONMENT, VECTOR_ENVIRONMENT, TRAINER, SCRIPT = range(5)

_metadata_sources: dict[str, int] = {}


def forget() -> None:
    """For a new recording in the same process."""
    _metadata_sources.clear()
    _core.progress.forget()


def describe(source: int, key: str, value: object) -> None:
    """The script may change its mind. Of other sources, the first word counts."""
    if source == SCRIPT or source > _metadata_sources.get(key, NOBODY):
        _metadata_sources[key] = source
        _core.add_metadata(key, str(value))
