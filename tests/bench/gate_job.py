"""examples/ppo.py on CartPole, which spins after each update for a share of the CPU time since the last."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples"))
import ppo

slowdown, seed = float(sys.argv[1]), int(sys.argv[2])
update, since = ppo.Agent.update, time.thread_time()


def slower_update(*arguments):
    global since
    update(*arguments)
    until = time.thread_time() + slowdown * (time.thread_time() - since)
    while time.thread_time() < until:
        sum(range(100))
    since = time.thread_time()


ppo.Agent.update = slower_update
ppo.train("CartPole-v1", 50 * ppo.ENVS * ppo.HORIZON, seed)
