"""Runs with stacks of known content, for the tests of flame graphs and for the gallery."""

from stack_traces import MAIN, SITE, STANDARD, Trace, native, own, python, remark

ROOT = own("<module>", 30)
INSET = 0.25  # keeps a sample clear of the start of its operation
LONGEST_SAMPLE = 1000


def library(function, file="lib/core.py"):
    return python(function, f"{SITE}/{file}", 7)


def play(stretches, process="main", parent="", other_threads=()):
    """A trace in which the stretches follow each other. Each is (operation, milliseconds, category or cause,
    stack). Causes are in lower case. other_threads holds pairs of a track and its stretches."""
    trace = Trace(sum(stretch[1] for stretch in stretches), process=process, parent=parent)
    for track, own_stretches in [(MAIN, stretches), *other_threads]:
        now = 0
        for operation, length, what, stack in own_stretches:
            if operation:
                trace.operation(operation, now, now + length, track)
            if what.islower():
                trace.blocked(now, now + length, track)
                trace.seen(now + INSET, length, what, stack, track)
            else:
                for done in range(0, length, LONGEST_SAMPLE):
                    trace.sample(now + done + INSET, min(length - done, LONGEST_SAMPLE), what, stack, track)
            now += length
    return trace


def write_agent(folder):
    """Ten seconds of an agent with a slow wrapper, a small network and a log that waits for the disk."""

    def torch(function, file):
        return library(function, f"torch/{file}.py")

    def copy(function):
        return python(function, f"{STANDARD}/copy.py", 7)

    call = [torch(f"Module.{name}", "nn/modules/module") for name in ("_wrapped_call_impl", "_call_impl")]
    layers = [
        *call,
        own("Policy.forward", 24),
        *call,
        torch("Sequential.forward", "nn/modules/container"),
        *call,
    ]
    linear, tanh = (
        torch("Linear.forward", "nn/modules/linear"),
        torch("Tanh.forward", "nn/modules/activation"),
    )
    backend = native("", f"{SITE}/torch/lib/libtorch_cpu.so")
    main = own("<module>", 96)
    step = [main, own("collect", 41), library("SyncVectorEnv.step", "gymnasium/vector/sync_vector_env.py")]
    deep = [
        *step,
        own("Remember.step", 10),
        *[copy("deepcopy"), copy("_deepcopy_dict")] * 2,
        copy("deepcopy"),
    ]
    physics = [*step, own("Remember.step", 11), library("TimeLimit.step", "gymnasium/wrappers/common.py")]
    physics += [
        library(f"{name}.step", "gymnasium/wrappers/common.py") for name in ("OrderEnforcing", "Wrapper")
    ]
    physics += [library("HopperEnv.step", "gymnasium/envs/mujoco/hopper_v5.py")]
    act, learn = [main, own("collect", 39)], own("<module>", 97)
    adam = [learn, own("update", 66), torch("Adam.step", "optim/adam")]
    backward = [
        learn,
        own("update", 65),
        torch("Tensor.backward", "_tensor"),
        torch("backward", "autograd/__init__"),
    ]
    play(
        [
            ("simulation", 1500, "Python", deep),
            ("simulation", 900, "Python", [*deep, copy("_deepcopy_list")]),
            ("simulation", 400, "GC", [*deep, remark("(garbage collection)")]),
            ("simulation", 250, "Python", physics),
            ("simulation", 1150, "Simulator", [*physics, native("mj_step", "/lib/libmujoco.so.3")]),
            ("inference", 900, "Backend", [*act, *layers, linear, backend]),
            ("inference", 350, "Backend", [*act, *layers, tanh, backend]),
            ("inference", 350, "Python", [*act, *layers]),
            ("update", 700, "Backend", [learn, own("update", 62), *layers, linear, backend]),
            ("update", 1500, "Backend", [*backward, backend]),
            ("update", 500, "Python", [*adam, torch("_single_tensor_adam", "optim/adam")]),
            ("update", 300, "Backend", [*adam, torch("_single_tensor_adam", "optim/adam"), backend]),
            ("logging", 1200, "disk", [own("<module>", 98), own("log", 80)]),
        ]
    ).save(folder)
    return folder
