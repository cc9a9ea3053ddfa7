"""Which tests tests/conftest.py runs, skips and fails."""

import re
import shutil
import sys
from pathlib import Path

import pytest

FILES = {
    "test_marks.py": """import pytest
@pytest.mark.slow
def test_slow(): pass
@pytest.mark.skipif(True, reason="needs poppler")
def test_tool(): pass
def test_module(): pytest.importorskip("no_such_module")
def test_corpus(corpus): pass
def test_root(): pytest.skip("needs root")
""",
    "test_import.py": 'import pytest\npytest.importorskip("no_such_module")\n',
}


@pytest.mark.parametrize(
    ("full", "ci", "outcomes"),
    [
        ("", "true", {"skipped": 6}),
        ("1", "", {"passed": 1, "skipped": 5}),
        ("1", "true", {"passed": 1, "skipped": 2, "failed": 1, "errors": 2}),
    ],
)
def test_only_a_full_run_in_ci_fails_for_a_missing_tool(rls, full, ci, outcomes):
    for name in ("conftest.py", "pytest.ini"):
        shutil.copy(Path(__file__).parents[1] / name, rls.folder)
    for name, text in FILES.items():
        (rls.folder / name).write_text(text)
    env = {"RLS_FULL": full, "CI": ci, "RLS_SANITIZE": "0", "RLS_CORPUS": "absent"}
    said = rls(sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors", env=env, status=None)
    counts = re.findall(r"(\d+) (\w+)", said.stdout.splitlines()[-1].split(" in ")[0])
    assert {outcome: int(count) for count, outcome in counts} == outcomes
