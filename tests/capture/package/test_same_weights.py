"""Seeded training ends with the same weights, bit for bit, with and without rls-prof."""

import os

import pytest

TORCH = """
import hashlib, torch, stable_baselines3 as sb3

def show(module):
    weights = b"".join(tensor.numpy().tobytes() for tensor in module.state_dict().values())
    print(hashlib.sha256(weights).hexdigest())

show(sb3.PPO("MlpPolicy", "CartPole-v1", n_steps=128, n_epochs=2, seed=1).learn(256).policy)
show(sb3.SAC("MlpPolicy", "Pendulum-v1", learning_starts=10, batch_size=32, seed=1).learn(30).policy)

torch.manual_seed(1)
net = torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.Dropout(), torch.nn.Tanh(), torch.nn.Linear(64, 8))
optimizer = torch.optim.Adam(net.parameters())
for batch in torch.utils.data.DataLoader(torch.randn(2048, 8), batch_size=32, shuffle=True):
    optimizer.zero_grad()
    (torch.distributions.Normal(net(batch), 1.0).rsample() - batch).square().mean().backward()
    torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0)
    optimizer.step()
show(net)
"""

JAX = """
import hashlib, jax, jax.numpy as jnp, numpy

def measure_loss(weights, state):
    def step(state, _):
        state = jnp.tanh(state @ weights)
        return state, jnp.square(state - 0.5).mean()
    return jax.lax.scan(step, state, length=16)[1].mean()

@jax.jit
def update(weights, key):
    return weights - 0.1 * jax.grad(measure_loss)(weights, jax.random.normal(key, (256, 64)))

weights = 0.1 * jax.random.normal(jax.random.key(0), (64, 64))
for key in jax.random.split(jax.random.key(1), 100):
    weights = update(weights, key)
print(hashlib.sha256(numpy.asarray(weights).tobytes()).hexdigest())
"""


def check(job, script, lines):
    alone = job.alone(script).stdout
    assert len(alone.split()) == lines
    for mode in ("sample", "trace"):
        assert job(script, mode=mode).stdout == alone


def test_stable_baselines3_and_plain_pytorch(job):
    job.use_torch()
    check(job, TORCH, 3)
    assert {"rollout", "update", "forward", "optimizer"} <= set(job.counts())


@pytest.mark.slow
def test_jax(job):
    if os.environ.get("RLS_SANITIZE") == "1":
        pytest.skip("JAX throws C++ exceptions, which a preloaded sanitizer cannot follow")
    check(job, JAX, 1)
