"""Checks two rules of the C sources, and prints each breach.

1. No folder includes a folder that includes it, directly or through others. A folder counts with all
   that lies below it, and the files directly in a folder count as one more beside its sub-folders.
2. A type name that starts with Rls is defined only once. Other names are private to one file.

    python .ci/structure.py FILE...
"""

import graphlib
import os
import re
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
TAG = re.compile(r"\b(?:struct|union|enum)\s+(\w+)\s*\{")
INNERMOST_BODY = re.compile(r"\{[^{}]*\}")
TYPEDEF = re.compile(r"\btypedef\b([^;]*);")
# In "typedef int (*Name)(int)", "typedef int Name(int)", "typedef int Name[2]" and "typedef int Name".
DECLARED_NAME = re.compile(r"\(\s*\*\s*(\w+)\s*\)|(\w+)\s*(?:\((?!\s*\*)|\[|$)")


def find_cycles(sources: dict[Path, str]) -> list[str]:
    # For each folder, how its children include each other, with one example of each.
    graphs: dict[Path, dict[Path, dict[Path, str]]] = defaultdict(lambda: defaultdict(dict))
    for path, text in sources.items():
        for name in INCLUDE.findall(text):
            beside = Path(os.path.normpath(path.parent / name))
            header = beside if beside in sources else Path(name)
            if header in sources and header.parent != path.parent:
                common = Path(os.path.commonpath([path.parent, header.parent]))
                user, used = (Path(*file.parent.parts[: len(common.parts) + 1]) for file in (path, header))
                graphs[common][user].setdefault(used, f"{path} includes {header}")
    found = []
    for graph in graphs.values():
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            examples = "".join(f"\n    {graph[user][used]}" for user, used in pairwise(cycle))
            found.append(f"folders include each other: {' -> '.join(map(str, cycle))}{examples}")
    return found


def list_types(text: str) -> set[str]:
    """The names that a file defines. "typedef struct X X;" only announces a type."""
    code = COMMENT_OR_STRING.sub(" ", text)
    names = set(TAG.findall(code))
    while INNERMOST_BODY.search(code):
        code = INNERMOST_BODY.sub(" BODY ", code)
    for declaration in TYPEDEF.findall(code):
        match = DECLARED_NAME.search(declaration.strip())
        if match and not re.fullmatch(r"\s*(struct|union)\s+(\w+)\s+\2\s*", declaration):
            names.add(match[1] or match[2])
    return names


def find_repeated_types(sources: dict[Path, str]) -> list[str]:
    files = defaultdict(list)
    for path, text in sources.items():
        for name in list_types(text):
            files[name].append(path)
    return [
        f"the type {name} is defined more than once: {', '.join(map(str, paths))}"
        for name, paths in sorted(files.items())
        if len(paths) > 1 and name.startswith("Rls")
    ]


if __name__ == "__main__":
    texts = {Path(name): Path(name).read_text() for name in sys.argv[1:]}
    sys.exit("\n".join(find_cycles(texts) + find_repeated_types(texts)) or 0)
