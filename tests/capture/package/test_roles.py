"""The titles, ranks and roles of recorded processes. tests/plot_index/test-roles.c has the finer rules."""

import pytest

TRAINER = """
import time, rlscope
with rlscope.operation("update"):
    until = time.process_time() + 0.1
    while time.process_time() < until:
        pass
"""
LAUNCHER = "import subprocess, sys; subprocess.run([sys.executable, *sys.argv[1:]], check=True)"


def facts(job):
    return {(row["process"], row["role"], row["title"], row["rank"]) for row in job.rows("runs")}


@pytest.mark.parametrize("mode", ["off", "sample", "trace"])
def test_a_launcher_is_a_helper(job, mode):
    job.write("train.py", TRAINER)
    job(LAUNCHER, "train.py", mode=mode)
    assert facts(job) == {("main", "helper", "job.py", ""), ("worker 1", "driver", "train.py", "")}


@pytest.mark.parametrize(
    ("words", "title"),
    [
        (["-u", "-X", "utf8", "-Wignore", "./pkg/train.py", "-m", "x"], "train.py"),
        (["-um", "pkg.train"], "pkg.train"),
        (["-mpkg.train"], "pkg.train"),
        (["-c", "import pkg.train"], "python -c"),
        (["-m", "rlscope", "--", "pkg/train.py"], "train.py"),
    ],
)
def test_the_title_is_the_script_or_module(job, words, title):
    job.write("pkg/train.py", "")
    job.run(*words, prefix=["rls-prof", "-q", "-o", "out", "--mode", "off"])
    assert facts(job) == {("main", "driver", title, "")}


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_workers_of_a_rank_have_its_title_but_no_rank(job, method):
    script = """
    import multiprocessing, sys, rlscope

    def simulate():
        with rlscope.operation("simulation"):
            pass

    if __name__ == "__main__":
        with rlscope.operation("rollout"):
            worker = multiprocessing.get_context(sys.argv[1]).Process(target=simulate)
            worker.start()
            worker.join()
    """
    job.write("job.py", script)
    job.run("job.py", method, prefix=["rls-prof", "-q", "-o", "out", "--", "env", "RANK=2", "WORLD_SIZE=4"])
    assert facts(job) == {("rank 2", "rank", "job.py", "2"), ("rank 2 worker 1", "worker", "job.py", "")}


def test_in_mode_off_cpu_time_tells_the_job_from_its_launcher(job):
    job.write("train.py", "import time\nwhile time.process_time() < 0.5: pass")
    job(LAUNCHER, "train.py", mode="off")
    assert [row["title"] for row in job.rows("runs", role="driver")] == ["train.py"]
