"""As loops.py, with PyTorch. A case returns its steps, those set aside, and their unit."""

import sys

import rlscope
import stable_baselines3 as sb3
import torch
from loops import evaluate, make, play, step
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

CASES = []


def case(function):
    CASES.append(function)
    return function


class Learner:
    def __init__(self, kind=torch.optim.SGD):
        self.net = torch.nn.Linear(2, 1)
        self.optimizer = kind(self.net.parameters(), lr=0.01)

    def find_gradients(self):
        loss = self.net(torch.ones(2)).square().sum()
        loss.backward()
        return loss

    def fit(self, count=1):
        for _ in range(count):
            self.find_gradients()
            self.optimizer.step()
            self.optimizer.zero_grad()


@case
def plain():
    Learner().fit(10)
    return 10, 0, "optimizer"


@case
def accumulation():
    learner = Learner()
    for _ in range(10):
        learner.find_gradients()
        learner.fit()
    return 10, 0, "optimizer"


@case
def closure():
    learner = Learner(torch.optim.LBFGS)
    for _ in range(4):
        learner.optimizer.step(learner.find_gradients)
    return 4, 0, "optimizer"


@case
def subclass():
    class Clipped(torch.optim.SGD):
        def step(self):
            super().step()

    Learner().fit(0)
    Learner(Clipped).fit(10)
    return 10, 0, "optimizer"


@case
def gan():
    critic, generator = Learner(), Learner()
    for _ in range(10):
        critic.fit()
        generator.fit()
    return 10, 0, "optimizer"


@case
def delayed_actor():
    critic, actor, alpha = Learner(), Learner(), Learner()
    for number in range(1, 11):
        critic.fit()
        if number % 2 == 0:
            actor.fit()
            alpha.fit()
    return 10, 0, "optimizer"


@case
def one_optimizer_after_another():
    for learner in (Learner(), Learner()):
        learner.fit(5)
    for _ in range(3):
        Learner().fit()
    return 13, 0, "optimizer"


@case
def adapting_during_evaluation():
    learner = Learner()
    learner.fit(10)
    with rlscope.operation("evaluation"):
        learner.fit(3)
    return 10, 0, "optimizer"


@case
def offline():
    learner, env = Learner(), make()
    for _ in range(3):
        evaluate(env, 30)
        learner.fit(5)
    return 15, 90, "optimizer"


@case
def optimizer_first():
    learner, env = Learner(), make()
    learner.fit(7)
    rlscope._core.flush()
    for _ in range(20):
        learner.fit()
        play(env, 2)
    return 40, 0, "environment"


@case
def evaluation_first():
    learner, other, env = Learner(), make(), make()
    for number in range(30):
        if number % 10 == 0:
            play(other, 50)
            rlscope._core.flush()
        step(env)
        learner.fit()
    return 30, 150, "environment"


@case
def evaluation_before_each_rollout():
    learner, env = Learner(), make()
    for _ in range(3):
        play(make(), 50)
        play(env, 10)
        learner.fit(2)
    return 30, 150, "environment"


@case
def evaluation_before_each_update():
    learner, env, other = Learner(), make(), make()
    for _ in range(3):
        play(env, 10)
        play(other, 50)
        learner.fit(2)
    play(other, 50)
    return 30, 200, "environment"


@case
def stages():
    learner, easy, hard = Learner(), make(), make()
    for _ in range(3):
        play(easy, 10)
        learner.fit()
    for _ in range(3):
        play(hard, 10)
        learner.fit()
    return 60, 0, "environment"


@case
def inside_a_test():
    def test_agent():
        learner, env = Learner(), make()
        for _ in range(3):
            play(env, 10)
            learner.fit()
            evaluate(env, 50)

    test_agent()
    return 30, 150, "environment"


@case
def stable_baselines():
    model, other = sb3.A2C("MlpPolicy", "CartPole-v1"), make_vec_env("CartPole-v1")
    evaluate_policy(model, other, 1)
    play(make(), 5)
    model.learn(20, EvalCallback(other, n_eval_episodes=1, eval_freq=10, verbose=0))
    evaluate_policy(model, model.env, 1)
    play(make(), 5)
    return 20, 0, "environment"


@case
def own_loop_over_its_vector_environment():
    learner, env = Learner(), make_vec_env("CartPole-v1", 3)
    env.reset()
    for _ in range(10):
        env.step([0, 1, 0])
        learner.fit()
    return 30, 0, "environment"


for function in CASES:
    for mode in sys.argv[1:]:
        with rlscope.record(f"out/{function.__name__}", mode=mode):
            expected = function()
    print(function.__name__, *expected)
