"""Where the steps of other tools' traces begin and end."""

import random

import pytest
from traces import call, kernel, note, op, save_trace, us


def steps(rls, events, *words):
    """The number, start, length and GPU time of each step."""
    rows = rls.table("steps", save_trace(rls.folder / "t.json", events), *words)
    columns = ("start_seconds", "seconds", "gpu_busy_seconds")
    return [(int(row["step"]), *(us(row[column] or 0) for column in columns)) for row in rows]


def marker(number, start, end, operators=20):
    return [note(f"ProfilerStep#{number}", start, end), *[op(start, start + 1)] * operators]


def launch(link, at, start, end, **more):
    return [call(at, at + 1, correlation=link), kernel(start, end, correlation=link, **more)]


def ahead():
    """The host launches a step in 10 and the GPU needs 100, and is 150 behind as the trace begins."""
    events = [kernel(0, 150, correlation=1)]
    for i in range(3):
        events += marker(i, 10 * i, 10 * i + 9) + launch(i + 2, 10 * i, 150 + 100 * i, 250 + 100 * i)
    return events


def test_a_step_lasts_until_the_next_unless_the_numbers_jump(rls):
    events = marker(1, 0, 60) + marker(2, 100, 160) + marker(7, 900, 960)
    assert steps(rls, events) == [(1, 0, 100, 0), (2, 100, 60, 0), (7, 900, 60, 0)]


def test_where_the_host_runs_ahead_the_pace_is_the_gpus(rls):
    assert steps(rls, ahead()) == [(0, 150, 100, 100), (1, 250, 100, 100), (2, 350, 100, 100)]


def test_a_window_keeps_the_markers_time_and_the_steps_length(rls):
    assert [(number, length) for number, _, length, _ in steps(rls, ahead(), "--steps", "1")] == [(1, 100)]
    assert us(rls.table("runs", "t.json", "--steps", "1")[0]["wall_seconds"]) == 9


def test_work_beside_the_steps_or_after_them_delays_none(rls):
    events = [kernel(0, 5000, correlation=1, tid=8), *launch(9, 400, 410, 900)]
    for i in range(3):
        events += marker(i, 100 * i, 100 * i + 100) + launch(i + 2, 100 * i, 100 * i + 10, 100 * i + 50)
    assert [step[1:3] for step in steps(rls, events)] == [(0, 100), (100, 100), (200, 100)]


def test_work_without_launches_extends_the_last_step(rls):
    events = [*marker(0, 0, 10), *marker(1, 10, 20), kernel(5, 105), kernel(105, 205)]
    assert steps(rls, events) == [(0, 0, 10, 5), (1, 10, 195, 195)]


@pytest.mark.parametrize(
    ("length", "operators", "is_step"),
    [(4, 0, False), (4, 8, False), (5000, 1, False), (300, 20, True), (4, 20, True), (1000, 8, True)],
)
def test_a_stub_at_either_end_is_no_step(rls, length, operators, is_step):
    events = marker(0, 0, length, operators) + marker(3, length + 2000, 2 * length + 2000, operators)
    events += marker(1, length, length + 1000) + marker(2, length + 1000, length + 2000)
    assert [step[0] for step in steps(rls, events)] == ([0, 1, 2, 3] if is_step else [1, 2])
    assert rls.table("runs", "t.json")[0]["steps"] == ("4" if is_step else "2")


@pytest.mark.parametrize("seed", range(3))
def test_steps_are_those_of_a_simulated_queue(rls, seed):
    """The host and the GPU take turns at being the slower."""
    rng, events, starts, busy = random.Random(seed), [], [], set()
    host = gpu = 0
    for i in range(30):
        starts.append(max(host, gpu))
        begin = host
        for link in range(3 * i + 1, 3 * i + 4):
            host += rng.randint(2, 20)
            start = max(gpu, host)
            gpu = start + rng.randint(1, 21)
            events += launch(link, host - 1, start, gpu)
            busy |= set(range(start, gpu))
        events += marker(i, begin, host)
        end, host = max(host, gpu), host + rng.randint(0, 3)
    spans = enumerate(zip(starts, [*starts[1:], end], strict=True))
    assert steps(rls, events) == [(i, a, b - a, len(busy & set(range(a, b)))) for i, (a, b) in spans]


@pytest.mark.parametrize(("workers", "stated"), [(0, 177592), (4, 141068)])
def test_the_mean_step_is_tensorboards(rls, corpus, workers, stated):
    rows = rls.table("steps", corpus / f"kineto/resnet50_num_workers_{workers}")
    assert float(sum(us(row["seconds"]) for row in rows)) / 6 == pytest.approx(stated, rel=2e-4)


def test_the_summary_gives_their_rate_and_says_if_they_fill_little_of_the_time(rls):
    events = marker(1, 0, 100) + marker(2, 100, 200)
    summary = rls("rls-report", save_trace(rls.folder / "t.json", events)).stdout
    assert "10,000 steps per second (2 steps in 200 µs).\n" in summary
    summary = rls("rls-report", save_trace(rls.folder / "t.json", [*events, op(300, 1000)])).stdout
    assert "2,000 steps per second (2 steps in 1.00 ms). Only 200 µs of that time" in summary
