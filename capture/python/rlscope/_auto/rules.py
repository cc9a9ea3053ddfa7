"""The kinds of row in the table of automatic operations, whose rows are in integrations/.

The table is applied by hooking functions in the job, and by matching the frames of sampled stacks. After a
change, run cmake/stack_rules.py, which writes it again for the second. docs/python.md describes it for users.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, Literal

    from rlscope._core import Called, Effect, Operation

    Nesting = Literal["outermost", "weak", "absorb"]


class Place:
    """Functions, by the module that defines them and their qualified name.

    function: `function` or `Class.method`. More methods or functions may follow, after spaces. One that is
        not found is a problem in the report, unless its name ends in `?`.
    overrides: also what subclasses put in the method's place, or take from a mix-in, but for coroutines.
    inner: adds nothing within a trainer's operations, and is unhooked while one trains.
    called: see Hook.attach() in _core.pyi.
    """

    prevails = False  # over a built-in rule that has the function already

    def __init__(
        self,
        module: str,
        function: str,
        overrides: bool = False,
        inner: bool = False,
        called: Called = "anyhow",
    ) -> None:
        self.module, self.package = module, module.partition(".")[0]
        self.function = function
        self.owner, _, names = function.rpartition(".")
        self.base = module, self.owner  # the class as it names itself, once that is known
        self.functions = [name.rstrip("?") for name in names.split()]
        self.required = [name for name in names.split() if not name.endswith("?")]
        self.overrides, self.inner, self.called = overrides, inner, called

    def is_in(self, package: str) -> bool:
        return f"{self.module}.".startswith(f"{package}.")


class Rule(Place):
    """Calls of the functions are an operation. That of a coroutine function lasts until the coroutine ends.

    category: what Python and unknown compiled code inside count as.
    nesting: `outermost` is not recorded inside its like, and `weak` not inside any operation, since one that
        the script or its trainer has named says more. `absorb` keeps those inside it from being recorded.
    transparent: weak operations are recorded inside it even so.
    incidental: it moves neither end of the phase `training`, and the line that calls it is charged with it.
    when: applies only to calls for whose arguments this is true. In a stack, only runs_as is known.
    without_grad: the operation while PyTorch computes no gradients.
    within: applies only where this is the innermost operation.
    block: the function is the generator of a context manager, and the operation is the `with` block.
    named_by: the argument that names the operation, perhaps with attributes, as in `self.name`.
    rename: the operations for some of those names. None leaves a name out. `*` stands for all other names.
    choose: takes a call's arguments, and gives the Operation that it is, if any.

    A frame does not tell a class's bases, so these say how else to know the functions in a stack. Each is a
    list of words. A path that ends in a slash is a folder.

    defined_in: paths in which every function of these names is an override.
    called_from: files that call nothing by these names but overrides.
    not_called_from: files whose calls by these names are not meant.
    classes: how the names of subclasses end.
    runs_as: `file:function` for a frame that does the work under another name.
    """

    # A function whose result the hooked one returns. If that is a coroutine or a generator, of whatever
    # kind, the operation lasts until it ends.
    returns_like: object = None

    def __init__(
        self,
        module: str,
        function: str,
        operation: str | None = None,
        category: str | None = None,
        *,
        nesting: Nesting = "outermost",
        transparent: bool = False,
        incidental: bool = False,
        when: Callable[..., object] | None = None,
        without_grad: str | None = None,
        within: str | None = None,
        block: bool = False,
        named_by: str | None = None,
        rename: Mapping[str, str | None] | None = None,
        choose: Callable[..., Operation | None] | None = None,
        overrides: bool = False,
        inner: bool = False,
        called: Called = "anyhow",
        defined_in: str = "",
        called_from: str = "",
        not_called_from: str = "",
        classes: str = "",
        runs_as: str = "",
    ) -> None:
        super().__init__(module, function, overrides, inner, called)
        self.operation, self.category = operation, category
        self.nesting, self.transparent = nesting, transparent
        self.incidental, self.when = incidental, when
        self.without_grad, self.within = without_grad, within
        self.block, self.named_by, self.rename = block, named_by, rename or {}
        self.defined_in, self.called_from = defined_in, called_from
        self.classes, self.runs_as = classes, runs_as
        self.choose, self.not_called_from = choose, not_called_from


class Timer(Rule):
    """A library's own timer: an operation lasts from a call of the function to a call of `end`.

    end: a function of the same class or module. If it lacks the argument that names the operation, it ends
        the one that this thread began last.
    """

    def __init__(
        self,
        module: str,
        function: str,
        operation: str | None = None,
        category: str | None = None,
        *,
        end: str,
        nesting: Nesting = "outermost",
        transparent: bool = False,
        named_by: str | None = None,
        rename: Mapping[str, str | None] | None = None,
    ) -> None:
        super().__init__(
            module,
            f"{function} {end}",
            operation,
            category,
            nesting=nesting,
            transparent=transparent,
            named_by=named_by,
            rename=rename,
        )
        self.end = end.rstrip("?")


class Watch(Place):
    """Calls of the functions have an effect or a callback, as for watching_hook() in _core.pyi.

    finds_classes: the rules are applied to the classes of the arguments.
    """

    def __init__(
        self,
        module: str,
        function: str,
        effect: Effect = "",
        *,
        before: Callable[..., object] | None = None,
        after: Callable[..., object] | None = None,
        wrap: Callable[..., object] | None = None,
        size: Callable[..., object] | None = None,
        finds_classes: bool = False,
        once_per_class: bool = False,
        not_from: str | None = None,
        finds_operations: bool = False,
        overrides: bool = False,
        inner: bool = False,
        called: Called = "anyhow",
    ) -> None:
        super().__init__(module, function, overrides, inner, called)
        self.effect, self.before, self.after = effect, before, after
        self.wrap, self.size, self.finds_operations = wrap, size, finds_operations
        self.finds_classes, self.once_per_class, self.not_from = finds_classes, once_per_class, not_from


class Setup(Place):
    """What no other row can say. begin(module) may give a function that undoes it when the recording ends."""

    def __init__(self, module: str, begin: Callable[[Any], Callable[[], object] | None]) -> None:
        super().__init__(module, "")
        self.begin = begin
