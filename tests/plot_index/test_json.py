"""JSON as Python's json module writes it, which holds more than the standard allows."""

import json
from math import inf, nan

from traces import EPOCH, op, save, save_overlap, save_run, save_trace, us


def test_metadata_keeps_every_value(rls):
    save_run(rls.folder / "run", 10)
    settings = {
        "max_grad_norm": inf,
        "low": -inf,
        "best": nan,
        "seed": 2**64,
        "bounds": [0, inf],
        "note": 'NaN, "Infinity" and \\',
        "path": "a\udc80b\N{GRINNING FACE}",
        "rate": 1e-3,
    }
    save(rls.folder / "run/experiment_config.json", settings)
    (row,) = rls.table("runs", "run")
    assert {key: row[key] for key in settings} == {
        "max_grad_norm": "Infinity",
        "low": "-Infinity",
        "best": "NaN",
        "seed": "18446744073709551616",
        "bounds": '[0,"Infinity"]',
        "note": settings["note"],
        "path": "a\N{REPLACEMENT CHARACTER}b\N{GRINNING FACE}",
        "rate": "0.001",
    }
    assert rls.table("problems", "run") == []


def test_other_words_stay_errors(rls):
    save_run(rls.folder / "run", 10)
    (rls.folder / "run/experiment_config.json").write_text('{"a": NaN,\n"b": Infinite}')
    assert "experiment_config.json: not valid JSON at line 2" in rls("rls-index", "run", status=1).stderr


def test_a_traces_header_and_arguments(rls):
    events = [op(0, 10, loss=nan, low=-inf), op(10, inf)]
    save_trace(rls.folder / "t.json", events, limit=-inf, distributedInfo={"timeout": inf, "rank": 3})
    assert [(row["process"], us(row["wall_seconds"])) for row in rls.table("runs", "t.json")] == [
        ("rank 3", 10)
    ]
    assert [row["kind"] for row in rls.table("problems", "t.json")] == ["impossible-time"]


def test_a_sample_that_is_no_number_costs_only_itself(rls):
    times = [EPOCH / 1e6 + i for i in range(3)]
    strip = {
        "metadata": {"device_name": "GPU 0"},
        "unnorm_data": {"util": [0.5, nan, 0.25], "start_time_sec": times},
    }
    save(rls.folder / "a/u.js_path.json", strip)
    sample = {"Name": "gpu0", "Dimension": "GPUUtilization", "NodeId": "n", "Timestamp": times[0]}
    lines = [sample | {"Value": 50, "Limit": inf}, sample | {"Value": nan}, sample | {"Value": 25}]
    (rls.folder / "b.json").write_text("".join(json.dumps(line) + "\n" for line in lines))
    for path in ("a", "b.json"):
        assert sorted(float(row["percent"]) for row in rls.table("utilization", path)) == [25, 50]
        assert [(row["kind"], row["count"]) for row in rls.table("problems", path)] == [("bad-sample", "1")]


def test_a_size_that_is_no_number_is_named(rls):
    save_overlap(rls.folder / "good.overlap_js.json", "ResourceOverlap", {"CPU": 5}, 5, reward=nan)
    assert us(rls.table("runs", "good.overlap_js.json")[0]["wall_seconds"]) == 5
    save_overlap(rls.folder / "bad.overlap_js.json", "ResourceOverlap", {"CPU": inf}, 5)
    assert "entry 1 has no size" in rls("rls-index", "bad.overlap_js.json", status=1).stderr
