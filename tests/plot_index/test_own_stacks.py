"""The stacks and waits of rls's own traces, on written traces whose answers are known."""

import random
from collections import Counter

import pytest
from stack_traces import SITE, STANDARD, Trace, helper, native, own, python, remark, thread

ROOT = own("<module>", 30)
STEP = [ROOT, own("Remember.step", 10)]
COPY = [*STEP, python("deepcopy", f"{STANDARD}/copy.py", 140)]
SAVE = [ROOT, own("save", 20)]


def nanoseconds(row):
    return int(row["seconds"].replace(".", ""))


def total(rows, *columns):
    """Milliseconds, by the columns' values."""
    sums = Counter()
    for row in rows:
        key = tuple(row[column] for column in columns)
        sums[key if len(key) > 1 else key[0]] += nanoseconds(row)
    return {key: ns / 1e6 for key, ns in sums.items()}


def read(rls, trace, name, *words):
    trace.save(rls.folder / "run")
    return rls.table(name, "run", *words)


def text(stack):
    return ";".join(f"{function} ({file}:{line})" for _, function, file, line in stack)


def test_running_time_is_divided_by_the_samples_weights(rls):
    trace = Trace(1000)
    trace.operation("step", 0, 900)
    trace.sample(100, 4, "Python", STEP)
    trace.sample(200, 20, "Python", COPY)
    trace.sample(300, 12, "Backend", [*COPY, native("sgemm", "/lib/libblas.so")])
    assert total(read(rls, trace, "stacks"), "operation", "category", "stack") == {
        ("step", "Python", text(STEP)): 100,
        ("step", "Python", text(COPY)): 500,
        ("step", "Backend", text(COPY) + ";sgemm (libblas.so)"): 300,
        ("(none)", "Untraced", ""): 100,
    }
    (row,) = rls.table("hotspots", "run")
    assert [row[key] for key in ("operation", "file", "line", "function", "callee", "samples")] == [
        *("step", "/job/train.py", "10", "Remember.step", "copy.deepcopy", "3")
    ]
    assert (float(row["seconds"]), float(row["percent"])) == (0.9, 90)
    assert {
        row["function"]: (row["count"], float(row["seconds"]), float(row["self_seconds"]))
        for row in rls.table("functions", "run")
    } == {
        "<module> (/job/train.py:1)": ("", 0.9, 0),
        "Remember.step (/job/train.py:1)": ("", 0.9, 0.1),
        f"deepcopy ({STANDARD}/copy.py:1)": ("", 0.8, 0.8),
    }


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ({"cpu": 100, "disk": 300, "sleep": 100}, {"cpu": 100, "disk": 525, "sleep": 175}),
        ({"cpu": 900, "disk": 300}, {"cpu": 800}),
        ({"cpu": 100, "lock": 170}, {"cpu": 100, "lock": 170, "unknown": 530}),
        ({}, {"unknown": 800}),
    ],
)
def test_time_off_the_cpu_goes_to_the_measured_cause_and_then_to_those_seen(rls, seen, expected):
    trace = Trace(1000)
    trace.blocked(100, 900)
    for cause, weight in seen.items():
        trace.seen(500, weight, cause, SAVE)
    assert total(read(rls, trace, "waits"), "cause") == expected
    assert total(rls.table("stacks", "run", "--where", "wait=unknown"), "stack") == (
        {"": expected["unknown"]} if "unknown" in expected else {}
    )


@pytest.mark.parametrize(("looks", "weight", "explained"), [(5, 10, 800), (4, 15, 60), (5, 7, 35)])
def test_many_looks_explain_short_waits_that_most_looks_miss(rls, looks, weight, explained):
    trace = Trace(1000)
    trace.blocked(100, 900)
    for look in range(looks):
        trace.seen(200 + 100 * look, weight, "disk", SAVE)
    assert total(read(rls, trace, "waits"), "cause")["disk"] == explained


def test_waits_stay_whole_where_the_breakdown_credits_another_thread(rls):
    busy = helper("Thread-1 (summarise)")
    trace = Trace(1000)
    trace.run(0, 200, "Python", STEP)
    trace.wait(200, 1000, "gil", STEP, holder=busy)
    trace.run(200, 1000, "Python", SAVE, busy)
    trace.seen(50, 200, "gil", SAVE, busy)
    trace.sample(100, 30, "Backend", track=helper("", system_id=0))
    assert total(read(rls, trace, "breakdown"), "category") == {"Python": 1000}
    assert total(rls.table("waits", "run"), "cause") == {"gil": 800}
    assert total(rls.table("stacks", "run"), "thread", "lead", "wait", "stack") == {
        ("main", "true", "", text(STEP)): 200,
        ("main", "true", "gil", text(STEP)): 800,
        ("Thread-1 (summarise)", "false", "", text(SAVE)): 800,
        ("Thread-1 (summarise)", "false", "gil", text(SAVE)): 200,
        ("other threads", "false", "", ""): 30,
    }


def test_threads_past_the_limit_share_a_name(rls):
    trace = Trace(1000)
    for number in range(250):
        trace.sample(number, 1, "Python", SAVE, helper(f"Thread-{number}", 200 + number))
    threads = total(read(rls, trace, "stacks", "--where", "lead=false"), "thread")
    assert threads == {f"Thread-{number}": 1 for number in range(200)} | {"other threads": 50}


def test_a_category_that_the_program_pushed_is_divided_among_its_own_samples(rls):
    trace = Trace(1000)
    trace.call("Simulator", 0, 600)
    trace.call("CUDA", 900, 1000)
    trace.run(0, 400, "Native", [native("collide", "/job/sim")])
    trace.wait(400, 600, "disk", [native("load", "/job/sim")])
    trace.run(600, 900, "Native", [native("learn", "/job/sim")])
    trace.wait(900, 1000, "lock", [native("launch", "/job/sim")])
    assert total(read(rls, trace, "stacks"), "category", "wait", "stack") == {
        ("Simulator", "", "collide (sim)"): 400,
        ("Simulator", "disk", "load (sim)"): 200,
        ("Native", "", "learn (sim)"): 300,
        ("CUDA", "", "launch (sim)"): 100,
    }
    assert total(rls.table("functions", "run"), "function")["collide (sim)"] == 400


def test_a_wait_in_torch_distributed_is_a_collective(rls):
    folder = f"{SITE}/torch/distributed"
    trace = Trace(1000)
    trace.wait(0, 100, "lock", [ROOT, python("all_reduce", f"{folder}/distributed_c10d.py", 5)])
    trace.wait(100, 300, "pipe", [ROOT, native("", "/lib/libnccl.so.2")])
    trace.wait(300, 600, "sleep", [ROOT, python("barrier", f"{folder}/distributed_c10d.py", 9)])
    trace.wait(600, 1000, "lock", [python("wrapper", f"{folder}/launcher.py", 1), *SAVE])
    assert total(read(rls, trace, "waits"), "cause") == {"collective": 300, "sleep": 300, "lock": 400}


@pytest.mark.parametrize(("unread", "problems"), [(40, []), (120, ["unread-stacks"])])
@pytest.mark.parametrize("stack", [0, 999, [remark("(unread)")]])
def test_a_stack_that_was_not_read_or_defined_says_so(rls, unread, problems, stack):
    trace = Trace(4000)
    trace.run(0, unread, "Python", stack)
    trace.run(unread, 4000, "Python", STEP)
    assert total(read(rls, trace, "stacks"), "stack") == {"(unread)": unread, text(STEP): 4000 - unread}
    assert [row["kind"] for row in rls.table("problems", "run")] == problems


def test_a_stack_whose_outer_frames_were_read_is_no_problem(rls):
    trace = Trace(1000, "attach")
    trace.run(0, 1000, "Untraced", [*STEP, remark("(unread)")])
    assert read(rls, trace, "problems") == [] and total(rls.table("hotspots", "run"), "line") == {"10": 1000}


def test_a_window_has_only_its_own_stacks(rls):
    trace = Trace(1000)
    trace.run(0, 400, "Python", COPY)
    trace.wait(400, 800, "disk", SAVE)
    trace.run(800, 1000, "Python", STEP)
    assert total(read(rls, trace, "stacks", "--from", "500ms", "--to", "900ms"), "wait", "stack") == {
        ("disk", text(SAVE)): 300,
        ("", text(STEP)): 100,
    }


def test_in_mode_trace_a_measured_wait_interrupts_python_alone(rls):
    trace = Trace(1000, "trace", has_stacks=False)
    trace.call("Python", 0, 1000)
    trace.call("Backend", 300, 400)
    trace.call("CUDA", 600, 700)
    trace.save(rls.folder / "before")
    trace.blocked(200, 350)
    trace.blocked(550, 750)
    assert total(read(rls, trace, "breakdown"), "category") == {
        "Python": 600,
        "Backend": 100,
        "CUDA": 100,
        "Blocked": 200,
    }
    assert rls.table("waits", "run") == rls.table("stacks", "run") == []
    before, after = (
        [(row["from_category"], row["to_category"], row["count"]) for row in rls.table("transitions", name)]
        for name in ("before", "run")
    )
    assert after == before != []


@pytest.mark.parametrize("trainer", [thread(), helper("trainer")])
def test_an_attached_process_gets_its_operations_from_its_stacks(rls, trainer):
    algorithm = f"{SITE}/stable_baselines3/common/on_policy_algorithm.py"
    rollout = [ROOT, python("OnPolicyAlgorithm.collect_rollouts", algorithm, 200)]
    step = [*rollout, python("VecEnv.step", f"{SITE}/stable_baselines3/common/vec_env/base_vec_env.py", 9)]
    trace = Trace(1000, "attach")
    trace.run(0, 100, "Untraced", SAVE, trainer)
    trace.run(100, 300, "Untraced", rollout, trainer)
    trace.run(300, 700, "Untraced", step, trainer)
    trace.wait(700, 1000, "pipe", step, trainer)
    if trainer != thread():
        trace.wait(0, 1000, "lock", [ROOT])
    assert total(read(rls, trace, "breakdown"), "operation", "category") == {
        ("(none)", "Untraced"): 100,
        ("rollout", "Untraced"): 200,
        ("simulation", "Simulator"): 400,
        ("simulation", "Blocked"): 300,
    }
    assert {
        (row["operation"], row["parent"], row["count"], row["p50_seconds"], float(row["seconds"]))
        for row in rls.table("operations", "run")
    } == {("rollout", "", "", "", 0.9), ("simulation", "rollout", "", "", 0.7)}
    assert total(rls.table("waits", "run"), "operation", "cause") == {("simulation", "pipe"): 300}


@pytest.mark.parametrize("seed", range(5))
def test_the_leads_stacks_add_up_to_the_nanosecond(rls, seed):
    """The oracle decides each millisecond by itself."""
    chance = random.Random(seed)
    trace = Trace(600)
    names = [chance.choice(["a", "b", "(none)"]) for _ in range(20)]
    is_off = [chance.random() < 0.3 for _ in range(600)]
    for number, name in enumerate(names):
        if name != "(none)":
            trace.operation(name, 30 * number, 30 * number + 30)
    for time, off in enumerate(is_off):
        stack = chance.choice([STEP, COPY, SAVE])
        if off:
            trace.blocked(time, time + 1)
            trace.seen(time + 0.5, chance.uniform(0, 1.3), chance.choice(["cpu", "disk", "gil"]), stack)
        elif chance.random() < 0.3:
            trace.sample(time + 0.5, chance.uniform(0.1, 7), chance.choice(["Python", "GC", "System"]), stack)
    stacks = read(rls, trace, "stacks")
    assert total(stacks, "operation") == Counter(names[time // 30] for time in range(600))
    assert total(stacks, "operation", "category") == total(
        rls.table("breakdown", "run"), "operation", "category"
    )
    assert total(rls.table("waits", "run"), "operation") == Counter(
        names[time // 30] for time in range(600) if is_off[time]
    )
