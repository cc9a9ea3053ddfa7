"""The rules for one instant, and real profilers' faults, on traces small enough to work out by hand."""

import gzip
import json
from decimal import Decimal

import pytest
from traces import EPOCH, call, cells, event, kernel, note, op, save, save_trace, total_by, us


@pytest.fixture
def table(rls):
    def make(name, events, **header):
        return rls.table(name, save_trace(rls.folder / "t.json", events, **header))

    return make


def kinds(rows):
    return {row["kind"]: int(row["count"]) for row in rows}


def test_categories_and_resources(table):
    events = [
        note("update", 0, 100),
        event("python_function", "train.py(3): step", 10, 90),
        op(20, 60),
        call(30, 35, correlation=1),
        kernel(40, 80, correlation=1),
        call(70, 85, "cudaStreamSynchronize"),
    ]
    assert cells(table("breakdown", events)) == {
        ("update", "Untraced", "CPU"): 20,
        ("update", "Python", "CPU"): 15,
        ("update", "Python", "CPU + GPU"): 10,
        ("update", "Backend", "CPU"): 15,
        ("update", "Backend", "CPU + GPU"): 20,
        ("update", "CUDA", "CPU"): 5,
        ("update", "GPU wait", "GPU"): 10,
        ("update", "GPU wait", "Idle"): 5,
    }


@pytest.mark.parametrize(
    ("name", "copy", "waits"),
    [
        ("cudaMemcpy", "Memcpy HtoD (Pinned -> Device)", True),
        ("cudaMemcpyAsync", "Memcpy DtoH (Device -> Pageable)", True),
        ("cudaMemcpyAsync", "Memcpy HtoD (Pinned -> Device)", False),
    ],
)
def test_a_copy_call_waits_only_while_the_gpu_is_busy(table, name, copy, waits):
    events = [call(0, 30, name, correlation=5), kernel(10, 30, copy, "gpu_memcpy", correlation=5)]
    busy = ("(none)", "GPU wait", "GPU") if waits else ("(none)", "CUDA", "CPU + GPU")
    assert cells(table("breakdown", events)) == {("(none)", "CUDA", "CPU"): 10, busy: 20}


def test_the_autograd_thread_is_backward_where_no_annotation_is_open(table):
    node = "autograd::engine::evaluate_function: MmBackward0"
    engine = "<built-in method run_backward of torch._C._EngineBase object at 0x7f00>"
    events = [
        note("ProfilerStep#1", 0, 100),
        event("python_function", engine, 0, 100),
        note("mine", 60, 100),
        op(10, 30, node, tid=2),
        op(70, 80, node, tid=2),
    ]
    assert cells(table("breakdown", events)) == {
        ("(none)", "Blocked", "Idle"): 40,
        ("backward", "Backend", "CPU"): 20,
        ("mine", "Blocked", "Idle"): 30,
        ("mine", "Backend", "CPU"): 10,
    }


def frames(names, start, end, tid):
    return [event("python_function", name, start + i, end, tid=tid) for i, name in enumerate(names)]


def matrix_products():
    """A main thread that is in Backend for 95 ms, and then sleeps for 5."""
    return [
        *frames(["train.py(1): <module>"], 0, 100_000, 1),
        *(op(start, start + 5000) for start in range(0, 95_000, 5000)),
        *frames(["<built-in function sleep>"], 95_000, 100_000, 1),
    ]


@pytest.mark.parametrize(
    "stack",
    [
        ["multiprocessing/connection.py(250): recv", "multiprocessing/connection.py(395): _recv"],
        ["queue.py(154): get", "threading.py(295): wait"],
        ["serve.py(3): serve", "<built-in method recv of socket object at 0x7f00>"],
    ],
    ids=["pipe", "queue", "socket"],
)
def test_a_thread_in_a_known_wait_counts_for_nothing(table, stack):
    events = frames(["threading.py(1002): _bootstrap", *stack], -10, 100_010, 0) + matrix_products()
    times = total_by(table("breakdown", events), "category")
    assert times == {"Backend": 95_000, "Blocked": 5018, "Python": 2}


@pytest.mark.parametrize("annotation", [[], [note("serve", -10, 100_010, tid=0)]], ids=["bare", "annotated"])
def test_a_thread_whose_stack_never_changes_hides_no_work(table, annotation):
    events = annotation + frames(["mine.py(3): serve"], -10, 100_010, 0) + matrix_products()
    assert total_by(table("breakdown", events), "category")["Backend"] == 95_000


def test_a_thread_that_only_waits_yields_to_another_threads_annotation(table):
    waiter = [note("serve", 0, 100_000, tid=0), *frames(["threading.py(295): wait"], 0, 100_000, 0)]
    events = [*waiter, note("train", 0, 95_000), *matrix_products()]
    assert total_by(table("breakdown", events), "operation") == {"train": 95_000, "serve": 5000}


# From Kineto's ActivityType.h. Beside an operator from 0 to 10, each has an event from 10 to 30.
HOST = ("(none)", "Backend", "CPU")
ACTIVITY_TYPES = {
    (
        "(none)",
        "CUDA",
        "CPU",
    ): "cuda_runtime cuda_driver mtia_runtime glow_runtime hpu_op xpu_runtime xpu_driver"
    " privateuse1_runtime privateuse1_driver",
    ("(none)", "Untraced", "CPU + GPU"): "kernel gpu_memcpy gpu_memset mtia_ccp_events collective_comm",
    (
        "(none)",
        "Untraced",
        "CPU",
    ): "gpu_user_annotation cpu_instant_event mtia_insight mtia_counters cuda_sync"
    " cuda_event cuda_profiler_range xpu_scope_profiler xpu_sync",
    ("(none)", "Python", "CPU"): "python_function",
    ("x", "Untraced", "CPU"): "user_annotation",
    None: "external_correlation overhead",
}


def test_every_activity_type_is_known(rls):
    wanted = {cat: cell for cell, cats in ACTIVITY_TYPES.items() for cat in cats.split()}
    for cat in wanted:
        save_trace(rls.folder / cat / "t.json", [op(0, 10), event(cat, "x", 10, 30, pid=0, tid=7)])
    assert rls.table("problems", ".") == []
    rows = rls.table("breakdown", ".")
    for cat, cell in wanted.items():
        own = cells(row for row in rows if row["run"].split("/")[0] == cat)
        assert own == {HOST: 10} | ({cell: 20} if cell else {}), cat


def test_a_collective_is_the_work_of_the_process_or_device_that_it_lies_on(table):
    on_host = [op(0, 10), event("collective_comm", "xccl::allreduce", 10, 30)]
    assert cells(table("breakdown", on_host)) == {HOST: 30}
    on_device = [
        note("A", 0, 10),
        call(1, 2, correlation=4),
        kernel(10, 30, "ar", "collective_comm", correlation=4),
    ]
    assert total_by(table("kernels", on_device), "device", "operation", "kind") == {
        ("GPU 0", "A", "collective"): 20
    }


def test_a_trace_without_events_says_that_it_is_empty(rls):
    span = event("Trace", "PyTorch Profiler (0)", 0, 150, pid="Spans", tid="PyTorch Profiler")
    save_trace(rls.folder / "t.json", [span], schemaVersion=1, deviceProperties=[])
    for command in ("rls-report", "rls-index"):
        assert (
            "t.json: the trace is empty: torch.profiler recorded no event"
            in rls(command, "t.json", status=1).stderr
        )


def test_steps_that_overlap_each_get_their_own_gpu_time(table):
    bounds = [(0, 100), (10, 40), (20, 60), (30, 60), (90, 120)]
    steps = [note(f"ProfilerStep#{i}", *each, tid=i) for i, each in enumerate(bounds)]
    rows = table("steps", [*steps, kernel(35, 50), kernel(95, 110)])
    assert total_by(rows, "step", value="gpu_busy_seconds") == {"0": 20, "1": 5, "2": 15, "3": 15, "4": 15}


def test_processes_whose_events_all_lack_times_give_no_parts(table):
    events = [event("c", "a", *((EPOCH, EPOCH + pid) if pid % 3 else (0, 0)), pid=pid) for pid in range(10)]
    assert [row["process"] for row in table("runs", events)] == [
        f"process {pid}" for pid in (1, 2, 4, 5, 7, 8)
    ]


def test_old_spellings(table):
    events = [
        event("Operator", "ProfilerStep#5", 0, 100, tid="1"),
        event("Operator", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", 0, 40, tid="1"),
        event("Operator", "aten::stack", 10, 20, tid="1"),
        event("Operator", "Optimizer.step#SGD.step", 50, 100, tid="1"),
        event("Runtime", "cudaLaunchKernel", 50, 60, tid="1", correlation=3),
        event("Kernel", "sgd", 60, 100, tid="stream 7", pid=0, correlation=3),
        event("Trace", "PyTorch Profiler (0)", -500, 900, tid="PyTorch Profiler", pid="Traces"),
    ]
    assert total_by(table("breakdown", events), "operation", "category") == {
        ("data_loading", "Untraced"): 30,
        ("data_loading", "Backend"): 10,
        ("(none)", "Untraced"): 10,
        ("Optimizer.step#SGD.step", "CUDA"): 10,
        ("Optimizer.step#SGD.step", "Untraced"): 40,
    }


def test_gpu_annotations_are_not_work(table):
    events = [kernel(0, 100, "range", "gpu_user_annotation"), kernel(10, 30), kernel(60, 70)]
    (run,) = table("runs", events)
    assert (us(run["gpu_busy_seconds"]), us(run["wall_seconds"])) == (30, 100)


def test_gpu_time_goes_to_the_launching_operation_once(table):
    events = [
        note("A", 0, 10),
        note("B", 1, 9),
        note("later", 10, 200),
        call(2, 3, correlation=1),
        call(4, 5, correlation=2),
        kernel(20, 80, correlation=1, tid=1),
        kernel(60, 120, "ncclDevKernel_AllReduce", correlation=2, tid=2),
    ]
    assert total_by(table("operations", events), "operation", value="gpu_seconds") == {
        "A": 0,
        "B": 100,
        "later": 0,
    }
    assert total_by(table("kernels", events), "operation", "kind") == {
        ("B", "kernel"): 60,
        ("B", "collective"): 60,
    }
    (run,) = table("runs", events)
    assert (us(run["gpu_busy_seconds"]), us(run["gpu_compute_seconds"])) == (100, 60)


def test_a_kernel_stamped_before_its_launch_keeps_its_operation(table):
    events = [note("A", 10, 20), call(11, 12, correlation=9), kernel(5, 8, correlation=9)]
    assert total_by(table("kernels", events), "operation") == {"A": 3}


def test_launches_without_kernels_are_not_an_idle_gpu(table):
    events = [call(10 * i, 10 * i + 5, correlation=i + 1) for i in range(50)]
    assert table("runs", events)[0]["gpu_busy_seconds"] == ""
    (problem,) = table("problems", events)
    assert problem["count"] == "50" and "not captured" in problem["message"]


def test_steps_without_kernel_records_show_the_gap(table):
    events = [kernel(5, 9, correlation=1)]
    for i in range(10):
        events += [
            note(f"ProfilerStep#{i}", 10 * i, 10 * i + 10),
            call(10 * i, 10 * i + 1, correlation=i + 1),
        ]
    assert [row["gpu_busy_seconds"] for row in table("steps", events)] == ["0.000004000"] + [""] * 9
    assert kinds(table("problems", events)) == {"launches-without-kernels": 9}


def test_steps_are_counted_once_and_none_is_dropped(table):
    spans = {7: (0, 10000), 8: (10000, 20000), 9: (20000, 70000)}
    events = [note(f"ProfilerStep#{n}", *span) for n, span in spans.items()]
    events += [kernel(*span, f"ProfilerStep#{n}", "gpu_user_annotation") for n, span in spans.items()]
    assert total_by(table("steps", events), "step") == {"7": 10000, "8": 10000, "9": 50000}


def test_times_do_not_pass_through_a_double(rls):
    record = '{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":%d.625,"dur":0.25}'
    (rls.folder / "t.json").write_text("[" + ",".join(record % (EPOCH + i) for i in range(1000)) + "]")
    (run,) = rls.table("runs", "t.json")
    assert (us(run["gpu_busy_seconds"]), us(run["wall_seconds"])) == (250, Decimal("999.25"))


def test_kernels_without_times(table):
    events = [op(EPOCH, EPOCH + 10000), *[kernel(0, 0)] * 5]
    assert us(table("runs", events)[0]["wall_seconds"]) == 10000
    assert kinds(table("problems", events)) == {"missing-time": 5}
    from_zero = [op(5, 10000), kernel(0, 0)]
    assert us(table("runs", from_zero)[0]["wall_seconds"]) == 10000
    assert table("problems", from_zero) == []


def test_a_kernel_that_overruns_its_stream_is_cut(table):
    events = [note("ProfilerStep#1", 0, 1000), kernel(0, 900000)]
    events += [kernel(20 + 15 * i, 30 + 15 * i) for i in range(50)]
    (run,) = table("runs", events)
    assert (us(run["wall_seconds"]), us(run["gpu_busy_seconds"])) == (1000, 520)
    assert kinds(table("problems", events)) == {"kernel-overrun": 1}


def test_partial_overlap(table):
    events = [event("", "A", 0, 50), event("", "B", 30, 80)]
    assert total_by(table("operations", events), "operation", value="self_seconds") == {"A": 30, "B": 50}
    assert kinds(table("problems", events)) == {"partial-overlap": 1}


def test_begin_and_end_events_in_any_order(rls):
    marks = [
        ("E", "", 9),
        ("B", "outer", 0),
        ("B", "inner", 2),
        ("E", "inner", 5),
        ("E", "", 10),
        ("B", "open", 12),
    ]
    events = [dict(ph=ph, name=name, ts=ts, pid=1, tid=1) for ph, name, ts in marks]
    save(rls.folder / "t.json", [*events, event("", "other", 15, 20, pid=2)])
    assert total_by(rls.table("breakdown", "t.json"), "process", "operation") == {
        ("process 1", "outer"): 6,
        ("process 1", "inner"): 3,
        ("process 1", "(none)"): 3,
        ("process 1", "open"): 8,
        ("process 2", "other"): 5,
    }
    assert kinds(rls.table("problems", "t.json")) == {"unclosed-interval": 1, "unopened-interval": 1}


def test_viztracer_calls_are_python_and_native(table):
    events = [
        event("fee", "f (a.py:1)", 0, 10),
        event("fee", "builtins.sum", 2, 5),
        event("fee", "time.sleep", 6, 8),
    ]
    assert total_by(table("breakdown", events), "category") == {"Python": 5, "Native": 3, "Blocked": 2}
    assert total_by(table("functions", events), "function")["f (a.py:1)"] == 10


def three(middle):
    text = json.dumps(
        {"traceEvents": [note("one", 0, 10), note("@", 10, 50), note("three", 50, 60)]}, indent=1
    )
    return text.encode().replace(b"@", middle)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (rb'cfg["lr"] in C:\work\agent.py', r'cfg["lr"] in C:\work\agent.py'),
        (b"step_\xf0\x28\x01", "step_\ufffd(\x01"),
    ],
)
def test_ill_written_names_are_repaired(rls, written, read):
    (rls.folder / "t.json").write_bytes(three(written))
    assert "t.json: byte " in rls("rls-index", "t.json").stderr
    assert total_by(rls.table("breakdown"), "operation") == {"one": 10, read: 40, "three": 10}
    rls("rls-index", "--strict", "t.json", status=1)


def test_a_record_beyond_repair_costs_only_itself(rls):
    (rls.folder / "t.json").write_bytes(three(b'a", "b"] [\n'))
    assert total_by(rls.table("breakdown", "t.json"), "operation") == {"one": 10, "(none)": 40, "three": 10}
    assert kinds(rls.table("problems", "t.json")) == {"damaged-record": 1}


@pytest.mark.parametrize("packed", [False, True])
def test_a_cut_file_gives_what_is_whole(rls, packed):
    text = json.dumps([note(f"op {i * 7919}", i, i + 1) for i in range(5000)]).encode()
    data = gzip.compress(text) if packed else text
    (rls.folder / "t.json").write_bytes(data[: len(data) // 2])
    assert 2000 < len(rls.table("breakdown", "t.json")) < 3000
    assert kinds(rls.table("problems", "t.json")) == {"cut-off": 1}


def test_saved_variants_read_alike(rls):
    text = three(b"two")
    variants = {
        "bom.json": b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        "members.gz": gzip.compress(text[:99]) + gzip.compress(text[99:]) + bytes(20),
        "late.txt": b'{"header": ["' + b"x]" * 400000 + b'"], "n": N/A, ' + text[1:],
    }
    for name, data in variants.items():
        (rls.folder / name).write_bytes(data)
        assert total_by(rls.table("breakdown", name, "--strict"), "operation") == {
            "one": 10,
            "two": 40,
            "three": 10,
        }


def test_sorting_on_disk_gives_the_same_tables(rls):
    events = [op(t, t + 3 + t % 11, tid=t % 3) for t in (i * 7919 % 60013 * 20 for i in range(60013))]
    (rls.folder / "t.json").write_text(json.dumps(events))
    rls("rls-index", "t.json", "--memory", "1")
    assert rls.table("breakdown") == rls.table("breakdown", "t.json")
    assert total_by(rls.table("breakdown"), "category")["Backend"] == sum(e["dur"] for e in events)
    failed = rls(
        "rls-index", "--replace", "t.json", "--memory", "1", env={"TMPDIR": "/nonexistent"}, status=1
    )
    assert "TMPDIR" in failed.stderr


@pytest.mark.parametrize("kept", [1, 0.8])
def test_inflating_on_a_second_core_changes_nothing(rls, kept):
    events = [op(10 * i, 10 * i + 4, note="x" * 200) for i in range(20_000)]
    packed = gzip.compress(json.dumps({"traceEvents": events}).encode(), 1)
    (rls.folder / "t.json.gz").write_bytes(packed[: int(kept * len(packed))])
    found = []
    for jobs in "12":
        rls("rls-index", "--jobs", jobs, "--index", f"{jobs}.db", "t.json.gz")
        found.append([rls.table(name, "--index", f"{jobs}.db") for name in ("breakdown", "runs", "problems")])
    assert found[0] == found[1]
    breakdown, (run,), problems = found[1]
    count = int(run["events"])
    assert count == 20_000 if kept == 1 else 15_000 < count < 17_000
    assert total_by(breakdown, "category")["Backend"] == 4 * count
    assert [row["kind"] for row in problems] == ["cut-off"] * (kept < 1)
