"""The native half of rlscope: a binding of librlscope, one binary for CPython 3.10 and later.

Under rls-prof, importing this module starts the recording, with the sampler or the profile hook as the mode
asks. It follows threads and forks, and the collector completes the trace however the process ends. While the
process is not recording, everything here is cheap and does nothing.
"""

from collections.abc import Callable
from types import CodeType, FrameType, TracebackType
from typing import Any, Final, Literal, TypeAlias, TypeVar, final

from _typeshed import StrPath

_F = TypeVar("_F", bound=Callable[..., Any])

def mode() -> Literal["off", "sample", "trace"] | None:
    """None when not recording, which includes the time after a window."""

def directory() -> str | None:
    """The absolute path of the run's folder, also after stop()."""

def process_name() -> str | None: ...
def start(
    directory: StrPath,
    mode: Literal["off", "sample", "trace"] = "sample",
    process: str | None = None,
    machine: str | None = None,
    phase: str | None = None,
) -> bool:
    """Starts recording into a run's folder, which is created. Raises OSError if that fails.

    Does nothing and gives False under rls-prof or when already recording. May follow stop(). Forked children
    are followed; others only if they get RLS_RECORD_DIRECTORY and RLS_RECORD_MODE and import this module.
    """

def stop() -> None:
    """Ends this process's recording, under rls-prof too, and returns once the trace is complete."""

def flush(wait: bool = True) -> None:
    """Writes what has been recorded, which otherwise happens twice a second."""

def set_gpu_claim(claim: Literal["claimed", "released", "detached"]) -> None:
    """See rlscope_gpu_set_claim() in capture/recorder/gpu.h."""

def set_names(process: str | None = None, machine: str | None = None, phase: str | None = None) -> None:
    """None keeps a name. A process that is named before its first operation had that name from its start."""

def set_duty(duty: Literal["", "client", "guest", "server"], title: str = "", /) -> None:
    """The process's place in a job of remote calls: see Standing in trace.proto.

    A worker of Ray records nothing before the first call of this. With "", the call does no more than that.
    """

def mark_ready(ready: bool, /) -> None:
    """Sets Standing.ready_ns to now, or withdraws it."""

def set_rank(rank: int, /) -> None:
    """For a process that no launcher's variables make a rank. It keeps its name. A server stays no rank."""

def set_phase(phase: str, /) -> None: ...
def add_metadata(key: str, value: str, /) -> None:
    """Adds a column to the run. `algo` and `env` also name the workload."""

def report_progress(steps: int, total_steps: int = 0, /) -> None:
    """Cheap enough for every step. A total of 0 is unknown. The hooks count no steps from then on."""

def count(counter: str, amount: int = 1, /) -> None:
    """Adds to a row of the table `counts`, in the innermost operation. Also in mode `off`."""

def explain_unapplied_rules(reasons: str, /) -> None:
    """The message of the problem `rule-not-applied`. It replaces the one before."""

def record_event(category: str, start_us: int, duration_us: int, name: str = "", /) -> None: ...
def pause() -> None:
    """Until resume(), no thread records operations, categories or samples. Phases and progress go on."""

def resume() -> None: ...
def admit_collector() -> None:
    """Lets the collector see what threads wait for under Yama. Only before any of the job's code has run."""

def adopt_thread(name: str | None) -> None:
    """Has the calling thread sampled or traced from now on, whether or not it opens an operation."""

def is_enabled() -> bool:
    """Whether an operation would be recorded now."""

def current_operation() -> str | None:
    """The name of the innermost Operation in force in this thread, asyncio task or greenlet."""

def add_library(pattern: str, category: str, /) -> None:
    """Compiled code in files whose real, absolute path matches belongs to category.

    For both the sampler and the hook, and for files loaded before or after. The pattern is fnmatch(3)'s, and
    `*` crosses slashes: `*/torch/*`, `*/libtorch*`. The latest match wins. Built in: the interpreter and its
    standard library are Python, libcuda and libcudart CUDA, libc and a shared BLAS their caller's, and the
    rest Native. Call it whether or not the process is recording yet.
    """

@final
class Operation:
    """A context manager and decorator. One object serves any number of threads, tasks and nested uses.

    Each thread, asyncio task and greenlet has its own stack, and exits may come out of order.

    name: None for a category alone.
    category: what Python and Native time inside counts as. Blocked time and that of libraries given to
        add_library() keep their own. "Python" undoes an outer one.
    absorb: operations inside are not recorded, though their categories still apply.
    outermost: not recorded inside an operation of the same name, as for an environment's wrappers.
    weak: not recorded inside any other operation, unless all around it are transparent.
    incidental: may also happen before or after training, so it moves neither end of that phase. Outside the
        main thread, it is recorded only once that thread has had an operation of another kind.
    collective: the host does a collective in it, which this describes. See Label in trace.proto.
    """

    def __new__(
        cls,
        name: str | None,
        category: str | None = None,
        *,
        absorb: bool = False,
        outermost: bool = False,
        weak: bool = False,
        transparent: bool = False,
        incidental: bool = False,
        collective: str | None = None,
    ) -> Operation: ...
    @property
    def name(self) -> str | None: ...
    @property
    def category(self) -> str | None: ...
    def __enter__(self) -> Operation: ...
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> None: ...
    def __call__(self, function: _F, /) -> _F:
        """wrap(function, self), except that an `async def` function is timed until its coroutine ends."""

def wrap(function: _F, operation: Operation, *, before: Callable[[], object] | None = None) -> _F:
    """A Wrapper that calls function inside operation. While recording, it first calls before()."""

@final
class Wrapper:
    """Adds no Python frame, binds as a method if its function does, and reads other attributes from it."""

    @property
    def __wrapped__(self) -> Callable[..., Any]: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

Called: TypeAlias = Literal["anyhow", "from_c", "untraced"]
Effect: TypeAlias = Literal[
    "",
    "count_step",
    "count_vector_step",
    "count_no_steps",
    "note_reset",
    "count_optimizer_step",
    "note_new_optimizer",
    "evaluate",
    "read_trainer",
    "count_batch",
    "extend_loop",
    "train",
    "compile",
    "run_compiled",
    "note_traced",
    "stage",
    "await_work",
]

# Python 3.11 calls an object of exactly the type function without looking at its vectorcall slot, so there a
# hooked function has this subtype. None in other versions.
FUNCTION_SUBTYPE: Final[type | None]

@final
class Hook:
    """Acts around the calls of Python functions, which stay the same objects in the same places.

    A function is hooked only while one of its hooks has something to do, and no hook keeps it alive.
    """

    def attach(
        self, function: Callable[..., Any], called: Called = "anyhow", prevails: bool = False, /
    ) -> None:
        """Does nothing if the function has this hook, or another that times it or counts its steps too.

        The first hook that prevails takes that other's place.

        called matters only in Python 3.11, and only for a function's first hook.
        from_c: it is called by C or with `*arguments`, as a special method is, and needs no subtype.
        untraced: torch.compile never traces it, so it keeps its subtype while that compiles.
        """

    def detach(self) -> None:
        """From all functions."""

def timing_hook(
    operation: Operation,
    *,
    test: Callable[[], object] | None = None,
    otherwise: Operation | None = None,
    within: Operation | None = None,
    choose: Callable[..., object] | None = None,
    wrap: Callable[..., object] | None = None,
    inner: bool = False,
) -> Hook:
    """Calls run inside operation or, when test() is false, inside otherwise, if any.

    test is not asked where neither would change anything. With within, the hook acts only where that is the
    innermost operation. An inner hook rests during any call with the effect `train`. In mode `off`, every
    timing hook rests once progress is known.

    With choose, the call runs inside the Operation that choose(*arguments) gives, if any. With wrap, it runs
    inside none, and the caller gets wrap(result, *arguments) unless that is None.
    """

def watching_hook(
    effect: Effect = "",
    *,
    before: Callable[..., object] | None = None,
    after: Callable[..., object] | None = None,
    wrap: Callable[..., object] | None = None,
    size: Callable[..., object] | None = None,
    once_per_class: bool = False,
    not_from: str | None = None,
    inner: bool = False,
    finds_operations: bool = False,
) -> Hook:
    """Calls before(*arguments) and, unless the function raises, after(result, *arguments).

    Keyword arguments are passed on as such. What a callback raises goes to the function's caller. With
    not_from, the hook ignores calls from modules whose names begin with it. A hook that only
    finds_operations rests in mode `off` once its steps are not counted by hooks.
    With once_per_class, before is called only for a first argument of a new class. With wrap, the caller gets
    wrap(result, *arguments) unless that is None. size(result, *arguments) says how many steps a call is. With
    count_vector_step, it also says so for a step around the call that has no size. The effects run in C:

    count_step, count_vector_step, count_optimizer_step: the outermost call is a step of its first argument.
    note_reset, note_new_optimizer: the call resets its first argument, or makes an optimizer.
    count_no_steps: steps inside the call are ignored.
    evaluate: steps inside the call are no progress.
    read_trainer: reports the timesteps of the model that the first argument, a callback, belongs to.
    count_batch: the call ends a batch. See `batches`.
    extend_loop: once there is progress, training lasts at least until the call returns.
    train: inner hooks rest during the call, in all threads. With before, only if that returns True.
    compile: during the call, no function has FUNCTION_SUBTYPE unless it is `untraced`.
    note_traced, run_compiled: the arguments of the first do not have it during calls with the second.
    stage: the call traces or compiles, so calls of jitted functions inside it dispatch nothing.
    await_work: the call waits for its first argument, if that is an array, and else for any dispatched work.
        It takes no callback.
    """

def time_builtin(function: Callable[..., Any], choose: Callable[[Any], object], /) -> None:
    """Calls of a function of pybind11 run inside the Operation that choose(first argument) gives, if any."""

def stop_timing_builtin() -> None: ...
def dispatching_hook(function: object = ..., operation: Operation = ..., /) -> Hook:
    """For a jitted function, whose calls return before their work is done, or else for a primitive.

    It attaches to an extension's own kinds of function too, as a hook with the effect await_work does. Calls
    run inside operation, unless the innermost one is a library's and not transparent. Their work is credited
    to the operation that is then innermost. Each takes function.updates steps of function.optimizer; if that
    number is negative, function.count_steps() is called instead.
    """

def get_dispatching() -> object:
    """The function of the dispatching hook that this thread is in. None outside any, and while it stages."""

def follow_arrays(kind: type, name_wait: Callable[[list[str]], object], /) -> None:
    """Results of this type tell by is_ready() whether their work is done. They are referenced weakly.

    A wait for one, also through the buffer protocol, runs inside the Operation that name_wait() gives for the
    operations whose work is not yet done.
    """

def stop_following_arrays() -> None:
    """Also detaches every dispatching hook, and those with the effect await_work."""

@final
class _Progress:
    needs_update: bool  # steps of environments count only once this process has updated a model
    identify: Callable[[Any], object]  # gives the id of an environment that begins a new loop

    def forget(self) -> None: ...
    def begin_training(
        self, unit: Literal["environment", "optimizer", "training"], steps: int, total: int, /
    ) -> None:
        """A trainer takes over the count. Its steps from here on add to earlier ones of the same unit."""

    def report(self, steps: int, total: int, /) -> None:
        """As the trainer counts them. A negative total is unknown."""

    def is_evaluating(self) -> bool:
        """Whether this thread is where steps are no progress."""

    def add_updates(self, optimizer: object, count: int, /) -> None:
        """One call has taken these optimizer steps. A negative count is unknown, and voids all others."""

progress: Final[_Progress]

@final
class _Batches:
    """A batch is a step if tracker.completed has grown. It is then reported, as by progress.report()."""

    tracker: Any  # None if there are no steps
    plan: Callable[[Any], object]  # is given the call's first argument before steps 1, 2, 4 and so on
    steps: int
    total: int
    completed: int  # the tracker's, as of the latest step

batches: Final[_Batches]

SKIP_TREE: Final[object]

def record_functions(
    choose: Callable[[CodeType | Callable[..., Any]], str | Callable[[FrameType], str] | object | None]
    | None,
    *,
    c_calls: bool = False,
    active: bool = True,
) -> None:
    """In mode `trace`, records calls in all threads for the `functions` table. None stops that.

    choose is asked once for each code object and, with c_calls, each built-in function. It answers with the
    name to record; None to skip this call alone; SKIP_TREE to skip all that it calls too; or a function that
    makes the name from the frame at every call. An exception from either is shown once and skips the call.
    active is the state in which each thread begins: see set_functions_active().
    """

def set_functions_active(active: bool, /) -> bool:
    """Whether calls that this thread begins from now on are recorded. Returns the state before."""
