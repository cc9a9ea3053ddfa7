"""Two ranks that call collectives. The second is slow, so the first waits for it."""

import os
import time

import stopwatch
import torch
import torch.distributed as dist
from stopwatch import timed

rank = int(os.environ["RANK"])
dist.init_process_group("gloo", store=dist.FileStore(f"store-{os.getppid()}", 2), rank=rank, world_size=2)
torch.manual_seed(0)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4))
optimizer = torch.optim.SGD(model.parameters(), 0.01)
value = torch.ones(2)
COLLECTIVES = [
    lambda: dist.all_reduce(value),
    dist.barrier,
    lambda: dist.broadcast(value, 1),
    lambda: dist.gather(value, None if rank else [torch.ones(2), torch.ones(2)]),
    lambda: dist.all_gather_object([None, None], rank),
    lambda: dist.send(value, 0) if rank else dist.recv(value, 1),
]
dist.barrier()
time.sleep(0.5)

for step in range(6):
    with timed("forward"):
        loss = model(torch.ones(4) * step).sum()
    for collective in COLLECTIVES:
        time.sleep(0.06 * rank)  # the straggler's line
        with timed("collective"):
            collective()
    time.sleep(0.06 * rank)
    with timed("collective"):  # nearly all of it is the wait for rank 1's gradients
        loss.backward()
    with timed("optimizer"):
        optimizer.step()
if not rank:
    stopwatch.save(6, stopwatch.digest([value, *model.parameters()]))
dist.destroy_process_group()
time.sleep(0.3)  # PyTorch aborts if gloo's threads still want the GIL when Python ends.
