"""Two ranks whose collectives wait where no Python function shows it. Each part is a phase."""

import os
import time

import rlscope
import stopwatch
import torch
import torch.distributed as dist
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import fp16_compress_hook
from torch.nn.parallel import DistributedDataParallel
from torch.utils.checkpoint import checkpoint

rank = int(os.environ["RANK"])
dist.init_process_group("gloo", store=dist.FileStore(f"store-{os.getppid()}", 2), rank=rank, world_size=2)
torch.manual_seed(0)
wait = vars(dist.Work)["wait"]
models, seen = [], []


class Model(torch.nn.Module):
    def __init__(self, nests=False, has_unused=False):
        super().__init__()
        self.unused = torch.nn.Linear(4, 4) if has_unused else None
        self.first, self.last, self.nests = torch.nn.Linear(4, 4), torch.nn.Linear(4, 4), nests

    def forward(self, x):
        return self.last(checkpoint(self.first, x, use_reentrant=True) if self.nests else self.first(x))


class Watching(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, _types, values=(), options=None):
        seen.append(getattr(function, "__name__", ""))
        return function(*values, **(options or {}))


def distribute(model, **options):
    models.append(DistributedDataParallel(model, **options))
    return models[-1]


def train(model, steps=3):
    for step in range(steps):
        model(torch.full((2, 4), rank + step + 0.5).cumsum(0).requires_grad_()).square().sum().backward()


def accumulate(model):
    with model.no_sync():
        train(model)
    train(model, 1)


def overlap():
    value = torch.ones(10)
    works = [dist.all_reduce(value, async_op=True), dist.broadcast(torch.ones(3), 0, async_op=True)]
    works.append(dist.isend(torch.ones(5), 1) if rank == 0 else dist.irecv(torch.ones(5), 0))
    seen.extend([work.wait() for work in works] + [works[0].wait(), value.tolist()])


def watch():
    value = torch.ones(7)
    with Watching():
        dist.all_reduce(value)


def refuse(_state, bucket):
    future = torch.futures.Future()
    future.set_exception(ValueError(bucket.index()))
    return future


def fail(model):
    model.register_comm_hook(None, refuse)
    try:
        train(model, 1)
    except RuntimeError:
        seen.append(rlscope._core.current_operation())


hooked = distribute(Model())
hooked.register_comm_hook(None, fp16_compress_hook)
PARTS = {
    "plain": (train, distribute(Model())),
    "accumulated": (accumulate, distribute(Model())),
    "nested": (train, distribute(Model(nests=True))),
    "unused": (train, distribute(Model(has_unused=True), find_unused_parameters=True)),
    "buffers": (train, distribute(torch.nn.BatchNorm1d(4))),
    "hooked": (train, hooked),
    "failed": (fail, DistributedDataParallel(Model())),
    "overlapped": (overlap,),
    "watched": (watch,),
    "compiled": (train, torch.compile(distribute(Model()), backend="eager")),
}
for name, (function, *values) in PARTS.items():
    rlscope.set_phase(name)
    function(*values)
rlscope.set_phase("rest")
seen.append(dict(torch._dynamo.utils.counters["frames"]))
assert vars(dist.Work)["wait"] is wait
if not rank:
    gradients = [it.grad for model in models for it in model.parameters() if it.grad is not None]
    stopwatch.save(0, [stopwatch.digest(gradients), seen])
dist.destroy_process_group()
time.sleep(0.3)  # PyTorch aborts if gloo's threads still want the GIL when Python ends.
