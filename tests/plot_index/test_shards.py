"""rls-index --shard, and merging the shards."""

import pytest
from ranks import STRAGGLER, save_job
from traces import kernel, note, op, save, save_run, save_trace, us


@pytest.fixture
def study(rls):
    rls.env = {key: value for key, value in rls.env.items() if not key.startswith(("SLURM", "OMPI", "PMI"))}
    out = rls.folder / "out"
    for i in range(1, 11):
        for config in ("uninstrumented", "trace"):
            for process in ("p", "q"):
                folder = out / f"config_{config}_repetition_{i:02}/process/{process}/phase/train"
                save_run(folder, 100 + i * len(config), process=process)
        save_trace(out / f"ddp/r{i}.json", [note("step", 0, 20), op(1, i + 1), kernel(2, 4)], rank=i)
        for side in ("before", "after"):
            save_trace(out / f"{side}/t{i}.json", [note("work", 0, i)])
    save(out / "experiment_config.json", {"seed": 3})
    save(out / "notes.json", {})


def shard_files(rls):
    return sorted(path.name for path in rls.folder.glob("*.shard-*"))


@pytest.mark.parametrize("count", [1, 3, pytest.param(64, marks=pytest.mark.slow)])
def test_merged_shards_equal_one_machine(rls, study, count):
    for i in range(count):
        rls("rls-index", "--shard", f"{i}/{count}", "out")
    rls("rls-index", *shard_files(rls))
    for table in ("runs", "breakdown", "overhead", "operations", "kernels", "artifacts", "problems"):
        assert rls.table(table) == rls.table(table, "out"), table


@pytest.mark.slow
def test_every_format_of_the_corpus_is_in_one_shard(rls, corpus):
    for i in range(16):
        rls("rls-index", "--shard", f"{i}/16", corpus)
    rls("rls-index", *shard_files(rls))
    rls("rls-index", "--index", "whole.db", corpus)
    for table in ("runs", "breakdown", "utilization"):
        assert rls.table(table) == rls.table(table, "--index", "whole.db"), table


def test_each_run_folder_is_in_one_shard(rls, study):
    shares = []
    for i in range(3):
        rls("rls-index", "--shard", f"{i}/3", "--index", f"{i}.db", "out")
        assert "read" not in rls("rls-index", "--shard", f"{i}/3", "--index", f"{i}.db", "out").stderr
        shares.append(rls.table("runs", "--index", f"{i}.db"))
    assert sum(map(len, shares)) == len(rls.table("runs", "out"))
    assert sum(len({row["run"] for row in rows if row["config"] != "default"}) for rows in shares) == 20


def test_a_missing_shard_is_named_and_can_run_alone(rls, study):
    for i in (0, 2):
        rls("rls-index", "--shard", f"{i}/4", "out")
    rls("rls-index", "--shard", "1/4", "mistyped", status=1)
    (rls.folder / "plot_index.shard-3-of-4.db").touch()
    message = rls("rls-index", *shard_files(rls), status=1).stderr
    assert "lacks shards 1, 3 of 4" in message and "--shard 1/4" in message
    rls("rls-index", "--shard", "1/4", "out")
    assert "lacks shard 3 of 4" in rls("rls-index", "plot_index.shard-1-of-4.db", status=1).stderr
    rls("rls-index", "--shard", "3/4", "out")
    rls("rls-index", "plot_index.shard-3-of-4.db")
    assert rls.table("breakdown") == rls.table("breakdown", "out")


ARRAY = "SLURM_ARRAY_TASK_ID=5 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=7 SLURM_ARRAY_TASK_COUNT=4"


@pytest.mark.parametrize(
    "variables, place",
    [
        ("SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=3 SLURM_NTASKS=8", "2-of-3"),
        ("OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=5 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2", "1-of-5"),
        ("PMI_RANK=0 PMI_SIZE=2", "0-of-2"),
        (f"{ARRAY} SLURM_ARRAY_TASK_STEP=2 SLURM_PROCID=0 SLURM_NTASKS=8", "2-of-4"),
        (f"{ARRAY} SLURM_ARRAY_TASK_STEP=2 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=3", "7-of-12"),
        (ARRAY, None),
        ("SLURM_PROCID=0 SLURM_NTASKS=8", None),
    ],
)
def test_auto(rls, study, variables, place):
    env = dict(pair.split("=") for pair in variables.split())
    rls("rls-index", "--shard", "auto", "--index", "all.db", "out", env=env, status=0 if place else 2)
    assert shard_files(rls) == ([f"all.shard-{place}.db"] if place else [])


@pytest.mark.parametrize("text", ["", "2", "4/4", "-1/4", "0/0", "1/2/3", "a/b"])
def test_usage(rls, text):
    assert "I/N" in rls("rls-index", f"--shard={text}", "out", status=2).stderr


@pytest.mark.slow
def test_a_job_of_1024_ranks_is_spread_over_the_shards_and_joined_again(rls):
    save_job(rls.folder / "job", 1024, steps=2, launches=2)
    for i in range(4):
        rls("rls-index", "--shard", f"{i}/4", "job")
    assert all(len(rls.table("runs", "--index", name)) > 150 for name in shard_files(rls))
    rls("rls-index", *shard_files(rls))
    parts = rls.table("runs")
    assert [(row["run"], row["process"]) for row in parts] == [("job", f"rank {i}") for i in range(1024)]
    computing = [us(row["gpu_compute_seconds"]) for row in parts]
    assert computing == [600 if i == STRAGGLER else 400 for i in range(1024)]
    for table in ("runs", "breakdown", "kernels", "steps"):
        assert rls.table(table) == rls.table(table, "job"), table
