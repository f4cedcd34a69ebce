"""The values that a pipeline's function passes around, and what Python's operators mean for them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NoReturn, ParamSpec, Protocol, TypeAlias, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

Input: TypeAlias = "Node | ArrayLike"
Subscript: TypeAlias = "int | slice | Node | NewAxis | None"
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

#: No operator: the spec declares it, and its uses name it.
PARAMETER = "parameter"
#: DALI's words for an operator whose outputs are on the GPU.
ON_GPU = ("gpu", "mixed")


@dataclass(eq=False)
class Branch:
    """One side of a condition on a node. What is made within it holds only for the samples that take it."""

    has_ended: bool = False


current_branch: ContextVar[Branch | None] = ContextVar("current_branch", default=None)


@dataclass(frozen=True, eq=False)
class Operation:
    op: str
    inputs: Sequence[Node]
    args: Mapping[str, Any]
    name: str | None = None
    device: str | None = None
    #: Of a constant that can be written in place, where it can be fused.
    literal: NDArray[Any] | None = None
    #: The same object in the operations that one call makes from lists of inputs, which share their random draws.
    draws: object | None = None
    #: The `Source` or `Function` that this process runs in its place.
    python: Any = None
    #: What its id begins with, in place of the operator's name.
    stem: str | None = None
    #: In DALI, which leaves an operator where its inputs are unless it is told otherwise.
    is_on_gpu: bool = field(init=False)

    def __post_init__(self) -> None:
        follows = self.device in (None, "auto") and any(each.device == "gpu" for each in self.inputs)
        object.__setattr__(self, "is_on_gpu", follows or self.device in ON_GPU)


@dataclass(frozen=True)
class NewAxis:
    """In a subscript, `newaxis` is NumPy's None, and `newaxis("C")` also gives the axis its letter."""

    name: str | None = None

    def __call__(self, name: str | None = None) -> NewAxis:
        return NewAxis(name)


def _arithmetic(name: str, *, reflected: bool = False) -> Callable[[Node, Input], Node]:
    return lambda node, other: operator(f"math.{name}", *((other, node) if reflected else (node, other)))


def _both_ways(name: str) -> tuple[Callable[[Node, Input], Node], Callable[[Node, Input], Node]]:
    return _arithmetic(name), _arithmetic(name, reflected=True)


@dataclass(frozen=True, eq=False)
class Node:
    """One output of an operator. It takes arithmetic, comparisons and indexing, as DALI's `DataNode` does."""

    operation: Operation
    index: int = 0
    #: As an output.
    form: Literal["ragged", "concat"] | None = None
    #: By `gpu()` or `cpu()`.
    moved_to: Literal["cpu", "gpu"] | None = None
    branch: Branch | None = field(default_factory=current_branch.get)

    # Makes `array * node` our operation, not NumPy's.
    __array_ufunc__ = None

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("sub")
    __mul__, __rmul__ = _both_ways("mul")
    __truediv__, __rtruediv__ = _both_ways("div")
    __floordiv__, __rfloordiv__ = _both_ways("floordiv")
    __mod__, __rmod__ = _both_ways("mod")
    __pow__, __rpow__ = _both_ways("pow")
    __and__, __rand__ = _both_ways("bitand")
    __or__, __ror__ = _both_ways("bitor")
    __xor__, __rxor__ = _both_ways("bitxor")
    __lt__, __le__, __gt__, __ge__ = _arithmetic("lt"), _arithmetic("leq"), _arithmetic("gt"), _arithmetic("geq")
    __eq__, __ne__ = _arithmetic("eq"), _arithmetic("neq")  # type: ignore[assignment]

    def __neg__(self) -> Node:
        return operator("math.neg", self)

    def __pos__(self) -> Node:
        return operator("math.plus", self)

    def __abs__(self) -> Node:
        return operator("math.abs", self)

    def __getitem__(self, key: Subscript | tuple[Subscript, ...]) -> Node:
        keys: tuple[Any, ...] = key if isinstance(key, tuple) else (key,)
        if any(each is ... for each in keys):
            raise TypeError("A node's number of axes is not known yet, so write `:` for each axis in place of `...`.")
        if any(isinstance(each, NewAxis) for each in keys):
            return self._with_named_axes(keys)
        subscripts = [each for each in keys if each is not None]
        args: dict[str, Any] = {}
        for axis, each in enumerate(subscripts):
            parts = {"lo": each.start, "hi": each.stop, "step": each.step} if isinstance(each, slice) else {"at": each}
            args |= {f"{part}_{axis}": value for part, value in parts.items()}
        node = operator("tensor_subscript", self, num_subscripts=len(subscripts), **args) if subscripts else self
        kept = [each for each in keys if each is None or isinstance(each, slice)]
        new_axes = [axis for axis, each in enumerate(kept) if each is None]
        return operator("expand_dims", node, axes=new_axes) if new_axes else node

    def _with_named_axes(self, keys: Sequence[Any]) -> Node:
        node = self[tuple(each for each in keys if not (each is None or isinstance(each, NewAxis)))]
        kept = [each for each in keys if each is None or isinstance(each, slice | NewAxis)]
        names = {axis: getattr(each, "name", "") for axis, each in enumerate(kept) if not isinstance(each, slice)}
        letters = "".join(names.values()) if all(names.values()) else None
        return operator("expand_dims", node, axes=list(names), new_axis_names=letters)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "A node has no value until the pipeline runs. For `if` on a node, give `pipeline_def` "
            "`enable_conditionals=True`, and keep the function in a file or a notebook. Or use `fn.select`."
        )

    def __iter__(self) -> NoReturn:
        raise TypeError(f"{self.operation.op} gave one node here, which cannot be unpacked.")

    def __repr__(self) -> str:
        return f"<Node {self.operation.op}:{self.index}>"

    @property
    def name(self) -> str:
        """By which `feed_input` knows an input."""
        return self.operation.name or f"__{self.operation.op}_{id(self.operation):x}"

    @property
    def device(self) -> Literal["cpu", "gpu"]:
        """Where DALI would have it. The server's planner moves data where it is needed."""
        return self.moved_to or ("gpu" if self.operation.is_on_gpu else "cpu")

    def gpu(self) -> Node:
        return replace(self, moved_to="gpu")

    def cpu(self) -> Node:
        return replace(self, moved_to="cpu")

    def shape(self, *, dtype: Any = None, device: str | None = None) -> Node:
        """The extents of each sample. The planner chooses the device."""
        return replace(operator("shapes", self, dtype=dtype), moved_to="gpu" if device == "gpu" else "cpu")

    def source_info(self, *, device: str | None = None) -> Node:
        """The key that the reader gives each sample, as text."""
        return self.property("source_info", device=device)

    def output(self, index: int) -> Node:
        """Another output of the same operator."""
        return Node(self.operation, index, branch=self.branch)

    def ragged(self) -> Node:
        """As an output of the pipeline: a list of samples, whose shapes may differ."""
        return replace(self, form="ragged")

    def concat(self) -> Node:
        """As an output of the pipeline: the samples joined along their first axis, whose extents are `NAME.counts`."""
        return replace(self, form="concat")

    # It comes last, since it hides the decorator.
    def property(self, key: str, *, device: str | None = None) -> Node:
        """As `fn.get_property`."""
        return replace(operator("get_property", self, key=key), moved_to="gpu" if device == "gpu" else "cpu")


def require_in_scope(node: Node) -> None:
    """A node that left its branch without a `select` would be computed for every sample."""
    operation = node.operation
    if node.branch and node.branch.has_ended and operation.literal is None and operation.op != PARAMETER:
        raise TypeError(
            f"This result of {operation.op} was made in a branch of a condition on a node, and is used outside it. "
            "It got out by a change in place, such as `append`, `update`, an item set in a loop, or an assignment in "
            "a called function. Assign it to a variable in the branch itself, as in `sample = {**sample, key: value}`."
        )


def constant(value: Any, dtype: str | None = None) -> Node:
    """As in DALI, Python's numbers and NumPy's default types become 32 bits wide."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"An operator's input is a node, a number or an array of numbers, not {value!r}.")
    if dtype is None and array.dtype == np.int64 and np.array_equal(array, array.astype(np.int32)):
        dtype = "int32"
    array = array.astype(dtype or ("float32" if array.dtype == np.float64 else array.dtype))
    data = {"fdata": array.ravel()} if array.dtype.kind == "f" else {"idata": array.ravel().astype(np.int64)}
    return Node(Operation("constant", [], {**data, "shape": array.shape, "dtype": array.dtype}, literal=array))


def parameter(
    name: str,
    default: ArrayLike,
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    description: str | None = None,
) -> Node:
    """A value that each call may set. It stands for an argument that can vary by sample, or for an operator's input."""
    fields = {"default": default, "minimum": minimum, "maximum": maximum, "description": description}
    return Node(Operation(PARAMETER, [], {key: value for key, value in fields.items() if value is not None}, name))


def operator(
    op: str, /, *inputs: Input | None, name: str | None = None, device: str | None = None, **args: Any
) -> Node:
    """Any operator by its name, such as one that is newer than this client. None means not given."""
    nodes = [each if isinstance(each, Node) else constant(each) for each in inputs if each is not None]
    for each in (*nodes, *args.values()):
        if isinstance(each, Node):
            require_in_scope(each)
    return Node(Operation(op, nodes, {key: value for key, value in args.items() if value is not None}, name, device))


def _output_count(op: str, args: Mapping[str, Any]) -> int:
    """For the operators whose arguments decide it."""
    if op == "element_extract":
        return int(np.size(args["element_map"]))
    if "readers.video" in op:
        has_label = "filenames" not in args or "labels" in args or "label_matrix" in args
        return 1 + has_label + sum(bool(args.get(flag)) for flag in ("enable_frame_num", "enable_timestamps"))
    names = args.get("ext") or args.get("columns") or ""
    return 1 if isinstance(names, str) else len(names)


def _is_list_of_nodes(value: object) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(each, Node) for each in value)


def _input_sets(op: str, inputs: Sequence[Any]) -> list[list[Any]]:
    """Lists of nodes go in step, and any other input is in every set."""
    lengths = sorted({len(each) for each in inputs if _is_list_of_nodes(each)})
    if len(lengths) > 1:
        raise ValueError(f"The lists of inputs to {op} must have one length, not {' and '.join(map(str, lengths))}.")
    return [[each[at] if _is_list_of_nodes(each) else each for each in inputs] for at in range(max(lengths, default=1))]


def _outputs(operation: Operation, count: int | None) -> Any:
    if "features" in operation.args:
        return {each["name"]: Node(operation, index) for index, each in enumerate(operation.args["features"])}
    count = count or _output_count(operation.op, operation.args)
    return Node(operation) if count == 1 else tuple(Node(operation, index) for index in range(count))


def call(op: str, given: dict[str, Any], outputs: int | None = 1) -> Any:
    """Takes the `locals()` of a generated function, and gives its outputs in DALI's form."""
    args = {key: value for key, value in given.items() if not key.startswith("_")}
    if isinstance(args.get("features"), Mapping):
        # A list keeps the order of the outputs through any tool that sorts an object's keys.
        args["features"] = [{"name": name, **fields} for name, fields in args["features"].items()]
    inputs = [*(given[key] for key in sorted(given) if key.startswith("_input")), *given.get("_more", ())]
    first, *others = (operator(op, *each, **args).operation for each in _input_sets(op, inputs))
    # As in DALI, a list of one node gives no list.
    if not others:
        return _outputs(first, outputs)
    draws = object()
    others = [replace(each, name=each.name and f"{each.name}_{number}") for number, each in enumerate(others, 2)]
    return [_outputs(replace(each, draws=draws), outputs) for each in (first, *others)]


def formerly(**successors: str | None) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Takes arguments that DALI has renamed. None marks one that has no effect there either."""

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        @functools.wraps(function)
        def renaming(*inputs: Any, **args: Any) -> Result:
            for old, new in successors.items():
                if (value := args.pop(old, None)) is not None and new:
                    if args.get(new) is not None:
                        raise TypeError(f"`{old}` is the former name of `{new}`. Give only one of them.")
                    args[new] = value
            return function(*inputs, **args)

        return renaming

    return decorate


class TakesLists(Protocol[Parameters, Result]):
    """An operator's function, which gives a list of results where an input is a list of nodes."""

    @overload
    def __call__(self, first: list[Node] | tuple[Node, ...], /, *more: Any, **args: Any) -> list[Result]: ...
    @overload
    def __call__(self, first: Input, second: list[Node], /, *more: Any, **args: Any) -> list[Result]: ...
    @overload
    def __call__(self, *inputs: Parameters.args, **args: Parameters.kwargs) -> Result: ...


def takes_lists(function: Callable[Parameters, Result]) -> TakesLists[Parameters, Result]:
    """Only for type checkers: `call` does the work."""
    return cast("TakesLists[Parameters, Result]", function)
