"""The functions that are hooked for another reason than to time them."""

from __future__ import annotations

from rlscope import _core, _hooks
from rlscope._auto import progress
from rlscope._auto.rules import GYMS, SB3, Place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Watch(Place):
    """Calls of the functions have an effect or a callback, as for watching_hook() in _core.pyi.

    finds_classes: the rules are applied to the classes of the arguments.
    """

    def __init__(
        self,
        module: str,
        name: str,
        effect: _core.Effect = "",
        *,
        before: Callable[..., object] | None = None,
        after: Callable[..., object] | None = None,
        finds_classes: bool = False,
        once_per_class: bool = False,
        overrides: bool = False,
        inner: bool = False,
        called: _core.Called = "anyhow",
    ) -> None:
        super().__init__(module, name, overrides, inner, called)
        self.effect, self.before, self.after = effect, before, after
        self.finds_classes, self.once_per_class = finds_classes, once_per_class


RUN_COMPILED = _core.watching_hook("run_compiled")


def _watch_compiled(function: object, *_: object) -> None:
    _hooks.attach(RUN_COMPILED, function)


# fmt: off
PROGRESS = [
    *(watch for gym in GYMS for watch in (
        Watch(f"{gym}.vector.vector_env", "VectorEnv.step", "count_vector_step",
              before=progress.describe_vector_environment, once_per_class=True, overrides=True, inner=True),
        Watch(f"{gym}.core", "Env.step", "count_step",
              before=progress.describe_environment, once_per_class=True, overrides=True, inner=True),
        Watch(f"{gym}.vector.vector_env", "VectorEnv.reset", "note_reset", overrides=True, inner=True),
        Watch(f"{gym}.core", "Env.reset", "note_reset", overrides=True, inner=True),
        Watch(f"{gym}.utils.env_checker", "check_env", "count_no_steps"),
    )),
    Watch(f"{SB3}.vec_env.base_vec_env", "VecEnv.step", "count_vector_step",
          before=progress.describe_vector_environment, once_per_class=True, overrides=True, inner=True),
    Watch(f"{SB3}.vec_env.base_vec_env", "VecEnv.reset", "note_reset", overrides=True, inner=True),
    Watch(f"{SB3}.evaluation", "evaluate_policy", "evaluate"),
    Watch("sb3_contrib.common.maskable.evaluation", "evaluate_policy", "evaluate"),
    Watch(f"{SB3}.env_checker", "check_env", "count_no_steps"),
    Watch(f"{SB3}.base_class", "BaseAlgorithm.__init__", after=progress.expect_learning),
    Watch(f"{SB3}.base_class", "BaseAlgorithm._setup_learn", after=progress.begin_learning),
    Watch(f"{SB3}.base_class", "BaseAlgorithm.learn", "train", overrides=True),
    # learn() always has a callback, if only an empty one.
    Watch(f"{SB3}.callbacks", "BaseCallback.on_rollout_start", "read_trainer"),
    Watch(f"{SB3}.callbacks", "BaseCallback.on_training_end", after=progress.end_learning),
    Watch("torch.optim.optimizer", "Optimizer.step", "count_optimizer_step", overrides=True, inner=True),
    Watch("torch.optim.optimizer", "Optimizer.__init__", "note_new_optimizer", inner=True),
]

# Evaluations and checkpoints after the last step are training, also in mode `off`, which has no operations.
LAST_WORK = [
    Watch("torch.autograd.grad_mode", "no_grad.__exit__", "extend_loop", inner=True, called="from_c"),
    Watch("torch.autograd.grad_mode", "inference_mode.__exit__", "extend_loop", inner=True, called="from_c"),
    Watch("torch.utils.data.dataloader", "_BaseDataLoaderIter.__next__", "extend_loop", inner=True),
    *(Watch(module, name, "extend_loop", inner=True) for module, name in (
        ("torch.serialization", "save"),
        ("torch.jit._serialization", "save"),
        ("torch.distributed.checkpoint.state_dict_saver", "save"),
        ("safetensors.torch", "save_file"),
        (f"{SB3}.save_util", "save_to_zip_file save_to_pkl"),
        (f"{SB3}.vec_env.vec_normalize", "VecNormalize.save"),
        ("numpy.lib._npyio_impl", "_savez"),
        ("numpy.lib.npyio", "_savez"),
        ("numpy.lib._format_impl", "write_array"),
        ("numpy.lib.format", "write_array"),
        ("joblib.numpy_pickle", "dump"),
    )),
]

# A class that is defined after its library was imported shows itself when it gets an instance.
CONSTRUCTORS = [
    # Environments are also found when they are defined, but one from cloudpickle has no methods at that time.
    *(Watch(f"{gym}.core", "Wrapper.__init__", finds_classes=True) for gym in GYMS),
    Watch(f"{SB3}.vec_env.base_vec_env", "VecEnv.__init__", finds_classes=True),
    Watch(f"{SB3}.base_class", "BaseAlgorithm.__init__", finds_classes=True),
    Watch(f"{SB3}.policies", "BasePolicy.__init__", finds_classes=True),
    Watch("torch.distributions.distribution", "Distribution.__init__",
          finds_classes=True, once_per_class=True, inner=True),
    # Here PyTorch puts a wrapper around the step() of a class.
    Watch("torch.optim.optimizer", "Optimizer._patch_step_function _hook_for_profile", finds_classes=True),
]

# Needed only where hooked functions have a subtype, which PyTorch's compiler must not meet.
COMPILER = [
    Watch("torch._dynamo.eval_frame", "_TorchDynamoContext.__call__", "compile",
          after=_watch_compiled, called="untraced"),
    Watch("torch._dynamo.convert_frame", "_compile", "compile", called="untraced"),
    Watch("torch._dynamo.variables.builder", "VariableBuilder.__call__", "note_traced", called="from_c"),
    Watch("torch._dynamo.variables.functions", "UserFunctionVariable.__init__", "note_traced",
          called="from_c"),
]
# fmt: on
