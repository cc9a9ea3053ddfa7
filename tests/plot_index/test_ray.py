"""Timelines of Ray, in the two forms that it writes."""

import pytest
from traces import EPOCH, event, save, total_by, us

DRIVER = "driver:01000000" + "f" * 48
FIRST, SECOND, POOL = (f"worker:{digits}" + "0" * 46 for digits in ("aaaaaaaa01", "aaaaaaaa02", "bbbbbbbb03"))
# The node, the process, cat, name, start and end.
EVENTS = [
    ("10.0.0.1", FIRST, "task::Rollout.sample", "sample", 10, 60),
    ("10.0.0.1", FIRST, "task:deserialize_arguments", "task:deserialize_arguments", 10, 15),
    ("10.0.0.1", FIRST, "task:execute", "task:execute", 15, 60),
    ("10.0.0.1", FIRST, "worker_idle", "worker_idle", 60, 100),
    ("10.0.0.1", SECOND, "task::Rollout.sample", "sample", 10, 70),
    ("10.0.0.2", POOL, "task::evaluate", "__main__.evaluate", 70, 95),
    ("10.0.0.2", POOL, "ray.get", "ray.get", 70, 80),
    ("10.0.0.1", DRIVER, "submit_task", "submit_task", 0, 10),
    ("10.0.0.1", DRIVER, "ray.wait", "ray.wait", 10, 70),
    ("10.0.0.1", DRIVER, "ray.get", "ray.get", 72, 100),
]


def from_timeline():
    return [event(cat, name, EPOCH + a, EPOCH + b, tid=tid, pid=pid) for pid, tid, cat, name, a, b in EVENTS]


def from_dashboard():
    """Nodes and processes are numbers, which metadata at the end names."""
    nodes, processes, events = {}, {}, from_timeline()
    for each in events:
        each["pid"] = nodes.setdefault(each["pid"], len(nodes))
        each["tid"] = processes.setdefault((each["pid"], each["tid"]), len(processes))
    for name, pid in nodes.items():
        events.append(dict(ph="M", name="process_name", pid=pid, tid=None, args={"name": f"Node {name}"}))
    for (pid, name), tid in processes.items():
        events.append(dict(ph="M", name="thread_name", pid=pid, tid=tid, args={"name": name}))
    return events


@pytest.mark.parametrize("form", [from_timeline, from_dashboard])
def test_each_tid_is_a_process_that_may_wait(rls, form):
    path = save(rls.folder / "timeline.json", form())
    second = SECOND.replace(":", " ")
    assert {
        row["process"]: (row["format"], row["machine"], row["role"], row["title"], us(row["wall_seconds"]))
        for row in rls.table("runs", path)
    } == {
        "driver 01000000": ("ray", "10.0.0.1", "driver", "driver", 100),
        "worker aaaaaaaa": ("ray", "10.0.0.1", "worker", "Rollout", 90),
        second: ("ray", "10.0.0.1", "worker", "Rollout", 60),
        "worker bbbbbbbb": ("ray", "10.0.0.2", "worker", "worker", 25),
    }
    assert total_by(rls.table("breakdown", path), "process", "operation", "category") == {
        ("driver 01000000", "submit_task", "Untraced"): 10,
        ("driver 01000000", "(none)", "Blocked"): 88,
        ("driver 01000000", "(none)", "Untraced"): 2,
        ("worker aaaaaaaa", "task:deserialize_arguments", "Untraced"): 5,
        ("worker aaaaaaaa", "Rollout.sample", "Untraced"): 45,
        ("worker aaaaaaaa", "(none)", "Blocked"): 40,
        (second, "Rollout.sample", "Untraced"): 60,
        ("worker bbbbbbbb", "evaluate", "Blocked"): 10,
        ("worker bbbbbbbb", "evaluate", "Untraced"): 15,
    }
    assert total_by(rls.table("functions", path), "function") == {
        "ray.get": 38,
        "ray.wait": 60,
        "worker_idle": 40,
    }


def test_threads_that_are_only_called_workers_stay_threads(rls):
    path = save(
        rls.folder / "t.json", [event("c", "a", 0, 5, tid="worker:1"), event("c", "b", 5, 9, tid="worker:io")]
    )
    assert [(row["format"], row["process"]) for row in rls.table("runs", path)] == [("chrome", "main")]
