"""Each case is a process of its own name. Most break off, so their total is only a plan."""

import os

import lightning
import rlscope
import torch
from lightning.pytorch.demos.boring_classes import BoringModel


class Pair(BoringModel):
    """Steps two optimizers in every other batch."""

    def __init__(self):
        super().__init__()
        self.automatic_optimization = False

    def configure_optimizers(self):
        return [torch.optim.SGD([parameter], 0.1) for parameter in self.parameters()]

    def training_step(self, batch, number):
        self.manual_backward(self.step(batch))
        for optimizer in self.optimizers() if number % 2 else []:
            optimizer.step()


class Fetching(BoringModel):
    """Takes its batches itself, from an iterable that is no DataLoader."""

    def train_dataloader(self):
        return torch.ones(10, 1, 32)

    def training_step(self, dataloader_iter):
        return self.step(next(dataloader_iter)[0])


class Stop(lightning.Callback):
    def __init__(self, batches, breaks_off):
        self.left, self.breaks_off = batches, breaks_off

    def on_train_batch_start(self, trainer, *_):
        self.left -= 1
        if self.left < 0 and self.breaks_off:
            raise InterruptedError
        trainer.should_stop = self.left == 0 and not self.breaks_off


def fit(batches, module=BoringModel, breaks_off=True, resume=None, **options):
    quiet = dict.fromkeys(
        ["logger", "enable_progress_bar", "enable_model_summary", "enable_checkpointing"], False
    )
    limits = {"limit_train_batches": 10, "limit_val_batches": 0}
    trainer = lightning.Trainer(callbacks=[Stop(batches, breaks_off)], **quiet | limits | options)
    trainer.fit(module(), ckpt_path=resume)
    return trainer


def use_fabric():
    class Hooks:
        def on_step(self):
            pass

    fabric = lightning.Fabric(callbacks=Hooks())
    layer = torch.nn.Linear(2, 2)
    model, optimizer = fabric.setup(layer, torch.optim.SGD(layer.parameters(), 0.1))
    for batch in fabric.setup_dataloaders(torch.utils.data.DataLoader(torch.ones(5, 2))):
        fabric.backward(model(batch).sum())
        optimizer.step()
        fabric.log("loss", 1), fabric.call("on_step")
    fabric.save("fabric.pt", {"model": model})


CASES = {
    "accumulating": lambda: fit(14, max_epochs=5, accumulate_grad_batches=4),
    "limited": lambda: fit(13, max_epochs=5, max_steps=17),
    "endless": lambda: fit(3, max_epochs=-1),
    "manual": lambda: fit(14, Pair, max_epochs=4),
    "manual and limited": lambda: fit(6, Pair, max_steps=30),
    "manual and validated": lambda: fit(14, Pair, max_epochs=4, limit_val_batches=5, val_check_interval=2),
    "fetching": lambda: fit(99, Fetching, max_epochs=1),
    "stopped early": lambda: fit(13, breaks_off=False, max_epochs=2),
    "finished": lambda: fit(99, max_epochs=1).save_checkpoint("first.pt"),
    "resumed": lambda: fit(4, resume="first.pt", max_epochs=3),
    "fabric": use_fabric,
}
for name, case in CASES.items():
    if not os.fork():
        rlscope._core.set_names(process=name)
        try:
            case()
        finally:
            os._exit(0)
    os.wait()
