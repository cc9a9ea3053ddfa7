"""The plain interface: operations, categories, progress, and recording without rls-prof."""

import subprocess

import pytest

SPIN = """
import time
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(5000))
"""

ANNOTATED = """
import asyncio, inspect, pickle, rlscope

@rlscope.operation("update")
def update(x, scale=2):
    "Doubles."
    return x * scale

class Agent:
    @rlscope.operation("inference")
    def act(self):
        return self

@rlscope.operation("wait")
async def wait(x):
    await asyncio.sleep(0.05)
    return x

rlscope.set_metadata({"algo": "PPO"}, env="Pong", seed=3)
rlscope.report_progress(0, 4)
agent = Agent()
for step in range(1, 5):
    with rlscope.operation("rollout"):
        assert agent.act() is agent
    assert update(step, scale=3) == 3 * step
    assert asyncio.run(wait(step)) == step
    rlscope.report_progress(step, 4)
assert (update.__name__, update.__doc__) == ("update", "Doubles.")
assert str(inspect.signature(update)) == "(x, scale=2)"
assert pickle.loads(pickle.dumps(update)) is update
assert inspect.iscoroutinefunction(wait)
print(rlscope.is_recording())
"""


def test_annotations_do_nothing_when_not_recording(job, rls):
    done = job.alone(ANNOTATED)
    assert (done.stdout, done.stderr) == ("False\n", "")
    assert [path.name for path in rls.folder.iterdir()] == ["job.py"]


def test_annotations_under_rls_prof(job):
    assert job(ANNOTATED).stdout == "True\n"
    assert job.counts(phase="training") == {"rollout": 4, "inference": 4, "update": 4, "wait": 4}
    assert job.seconds("operation")["wait"] >= 0.2
    (run,) = job.rows("runs", phase="training")
    assert (run["workload"], run["seed"], run["steps"]) == ("PPO/Pong", "3", "4")


def test_generators_class_methods_and_functions_sent_by_value(job, rls):
    script = """
        import cloudpickle, rlscope
        @rlscope.operation("produce")
        def produce():
            yield (yield 1)
        class Agent:
            @rlscope.operation("make")
            @classmethod
            def make(cls):
                return cls()
        items = produce()
        with rlscope.operation("consume"):
            assert (next(items), items.send(2), next(items, 3)) == (1, 2, 3)
        assert type(Agent.make()) is Agent
        open("agent.pkl", "wb").write(cloudpickle.dumps(Agent))
    """
    job(script)
    assert job.counts() == {"produce": 3, "consume": 1, "make": 1}
    job("import pickle; pickle.load(open('agent.pkl', 'rb')).make()")
    assert job.counts() == {"make": 1}


def test_a_decorator_without_a_name_is_explained(job):
    done = job.alone("import rlscope\n@rlscope.operation\ndef update(): pass", status=1)
    assert "an operation needs a name" in done.stderr


def test_an_operation_can_absorb_and_set_a_category(job):
    script = """
import rlscope
with rlscope.operation("test", "Rendering", absorb=True), rlscope.operation("inner"):
    spin(0.2)
with rlscope.operation("play"), rlscope.category(rlscope.SIMULATOR):
    spin(0.2)
"""
    job(SPIN + script)
    assert job.counts() == {"test": 1, "play": 1}
    assert job.busiest("test") == "Rendering" and job.busiest("play") == "Simulator"


def test_a_script_records_itself_and_its_children(job, rls):
    script = """
        import multiprocessing, os, rlscope

        def work():
            with rlscope.operation("child"):
                pass

        if __name__ == "__main__":
            before = dict(os.environ)
            with rlscope.operation("early"):
                pass
            for repetition in (1, 2):
                with rlscope.record("out", repetition=repetition), rlscope.operation("parent"):
                    child = multiprocessing.get_context("spawn").Process(target=work)
                    child.start(), child.join()
            assert dict(os.environ) == before and not rlscope.is_recording()
            with rlscope.operation("late"):
                pass
    """
    assert job.alone(script).stderr == ""
    assert job.counts(process="main") == {"parent": 2}
    assert job.counts() == {"parent": 2, "child": 2}
    assert {(row["config"], row["repetition"]) for row in job.rows("runs")} == {
        ("sample", "1"),
        ("sample", "2"),
    }
    assert "already holds a run" in job.alone(script, status=1).stderr
    assert job.counts() == {"parent": 2, "child": 2}


def test_a_recording_takes_a_fresh_folder_and_ends_with_the_process(job, rls):
    for _ in range(2):
        job.alone("import rlscope\nrlscope.record(mode='trace')\nwith rlscope.operation('work'): pass")
    assert sorted(path.name for path in (rls.folder / "rls-out").iterdir()) == ["job-1", "job-2"]
    assert [row["operation"] for row in rls.table("operations", "rls-out/job-2")] == ["work"]
    assert "unfinished" not in [row["kind"] for row in rls.table("problems", "rls-out")]


def test_recording_twice_at_once_is_refused(job):
    assert (
        "already recording"
        in job.alone("import rlscope; rlscope.record(); rlscope.record()", status=1).stderr
    )


def test_under_rls_prof_a_script_cannot_end_the_recording(job, rls):
    job("import rlscope\nwith rlscope.record('own'): pass\nwith rlscope.operation('after'): pass")
    assert job.counts() == {"after": 1} and not (rls.folder / "own").exists()


@pytest.fixture
def physics(rls):
    """A compiled simulator that no table knows."""
    source = """
        void advance(void) { for (volatile int i = 0; i < 20000000; i++); }
        int twice(int x) { return 2 * x; }
    """
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", rls.folder / "libphysics.so"]
    subprocess.run(command, input=source, text=True, check=True)
    return """
import ctypes, rlscope, time
physics = ctypes.CDLL("./libphysics.so")
def play(name):
    end = time.thread_time() + 0.2
    with rlscope.operation(name):
        while time.thread_time() < end:
            physics.advance()
"""


@pytest.mark.parametrize(
    ("line", "variable", "category"),
    [
        ("", "", "Native"),
        ("rlscope.register_library('physics', 'Simulator')", "", "Simulator"),
        ("rlscope.register_library('libphysics.so*', 'Physics')", "physics=Backend", "Physics"),
        ("", "other=Backend, */libphys*=Simulator", "Simulator"),
    ],
)
def test_users_extend_the_table_of_libraries(job, physics, line, variable, category):
    job(f"{physics}\n{line}\nplay('play')", env={"RLS_LIBRARIES": variable})
    assert job.busiest("play") == category


@pytest.mark.parametrize(
    ("path", "category"),
    [
        ("mujoco/libmujoco.so.3.3.0", "Simulator"),
        ("ale_py/_ale_py.cpython-311-x86_64-linux-gnu.so", "Simulator"),
        ("pybullet.cpython-311-x86_64-linux-gnu.so", "Simulator"),
        ("Box2D/_Box2D.cpython-311-x86_64-linux-gnu.so", "Simulator"),
        ("jaxlib/libjax_common.so", "Backend"),
        ("tensorflow/libtensorflow_cc.so.2", "Backend"),
    ],
)
def test_libraries_of_the_table_are_known_by_their_places(rls, job, physics, path, category):
    place = rls.folder / "site-packages" / path
    place.parent.mkdir(parents=True)
    (rls.folder / "libphysics.so").rename(place)
    job(physics.replace("libphysics.so", f"site-packages/{path}") + "play('play')")
    assert job.busiest("play") == category


def test_a_malformed_library_is_passed_over(job):
    assert "'physics' is passed over" in job("pass", env={"RLS_LIBRARIES": "physics"}).stderr


@pytest.mark.parametrize("mode", ["sample", "trace"])
def test_wrapping_a_ctypes_library(job, physics, mode):
    script = """
bare = physics.advance, physics.twice
rlscope.wrap_module(physics, "Simulator C")
rlscope.wrap_module(physics, "Simulator C")
physics.twice.restype = ctypes.c_byte
assert physics.twice(100) == -56
play("wrapped")
rlscope.unwrap_module(physics)
assert (physics.advance, physics.twice) == bare
"""
    job(physics + script, mode=mode)
    assert job.busiest("wrapped") == "Simulator"


def test_wrapping_an_entire_module(job):
    job.write("world/__init__.py", "")
    job.write("world/engine.py", SPIN + "GRAVITY = 9.8\nclass Body: pass\ndef gravity(): return GRAVITY")
    script = """
        import rlscope, sys, world.engine
        bare = world.engine
        rlscope.wrap_entire_module("world.engine", "Simulator")
        from world import engine
        from world.engine import spin, Body
        engine.GRAVITY = 1.6
        assert engine.gravity() == 1.6 and Body is bare.Body and engine.__name__ == "world.engine"
        assert dir(engine) == dir(bare) and engine.spin is spin
        with rlscope.operation("wrapped"):
            spin(0.2)
        rlscope.unwrap_entire_module("world.engine")
        assert world.engine is bare is sys.modules["world.engine"]
        with rlscope.operation("bare"):
            world.engine.spin(0.2)
    """
    job(script)
    assert (job.busiest("wrapped"), job.busiest("bare")) == ("Simulator", "Python")


def test_each_distinct_stack_of_a_wrapped_call_is_logged_once(job):
    script = """
        import math, rlscope
        rlscope.wrap_module(math, "Simulator", func_regex="^sqrt$")
        def act():
            return math.sqrt(4) + math.cos(0)
        def learn():
            return act()
        for _ in range(3):
            act()
            learn()
    """
    stacks = job(script, options=["--debug-stacks"]).stderr.split("rlscope: ")[1:]
    assert [("calling sqrt (Simulator)" in it, "in act" in it, "in learn" in it) for it in stacks] == [
        (True, True, False),
        (True, True, True),
    ]
    assert job(script).stderr == ""
