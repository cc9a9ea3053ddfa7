""".ci/structure.py, on small trees of sources."""

import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / ".ci" / "structure.py"


def check(rls, files, status):
    for name, text in files.items():
        (rls.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (rls.folder / name).write_text(text)
    return rls(sys.executable, SCRIPT, *files, status=status).stderr


def including(**edges):
    """a_b="c" is a file in the folder a/b that includes one in the folder c."""
    folders = {name.replace("_", "/"): used for name, used in edges.items()}
    headers = {f"{used}/x.h": "" for used in folders.values()}
    return headers | {f"{name}/x.c": f'#include "{used}/x.h"\n' for name, used in folders.items()}


@pytest.mark.parametrize(
    ("edges", "folders"),
    [
        (dict(a="b", b="a"), {"a", "b"}),
        (dict(a="b", b="c", c="a", d="a"), {"a", "b", "c"}),
        (dict(a="a/b", a_b="a"), {"a", "a/b"}),
        (dict(a_b="a/c", a_c="a/b"), {"a/b", "a/c"}),
        (dict(a_b="c", c="a/d"), {"a", "c"}),
    ],
)
def test_a_cycle_is_named(rls, edges, folders):
    first, *examples = check(rls, including(**edges), 1).splitlines()
    assert set(first.removeprefix("folders include each other: ").split(" -> ")) == folders
    assert len(examples) == len(folders) and all("x.c includes " in line for line in examples)


def test_a_relative_include_counts(rls):
    assert "a -> " in check(rls, including(a="b") | {"a/y.h": "", "b/y.c": '#include "../a/y.h"'}, 1)


def test_layers_pass(rls):
    assert check(rls, including(a="a/b", a_b="c", a_d="a/b", c="c"), 0) == ""


@pytest.mark.parametrize(
    "definition",
    [
        "typedef struct {\n    struct { int a; } b;\n} RlsThing;",
        "typedef enum { A } RlsThing;",
        "struct RlsThing { int a; };",
        "typedef struct RlsThing { int a; } RlsThing;",
        "typedef unsigned RlsThing;",
        "typedef int RlsThing[2];",
        "typedef char *RlsThing(int (*each)(int));",
        "typedef void (*RlsThing)(void *data);",
    ],
)
def test_a_type_defined_twice_is_named(rls, definition):
    said = check(rls, {"a/x.h": definition, "b/y.c": "typedef double RlsThing;"}, 1)
    assert said == "the type RlsThing is defined more than once: a/x.h, b/y.c\n"


def test_announcing_a_type_does_not_define_it(rls):
    files = {
        "a/x.h": "typedef struct RlsThing RlsThing; /* typedef int RlsThing; */ typedef int Private;",
        "a/x.c": "struct RlsThing { int a; }; typedef int Private;",
        "b/y.h": 'typedef struct RlsThing RlsThing; char *text = "struct RlsThing {";',
    }
    assert check(rls, files, 0) == ""
