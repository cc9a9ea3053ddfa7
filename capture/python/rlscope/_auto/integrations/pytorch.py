"""PyTorch."""

import sys

from rlscope._auto import collectives, installation
from rlscope._auto.collectives import Call
from rlscope._auto.ranks import note_rank
from rlscope._auto.rules import Rule, Setup, Watch

C10D, DDP = "torch.distributed.distributed_c10d", "torch.nn.parallel.distributed"
COLLECTIVES = {
    "all_reduce": Call("all_reduce", "*tensor op group async_op"),
    "all_reduce_coalesced?": Call("all_reduce", "*tensors op group async_op"),
    "reduce": Call("reduce", "*tensor dst op group async_op"),
    "broadcast": Call("broadcast", "*tensor src group async_op"),
    "broadcast_object_list": Call("broadcast", "object_list src group"),
    "barrier": Call("barrier", "group async_op"),
    "monitored_barrier?": Call("barrier", "group"),
    "gather": Call("gather", "*tensor gather_list dst group async_op"),
    "gather_object": Call("gather", "obj object_gather_list dst group"),
    "scatter": Call("scatter", "*tensor scatter_list src group async_op"),
    "scatter_object_list": Call("scatter", "output_list input_list src group"),
    "all_to_all": Call("all_to_all", "output_tensor_list *input_tensor_list group async_op"),
    "all_to_all_single": Call("all_to_all", "output *input output_sizes input_sizes group async_op"),
    "all_gather": Call("all_gather", "tensor_list *tensor group async_op"),
    "all_gather_single? all_gather_into_tensor?": Call("all_gather", "output *input_tensor group async_op"),
    "all_gather_coalesced?": Call("all_gather", "output_lists *input_tensor_list group async_op"),
    "all_gather_object": Call("all_gather", "object_list obj group"),
    "reduce_scatter": Call("reduce_scatter", "output *input_list op group async_op"),
    "reduce_scatter_single? reduce_scatter_tensor?": Call("reduce_scatter", "out *input op group async_op"),
    "send": Call("send", "*tensor dst group"),
    "send_object_list?": Call("send", "object_list dst group"),
    "recv": Call("recv", "*tensor src group"),
    "recv_object_list?": Call("recv", "object_list src group"),
}
ASYNCHRONOUS = {
    **{names: call for names, call in COLLECTIVES.items() if "async_op" in call.places},
    "isend": COLLECTIVES["send"],
    "irecv": COLLECTIVES["recv"],
}
FETCH = Rule(__name__, "", "data_loading")


def _time_worker(fetcher: object, /, *_: object, **__: object) -> None:
    """Outside a worker process, the loader's own row says all."""
    if sys.modules["torch.utils.data"].get_worker_info():
        installation.hook(FETCH, getattr(type(fetcher), "fetch", None))


# fmt: off
RULES = [
    Rule("torch._dynamo.eval_frame", "OptimizedModule.__call__?",
         "inference", within="rollout", called="from_c"),
    Rule("torch.nn.modules.module", "Module.__call__",
         "forward", without_grad="inference", nesting="weak", inner=True, called="from_c",
         runs_as="torch/nn/modules/module.py:_wrapped_call_impl torch/nn/modules/module.py:_call_impl"),
    # A compiled function is one of these, whose parts run without grad.
    Rule("torch.autograd.function", "Function.apply?",
         "forward", without_grad="inference", nesting="weak", inner=True, called="from_c"),
    # A policy spends as long on its distribution as on its layers.
    Rule("torch.distributions.distribution", "Distribution.__init__ sample rsample log_prob entropy",
         "forward", without_grad="inference", nesting="weak", overrides=True, inner=True,
         defined_in="torch/distributions/"),
    Rule("torch.autograd", "backward _engine_run_backward?", "backward", nesting="weak", inner=True,
         runs_as="torch/autograd/graph.py:_engine_run_backward"),
    # PyTorch puts this wrapper around the step of every optimizer, and of no scheduler. A step may call a
    # closure, which has the forward and the backward pass.
    Rule("torch.optim.optimizer", "Optimizer.step", "optimizer", nesting="weak", transparent=True,
         overrides=True, inner=True, runs_as="torch/optim/optimizer.py:wrapper"),
    Rule("torch.optim.optimizer", "Optimizer.zero_grad", "optimizer", nesting="weak", inner=True),
    Rule("torch.nn.utils.clip_grad", "clip_grad_norm_ clip_grad_value_",
         "optimizer", nesting="weak", inner=True),
    Rule("torch.utils.data.dataloader", "DataLoader.__iter__", "data_loading"),
    Rule("torch.utils.data.dataloader", "_BaseDataLoaderIter.__next__", "data_loading",
         runs_as="torch/utils/data/_utils/fetch.py:fetch"),
    *(Rule(C10D, names, "collective", incidental=True, choose=call.choose)
      for names, call in COLLECTIVES.items()),
    Rule(DDP, "DistributedDataParallel._distributed_broadcast_coalesced?", "collective", incidental=True,
         choose=collectives.choose_for_buffers),

    *(Watch(C10D, names, after=call.note_work) for names, call in ASYNCHRONOUS.items()),
    Watch(DDP, "DistributedDataParallel.__init__", after=collectives.follow_gradients),
    Watch(DDP, "DistributedDataParallel._post_forward?", after=collectives.expect_gradients),
    Watch("torch._dynamo.compiled_autograd", "_enable? enable?", before=collectives.leave_gradients,
          called="untraced"),
    Setup(C10D, lambda _: collectives.stop),
    Watch("torch.utils.data.dataloader", "_DatasetKind.create_fetcher", after=_time_worker),

    Watch("torch.optim.optimizer", "Optimizer.step", "count_optimizer_step", overrides=True, inner=True),
    Watch("torch.optim.optimizer", "Optimizer.__init__", "note_new_optimizer", inner=True),
    Watch(DDP, "DistributedDataParallel.__init__", after=note_rank),
    Watch("torch.distributed.fsdp.fully_sharded_data_parallel", "FullyShardedDataParallel.__init__?",
          after=note_rank),
    Watch("torch.distributed.fsdp._fully_shard._fsdp_state", "FSDPState.init?", after=note_rank),
    # An evaluation after the last step is training, also in mode `off`, which has no operations.
    Watch("torch.autograd.grad_mode", "no_grad.__exit__", "extend_loop", inner=True, called="from_c"),
    Watch("torch.autograd.grad_mode", "inference_mode.__exit__", "extend_loop", inner=True, called="from_c"),
    Watch("torch.utils.data.dataloader", "_BaseDataLoaderIter.__next__", "extend_loop", inner=True),

    Watch("torch.distributions.distribution", "Distribution.__init__",
          finds_classes=True, once_per_class=True, inner=True),
    # Here PyTorch puts a wrapper around the step() of a class.
    Watch("torch.optim.optimizer", "Optimizer._patch_step_function? _hook_for_profile?", finds_classes=True),
]
# fmt: on
