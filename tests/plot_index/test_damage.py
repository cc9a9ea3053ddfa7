"""Every reader, given cut and mutated files, names the fault or reads on, and its cells still add up."""

import json
import marshal
import os
import random
import struct

import pytest
import test_csv
import test_limits
import test_profiles
import test_sagemaker
import test_xprof
from protos import (
    category_events,
    cuda_calls,
    device_events,
    exported,
    machine_util,
    message,
    progress,
    varint,
    write,
)
from test_rlscope import PHASE, save_costs
from traces import EPOCH, kernel, save_overlap, save_trace, total_by

ROUNDS = int(os.environ.get("RLS_MUTATIONS", 150))
EVENTS = {"Operation": [("a", 0, 50), ("b", 50, 90)], "Framework API C": [("f", 10, 40)]}
LANES = {"Step:TRAIN": [("s", 0, 90, {"step_num": "1"})], "cpu_functions": [("mm", 5, 9, {"tid": 1})]}
SAMPLES = {
    "t.csv": test_csv.SAVED["thousands"],
    "gpu.csv": test_csv.LOG,
    "p.prof": marshal.dumps(test_profiles.STATS),
    "p.json": {"session": test_profiles.SESSION, "frame_tree": test_profiles.for_html(*test_profiles.TREE)},
    "h.xplane.pb": test_xprof.space(),
    "h.trace.json": exported(test_xprof.PLANES),
    "1_2-h_pythontimeline.json": test_sagemaker.timeline(EPOCH, LANES),
    "1.algo-1.json": test_sagemaker.metric("gpu0", "GPUUtilization", 5) * 3,
    f"{PHASE}/category_events.trace_0.proto": category_events(EVENTS, EPOCH),
    f"{PHASE}/cuda_api_stats.trace_0.proto": cuda_calls(
        [("cudaFree", 1, 5)] * 3, EPOCH, [("cudaFree", 4, 1)]
    ),
    f"{PHASE}/cuda_device_events.trace_0.proto": device_events([(1, 0, 5), (2, 5, 9)], EPOCH),
    f"{PHASE}/training_progress.trace_0.proto": progress(EPOCH, EPOCH + 9, 1, 5, 9),
    "machine_util.trace_0.proto": machine_util("V100", [(EPOCH, 0.5, 1)] * 3),
}
EXTREMES = [
    b"\xff" * 9 + b"\x01",
    b"\xff" * 8 + b"\x7f",
    b"9" * 18,
    b"-4599999999999999",
    b"1e400",
    b'"',
    b"\0",
]


def mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 6])):
        at = rng.randrange(len(data) + 1)
        match rng.randrange(5):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randint(1, 9)]
            case 2:
                data[at:at] = rng.choice(EXTREMES)
            case 3:
                extreme = rng.choice(EXTREMES)
                data[at : at + len(extreme)] = extreme
            case 4:
                data[at : at + 1] = rng.randbytes(1)
    return bytes(data)


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_files(rls, name):
    sample = SAMPLES[name]
    if not isinstance(sample, bytes):
        sample = (sample if isinstance(sample, str) else json.dumps(sample)).encode()
    rng = random.Random(name)
    for i in range(ROUNDS):
        write(rls.folder / f"exp/config_c{i}" / name, mutate(sample, rng) if i else sample)
    save_costs(rls.folder / "exp", 1, 2, 3, {"cudaFree": 4})
    done = rls("rls-index", "exp", status=None, env={"G_DEBUG": "fatal-warnings"})
    assert done.returncode in (0, 1), done.stderr
    walls = total_by([r for r in rls.table("runs") if r["wall_seconds"]], "run", value="wall_seconds")
    sums = total_by(rls.table("breakdown"), "run")
    assert {run: wall for run, wall in walls.items() if wall} == sums
    assert rls.table("problems") and (walls or rls.table("utilization"))


def test_mutated_tensors(rls):
    rng = random.Random(1)
    outcomes = set()
    for _ in range(ROUNDS // 3):
        value = rng.choice([value for value, _ in test_sagemaker.TENSORS.values() if "f8" in value])
        test_sagemaker.save_tensors(rls.folder / "job", 0, "w", {"t": {"f8": mutate(value["f8"], rng)}})
        outcomes.add(rls("rls-export", "tensor", "job", "--out", "t.npy", status=None).returncode)
    assert outcomes == {0, 1}


def test_kernels_that_start_at_0_spoil_no_table(rls):
    """Each lasts since 1970, and their sum does not fit in 64 bits."""
    save_trace(rls.folder / "a.json", [kernel(0, EPOCH, "ncclKernel_AllReduce", tid=n) for n in range(8)])
    tables = json.loads(rls("rls-report", "a.json", "--json", "-").stdout)
    assert tables["kernels"]["count"] == tables["communication"]["collectives"] == [8]


def test_phases_of_centuries_do_not_add_up_to_little(rls):
    for phase in "abc":
        save_overlap(rls.folder / f"r/{phase}.json", "ResourceOverlap", {"CPU": 4 * 10**15}, phase=phase)
    (row,) = rls.table("totals", "r")
    assert float(row["seconds"] or "inf") > 9e9


def test_counts_of_problems_do_not_wrap_around(rls):
    status = message(f5=[message(f1="lost", f2=2**62)] * 3, f6=b"")
    write(rls.folder / "r/a.rls", test_limits.HEADED + test_limits.frame(message(f6=status)))
    assert [int(row["count"]) for row in rls.table("problems", "r")] == [2**63 - 1]


@pytest.mark.parametrize("late", [0, 1])
def test_a_correlation_is_not_taken_for_the_parent_of_a_task(rls, late):
    task = message(f1=6, f2="outer", f3="task")
    spans = message(f1=varint(0), f2=varint(2 * EPOCH), f3=varint(5), f5=varint(2**31))
    events = message(f1=message(f2=3 * late), f2=task, f3=spans)
    batch = message(f1=1, f2=EPOCH, f3=EPOCH + 9, f4=EPOCH + 9, f8=late)
    frame = struct.pack("<II", len(batch), len(events)) + batch + events
    later = message(f1=2, f4=EPOCH + 20)
    last = struct.pack("<II", len(later), 0) + later
    write(rls.folder / "r/a.rls", test_limits.HEADED + frame + last)
    assert [(row["operation"], row["parent"]) for row in rls.table("operations", "r")] == [("task", "outer")]
