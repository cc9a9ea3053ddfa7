"""Recording and sharded indexing under the real srun, sbatch, mpirun and torchrun."""

import json
import pty
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from traces import kernel, note, op, save_run, save_trace

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "sbatch.sh"
SKEWS = {"login": 0, "node1": 0, "node2": 3600 * 10**9}
RANKS = {(f"rank {rank}", f"node{rank // 2 + 1}") for rank in range(4)}
SRUN = ["srun", "--nodes", "2", "--ntasks-per-node", "2"]

# No rank leaves the phase "before" until all four are in it, and each stays until its host has been sampled.
TRAIN = """
import glob, os, socket, sys, time
import rlscope

run = os.environ["RLS_RECORD_DIRECTORY"]
rlscope.set_phase("before")
os.makedirs(f"{run}/.met/{os.getpid()}")
while len(os.listdir(f"{run}/.met")) < 4:
    time.sleep(0.02)
rlscope.set_phase("after")

def is_sampled(path):
    with open(path) as log:
        lines = log.readlines()
    return len(lines) > 2 and lines[0].split()[2] == socket.gethostname()

with rlscope.operation("step"):
    while not any(map(is_sampled, glob.glob(f"{run}/utilization_*"))):
        time.sleep(0.02)
if sys.argv[1:]:
    if sys.argv[1] == (os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["SLURM_PROCID"]):
        sys.exit(7)
    time.sleep(600)
"""


@pytest.fixture
def train(rls):
    (rls.folder / "train.py").write_text(TRAIN)
    return [sys.executable, "train.py"]


@pytest.fixture(params=["srun", "mpirun"])
def launcher(request):
    words = request.getfixturevalue("slurm" if request.param == "srun" else "mpirun")
    return words or [*SRUN, "--kill-on-bad-exit"]


def check_run(rls, root, samplers=("node1", "node2")):
    (path,) = (rls.folder / root).glob("*/run.json")
    parts = rls.table("runs", root)
    assert {(row["process"], row["machine"]) for row in parts} == RANKS
    assert {row["status"] for row in parts} == {"ok"}
    assert sorted(log.read_text().split()[2] for log in path.parent.glob("utilization_*")) == list(samplers)
    assert [row["kind"] for row in rls.table("problems", root)] == ["clock-skew"]

    clocks = json.loads(path.read_text())["clocks"]
    (reference,) = [SKEWS[clock["machine"]] for clock in clocks if clock["error_ns"] == 0]
    for clock in clocks:
        assert abs(SKEWS[clock["machine"]] + clock["shift_ns"] - reference) <= clock["error_ns"] < 0.5e9
    starts = {"before": [], "after": []}
    for row in rls.table("critical-path", root):
        starts.get(row["phase"], []).append(float(row["start_seconds"]))
    assert max(starts["before"]) <= min(starts["after"]) + sum(clock["error_ns"] for clock in clocks) / 1e9


def test_an_rls_prof_for_each_task(rls, launcher, train):
    assert rls(*launcher, "rls-prof", *train).stderr.count("recorded in") == 1
    check_run(rls, "rls-out/train-1")


def test_one_rls_prof_outside(rls, launcher, train):
    assert "3 hosts, with clocks aligned" in rls("rls-prof", "-o", "out", *launcher, *train).stderr
    check_run(rls, "out", ["login", "node1", "node2"])


def test_a_failed_rank_ends_the_job_and_a_second_try_needs_resume(rls, launcher, train):
    prof = [*launcher, "rls-prof", "-o", "out", "--patience", "12"]
    assert "task 2 on node2 failed with status 7" in rls(*prof, *train, "2", status=None).stderr
    assert {row["status"] for row in rls.table("runs", "out")} == {"failed: status 7"}
    assert rls(*prof, *train, status=None).stderr.count("already holds results") == 1
    rls(*prof, "-q", "--resume", *train)
    check_run(rls, "out")


def run_on_terminal(rls, *words, typed=""):
    ours, theirs = pty.openpty()
    with open(ours, "wb", buffering=0) as keyboard, open(theirs, "wb") as terminal:
        keyboard.write(typed.encode())
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        subprocess.run(
            ["setsid", "--ctty", "--wait", *words],
            cwd=rls.folder,
            env=rls.env,
            timeout=120,
            check=True,
            **streams,
        )


def get_processes(rls, root):
    assert not {row["kind"] for row in rls.table("problems", root)} & {"missing-tasks"}
    return {row["process"] for row in rls.table("runs", root)}


@pytest.mark.parametrize(
    "shell",
    [
        "srun --ntasks 4 --pty",
        "srun --ntasks 4 --mpi=pmi2 --pty",
        "salloc --ntasks 4 srun --interactive --preserve-env --pty",
    ],
)
def test_an_interactive_shell_is_no_rank_but_its_srun_has_ranks(rls, slurm, shell):
    record = f"rls-prof -q {sys.executable} -c pass"
    lines = [
        record.replace("-q", "-q -o typed"),
        "setsid --wait " + record.replace("-q", "-q -o detached"),
        "srun --overlap --ntasks 2 " + record.replace("-q", "-q -o step"),
        f"srun --overlap --ntasks 2 sh -c 'timeout 100 {record.replace('-q', '-q -o script')}; true'",
    ]
    run_on_terminal(rls, *shell.split(), "bash", "--norc", typed="; ".join([*lines, "exit\n"]))
    for root in ("typed", "detached"):
        assert not (rls.folder / root / ".launches").exists()
        assert not get_processes(rls, root).pop().startswith("rank")
    assert get_processes(rls, "step") == get_processes(rls, "script") == {"rank 0", "rank 1"}


def test_a_program_with_a_terminal_keeps_its_ranks(rls, slurm):
    run_on_terminal(
        rls, "srun", "--ntasks", "2", "--pty", "rls-prof", "-q", "-o", "out", sys.executable, "-c", "pass"
    )
    assert get_processes(rls, "out") == {"rank 0", "rank 1"}


def test_torchrun_under_srun(rls, slurm, torchrun, train):
    options = ["--nnodes", "2", "--nproc-per-node", "2", "--master-addr", "127.0.0.1", "train.py"]
    script = 'exec rls-prof -o out "$0" --node-rank "$SLURM_NODEID" "$@"'
    assert (
        rls("srun", "--nodes", "2", "sh", "-c", script, torchrun, *options).stderr.count("recorded in") == 1
    )
    check_run(rls, "out")


def test_torchrun_typed_on_each_host(rls, outside, on_node, torchrun, train):
    def type_on(number):
        options = ["--nnodes=2", f"--node-rank={number}", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
        return rls(*on_node(f"node{number + 1}"), "rls-prof", torchrun, *options, "train.py").stderr

    with ThreadPoolExecutor() as pool:
        assert "".join(pool.map(type_on, [0, 1])).count("recorded in") == 1
    check_run(rls, "rls-out/train-1")


@pytest.fixture
def study(rls):
    for i in range(12):
        save_run(rls.folder / f"runs/old/config_trace_repetition_{i:02}", 100 + i)
        save_trace(
            rls.folder / f"runs/ddp/{i}.json", [note("step", 0, 20), op(1, i + 2), kernel(2, 4)], rank=i
        )


def check_index(rls):
    for table in ("runs", "breakdown", "operations", "kernels", "utilization", "problems"):
        assert rls.table(table) == rls.table(table, "runs"), table


def name_shards(count):
    return [f"plot_index.shard-{i}-of-{count}.db" for i in range(count)]


def test_shards_under_a_launcher(rls, launcher, study):
    rls(*launcher, "rls-index", "--shard", "auto", "runs")
    rls("rls-index", *name_shards(4))
    check_index(rls)


def test_a_failed_shard_of_a_job_array_runs_again_alone(rls, slurm, study):
    script = "test $SLURM_ARRAY_TASK_ID != 2 && rls-index --shard auto runs"
    rls("sbatch", "--wait", "--array", "1-3", "--wrap", script, status=None)
    shards = sorted(path.name for path in rls.folder.glob("*.shard-*"))
    assert "lacks shard 1 of 3; run 'rls-index --shard 1/3 " in rls("rls-index", *shards, status=1).stderr
    rls("srun", "rls-index", "--shard", "1/3", "runs")
    rls("rls-index", name_shards(3)[1])
    check_index(rls)


def test_the_example(rls, slurm, study, train):
    done = rls("sbatch", "--wait", "--parsable", "--output", "log", EXAMPLE, *train, status=None)
    log = (rls.folder / "log").read_text()
    assert done.returncode == 0, log
    check_run(rls, f"runs/job-{done.stdout.strip()}")
    check_index(rls)
    assert rls("rls-report").stdout in log
    assert f"job-{done.stdout.strip()}" in (rls.folder / "report.html").read_text()
