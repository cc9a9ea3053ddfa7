"""Prints the table of automatic operations as C, so that building rls needs no Python.

python cmake/stack_rules.py > plot_index/model/stack-rules.inc
"""

import json
import runpy
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SOURCE = "capture/python/rlscope/_auto/rules.py"


def quote(text: str | None) -> str:
    return json.dumps(text) if text else "NULL"


def list_signs(rule: Any) -> Iterator[tuple[str, str, str]]:
    """Each way to know a frame of the rule, as its function, a kind of test and that test's text."""
    module = rule.module.replace(".", "/")
    for function in rule.functions:
        yield function, "IN_PATH", f"{module}.py"
        if not rule.owner:
            yield function, "IN_PATH", f"{module}/__init__.py"
        yield from ((function, "IN_PATH", path) for path in rule.defined_in.split())
        yield from ((function, "CALLED_FROM", path) for path in rule.called_from.split())
        yield from ((function, "IN_CLASS", ending) for ending in rule.classes.split())
    for frame in rule.runs_as.split():
        path, _, function = frame.partition(":")
        yield function, "IN_PATH", path


def main() -> None:
    rules = runpy.run_path(str(Path(__file__).resolve().parent.parent / SOURCE))["RULES"]
    print(f"/* Written by cmake/stack_rules.py from {SOURCE}. Do not edit. */")
    print("static const Rule rules[] = {")
    for rule in rules:
        texts = ", ".join(map(quote, (rule.owner, rule.operation, rule.category, rule.within)))
        print(f"    {{{texts}, {rule.nesting.upper()}}},")
    print("};")

    callers = sorted({path for rule in rules for path in rule.called_from.split()})
    print("static const char *const caller_files[] = {")
    print("".join(f"    {quote(path)},\n" for path in callers) + "};")

    # A path says more than a caller or a class's name, so its rule is tried first.
    signs: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
    for wanted in ("IN_PATH", "CALLED_FROM", "IN_CLASS"):
        for number, rule in enumerate(rules):
            for function, test, text in list_signs(rule):
                if test == wanted:
                    signs[function].setdefault((test, text), number)
    print("static const Function functions[] = {")
    for function, found in sorted(signs.items()):
        print(f"    {{{quote(function)}, (const Sign[]){{")
        for (test, text), number in found.items():
            print(f"        {{{number}, {test}, {quote(text)}}},")
        print("        {0}}},")
    print("};")


if __name__ == "__main__":
    main()
