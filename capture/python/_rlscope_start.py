"""Starts recording in a Python of the job that has lost rls-prof's PYTHONPATH. rlscope.pth imports this.

It lies outside the package, so that it can leave the start to the copy that rls-prof supplies. Any
Python 3 that shares the installation may run it.
"""

import os
import sys

BOOT = os.path.join("rlscope", "_boot")


def _will_boot() -> bool:
    """Whether the sitecustomize that Python is about to import is that of rls."""
    for entry in sys.path:
        hidden = os.path.join(entry, "sitecustomize")
        if os.path.exists(hidden + ".py") or os.path.isdir(hidden):
            return os.path.abspath(entry).endswith(os.sep + BOOT)
    return False


def _boot() -> None:
    path = os.path.join(os.path.dirname(os.path.abspath(__file__)), BOOT, "sitecustomize.py")
    with open(path, "rb") as source:
        exec(compile(source.read(), path, "exec"), {"__name__": __name__, "__file__": path})


if not _will_boot():
    _boot()
