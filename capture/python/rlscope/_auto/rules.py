"""The table of automatic operations.

It is applied by hooking functions in the job, and by matching the frames of sampled stacks. After a change,
run cmake/stack_rules.py, which writes the table again for the second.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from rlscope._core import Called


class Place:
    """Functions, by the module that defines them and their qualified name.

    name: `function` or `Class.method`. More methods or functions may follow, after spaces.
    overrides: also what subclasses put in the method's place, or take from a mix-in.
    inner: adds nothing within a trainer's operations, and is unhooked while one trains.
    called: see Hook.attach() in _core.pyi.
    """

    def __init__(
        self, module: str, name: str, overrides: bool = False, inner: bool = False, called: Called = "anyhow"
    ) -> None:
        self.module = module
        self.owner, _, functions = name.rpartition(".")
        self.functions = functions.split()
        self.overrides, self.inner, self.called = overrides, inner, called


class Rule(Place):
    """Calls of the functions are an operation.

    category: what Python and unknown compiled code inside count as.
    nesting: `outermost` is not recorded inside its like, and `weak` not inside any operation, since one that
        the script or its trainer has named says more. `absorb` keeps those inside it from being recorded.
    without_grad: the operation while PyTorch computes no gradients.
    within: applies only where this is the innermost operation.

    A frame does not tell a class's bases, so these say how else to know the functions in a stack. Each is a
    list of words. A path that ends in a slash is a folder.

    defined_in: paths in which every function of these names is an override.
    called_from: files that call nothing by these names but overrides.
    classes: how the names of subclasses end.
    runs_as: `file:function` for a frame that does the work under another name.
    """

    def __init__(
        self,
        module: str,
        name: str,
        operation: str | None,
        category: str | None = None,
        *,
        nesting: Literal["outermost", "weak", "absorb"] = "outermost",
        without_grad: str | None = None,
        within: str | None = None,
        overrides: bool = False,
        inner: bool = False,
        called: Called = "anyhow",
        defined_in: str = "",
        called_from: str = "",
        classes: str = "",
        runs_as: str = "",
    ) -> None:
        super().__init__(module, name, overrides, inner, called)
        self.operation, self.category, self.nesting = operation, category, nesting
        self.without_grad, self.within = without_grad, within
        self.defined_in, self.called_from = defined_in, called_from
        self.classes, self.runs_as = classes, runs_as


GYMS = ("gymnasium", "gym")
SB3 = "stable_baselines3.common"
SB3_FILES = "stable_baselines3/ sb3_contrib/"
SB3_LOOPS = "stable_baselines3/common/on_policy_algorithm.py stable_baselines3/common/off_policy_algorithm.py"
SB3_VEC_ENVS = "stable_baselines3/common/vec_env/"
SB3_WORKER = "stable_baselines3/common/vec_env/subproc_vec_env.py"
ENV_FILES = "ale_py/ stable_baselines3/common/monitor.py stable_baselines3/common/atari_wrappers.py"

# Where two rules fit one function, the earlier one applies. An environment's time is the simulator's in
# whatever language, but for talking to environments in other processes, which stays Python.
# fmt: off
RULES = [
    *(rule for gym in GYMS for rule in (
        Rule(f"{gym}.vector.async_vector_env", "AsyncVectorEnv.step",
             "simulation", "Python", overrides=True, inner=True),
        Rule(f"{gym}.vector.async_vector_env", "AsyncVectorEnv.reset step_async step_wait",
             "simulation", "Python", overrides=True),
        Rule(f"{gym}.vector.vector_env", "VectorEnv.step",
             "simulation", "Simulator", overrides=True, inner=True, defined_in=f"{gym}/vector/"),
        Rule(f"{gym}.vector.vector_env", "VectorEnv.reset step_async step_wait",
             "simulation", "Simulator", overrides=True, defined_in=f"{gym}/vector/"),
        Rule(f"{gym}.core", "Env.step",
             "simulation", "Simulator", overrides=True, inner=True, classes="Env",
             defined_in=f"{gym}/envs/ {gym}/wrappers/ {ENV_FILES}",
             called_from=f"{gym}/vector/async_vector_env.py {SB3_WORKER}"),
        Rule(f"{gym}.core", "Env.reset step_async step_wait",
             "simulation", "Simulator", overrides=True, classes="Env",
             defined_in=f"{gym}/envs/ {gym}/wrappers/ {ENV_FILES}",
             called_from=f"{gym}/vector/async_vector_env.py {SB3_WORKER}"),
    )),

    Rule(f"{SB3}.vec_env.subproc_vec_env", "SubprocVecEnv.step reset step_async step_wait",
         "simulation", "Python", overrides=True),
    Rule(f"{SB3}.vec_env.base_vec_env", "VecEnv.step reset",
         "simulation", "Simulator", overrides=True, defined_in=SB3_VEC_ENVS),
    Rule(f"{SB3}.vec_env.base_vec_env", "VecEnv.step_wait",
         "simulation", "Simulator", overrides=True, inner=True, defined_in=SB3_VEC_ENVS),
    Rule(f"{SB3}.base_class", "BaseAlgorithm.collect_rollouts",
         "rollout", overrides=True, defined_in=f"{SB3_FILES} {SB3_LOOPS}", called_from=SB3_LOOPS),
    Rule(f"{SB3}.base_class", "BaseAlgorithm.train",
         "update", overrides=True, defined_in=SB3_FILES, called_from=SB3_LOOPS),
    Rule(f"{SB3}.base_class", "BaseAlgorithm._sample_action",
         "inference", overrides=True, defined_in=f"{SB3_FILES} {SB3_LOOPS}", called_from=SB3_LOOPS),
    Rule(f"{SB3}.policies", "BasePolicy.predict",
         "inference", overrides=True, defined_in=SB3_FILES,
         called_from="stable_baselines3/common/base_class.py"),
    # The actors and critics of an update are policies too.
    Rule(f"{SB3}.policies", "BasePolicy.forward predict_values",
         "inference", within="rollout", overrides=True, defined_in=SB3_FILES, classes="Policy"),
    Rule("torch._dynamo.eval_frame", "OptimizedModule.__call__",
         "inference", within="rollout", called="from_c"),
    Rule(f"{SB3}.evaluation", "evaluate_policy", "evaluation", nesting="absorb"),
    Rule("sb3_contrib.common.maskable.evaluation", "evaluate_policy", "evaluation", nesting="absorb"),

    Rule("torch.nn.modules.module", "Module.__call__",
         "forward", without_grad="inference", nesting="weak", inner=True, called="from_c",
         runs_as="torch/nn/modules/module.py:_wrapped_call_impl torch/nn/modules/module.py:_call_impl"),
    # A policy spends as long on its distribution as on its layers.
    Rule("torch.distributions.distribution", "Distribution.__init__ sample rsample log_prob entropy",
         "forward", without_grad="inference", nesting="weak", overrides=True, inner=True,
         defined_in="torch/distributions/"),
    Rule("torch.autograd", "backward _engine_run_backward", "backward", nesting="weak", inner=True,
         runs_as="torch/autograd/graph.py:_engine_run_backward"),
    # PyTorch puts this wrapper around the step of every optimizer, and of no scheduler.
    Rule("torch.optim.optimizer", "Optimizer.step", "optimizer", nesting="weak", overrides=True, inner=True,
         runs_as="torch/optim/optimizer.py:wrapper"),
    Rule("torch.optim.optimizer", "Optimizer.zero_grad", "optimizer", nesting="weak", inner=True),
    Rule("torch.nn.utils.clip_grad", "clip_grad_norm_ clip_grad_value_",
         "optimizer", nesting="weak", inner=True),
    Rule("torch.utils.data.dataloader", "DataLoader.__iter__", "data_loading"),
    Rule("torch.utils.data.dataloader", "_BaseDataLoaderIter.__next__", "data_loading"),
    # What a worker process runs.
    Rule("torch.utils.data._utils.fetch", "_MapDatasetFetcher.fetch", "data_loading"),
    Rule("torch.utils.data._utils.fetch", "_IterableDatasetFetcher.fetch", "data_loading"),
    # The compiler calls modules with tensors that hold no data.
    Rule("torch._dynamo.convert_frame", "_compile", None, nesting="absorb", called="untraced"),
]
# fmt: on
