"""Lightning, under both names of its package."""

import contextlib
import sqlite3
from pathlib import Path

STAGES = {
    "forward",
    "backward",
    "optimizer",
    "evaluation",
    "data_loading",
    "checkpoint",
    "logging",
    "callback",
}


def test_automatic_and_manual_optimisation(job):
    fits = job.run_both("lightning_fit.py")["fits"]
    assert {row["workload"] for row in job.rows("runs")} == {"Lightning/Pair"}
    for name, steps in (("automatic", 12), ("manual", 15)):
        assert set(fits[name]["seconds"]) == STAGES and fits[name]["steps"] == steps
        job.check(fits[name], process=name)
        counts = job.counts(process=name, phase="training")
        assert [counts[it] for it in ("forward", "backward", "evaluation", "checkpoint")] == [45, 45, 3, 3]
        assert job.counts(process=name, phase="startup")["evaluation"] == 1


def test_steps_and_their_planned_total(job):
    job((Path(__file__).with_name("jobs") / "lightning_plans.py").read_text())
    job.rls("rls-index", "--index", "index.db", "out")
    with contextlib.closing(sqlite3.connect(job.rls.folder / "index.db")) as index:
        rows = index.execute("SELECT process, steps, total_steps FROM parts WHERE steps > 0").fetchall()
    assert {process: (steps, total or None) for process, steps, total in rows} == {
        "accumulating": (4, 15),
        "limited": (13, 17),
        "endless": (3, None),
        "manual": (7, 20),
        "manual and limited": (3, 15),
        "manual and validated": (7, 20),
        "fetching": (10, 10),
        "stopped early": (13, 13),
        "finished": (10, 10),
        "resumed": (4, 20),
        "fabric": (5, None),
    }
    assert job.counts(process="fetching", parent="forward") == {"data_loading": 10}
    each_step = dict.fromkeys(["forward", "backward", "optimizer", "logging", "callback"], 5)
    assert (each_step | {"checkpoint": 1}).items() <= job.counts(process="fabric", phase="training").items()


def test_processes_that_the_script_starts_are_ranks(job):
    script = """
    import multiprocessing, lightning_fabric, rlscope, torch, torch.distributed as dist

    def use_pytorch(rank):
        dist.init_process_group("gloo", store=dist.FileStore("store", 3), rank=rank, world_size=3)
        group = dist.new_group([0, 1])
        if rank < 2:  # The third is only in the process group, as an inference engine's worker is.
            torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1), process_group=group)
        with rlscope.operation("update"):
            dist.barrier()

    def use_fabric(fabric):
        with rlscope.operation("update"):
            fabric.barrier()

    lightning_fabric.Fabric(accelerator="cpu", strategy="ddp_fork", devices=2).launch(use_fabric)
    children = [multiprocessing.Process(target=use_pytorch, args=(rank,)) for rank in (1, 0, 2)]
    for act in ("start", "join"):
        for child in children:
            getattr(child, act)()
    """
    job(script, env={"GLOO_SOCKET_IFNAME": "lo"})
    ranks = {(row["process"], row["rank"]) for row in job.rows("runs", role="rank")}
    assert ranks == {("worker 1", "0"), ("worker 2", "1"), ("worker 3", "1"), ("worker 4", "0")}
