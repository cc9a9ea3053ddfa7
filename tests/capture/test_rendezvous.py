"""One run from several hosts, with a launcher's variables and the hosts' names and clocks made up.

tests/cluster has the real launchers.
"""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import time
from collections import namedtuple

import pytest

RUN = "config_sample_repetition_01"
SKEWS = {"a": 0, "b": 3600 * 10**9, "c": -2_500_000_000}
ALL_SAMPLED = "until test $(grep -ls ^device $RLS_RECORD_DIRECTORY/util* | wc -l) = 3; do sleep 0.05; done"
Done = namedtuple("Done", "status out err")


def meet(count):
    """A shell's command that returns once that many tasks of the run have reached it."""
    folder = '"met-$SLURM_STEP_ID-${RLS_RECORD_DIRECTORY##*/}"'
    return f"mkdir -p {folder}/$$; until test $(ls {folder} | wc -l) = {count}; do sleep 0.02; done"


class Hosts:
    """Starts tasks as srun does. Task i runs on the host that is letter i of a text."""

    def __init__(self, rls):
        self.rls = rls
        self.steps = itertools.count()
        self.started = []

    def variables(self, host):
        double = self.rls.bin.parent / "tests" / "host-double.so"
        return {"LD_PRELOAD": str(double), "DOUBLE_HOST": host, "DOUBLE_SKEW_NS": str(SKEWS[host])}

    def start_one(self, host, *words, env=None):
        process = subprocess.Popen(
            [str(word) for word in words],
            cwd=self.rls.folder,
            env=self.rls.env | self.variables(host) | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def start(self, hosts, *words, env=None):
        """A task on the host "-" never starts."""
        step = {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": str(next(self.steps))}
        step |= {"SLURM_STEP_NUM_TASKS": str(len(hosts))} | (env or {})
        return [
            self.start_one(host, "rls-prof", *words, env=step | {"SLURM_PROCID": str(task)})
            for task, host in enumerate(hosts)
            if host != "-"
        ]

    def finish(self, processes):
        results = []
        for process in processes:
            out, err = process.communicate(timeout=120)
            assert "Sanitizer" not in err and "runtime error:" not in err, err
            results.append(Done(process.returncode, out, err))
        return results

    def __call__(self, hosts, *words, statuses=None, env=None):
        results = self.finish(self.start(hosts, *words, env=env))
        said = "".join(done.err for done in results)
        assert [done.status for done in results] == (statuses or [0] * len(results)), said
        return said

    def record(self, run=RUN):
        return json.loads((self.rls.folder / "out" / run / "run.json").read_text())

    def column(self, table, *names, path="out"):
        values = {tuple(row[name] for name in names) for row in self.rls.table(table, path)}
        return values if len(names) > 1 else {value for (value,) in values}


@pytest.fixture
def hosts(rls):
    hosts = Hosts(rls)
    yield hosts
    for process in hosts.started:
        if not process.stdout.closed:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_tasks_make_one_run_with_one_summary_and_one_sampler_a_host(rls, hosts, job):
    said = hosts("aabbc", "-o", "out", "sh", "-c", f"{meet(5)}; {ALL_SAMPLED}; {job} loop; true")
    names = {path.name for path in (rls.folder / "out").glob("[!.]*")}
    assert names == {RUN, "rls-summary.txt", "rls-report.html"}
    ranks = {(f"rank {task}", host, "ok") for task, host in enumerate("aabbc")}
    assert hosts.column("runs", "process", "machine", "status") == ranks
    assert said.count("recorded in out") == said.count("3 hosts, with clocks aligned to within") == 1
    assert said.count((rls.folder / "out" / "rls-summary.txt").read_text()) == 1
    logs = [path.read_text().split()[2] for path in (rls.folder / "out" / RUN).glob("utilization_*")]
    assert sorted(logs) == ["a", "b", "c"]
    assert [task["machine"] for task in hosts.record()["tasks"]] == list("aabbc")


def test_without_a_folder_each_launch_gets_one_fresh_one(rls, hosts, job):
    for _ in range(2):
        hosts("ab" * 8, "-q", "--no-utilization", job, "many", "1")
    assert sorted(path.name for path in rls.folder.glob("rls-out/[!.]*")) == ["known-job-1", "known-job-2"]
    assert len(hosts.column("runs", "run", "process", path="rls-out")) == 32


def test_calls_that_follow_each_other_in_one_task_are_runs_of_their_own(hosts, job):
    step = {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "2"}
    script = f"rls-prof -q {job} many 1; rls-prof -q {job} many 2"
    tasks = [hosts.start_one("a", "sh", "-c", script, env=step | {"SLURM_PROCID": task}) for task in "01"]
    hosts.finish(tasks)
    counts = hosts.column("operations", "workload", "process", "count", path="rls-out")
    assert counts == {(f"known-job-{n}", f"rank {rank}", n) for n in "12" for rank in "01"}


def test_the_programs_of_a_tasks_script_share_its_rank(hosts, job):
    assert hosts("aa", "-q", "-o", "out", "sh", "-c", f"{job} many 1; {job} many 1; true") == ""
    assert hosts.column("runs", "process") == {"rank 0", "rank 0 (2)", "rank 1", "rank 1 (2)"}


def test_a_hosts_sampler_counts_all_its_tasks_to_the_end_of_the_last(rls, hosts, python):
    script = """if True:
        import glob, os, time
        def peak():
            rows = [line.split() for path in glob.glob("out/*/utilization_*") for line in open(path)]
            return max([int(row[3]) for row in rows if row[0] == "0" and len(row) > 3], default=0)
        if owner := bool(os.environ.get("OWNER")):
            while not os.path.exists("second"): time.sleep(0.02)
        else:
            os.mkdir("second")
            while not os.path.exists("alone"): time.sleep(0.02)
            held = b"x" * 400_000_000
            while peak() < len(held): time.sleep(0.02)
    """
    step = {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "2"}
    words = ["rls-prof", "-q", "-o", "out", *python, "-I", "-c", script]
    first = hosts.start_one("a", *words, env=step | {"SLURM_PROCID": "0", "OWNER": "1"})
    until(lambda: list(rls.folder.glob("out/*/utilization_*")))
    second = hosts.start_one("a", *words, env=step | {"SLURM_PROCID": "1"})
    until(lambda: list(rls.folder.glob("out/.launches/*/1/attempt-1/0.json")))
    (rls.folder / "alone").touch()
    assert [done.status for done in hosts.finish([first, second])] == [0, 0]
    assert len(list(rls.folder.glob("out/*/utilization_*"))) == 1


def check_clocks(hosts, began_ns, ended_ns):
    """Every time lies between the two on the reference's clock, and each shift undoes the known skew."""
    clocks = {clock["machine"]: clock for clock in hosts.record()["clocks"]}
    (reference,) = [SKEWS[host] for host, clock in clocks.items() if clock["error_ns"] == 0]
    for host, clock in clocks.items():
        assert abs(SKEWS[host] + clock["shift_ns"] - reference) <= clock["error_ns"] < 0.5e9
    times = [float(moment) * 1e9 for moment in hosts.column("utilization", "time")]
    assert hosts.column("utilization", "machine") == set(clocks)
    assert all(began_ns - 0.5e9 < moment - reference < ended_ns + 0.5e9 for moment in times)
    starts = [float(start) for start in hosts.column("critical-path", "start_seconds")]
    assert max(starts) - min(starts) < (ended_ns - began_ns) / 1e9
    assert hosts.record()["wall_ns"] < ended_ns - began_ns + 0.5e9


@pytest.mark.parametrize("stamp_ns", [0, 4 * 10**6, 10**9])
def test_skewed_clocks_are_aligned_within_the_stated_error(rls, hosts, job, stamp_ns):
    began_ns = time.time_ns()
    script = f"{ALL_SAMPLED}; exec {job} loop"
    hosts("abc", "-q", "-o", "out", "sh", "-c", script, env={"DOUBLE_STAMP_NS": str(stamp_ns)})
    check_clocks(hosts, began_ns, time.time_ns())
    (problem,) = rls.table("problems", "out")
    assert (problem["kind"], problem["count"]) == ("clock-skew", "2")


def test_times_that_the_program_reports_are_shifted_too(hosts, job):
    hosts("ab", "-q", "-o", "out", "--mode", "trace", job, "rlscope")
    assert hosts.column("problems", "kind") == {"clock-skew"}


def test_clocks_that_agree_are_left_alone(hosts):
    hosts("abc", "-q", "-o", "out", "true", env={"DOUBLE_SKEW_NS": "0"})
    assert [clock["shift_ns"] for clock in hosts.record()["clocks"]] == [0, 0, 0]
    assert hosts.column("problems", "kind") == set()


def test_no_alignment_is_claimed_on_lustre(hosts):
    assert "cannot compare their clocks" in hosts(
        "ab", "-o", "out", "true", env={"DOUBLE_FILE_SYSTEM": "0xbd00bd0"}
    )
    assert {(clock["shift_ns"], clock["error_ns"]) for clock in hosts.record()["clocks"]} == {
        (0, 0),
        (0, None),
    }


def test_one_rls_prof_outside_the_launcher_aligns_and_samples_every_host(rls, hosts, job):
    lines = []
    for task, host in enumerate("abbc"):
        variables = hosts.variables(host) | {"SLURM_PROCID": task, "SLURM_STEP_NUM_TASKS": 4}
        settings = " ".join(f"{key}={value}" for key, value in variables.items())
        lines.append(f"({ALL_SAMPLED}; echo) | {settings} {job} on-cue 1 &")
    began_ns = time.time_ns()
    script = "\n".join([*lines, "wait"])
    process = hosts.start_one("a", "rls-prof", "-o", "out", "sh", "-c", script, env={"SLURM_JOB_ID": "7"})
    assert "3 hosts, with clocks aligned" in hosts.finish([process])[0].err
    check_clocks(hosts, began_ns, time.time_ns() + 10**9)
    assert hosts.column("runs", "process", "machine") == {(f"rank {i}", h) for i, h in enumerate("abbc")}


def test_a_failed_task_exits_at_once_and_marks_the_run(rls, hosts, job):
    script = f"{meet(3)}; test $SLURM_PROCID != 1 || exit 7; exec {job} hang"
    first, second, third = hosts.start("abc", "-o", "out", "--repetitions", "2", "sh", "-c", script)
    assert second.wait(timeout=120) == 7
    assert hosts.column("runs", "status") == {"failed: status 7"}
    for process in (first, third):
        assert process.stdout.readline() == "ready\n"
        process.terminate()
    said = "".join(done.err for done in hosts.finish([first, second, third]))
    assert said.count("warning") == 1 and "task 1 on b failed with status 7" in said
    assert [task["status"] for task in hosts.record()["tasks"]] == ["interrupted", "failed", "interrupted"]
    assert hosts.column("runs", "status") == {"failed: status 7"}
    assert any("first in task 1" in message for message in hosts.column("problems", "message"))


def test_runs_keep_in_step_and_follow_the_rules_for_earlier_results(rls, hosts):
    script = "r=${RLS_RECORD_DIRECTORY##*_}; sleep 0.$SLURM_PROCID; echo $r >> log; "
    script += "test $r$SLURM_PROCID != 021 -o -e fixed"
    words = ["-o", "out", "--repetitions", "3"]
    command = ["sh", "-c", script]
    said = hosts("abc", *words, *command, statuses=[0, 1, 0])
    assert said.count("run 2 of 3") == said.count("recorded in out") == 1
    assert (rls.folder / "log").read_text().split() == ["01"] * 3 + ["02"] * 3
    assert hosts.column("runs", "repetition", "status") == {("1", "ok"), ("2", "failed: status 1")}

    (rls.folder / "fixed").touch()
    assert hosts("abc", *words, *command, statuses=[2, 2, 2]).count("already holds results") == 1
    assert "cannot resume" in hosts("abc", *words, "--resume", "true", statuses=[2, 2, 2])
    hosts("abc", *words, "--resume", *command)
    assert (rls.folder / "log").read_text().split()[6:] == ["02"] * 3 + ["03"] * 3
    assert hosts("abc", *words, "--resume", *command).count("recorded in out") == 1
    assert hosts.column("runs", "repetition", "status") == {(n, "ok") for n in "123"}

    hosts("ab", "-q", "-o", "out", "--replace", "true")
    assert [path.name for path in (rls.folder / "out").glob("[!.]*")] == [RUN]


def test_all_tasks_try_again_together(rls, hosts):
    script = "echo >> log$SLURM_PROCID; test $SLURM_PROCID = 0 -o $(wc -l < log$SLURM_PROCID) = 2"
    hosts("ab", "-q", "-o", "out", "--retry", "3", "sh", "-c", script)
    assert hosts.column("runs", "config", "status") == {
        ("sample", "ok"),
        ("sample_failed_1", "failed: status 1"),
    }
    assert (rls.folder / "log0").read_text() == "\n\n"


def test_a_task_that_never_starts_is_not_waited_for_long(hosts, job):
    assert "recorded in out" in hosts("a-", "-o", "out", "--patience", "1", job, "loop")
    assert hosts.column("problems", "kind", "count") == {("missing-tasks", "1")}


def test_a_task_that_cannot_run_its_command_spoils_the_run(rls, hosts):
    step = {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "2"}
    for task, (program, status) in enumerate([("./missing", 127), ("true", 0)]):
        rls("rls-prof", "-q", "-o", "out", program, env=step | {"SLURM_PROCID": str(task)}, status=status)
    assert hosts.column("runs", "status") == {"lost a task"}


@pytest.mark.parametrize(("action", "status"), [("prepare", 1), ("open", 0), ("close", 0)])
def test_a_full_disk_is_not_taken_for_the_claim_of_another_task(rls, hosts, action, status):
    doubles = " ".join(str(rls.bin.parent / "tests" / f"{name}-double.so") for name in ("host", "disk"))
    full = {"LD_PRELOAD": doubles, "DOUBLE_FULL_FILES": f"/{action}"}
    words = ["-q", "-o", "out", "--patience", "1h", "--retry", "1", "echo", "trained"]
    for done in hosts.finish(hosts.start("ab", *words, env=full)):
        assert f"/{action}: cannot write: No space left on device" in done.err and "died" not in done.err
        assert (done.status, done.out) == (status, "" if status else "trained\n")


def test_a_killed_task_is_given_up_and_the_series_ends(rls, hosts, job):
    script = f"{meet(2)}; test $SLURM_PROCID = 0 || exec {job} hang"
    tasks = hosts.start("ab", "-o", "out", "--patience", "3", "--repetitions", "2", "sh", "-c", script)
    assert tasks[1].stdout.readline() == "ready\n"
    os.killpg(tasks[1].pid, signal.SIGKILL)
    assert "task 1 was killed" in hosts.finish(tasks)[0].err
    assert hosts.column("runs", "repetition", "status") == {("1", "lost a task")}


def test_a_folder_in_use_is_refused_until_its_ranks_have_died(rls, hosts, job):
    tasks = hosts.start("ab", "-o", "out", "--patience", "3", job, "hang")
    assert [task.stdout.readline() for task in tasks] == ["ready\n"] * 2
    assert "another rls-prof" in hosts("cc", "-o", "out", "--replace", "true", statuses=[1, 1])
    for task in tasks:
        os.killpg(task.pid, signal.SIGKILL)
    hosts.finish(tasks)
    assert hosts.column("runs", "status") == {"unfinished"}
    rls("rls-prof", "-q", "-o", "out", "--patience", "1", "--resume", "true")


def test_hosts_share_one_window_and_report_while_the_job_runs_on(rls, hosts, job):
    tasks = hosts.start("abc", "-o", "out", "--delay", "1.5", "--duration", "1", job, "hang")
    assert [task.stdout.readline() for task in tasks] == ["ready\n"] * 3
    until((rls.folder / "out" / "rls-report.html").exists)
    record = hosts.record()
    assert (record["status"], record["wall_ns"], record["exit_status"]) == ("ok", 10**9, None)
    assert all(float(wall) <= 1 for wall in hosts.column("runs", "wall_seconds"))
    for task in tasks:
        task.terminate()
    assert "".join(done.err for done in hosts.finish(tasks)).count("the window has closed") == 1
    assert hosts.record() == record


def test_a_host_without_rls_prof_keeps_to_the_window(rls, hosts, job):
    other_host = [f"{key}={value}" for key, value in hosts.variables("b").items()]
    words = ["rls-prof", "-o", "out", "--delay", "1", "--duration", "2", "env", *other_host, job, "hang"]
    process = hosts.start_one("a", *words, env={"SLURM_JOB_ID": "7"})
    until((rls.folder / "out" / "rls-report.html").exists)
    record = hosts.record()
    assert hosts.column("runs", "machine", "status") == {("b", "ok")}
    times = [float(row["time"]) for row in rls.table("utilization", "out") if row["machine"] == "b"]
    assert times and all(0 < moment - record["start_ns"] / 1e9 < 2.5 for moment in times)
    assert process.poll() is None


def test_ranks_that_only_rank_and_world_size_tell_apart_are_one_run(hosts, job):
    for flag in ("-q", "--replace"):
        words = ["rls-prof", flag, "-o", "out", job, "many", "1"]
        tasks = [hosts.start_one("a", *words, env={"RANK": rank, "WORLD_SIZE": "3"}) for rank in "012"]
        assert [done.status for done in hosts.finish(tasks)] == [0, 0, 0]
        assert hosts.column("runs", "process") == {"rank 0", "rank 1", "rank 2"}


@pytest.mark.parametrize(
    "shell",
    [
        {"SLURM_STEP_ID": "0", "SLURM_PTY_PORT": "4000"},
        {"SLURM_STEP_ID": "0", "SLURM_PTY_PORT": "4000", "PMI_RANK": "0", "PMI_SIZE": "4"},
        {"SLURM_STEP_ID": "4294967290"},
        {"SLURM_STEP_ID": "-6"},
    ],
)
def test_a_command_in_an_interactive_step_runs_alone(rls, hosts, job, shell):
    shell = shell | {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4"}
    assert "waiting" not in rls("rls-prof", "-o", "out", job, "many", "1", env=shell).stderr
    assert not (rls.folder / "out" / ".launches").exists()
    assert not hosts.column("runs", "process").pop().startswith("rank")


def test_mpiexec_in_an_interactive_step_has_ranks(hosts, job):
    shell = {"SLURM_STEP_ID": "0", "SLURM_PTY_PORT": "4000", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4"}
    shell |= {"PMI_SIZE": "2", "MPI_LOCALNRANKS": "2"}
    words = ["rls-prof", "-q", "-o", "out", job, "many", "1"]
    hosts.finish([hosts.start_one("a", *words, env=shell | {"PMI_RANK": rank}) for rank in "01"])
    assert hosts.column("runs", "process") == {"rank 0", "rank 1"}


def test_alone_makes_a_run_of_each_task(hosts, job):
    hosts("ab", "-q", "--alone", job, "many", "1")
    assert len(hosts.column("runs", "run", path="rls-out")) == 2


@pytest.mark.parametrize(
    "options",
    [
        ["--nnodes 2 --node-rank 0 --master-addr localhost", "--nnodes=2 --node_rank=1 --master_addr=a"],
        ["--nnodes 2:3 --rdzv-backend c10d --rdzv-id JOB"] * 2,
    ],
)
def test_torchrun_typed_on_each_host_makes_one_run_each_time(rls, hosts, options):
    (rls.folder / "torchrun").write_text("#!/bin/sh\necho >> log\n")
    (rls.folder / "torchrun").chmod(0o755)

    def launch(name, *flags):
        words = ["rls-prof", "-o", "out", *flags, "./torchrun"]
        typed = [[*words, *text.replace("JOB", name).split(), "train.py"] for text in options]
        return hosts.finish([hosts.start_one(host, *line) for host, line in zip("ab", typed, strict=True)])

    assert sum(done.err.count("recorded in out") for done in launch("first")) == 1
    assert all(done.status == 2 and "already holds" in done.err for done in launch("second"))
    assert [done.status for done in launch("third", "--resume", "--repetitions", "2")] == [0, 0]
    assert [done.status for done in launch("fourth", "--replace")] == [0, 0]
    assert {task["machine"] for task in hosts.record()["tasks"]} == {"a", "b"}
    assert (rls.folder / "log").read_text() == "\n" * 6
