"""A function's later calls take a shortcut past its hooks, and must be recorded as its first was."""

import pytest

HEAD = """
import rlscope
from rlscope import _core

def make(name, **options):
    def function(action=None):
        return action() if action else _core.current_operation()
    hook = _core.timing_hook(_core.Operation(name, outermost=True), **options)
    hook.attach(function)
    return function, hook
"""


def test_more_functions_than_there_are_shortcuts_come_and_go(each_python):
    script = """
import random
random.seed(1)
functions, calls = {}, [0] * 150
for _ in range(20_000):
    number = random.randrange(random.choice([10, 150]))
    if number not in functions or random.random() < 0.05:
        functions.pop(random.randrange(150), None)  # the next may get its address
        functions[number] = make(f"f{number}")[0]
    assert functions[number]() == f"f{number}"
    calls[number] += 1
print(*calls)
"""
    calls = map(int, each_python(HEAD + script).stdout.split())
    assert each_python.counts() == {f"f{number}": count for number, count in enumerate(calls)}


def test_hooks_that_change_between_calls_and_during_one(each_python):
    script = """
function, hook = make("timed")
seen = []
print(*(function() for _ in range(3)))
_core.watching_hook(before=lambda *_: seen.append(1)).attach(function)
print(*(function() for _ in range(3)), len(seen))

function, hook = make("detached")
function(), function(), function(hook.detach)
print(function(), _core.current_operation())

function, hook = make("raises")
for _ in range(3):
    try:
        function(lambda: 1 / 0)
    except ZeroDivisionError:
        print(_core.current_operation(), end=" ")
"""
    lines = each_python(HEAD + script).stdout.splitlines()
    assert lines == ["timed timed timed", "timed timed timed 3", "None None", "None None None "]
    assert each_python.counts() == {"timed": 6, "detached": 3, "raises": 3}


def test_inner_hooks_rest_only_while_a_trainer_trains(each_python):
    script = """
(inner, _), (outer, _), steps = make("inner", inner=True), make("outer"), []
_core.watching_hook(before=lambda: steps.append(1), inner=True).attach(outer)
def work():
    print(*{(inner(), outer()) for _ in range(3)}, len(steps))
def train():
    work()
_core.watching_hook("train").attach(train)
for _ in range(2):
    work(), train()
work()
"""
    assert each_python(HEAD + script).stdout.splitlines() == [
        "('inner', 'outer') 3",
        "(None, 'outer') 3",
        "('inner', 'outer') 6",
        "(None, 'outer') 6",
        "('inner', 'outer') 9",
    ]


def test_a_hook_with_a_test_gives_way_only_inside_an_operation(each_python):
    script = """
def layer(inner=None):
    return inner() if inner else _core.current_operation()
asked, answers = [], [True, False] * 3
def test():
    asked.append(1)
    return answers[len(asked) - 1]
forward, inference = (_core.Operation(name, weak=True) for name in ("forward", "inference"))
_core.timing_hook(forward, test=test, otherwise=inference).attach(layer)
for _ in range(3):
    with rlscope.operation("own"):
        print(layer(), end=" ")
    print(layer(), layer(layer))
"""
    assert each_python(HEAD + script).stdout.splitlines() == ["own forward inference"] * 3
    assert each_python.counts() == {"own": 3, "forward": 3, "inference": 3}


@pytest.mark.parametrize("is_timed", [False, True])
def test_batches_are_counted_unless_they_fail(each_python, is_timed):
    script = """
class Loop:
    completed = 0
    def advance(self, divisor):
        self.completed += 1
        return 6 // divisor
loop = _core.batches.tracker = Loop()
_core.watching_hook("count_batch").attach(Loop.advance)
if IS_TIMED:
    _core.timing_hook(_core.Operation("batch")).attach(Loop.advance)
for divisor in (1, 2, 0, 3):
    try:
        print(loop.advance(divisor), _core.batches.steps)
    except ZeroDivisionError:
        print("failed", _core.batches.steps)
"""
    output = each_python(f"{HEAD}IS_TIMED = {is_timed}{script}").stdout
    assert output.splitlines() == ["6 1", "3 2", "failed 2", "2 3"]
    assert each_python.counts() == ({"batch": 4} if is_timed else {})


def test_only_calls_from_the_named_modules_are_ignored(each_python):
    script = """
def function(name):
    pass
seen, callers = [], []
_core.watching_hook(before=seen.append, not_from="library.").attach(function)
for name in [*(f"library.part{number}" for number in range(6)), "script"]:
    callers.append(eval("lambda: function(__name__)", {"__name__": name, "function": function}))
for _ in range(3):
    for caller in callers:
        caller(), caller()
print(*seen)
"""
    assert each_python(HEAD + script).stdout.split() == ["script"] * 6


def test_tasks_are_noticed_although_asyncio_is_imported_late(each_python):
    script = """
function, _ = make("call")
function(), function()
import asyncio
async def episode(name):
    with rlscope.operation(name):
        for _ in range(3):
            await asyncio.sleep(0)
            assert (function(), _core.current_operation()) == ("call", name)
async def main():
    await asyncio.gather(episode("a"), episode("b"))
function(), asyncio.run(main()), function()
"""
    each_python(HEAD + script)
    parents = {row["parent"]: row["count"] for row in each_python.rows("operations", operation="call")}
    assert parents == {"": "4", "a": "3", "b": "3"}


@pytest.mark.parametrize(("mode", "calls"), [("off", "3"), ("sample", "6")])
def test_mode_off_stops_looking_for_operations_when_a_trainer_counts(job, mode, calls):
    script = """
def function():
    pass
seen = []
_core.watching_hook(before=lambda: seen.append(1), finds_operations=True).attach(function)
function(), function(), function()
_core.progress.begin_training("optimizer", 0, 10)
function(), function(), function()
print(len(seen))
"""
    assert job(HEAD + script, mode=mode).stdout.strip() == calls
