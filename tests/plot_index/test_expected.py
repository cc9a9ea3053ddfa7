"""The whole corpus: every trace is read, and every stated value is reproduced or explained."""

import csv
import json
import re
import sqlite3
from decimal import Decimal
from functools import cached_property

import pytest
from conftest import ROOT, Rls
from traces import total_by, us

NO_TRACE = {"licence", "pytorch-execution-trace", "tf-tool-proto"}
NO_TRACE |= {"smdebug-config", "smdebug-collections", "smdebug-index", "tfevents"}
# Where rls defines the quantity otherwise, or does not keep it: by quantity, and for Horovod's lanes.
EXPLAINED = re.compile(
    r"hta_.*|streams|(launch|gpu)_dur_us.*|longest_nccl.*|world_size|cuda_profiler_range_events|.*_launched_only"
    r"|tb_mean_step_us(\[(Runtime|CPU Exec|Other)\])?|tb_gpu_utilization_pct"
)
EXPLAINED_FOR_HOROVOD = re.compile(r"first_start_epoch_us|intervals_touching.*")


def read_tsv(path):
    with open(path) as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def test_every_trace_is_read(rls, corpus):
    rls("rls-index", corpus)
    index = sqlite3.connect(rls.folder / "plot_index.db")
    used = {row["path"] for row in rls.table("artifacts")}
    explained = {row["file"] for row in rls.table("problems") if row["kind"] == "no-intervals"}
    claimed = {path for (path,) in index.execute("SELECT path FROM files WHERE reader NOT NULL")}
    missed = []
    for row in read_tsv(corpus / "MANIFEST.tsv"):
        path = str(corpus / row["path"])
        if row["format"] in NO_TRACE:
            assert path not in claimed
        elif path not in used | explained and row["format"] != "smdebug-metadata":
            missed.append((row["path"], row["format"]))
    assert missed == []
    part = ("run", "machine", "process", "phase")
    walls = total_by([r for r in rls.table("runs") if r["wall_seconds"]], *part, value="wall_seconds")
    assert total_by(rls.table("breakdown"), *part) == {key: wall for key, wall in walls.items() if wall}


def union(intervals):
    covered, until = 0, None
    for start, end in sorted(intervals):
        covered += max(end - (start if until is None else max(start, until)), 0)
        until = end if until is None else max(until, end)
    return covered


class Trace:
    """A method for each quantity that rls reproduces, from its tables and its timeline export."""

    def __init__(self, rls, path):
        self.rls = rls
        rls("rls-index", "--replace", path)

    @cached_property
    def bounds(self):
        index = sqlite3.connect(self.rls.folder / "plot_index.db")
        return [
            Decimal(ns) / 1000
            for ns in index.execute("SELECT min(start_ns), max(end_ns) FROM parts").fetchone()
        ]

    @cached_property
    def slices(self):
        self.rls("rls-export", "timeline", "--out", "timeline.json")
        events = json.loads((self.rls.folder / "timeline.json").read_text(), parse_float=Decimal)[
            "traceEvents"
        ]
        return [(e["ts"], e["ts"] + e["dur"], e["cat"], e["name"]) for e in events if e["ph"] == "X"]

    def kernels(self, *kinds):
        return [row for row in self.rls.table("kernels") if row["kind"] in kinds]

    def count(self, *kinds):
        return sum(int(row["count"]) for row in self.kernels(*kinds))

    def only(self, column):
        [run] = self.rls.table("runs")
        return run[column]

    def rank(self):
        return int(self.only("process").removeprefix("rank "))

    def steps(self):
        return int(self.only("steps"))

    def step_numbers(self):
        return ",".join(row["step"] for row in self.rls.table("steps"))

    def dur_us(self, what):
        if step := re.fullmatch(r"ProfilerStep#(\d+)", what):
            return us(self.rls.table("runs", "--steps", step[1])[0]["wall_seconds"])
        operation, step = what.split(" in step ")
        return total_by(self.rls.table("operations", "--steps", step), "operation")[operation]

    def distinct_gpu_user_annotation_names(self):
        return len({row["operation"] for row in self.rls.table("kernels")} - {"(none)"})

    def nccl_kernels(self):
        return self.count("collective")

    def kernel_events(self):
        return self.count("kernel")

    def memcpy_events(self):
        return self.count("memcpy")

    def kernel_dur_sum_us(self):
        return sum(us(row["seconds"]) for row in self.kernels("kernel"))

    def distinct_kernel_names(self):
        return len(total_by(self.kernels("kernel"), "kernel"))

    def top_kernel_dur_sum_us(self):
        return max(total_by(self.kernels("kernel"), "kernel").values())

    def tb_mean_step_us(self, kind):
        if kind == "DataLoader":
            rows = self.rls.table("breakdown", "--where", "operation=data_loading")
            rows = [row for row in rows if "GPU" not in row["resource"]]
        else:
            rows = self.kernels(kind.lower())
        return sum(us(row["seconds"]) for row in rows) / self.steps()

    def gpu_busy_us(self, device=None):
        if device:
            return total_by(self.rls.table("kernels"), "device")[
                device.removeprefix("/device:").replace(":", " ")
            ]
        return us(self.only("gpu_busy_seconds"))

    def gpu_busy_us_without_memset(self):
        return union((a, b) for a, b, cat, name in self.slices if cat == "GPU" and "Memset" not in name)

    def gpu_span_us(self):
        work = [(a, b) for a, b, cat, _ in self.slices if cat == "GPU"]
        return max(b for _, b in work) - min(a for a, _ in work)

    def first_event_epoch_ns(self):
        return self.bounds[0] * 1000

    def first_start_epoch_us(self):
        return self.bounds[0]

    def last_end_epoch_us(self):
        return self.bounds[1]

    def metadata_start(self, path):
        return int(next(path.parents[3].glob("*.metadata")).stem.split("_")[-2])

    def intervals(self):
        kept = int(self.only("events"))
        unclosed = sum(
            int(r["count"]) for r in self.rls.table("problems") if r["kind"] == "unclosed-interval"
        )
        # TensorFlow's step is also a call.
        return kept - unclosed - int(self.only("steps") or 0)

    def intervals_touching(self, window):
        low, high = (int(time) - self.bounds[0] for time in window.split(","))
        return sum(a <= high and b >= low for a, b, *_ in self.slices)

    def samples(self, which=""):
        rows = self.rls.table("utilization")
        if "," not in which:
            return sum(row["device"].lower().startswith(which) for row in rows)
        low, high = (int(time.removesuffix(" s")) for time in which.split(","))
        return sum(low <= Decimal(row["time"]) <= high for row in rows)


def measure(trace, path, quantity):
    name, *argument = quantity.removesuffix("]").split("[", 1)
    if name.endswith("_relative_us"):
        return trace.bounds[name.startswith("last")] - trace.metadata_start(path)
    return getattr(trace, name)(*argument)


@pytest.mark.parametrize("project", ["hta", "kineto", "tracelens", "smdebug"])
def test_every_stated_value_is_reproduced_or_explained(tmp_path, corpus, project):
    manual = (ROOT / "docs/formats.md").read_text()
    stated = read_tsv(corpus / "EXPECTED.tsv")
    assert {row["path"].split("/")[0] for row in stated} == {"hta", "kineto", "tracelens", "smdebug"}
    wrong, path = [], None
    for row in (row for row in stated if row["path"].startswith(project)):
        quantity = row["quantity"]
        if EXPLAINED.fullmatch(quantity) or (
            "horovod" in row["path"] and EXPLAINED_FOR_HOROVOD.fullmatch(quantity)
        ):
            assert f"`{quantity.split('[')[0]}`" in manual
            continue
        if path != corpus / row["path"]:
            path = corpus / row["path"]
            trace = Trace(Rls(tmp_path), path.parents[3] if "detailed_profiling" in path.parts else path)
        value = measure(trace, path, quantity)
        if isinstance(value, str):
            right = value == row["value"]
        else:
            right = abs(value - Decimal(row["value"])) <= Decimal(row["tolerance"])
        if not right:
            wrong.append((path.name, row["quantity"], row["value"], value))
    assert not wrong, "\n".join(map(str, wrong))
