"""Scripts written for RL-Scope."""

import json

import pytest

START = """
import argparse, sys, time
import rlscope.api as rlscope
parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default=10)
rlscope.add_rlscope_arguments(parser)
args = parser.parse_args()
rlscope.handle_rlscope_args(parser=parser, args=args, {})
"""

LOOP = (
    START.format("reports_progress=True, delay=True")
    + """
rlscope.prof.set_metadata({"algo": "dqn", "env": "Pong"})
rlscope.register_wrap_module(lambda: print("wrap"), lambda: print("unwrap"))
with rlscope.prof.profile(process_name="trainer", phase_name="learning"):
    for step in range(args.steps):
        if step >= 2:
            rlscope.prof.enable_tracing()
        rlscope.prof.report_progress(percent_complete=step / 8, num_timesteps=step, total_timesteps=8)
        with rlscope.prof.operation("pass"), rlscope.prof.operation("skipped", skip=True):
            rlscope.prof.set_operation("step")
            time.sleep(0.002)
            rlscope.prof.end_operation("step")
print("finished")
"""
)


def test_without_rls_prof_a_script_runs_to_its_end(job, rls):
    done = job.alone(LOOP, "--rlscope-max-passes", 2, "--rlscope-directory", "traces")
    assert done.stdout == "finished\n" and "put rls-prof before its command" in done.stderr
    assert not (rls.folder / "traces").exists()


def test_a_whole_run_whose_progress_overshoots(job):
    assert job(LOOP).stdout == "wrap\nunwrap\nfinished\n"
    assert job.counts() == job.counts(phase="learning") == {"pass": 8, "step": 8}
    runs = job.rows("runs")
    assert {(row["workload"], row["process"]) for row in runs} == {("dqn/Pong", "trainer")}
    assert {row["phase"]: row["steps"] for row in runs} == {"startup": "", "learning": "7", "shutdown": ""}
    assert job.rows("problems") == []


@pytest.mark.parametrize("mode", ["off", "sample"])
def test_warm_up_and_a_limit_of_passes(job, mode):
    done = job(LOOP, "--rlscope-delay-passes", 1, "--rlscope-max-passes", 3, mode=mode)
    assert done.stdout == "wrap\nunwrap\n"
    assert job.counts() == ({"pass": 3, "step": 3} if mode == "sample" else {})
    assert [(row["steps"], row["status"]) for row in job.rows("runs", phase="learning")] == [("3", "ok")]


def test_an_object_that_holds_the_profiler_can_be_pickled(job):
    script = """
import pickle
with rlscope.prof.profile("main"), rlscope.prof.operation("saving"):
    print(pickle.loads(pickle.dumps({"prof": rlscope.prof}))["prof"].process_name)
"""
    assert job(START.format("") + script).stdout == "main\n"


def test_a_time_limit(job):
    done = job(LOOP, "--steps", 10**9, "--rlscope-trace-time-sec", 0.2)
    assert "finished" not in done.stdout
    assert float(job.rows("runs", phase="learning")[0]["wall_seconds"]) >= 0.19


def test_a_time_limit_without_progress(job):
    script = """
with rlscope.prof.profile("main"):
    while True:
        with rlscope.prof.operation("outer"), rlscope.prof.operation("inner"):
            time.sleep(0.01)
"""
    job(START.format("") + script, "--rlscope-trace-time-sec", 0.1)
    counts = job.counts(phase="default_phase")
    assert counts["outer"] == counts["inner"] and job.rows("problems") == []


@pytest.mark.parametrize(
    "flag", ["disable", "disable-pyprof", "disable-pyprof-annotations", "just-sample-util"]
)
def test_flags_that_leave_only_progress(job, flag):
    job(LOOP, f"--rlscope-{flag}")
    assert job.counts() == {} and job.rows("runs", phase="learning")[0]["steps"] == "7"


def test_the_other_flags_are_accepted(job):
    flags = "disable-tfprof disable-gpu-hw calibration keep-traces skip-rm-traces debug line-numbers"
    flags += " algo=a env=e phase=p disable-pyprof-interceptions"
    done = job(LOOP, *(f"--rlscope-{flag}" for flag in flags.split()))
    assert done.stdout == "finished\n" and "tracing begins" in done.stderr
    assert job.counts() == {"pass": 8, "step": 8}


def test_a_forgotten_enable_tracing_is_explained(job):
    assert "never called prof.enable_tracing()" in job(LOOP, "--steps", 2).stderr


def test_phases_and_threads(job):
    script = """
import threading
barrier = threading.Barrier(2)
def act():
    with rlscope.prof.operation("act"):
        barrier.wait()
with rlscope.prof.profile("main", "play"):
    threads = [threading.Thread(target=act) for _ in range(2)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    rlscope.prof.set_phase("learn")
    with rlscope.prof.operation("update"):
        pass
"""
    job(START.format("") + script)
    assert (job.counts(phase="play"), job.counts(phase="learn")) == ({"act": 2}, {"update": 1})


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (
            "prof.set_phase('next')",
            "APIError: cannot begin the phase 'next' while operations are open: a",
        ),
        ("prof.set_operation('a')", "RLScopeAPIError: the operation 'a' is already open"),
        ("prof.end_operation('b')", "RLScopeAPIError: cannot end 'b' while the innermost operation is 'a'"),
        ("prof.report_progress(0.1, 1, 10)", "RLScopeAPIError: percent_complete cannot fall from 0.5 to 0.1"),
        ("prof.report_progress(0.6, 1, 0)", "total_timesteps above 0, not 1 and 0"),
        ("prof.set_operation('b'); 1 / 0", "ZeroDivisionError: division by zero"),
    ],
)
def test_misuse_is_explained(job, misuse, message):
    script = f"""
prof = rlscope.prof
with prof.profile("main"):
    prof.report_progress(0.5, 5, 10)
    with prof.operation("a"):
        {misuse}
"""
    assert job(START.format("reports_progress=True") + script, status=1).stderr.rstrip().endswith(message)


def test_a_child_gets_the_flags_and_records(job):
    script = """
import json, os, subprocess
name = "child" if rlscope.prof.internal_parent_process_name else "parent"
with rlscope.prof.profile(name, "play"), rlscope.prof.operation(name):
    if name == "parent":
        own = {key: value for key, value in os.environ.items() if "SAN" in key or key == "LD_PRELOAD"}
        argv, env = rlscope.rlscope_argv_and_env(rlscope.prof, True, True, env=own)
        subprocess.run(argv, env=env, check=True)
    else:
        passes = [args.rlscope_max_passes, args.rlscope_delay_passes]
        print(json.dumps([args.steps, *passes, args.rlscope_phase]))
"""
    done = job(
        START.format("") + script, "--steps", 4, "--rlscope-max-passes", 5, "--rlscope-delay-passes", 0
    )
    assert json.loads(done.stdout) == [4, 5, 0, "play"]
    assert (job.counts(process="parent"), job.counts(process="child")) == ({"parent": 1}, {"child": 1})


SHOW = "print(rlscope.prof.max_passes, rlscope.prof.trace_time_sec, rlscope.prof.keep_traces)"
PARSERS = {
    "sys": f"rlscope.handle_rlscope_args()\n{SHOW}",
    "click": f"""
import click
@click.command()
@rlscope.click_add_arguments()
def main(**options):
    rlscope.handle_click_rlscope_args(options, directory="logs")
    {SHOW}
main()
""",
    "absl": f"""
from absl import app, flags
rlscope.add_rlscope_arguments(flags)
rlscope.fix_gflags_rlscope_args(flags.FLAGS)
def main(_):
    assert flags.FLAGS.rlscope_max_passes == 3
    rlscope.handle_gflags_rlscope_args(flags.FLAGS)
    {SHOW}
app.run(main)
""",
}


@pytest.mark.parametrize("parser", PARSERS)
def test_other_parsers(job, parser):
    flags = ["--rlscope-max-passes", 3, "--rlscope-trace-time-sec=1.5", "--rlscope-keep-traces"]
    assert job("import rlscope.api as rlscope\n" + PARSERS[parser], *flags).stdout == "3 1.5 True\n"
