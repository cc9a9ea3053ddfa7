"""Starts recording in every Python of a job. rls-prof puts this folder first on PYTHONPATH.

Where that was lost, _rlscope_start.py runs this file.
Any interpreter may run it, so it keeps to the syntax of Python 2.7.
"""

import os
import sys


def _leave_path(folder):
    # type: (str) -> None
    for entry in [entry for entry in sys.path if os.path.abspath(entry) == folder]:
        sys.path.remove(entry)
        sys.path_importer_cache.pop(entry, None)


def _find_obstacle():
    # type: () -> str
    if tuple(sys.version_info) < (3, 10):
        return "rls needs Python 3.10 or later"
    if sys.implementation.name != "cpython" or "t" in sys.abiflags:
        return "rls has an extension only for CPython with the GIL"
    return ""


def _start(parent):
    # type: (str) -> None
    """Imports the package that this file belongs to, whatever the interpreter has installed."""
    sys.path.insert(0, parent)
    try:
        from rlscope import _core, _start
    finally:
        del sys.path[0]
    _core.admit_collector()
    _start.enter_process()


def _boot():
    # type: () -> None
    folder = os.path.dirname(os.path.abspath(__file__))
    _leave_path(folder)
    if not os.environ.get("RLS_RECORD_DIRECTORY"):
        return
    obstacle = _find_obstacle()
    if not obstacle:
        try:
            _start(os.path.dirname(os.path.dirname(folder)))
        except Exception as error:
            obstacle = str(error)
    if obstacle and sys.stderr:
        python = sys.executable + " (" + sys.version.split()[0] + ")"
        sys.stderr.write("rlscope: warning: " + python + ": " + obstacle + "; the job runs on unrecorded\n")


_boot()

# The sitecustomize that this one hides takes its place. If there is none, site expects the ImportError.
if __name__ == "sitecustomize":
    _self = sys.modules.pop("sitecustomize")
    __import__("sitecustomize")
