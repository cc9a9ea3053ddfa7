"""Stable-Baselines3 on a small task, with one planted fault on a line that is marked with its kind.

python tests/bench/trend_job.py PPO|SAC|DQN slowing|spike|memory-growth [WORKERS]
"""

import sys
import time

import gymnasium as gym
import numpy as np
import stable_baselines3
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

TASKS = {"PPO": ("CartPole-v1", 16_384), "SAC": ("Pendulum-v1", 700), "DQN": ("CartPole-v1", 12_000)}
LEAKED_BYTES = 400e6


class Hoarder(gym.Wrapper):
    def __init__(self, env, size):
        super().__init__(env)
        self.frames, self.size = [], size

    def step(self, action):
        self.frames.append(np.ones(self.size, np.uint8))
        return self.env.step(action)


class Logger(BaseCallback):
    def __init__(self, fault, steps):
        super().__init__()
        self.fault, self.steps, self.rewards = fault, steps, []
        self.began, self.pause = time.monotonic(), 0.0

    def _on_step(self):
        if self.fault == "slowing":
            self.rewards += [0.5] * (1 + 300_000_000 // self.steps**2)
            self.logger.record("mean", np.mean(self.rewards))  # slowing
        if self.fault == "spike" and self.num_timesteps % (self.steps // 3 - 7) == 0:
            self.pause = self.pause or 0.6 * (time.monotonic() - self.began)
            time.sleep(self.pause)  # spike
        return True


def main():
    algorithm, fault, workers = sys.argv[1], sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 0
    task, steps = TASKS[algorithm]
    env = make_vec_env(
        task,
        workers or 1,
        seed=0,
        wrapper_class=Hoarder if fault == "memory-growth" else None,
        wrapper_kwargs={"size": int(LEAKED_BYTES / steps)},
        vec_env_cls=SubprocVecEnv if workers else DummyVecEnv,
        vec_env_kwargs={"start_method": "fork"} if workers else None,
    )
    getattr(stable_baselines3, algorithm)("MlpPolicy", env, seed=0).learn(steps, Logger(fault, steps))
    env.close()


if __name__ == "__main__":
    main()
