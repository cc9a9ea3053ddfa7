"""What rls-report --compare --fail-above lets through, and what it says."""

import gzip
import json
import random

import pytest
from report.simulated_runs import Job, try_gate
from report.studies import record
from stack_traces import Trace, own
from traces import note, op, save, save_trace

GATE = ("--fail-above", "5%")


def run(rls, name, lengths, after=0):
    """Steps of these milliseconds, give or take 1%, and then an evaluation."""
    rng, events, now = random.Random(name), [], 1000
    for number, length in enumerate(lengths):
        end = now + round(1000 * length * rng.uniform(0.99, 1.01))
        events += [note(f"ProfilerStep#{number}", now, end), op(now, end)]
        now = end
    save_trace(rls.folder / name / "t.json", [*events, note("evaluation", now, now + 1000 * after)])


def gate(rls, status, *words):
    (row,) = rls.table("compare", "--compare", "base", "new", *(words or GATE), status=status)
    return row


def test_both_sides_steps_totals_and_rates_and_the_gain(rls):
    record(rls.folder / "base", "trace", 6, steps=1200)
    record(rls.folder / "new", "trace", 2.4, steps=1200)
    row = gate(rls, 0)
    columns = ("steps", "total_seconds", "steps_per_second")
    assert [float(row[f"{side}_{c}"]) for side in ("base", "new") for c in columns] == pytest.approx(
        [1200, 6, 200, 1200, 2.4, 500]
    )
    assert (row["verdict"], float(row["speedup"])) == ("faster", pytest.approx(2.5))
    text = " ".join(rls("rls-report", "--compare", "base", "new").stdout.split())
    assert "Base: 1,200 steps in 6.00 s, 200 a second" in text
    assert "New: 1,200 steps in 2.40 s, 500 a second" in text
    assert "2.50× the speed" in text
    assert "One run a side cannot show how runs differ" in text and "disagree" not in text


@pytest.mark.parametrize("stalls", [[999], [500], [333, 666, 999], range(150, 1000, 150), range(9, 1000, 10)])
def test_a_slowdown_in_a_few_stalls_fails(rls, stalls):
    run(rls, "base", [1] * 1000)
    run(rls, "new", [1 + (i in stalls) * 200 / len(stalls) for i in range(1000)])
    row = gate(rls, 3)
    assert float(row["change_percent"]) == pytest.approx(20, abs=0.5)


def test_stalls_that_both_sides_have_hide_nothing(rls):
    checkpoints = [300 * (i % 400 == 399) for i in range(1000)]
    run(rls, "base", [1 + stall for stall in checkpoints])
    run(rls, "new", [1.16 + stall for stall in checkpoints])
    assert float(gate(rls, 3)["change_percent"]) == pytest.approx(10, abs=0.5)


def test_stalls_that_come_at_random_are_noise(rls):
    run(rls, "base", [1 + 60 * (i in (200, 450, 830)) for i in range(1000)])
    run(rls, "new", [1 + 60 * (i in (140, 330, 590, 700, 950)) for i in range(1000)])
    row = gate(rls, 0)
    assert float(row["change_percent"]) > 10 and "too noisy to rule out" in row["caveats"]


@pytest.mark.parametrize(("slowdown", "is_doubted"), [(0.11, True), (0.4, False)])
def test_a_narrow_failure_on_a_wavering_machine_is_doubted(rls, slowdown, is_doubted):
    run(rls, "base", [10] * 200)
    run(rls, "new", [10 * (1 + slowdown) + (-1) ** (i // 25 + 1) for i in range(200)])
    assert ("too noisy to be sure" in gate(rls, 3)["caveats"]) == is_doubted


@pytest.mark.parametrize("repetitions", [1, 3])
def test_a_slowdown_after_the_last_step_fails(rls, repetitions):
    for i in range(repetitions):
        run(rls, f"base/config_a_repetition_0{i + 1}", [10] * 50, after=100)
        run(rls, f"new/config_a_repetition_0{i + 1}", [10] * 50, after=400)
    row = gate(rls, 3)
    assert abs(float(row["change_percent"])) < 1
    assert "disagree: the total changed by +50%" in row["message"] and "100 ms to 400 ms" in row["message"]
    assert gate(rls, 0, "--fail-above", "60%")["verdict"] != "regression"
    assert gate(rls, 0, "--where", "config=a")["verdict"] == "slower"


def test_a_large_change_does_not_pass_for_being_unsure(rls):
    run(rls, "base", [10, 10, 10])
    run(rls, "new", [9, 22, 15])
    row = gate(rls, 1)
    assert float(row["ci_low"]) < 0 and "too few or too uneven" in row["message"]


def test_warm_up_is_left_out_and_mentioned(rls):
    run(rls, "base", [1, 1, 1, 2000] + [10] * 96)
    run(rls, "new", [1, 1, 1, 500] + [11] * 96)
    row = gate(rls, 3)
    assert (row["warm_up_steps"], round(float(row["change_percent"]))) == ("4", 10)
    assert "disagree" in row["message"] and "warming up went from 2.0" in row["message"]


def test_different_work_does_not_pass(rls):
    run(rls, "base", [10] * 10)
    run(rls, "new", [10] * 5)
    row = gate(rls, 1)
    assert row["verdict"] == "different work" and "10 steps and the new side 5 steps" in row["message"]
    assert "the rate and the total disagree" in row["message"]
    assert "different work" in gate(rls, 0, "--where", "config=default")["message"]
    gate(rls, 0, *GATE, "--steps", "0-4")
    run(rls, "new", [15] * 5)
    assert "different work" in gate(rls, 3)["message"]


def test_runs_that_were_stopped_after_the_same_time_are_judged_by_their_rates(rls):
    run(rls, "base", [10] * 100)
    run(rls, "new", [8] * 125)
    row = gate(rls, 0)
    assert row["verdict"] == "faster" and "in the same time" in row["message"]


def test_equal_totals_do_not_excuse_other_work_in_the_place_of_steps(rls):
    run(rls, "base", [10] * 200, after=1000)
    run(rls, "new", [10] * 100, after=2000)
    assert gate(rls, 1)["verdict"] == "different work"


def test_a_warm_up_that_doubles_the_total_does_not_pass(rls):
    run(rls, "base", [10] * 100)
    run(rls, "new", [10, 1000] + [10] * 98)
    assert "so large a change in the total" in gate(rls, 1)["message"]


def test_steps_on_one_side_only_do_not_pass(rls):
    for i in (1, 2):
        run(rls, f"base/config_a_repetition_0{i}", [10] * 10)
        run(rls, f"new/config_a_repetition_0{i}", [], after=100)
    row = gate(rls, 1)
    assert (row["verdict"], row["basis"]) == ("different work", "total") and "no steps" in row["message"]


def test_single_runs_without_steps_show_their_change_and_never_pass(rls):
    run(rls, "base", [], after=200)
    run(rls, "new", [], after=100)
    text = " ".join(rls("rls-report", "--compare", "base", "new", *GATE, status=1).stdout.split())
    assert text.startswith("Too few samples") and "-50%, or 2.00× the speed" in text


def test_a_single_run_is_held_against_the_spread_of_the_other_sides(rls):
    """With a deviation of 1 in three runs, t = 4.303 gives 4.303 × √(4/3) = 4.969."""
    (rls.folder / "base").mkdir()
    (rls.folder / "new").mkdir()
    (rls.folder / "base/t.csv").write_text("workload,config,seconds\nw,c,99\nw,c,100\nw,c,101\n")
    (rls.folder / "new/t.csv").write_text("workload,config,seconds\nw,c,110\n")
    assert float(gate(rls, 3)["ci_low"]) == pytest.approx(10 - 4.969, abs=0.001)


def recording(rls, name, work, coreless=0, threads=1, unit="optimizer"):
    """50 steps on two cores, each of these milliseconds of work and then without a core."""
    length = work + coreless
    trace = Trace(50 * length)
    trace.reports, trace.step_unit = [(i * length, i) for i in range(51)], unit
    for start in range(0, 50 * length, length):
        trace.operation("update", start, start + length)
        trace.run(start, start + work, "Python", [own("train", 3)])
        if coreless:
            trace.wait(start + work, start + length, "cpu", [])
    trace.set_load(50 * work, 50 * (length * threads - work), cores=2, threads=threads)
    trace.save(rls.folder / name)


def test_time_that_other_programs_took_neither_fails_the_gate_nor_hides_a_slowdown(rls):
    recording(rls, "base", 20, coreless=20)
    recording(rls, "new", 20, coreless=60)
    row = gate(rls, 0)
    assert "no core for 50% of the base's steps and 75% of the new side's" in row["caveats"]
    assert (
        "the total changed by +100%, and the steps' time without a core went from 1.00 s to 3.00 s"
        in row["message"]
    )
    recording(rls, "new", 24)
    assert float(gate(rls, 3)["change_percent"]) == pytest.approx(20)


def test_time_that_the_jobs_own_threads_took_counts(rls):
    recording(rls, "base", 20)
    recording(rls, "new", 20, coreless=60, threads=8)
    row = gate(rls, 3)
    assert float(row["change_percent"]) == pytest.approx(300) and "That time is counted" in row["caveats"]


def test_steps_of_different_kinds_are_not_compared(rls):
    for i in (1, 2):
        recording(rls, f"base/config_a_repetition_0{i}", 20, unit="environment")
        recording(rls, f"new/config_a_repetition_0{i}", 20)
    row = gate(rls, 1)
    assert (row["verdict"], row["basis"]) == ("different work", "total")
    assert "50 environment steps and the new side 50 optimizer steps" in row["message"]


def test_each_sides_problem_is_shown(rls):
    run(rls, "base", [10] * 10)
    steps = [note(f"ProfilerStep#{i}", 10_000 * i, 10_000 * (i + 1)) for i in range(10)]
    save_trace(rls.folder / "new/t.json", [*steps, op(10, 30), op(20, 40)])
    row = gate(rls, 0)
    assert row["base_problem"] == "" and "overlap without nesting" in row["new_problem"]
    assert "The new side has a problem" in rls("rls-report", "--compare", "base", "new").stdout


def test_a_slower_rank_counts(rls):
    for side, lengths in (("base", (1000, 1000)), ("new", (1000, 1400))):
        for rank, length in enumerate(lengths):
            steps = [note(f"ProfilerStep#{i}", 1 + i * length, 1 + (i + 1) * length) for i in range(20)]
            save_trace(rls.folder / side / f"{rank}.json", steps, rank)
    row = gate(rls, 3)
    assert (row["new_steps"], float(row["change_percent"])) == ("20", pytest.approx(20))


@pytest.mark.slow
def test_a_slower_gpu_behind_a_host_that_runs_ahead_fails(rls, corpus):
    with gzip.open(corpus / "tracelens/mi300/resnet_act_checkpoint.json.gz") as file:
        trace = json.load(file)
    save(rls.folder / "base/t.json", trace)
    work = [e for e in trace["traceEvents"] if e.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
    first = min(e["ts"] for e in work)
    for event in work:
        event.update(ts=first + 1.5 * (event["ts"] - first), dur=1.5 * event["dur"])
    save(rls.folder / "new/t.json", trace)
    assert float(gate(rls, 3)["change_percent"]) == pytest.approx(50, abs=0.1)


def test_simulated_runs_fail_when_they_should(rls):
    job = Job(steps=2048, rollout=64, report=64)
    equal, slower = try_gate(rls.bin / "rls-report", rls.folder, job, trials=600, seed=0)
    assert equal <= 0.02 and slower >= 0.95
