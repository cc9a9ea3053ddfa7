"""The trace format, against the decoder of trace_frames.py.

format-1/ is a run of "known-job loop 15" in version 1 of the format. Never record it again: it stands for the
traces that users keep.
"""

import gzip
import itertools
import random
import shutil
import struct
from collections import Counter
from pathlib import Path

import pytest
from trace_frames import fields, frames, varints

FIXTURE = Path(__file__).parent / "format-1"
DATA = next(FIXTURE.rglob("*.rls")).read_bytes()
PREAMBLE = b"\x89RLS\r\n\x1a\n\x01\x00\x00\x00"


def operations(data):
    """The count and the nanoseconds of each operation. A span's last mention is the one that holds."""
    spans = {}
    for _, _, events in frames(data):
        labels = [fields(label) for label in events[2]]
        for columns in map(fields, events[3]):
            starts = itertools.accumulate((n >> 1) ^ -(n & 1) for n in varints(columns[2][0]))
            for index, start, duration in zip(
                varints(columns[1][0]), starts, varints(columns[3][0]), strict=True
            ):
                if not labels[index][1]:
                    spans[labels[index][3][0].decode(), start] = duration
    count, total = Counter(), Counter()
    for (name, _), duration in spans.items():
        count[name] += 1
        total[name] += duration
    return count, total


def write(rls, data, name="trace_0.rls"):
    (rls.folder / "run").mkdir(exist_ok=True)
    (rls.folder / "run" / name).write_bytes(data)


def counted(rls, status=0):
    found = Counter()
    for row in rls.table("operations", "run", status=status):
        found[row["operation"]] += int(row["count"])
    return found


def test_version_1_is_read_whole(rls):
    assert DATA.startswith(PREAMBLE)
    count, total = operations(DATA)
    assert count == {"load": 1, "rollout": 15, "update": 15, "save": 1}
    rows = rls.table("operations", FIXTURE)
    assert {row["operation"]: int(row["count"]) for row in rows} == count
    assert {row["operation"]: int(row["seconds"].replace(".", "")) for row in rows} == total

    written = [batch[4][0] for _, batch, _ in frames(DATA)]
    runs = rls.table("runs", FIXTURE)
    assert sum(int(run["wall_seconds"].replace(".", "")) for run in runs) == written[-1] - written[0]
    assert {run["phase"]: run["steps"] for run in runs} == {"startup": "", "training": "150", "shutdown": ""}
    assert {(run["workload"], run["config"], run["status"], run["seed"]) for run in runs} == {
        ("PPO/Pong", "trace", "ok", "7")
    }
    assert rls.table("problems", FIXTURE) == []


def test_a_trace_is_known_by_content_also_when_gzipped(rls):
    write(rls, gzip.compress(DATA), "renamed.gz")
    assert counted(rls) == operations(DATA)[0]


def test_a_cut_file_gives_every_whole_batch_and_a_problem(rls):
    ends = [end for end, _, _ in frames(DATA)]
    for size in sorted({end + step for end in ends[:-1] for step in (0, 3, 9)} | {ends[-1] - 1}):
        write(rls, DATA[:size])
        assert counted(rls) == operations(DATA[:size])[0], size
        (problem,) = rls.table("problems", "run")
        assert problem["file"].endswith("trace_0.rls")
        whole = max(end for end in ends if end <= size)
        expected = ("unfinished", "") if size == whole else ("truncated", f"byte {whole}")
        assert (problem["kind"], problem["place"]) == expected


@pytest.mark.parametrize("size", [0, 5, 12, 30])
def test_a_file_cut_before_its_header_does_not_spoil_the_run(rls, size):
    write(rls, DATA)
    write(rls, DATA[:size], "trace_1.rls")
    assert counted(rls) == operations(DATA)[0]
    assert [Path(row["file"]).name for row in rls.table("problems", "run")] == ["trace_1.rls"]


def test_zeros_that_a_crash_left_at_the_end_are_damage(rls):
    write(rls, DATA + bytes(4096))
    assert counted(rls) == operations(DATA)[0]
    assert [row["kind"] for row in rls.table("problems", "run")] == ["damaged"]


def test_a_newer_version_is_refused_by_name_and_the_others_are_indexed(rls):
    shutil.copytree(FIXTURE, rls.folder / "good")
    write(rls, DATA[:8] + struct.pack("<I", 3) + DATA[12:])
    errors = rls("rls-index", "run", "good", status=1).stderr
    assert "trace_0.rls" in errors and "version 3 of the trace format" in errors
    assert len(rls.table("runs")) == 3


def test_random_damage_never_breaks_the_sums(rls):
    chance = random.Random(1)
    for number in range(300):
        data = bytearray(DATA)
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(PREAMBLE), len(data))] = chance.randrange(256)
        (rls.folder / "runs" / str(number)).mkdir(parents=True)
        (rls.folder / "runs" / str(number) / "trace_0.rls").write_bytes(data)
    assert rls("rls-index", "runs", status=None).returncode in (0, 1)
    left = Counter()
    for sign, table, column in ((1, "runs", "wall_seconds"), (-1, "breakdown", "seconds")):
        for row in rls.table(table):
            left[row["run"], row["process"], row["phase"]] += sign * int(row[column].replace(".", ""))
    assert len(left) > 300 and set(left.values()) == {0}
