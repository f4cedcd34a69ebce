"""The operators that stand for Python code. It runs in this process, so a server's spec never holds them."""

import inspect
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, overload

from ._graph import Input, Node, Operation, current_branch, operator
from ._spec import dtype_name

Cycle: TypeAlias = bool | Literal["no", "quiet", "raise"] | None


@dataclass(frozen=True)
class Declared:
    """What every sample of a value must be."""

    dtype: str | None = None
    ndim: int | None = None
    layout: str | None = None

    def check(self, subject: str, dtype: Any, ndim: int, layout: str) -> None:
        # NumPy has no bfloat16, so that comes as float32.
        name = "bfloat16" if (self.dtype, str(dtype)) == ("bfloat16", "float32") else dtype_name(dtype)
        if self.dtype not in (None, name):
            raise RuntimeError(
                f"{subject} is declared {self.dtype}, but it is {name}. A declared type converts nothing."
            )
        axes = len(self.layout) if self.layout else self.ndim
        if axes not in (None, ndim):
            raise RuntimeError(f"{subject} is declared with {axes} axes, but its samples have {ndim}.")
        if self.layout and layout and layout != self.layout:
            raise RuntimeError(f"{subject} is declared with the layout {self.layout!r}, but it has {layout!r}.")


def declared_each(count: int, dtype: Any, ndim: Any, layout: Any) -> list[Declared]:
    """Each argument is one for all values, or a list that may end early."""

    def at(given: Any, index: int) -> Any:
        return [*given, *[None] * count][index] if isinstance(given, list | tuple) else given

    dtypes = [None if at(dtype, index) is None else dtype_name(at(dtype, index)) for index in range(count)]
    return [Declared(dtypes[index], at(ndim, index), at(layout, index) or None) for index in range(count)]


@dataclass(frozen=True)
class Source:
    source: Any
    kind: Literal["iterable", "generator function", "callable", "indexed callable"]
    outputs: Sequence[Declared]
    #: Whether each item is a sequence with something for each output.
    is_grouped: bool
    cycle: Literal["no", "quiet", "raise"]
    gives_batches: bool
    takes_batch_info: bool
    #: The batches that worker processes make ahead, or 0 without them.
    ahead: int


@dataclass(frozen=True)
class Function:
    function: Callable[..., Any]
    outputs: Sequence[Declared]
    takes_batches: bool


class _Defining(threading.local):
    def __init__(self) -> None:
        #: The pipelines that `with` has entered, each with its functions that have no output to be reached by.
        self.stack: list[tuple[Any, list[Node]]] = []


defining = _Defining()


def _kind_of(source: Any) -> Literal["iterable", "generator function", "callable", "indexed callable"]:
    if inspect.isgeneratorfunction(source) or inspect.isgeneratorfunction(type(source).__call__):
        return "generator function"
    if isinstance(source, Iterable) or hasattr(source, "__getitem__"):
        return "iterable"
    if not callable(source):
        raise TypeError(f"`source` is an iterable, a generator function or a callable, not {source!r}.")
    parameters = inspect.signature(source).parameters.values()
    indexed = any(each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD) for each in parameters)
    return "indexed callable" if indexed else "callable"


@overload
def external_source(source: Any = None, num_outputs: None = None, **options: Any) -> Node: ...
@overload
def external_source(source: Any, num_outputs: int, **options: Any) -> list[Node]: ...
@overload
def external_source(*, num_outputs: int, **options: Any) -> list[Node]: ...
def external_source(  # type: ignore[misc]
    source: Any = None,
    num_outputs: int | None = None,
    *,
    cycle: Cycle = None,
    name: str | None = None,
    device: str | None = None,
    layout: str | Sequence[str] | None = None,
    dtype: Any = None,
    ndim: int | Sequence[int] | None = None,
    repeat_last: bool | None = None,
    batch: bool | None = None,
    batch_info: bool | None = None,
    parallel: bool | None = None,
    prefetch_queue_depth: int | None = None,
    blocking: object = None,
    bytes_per_sample_hint: object = None,
    cuda_stream: object = None,
    no_copy: object = None,
    preserve: object = None,
    seed: object = None,
    use_copy_kernel: object = None,
) -> Node | list[Node]:
    """An input of the pipeline. Calls or `feed_input` give its batches by `name`, or else `source` does.

    source: An iterable, a generator function, or a callable, which may take the number of the batch.
    num_outputs: Makes each item of `source` a sequence of so many, and gives a list of nodes.
    cycle: At the end of an iterable, "quiet" begins it again, and "raise" does so after a `StopIteration`.
    layout, dtype, ndim: What every sample has. With `num_outputs`, each may be a list.
    repeat_last: Without a new batch, the last one is used again.
    batch: With False, `source` gives one sample at a time, and a callable takes a `types.SampleInfo`.
    batch_info: A callable takes a `types.BatchInfo` in place of the number.
    parallel: A callable that takes an argument runs in the pipeline's `py_num_workers` processes.
    prefetch_queue_depth: The batches that those make ahead. Default: 1.
    """
    if source is None:
        if num_outputs is not None or cycle:
            raise ValueError("`num_outputs` and `cycle` describe a `source`, and none is given.")
        args = {"dtype": dtype, "layout": layout, "ndim": ndim, "repeat_last": repeat_last}
        return operator("external_source", name=name, device=device, **args)
    kind = _kind_of(source)
    words: dict[Cycle, Any] = {None: "no", False: "no", True: "quiet", "no": "no", "quiet": "quiet", "raise": "raise"}
    if cycle not in words:
        raise ValueError(f"`cycle` is 'no', 'quiet' or 'raise', not {cycle!r}.")
    if words[cycle] != "no" and (kind.endswith("callable") or inspect.isgenerator(source)):
        raise ValueError("`cycle` needs a source that can begin again: a collection, or a generator function uncalled.")
    if repeat_last:
        raise ValueError("`repeat_last` is for an input that is fed, and this one has a `source`.")
    outputs = declared_each(num_outputs or 1, dtype, ndim, layout)
    ahead = (prefetch_queue_depth or 1) if parallel and kind == "indexed callable" else 0
    is_grouped, gives_batches = num_outputs is not None, batch is None or bool(batch)
    python = Source(source, kind, outputs, is_grouped, words[cycle], gives_batches, bool(batch_info), ahead)
    operation = Operation("external_source", [], {}, name, device, python=python)
    return [Node(operation, index) for index in range(len(outputs))] if is_grouped else Node(operation)


def python_function(
    *inputs: Input,
    function: Callable[..., Any],
    num_outputs: int = 1,
    batch_processing: bool = False,
    output_layouts: str | Sequence[str] | None = None,
    name: str | None = None,
    device: str | None = None,
    bytes_per_sample_hint: object = None,
    preserve: object = None,
    seed: object = None,
) -> Any:
    """Calls `function` in this process, on NumPy arrays: before all of the server's operators, or after them.

    function: Takes a sample of each input, and gives one, or a tuple of `num_outputs`.
    batch_processing: It takes and gives a list of samples in each one's place.
    output_layouts: A layout for all outputs, or a list.
    """
    if not callable(function):
        raise TypeError(f"`function` must be callable, not {function!r}.")
    python = Function(function, declared_each(num_outputs, None, None, output_layouts), bool(batch_processing))
    operation = replace(operator("python_function", *inputs, name=name, device=device).operation, python=python)
    if num_outputs == 0:
        if not defining.stack:
            raise RuntimeError("A function without outputs needs its pipeline: use `pipeline_def` or `with pipe:`.")
        if current_branch.get():
            raise TypeError(
                "A function without outputs would run for every sample, also in a branch of a condition on a node. "
                "Call it outside the branch, and give it the condition as an input."
            )
        defining.stack[-1][1].append(Node(operation))
        return None
    return Node(operation) if num_outputs == 1 else [Node(operation, index) for index in range(num_outputs)]


def dl_tensor_python_function(
    *inputs: Input, function: Callable[..., Any], batch_processing: bool = True, **options: Any
) -> Any:
    """`python_function` for a function of DLPack tensors. It gets arrays on the host, which `from_dlpack` takes."""
    options.pop("synchronize_stream", None)
    return python_function(*inputs, function=function, batch_processing=batch_processing, **options)
