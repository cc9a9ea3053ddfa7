"""Under a limit on memory, a command either succeeds or says that it ran out, and leaves no partial file."""

import os

import pytest

from report import large

pytestmark = pytest.mark.skipif(
    os.environ.get("RLS_SANITIZE") == "1", reason="sanitizers allow no such limit"
)

GROWTH = 1.15
CANNOT_LOAD = 127
COMMANDS = {
    "summary": ["rls-report"],
    "html": ["rls-report", "--html", "out/a.html"],
    "pdf": ["rls-report", "--pdf", "out/a.pdf"],
    "workbook": ["rls-report", "--xlsx", "out/a.xlsx"],
    "figure": ["rls-plot", "kernels", "--out", "out/a.png"],
    "index": ["rls-index", "--replace", "--index", "out/a.db"],
    "export": ["rls-export", "timeline", "--out", "out/a.json"],
}


SLOW = [pytest.param(case, marks=pytest.mark.slow) for case in COMMANDS if case not in ("summary", "index")]


@pytest.mark.parametrize("case", ["summary", "index", *SLOW])
def test_every_limit_ends_well(rls, case):
    trace, command = large.names(rls.folder / "in", 1000), COMMANDS[case]
    limit, refusals = 4e6, 0
    while (done := rls("prlimit", f"--as={limit:.0f}", *command, trace, status=None)).returncode != 0:
        if done.returncode != CANNOT_LOAD:
            assert (done.returncode, done.stdout) == (1, ""), done.stderr
            assert done.stderr.startswith(f"{command[0]}: error: out of memory;")
            assert done.stderr.count("\n") == 1 and not list(rls.folder.glob("out/*"))
            refusals += 1
        # Small steps up to the first refusal, which a command that needs little memory could skip.
        limit *= GROWTH if refusals else 1.05
    assert refusals > 0


@pytest.mark.slow
def test_an_index_outlasts_an_update_that_runs_out(rls):
    rls("rls-index", large.names(rls.folder / "small", 3))
    before = rls.table("runs")
    big = large.names(rls.folder / "big", 20_000)
    assert "out of memory" in rls("prlimit", "--as=30000000", "rls-index", "--jobs", 1, big, status=1).stderr
    assert rls.table("runs") == before


def test_a_preloaded_allocator_is_still_used(rls):
    """glibc's own counter of calls stands in for one such as jemalloc."""
    said = rls("rls-index", "--version", env={"LD_PRELOAD": "libmemusage.so"}).stderr
    assert int(said.split("malloc|")[1].split()[1]) > 10
