"""Training loops whose steps are known. Each case is recorded into out/CASE, in each mode that is given.

A case returns its steps of training, and the steps that rls can only guess to be evaluation. A third
value is the unit, if that is not the environment.
"""

import sys
import time

import gymnasium as gym
import numpy as np
import rlscope

CASES = []


def case(function):
    CASES.append(function)
    return function


def make(name="CartPole-v1", copies=0):
    env = gym.make_vec(name, copies, "sync") if copies else gym.make(name)
    env.reset(seed=0)
    return env


def step(env):
    ended = env.step(env.action_space.sample())[2:4]
    if not hasattr(env, "num_envs") and any(ended):
        env.reset()


def play(env, count):
    for _ in range(count):
        step(env)


def evaluate(env, count):
    env.reset()
    play(env, count)


def periodic(env, find_other):
    for number in range(1, 61):
        step(env)
        if number % 20 == 0:
            play(find_other(), 50)


@case
def second_environment():
    env, other = make(), make()
    periodic(env, lambda: other)
    return 60, 150


@case
def second_environment_made_first():
    other, env = make(), make()
    periodic(env, lambda: other)
    return 60, 150


@case
def fresh_environment():
    periodic(make(), make)
    return 60, 150


@case
def fresh_environment_of_another_kind():
    periodic(make(), lambda: make("MountainCar-v0"))
    return 60, 150


@case
def single_beside_vector():
    periodic(make(copies=4), make)
    return 240, 150


@case
def vector_beside_single():
    periodic(make(), lambda: make(copies=2))
    return 60, 300


@case
def second_vector():
    periodic(make(copies=4), lambda: make(copies=2))
    return 240, 300


@case
def only_at_the_end():
    env = make()
    play(env, 60)
    env = make()
    play(env, 200)
    return 60, 200


@case
def right_after_the_first_step():
    env, other = make(), make()
    for number in range(60):
        step(env)
        if number % 20 == 0:
            play(other, 50)
    return 60, 150


@case
def first_and_quicker():
    env, other = make(), make()
    for _ in range(2):
        play(other, 100)
        for _ in range(40):
            step(env)
            time.sleep(0.002)
    return 80, 200


@case
def first_beside_vector():
    env, other = make(copies=2), make()
    for _ in range(2):
        play(other, 100)
        play(env, 20)
    return 80, 200


@case
def first_and_named():
    for _ in range(2):
        evaluate(make(), 100)
        play(make(), 20)
    return 40, 200


@case
def first_and_followed_by_no_update():
    for _ in range(2):
        play(make(), 100)
        env = make()
        for _ in range(20):
            step(env)
            with rlscope.operation("update"):
                pass
    return 40, 200


@case
def trial_step():
    step(make())
    play(make(), 60)
    return 60, 1


@case
def same_environment_in_a_function():
    env = make()
    for _ in range(3):
        play(env, 20)
        evaluate(env, 50)
    return 60, 150


@case
def same_environment_in_an_operation():
    env = make()
    for name in ("eval", "runValidation", "policy evaluation"):
        with rlscope.operation(name), rlscope.operation("episode"):
            play(env, 50)
        for name in ("evaluate_actions", "medieval"):
            with rlscope.operation(name):
                play(env, 10)
    return 60, 0


@case
def same_environment_in_a_phase():
    env = make()
    for _ in range(3):
        rlscope.set_phase("learning")
        play(env, 20)
        rlscope.set_phase("evaluation")
        play(env, 50)
    return 60, 0


@case
def list_in_turn():
    envs, other = [make() for _ in range(3)], make()
    for number in range(1, 21):
        for env in envs:
            step(env)
        if number % 10 == 0:
            play(other, 50)
    return 60, 100


@case
def list_in_long_turns():
    for env in [make() for _ in range(3)] * 2:
        play(env, 10)
    return 60, 0


@case
def three_in_turn_on_their_own_lines():
    one, two, three = make(), make(), make()
    for _ in range(20):
        step(one)
        step(two)
        step(three)
    return 60, 0


@case
def new_for_each_episode():
    for episode in range(1, 7):
        play(make(), 10)
        if episode % 3 == 0:
            play(make(), 50)
    return 60, 100


@case
def curriculum():
    for name in ("CartPole-v1", "MountainCar-v0", "Pendulum-v1"):
        play(make(name), 20)
    return 60, 0


@case
def curriculum_written_out():
    play(make(), 20)
    play(make("MountainCar-v0"), 20)
    play(make("Pendulum-v1"), 20)
    return 60, 0


@case
def stages_of_a_function_named_train():
    def train(env):
        play(env, 30)

    easy, hard = make(), make()
    train(easy)
    train(hard)
    return 60, 0


@case
def warm_up():
    env = make()
    play(env, 10)
    env.reset()
    play(env, 50)
    return 60, 0


@case
def evolution():
    for _ in range(3):
        evaluate(make(), 20)
    return 60, 0


@case
def operations_before_the_first_step():
    env = make()
    for _ in range(60):
        with rlscope.operation("inference"):
            np.zeros(1)
        step(env)
    return 60, 0


@case
def the_script_counts_episodes():
    env = make()
    for episode in range(1, 5):
        play(env, 10)
        rlscope.report_progress(episode)
    return 3, 0, "-"


if __name__ == "__main__":
    for function in CASES:
        for mode in sys.argv[1:]:
            with rlscope.record(f"out/{function.__name__}", mode=mode):
                expected = function()
        print(function.__name__, *(*expected, "environment")[:3])
