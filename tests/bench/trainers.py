"""What training_job.py trains. Each also says, from its own counters, what rls should have counted."""

import os
import random
import runpy
import time

from timing import ROOT


class Trainer:
    untimed = 0  # CPU seconds of train() that are no part of the training


class StableBaselines(Trainer):
    def __init__(self, algorithm, env, steps):
        import stable_baselines3

        self.model = getattr(stable_baselines3, algorithm)("MlpPolicy", env, seed=1, device="cpu")
        self.steps = steps

    def train(self):
        self.model.learn(self.steps)

    def train_until(self, is_done):
        self.model.learn(10**9, lambda *_: not is_done(), reset_num_timesteps=False)

    def count_operations(self):
        model, steps = self.model, self.model.num_timesteps
        if hasattr(model, "n_epochs"):
            updates = model._n_updates // model.n_epochs
            inferences = steps + updates  # a rollout ends with the value of its last state
        else:
            updates, inferences = model._n_updates, steps
        return {"simulation": steps + 1, "inference": inferences, "update": updates}  # one is the first reset


class Grpo(Trainer):
    """A step outlasts many turns on the core. Runs that start together then lock into step, probably as one
    warms the caches for the next, and end within 0.1% whatever small costs they have, unless one drops out.
    A pause of chance length after each step prevents that.
    """

    def __init__(self, _algorithm, steps):
        from transformers import TrainerCallback

        class Pause(TrainerCallback):
            def on_step_end(*_, **__):
                self.pause()

        example = runpy.run_path(str(ROOT / "examples" / "grpo.py"))
        self.trainer = example["make_trainer"](steps, str(os.getpid()))
        self.trainer.add_callback(Pause())
        self.done, self.chance = 0, random.Random()

    def pause(self):
        began, seconds = time.process_time(), self.chance.uniform(0, 0.02)
        while (paused := time.process_time() - began) < seconds:
            sum(range(100_000))
        self.untimed += paused

    def train(self):
        self.done += self.trainer.train().global_step

    def train_until(self, is_done):
        from transformers import TrainerCallback

        class Stop(TrainerCallback):
            def on_step_end(self, args, state, control, **_):
                control.should_training_stop |= is_done()

        self.trainer.add_callback(Stop())
        while not is_done():
            self.train()

    def count_operations(self):
        return dict.fromkeys(("generation", "reward", "forward", "backward"), self.done)


class Lightning(Trainer):
    def __init__(self, _algorithm, steps):
        import lightning
        import torch
        from torch import nn

        class Classifier(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.layers = nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10))
                self.is_done = lambda: False

            def training_step(self, batch, _):
                self.trainer.should_stop = self.is_done()
                loss = nn.functional.cross_entropy(self.layers(batch[0]), batch[1])
                self.log("loss", loss)
                return loss

            def configure_optimizers(self):
                return torch.optim.Adam(self.parameters())

        torch.manual_seed(1)
        data = torch.utils.data.TensorDataset(torch.randn(6400, 784), torch.randint(10, (6400,)))
        self.model, self.loader = Classifier(), torch.utils.data.DataLoader(data, batch_size=32)
        self.model.configure_optimizers()  # The first optimizer imports much of PyTorch.
        quiet = dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar"), False)
        self.trainer = lightning.Trainer(max_steps=steps, max_epochs=-1, accelerator="cpu", **quiet)

    def train(self):
        self.trainer.fit(self.model, self.loader)

    def train_until(self, is_done):
        self.model.is_done = is_done
        self.trainer.fit_loop.epoch_loop.max_steps = -1
        self.train()

    def count_operations(self):
        return {"backward": self.trainer.global_step}


TRAINERS = {"PPO": StableBaselines, "SAC": StableBaselines, "GRPO": Grpo, "Lightning": Lightning}
