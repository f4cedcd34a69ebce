"""The operators as classes, under the names of DALI's `ops`: `ops.readers.File` is `fn.readers.file`.

An object keeps the arguments that it was made with, and each call adds a node with those and the call's own.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from . import fn
from ._graph import Node


class Operator:
    _function: ClassVar[Callable[..., Any]]
    #: The arguments that DALI's class also takes by position.
    _positional: ClassVar[Sequence[str]] = ()

    def __init__(self, *positional: Any, **args: Any) -> None:
        if len(positional) > len(self._positional):
            raise TypeError(f"Give {type(self).__name__} its arguments by name, and its inputs when you call it.")
        self._args = dict(zip(self._positional, positional, strict=False), **args)
        self.device: str = self._args.get("device") or "cpu"

    def __call__(self, *inputs: Any, **args: Any) -> Any:
        given = {name: value for name, value in args.items() if value is not None}
        return type(self)._function(*inputs, **(self._args | given))


class Compose:
    """Calls each operator on the outputs of the one before. The call's arguments go to the first."""

    def __init__(self, op_list: Sequence[Callable[..., Any]]) -> None:
        self._operators = list(op_list)

    def __call__(self, *inputs: Any, **args: Any) -> Any:
        first, *rest = self._operators
        outputs = first(*inputs, **args)
        for each in rest:
            outputs = each(outputs) if isinstance(outputs, Node) else each(*outputs)
        return outputs


class ExternalSource(Operator):
    """Unlike `fn.external_source`, a `parallel` one takes a sample at a time unless `batch` is given."""

    _positional = ("source", "num_outputs")

    @staticmethod
    def _function(*, batch: bool | None = None, **args: Any) -> Any:
        return fn.external_source(batch=not args.get("parallel") if batch is None else batch, **args)


def class_of(name: str, function: Callable[..., Any]) -> type[Operator]:
    positional = ("function", "num_outputs", "device") if name.endswith("PythonFunction") else ()
    members = {"_function": function, "_positional": positional, "__doc__": function.__doc__}
    return type(name, (Operator,), {**members, "__module__": __name__})


class _Family:
    def __init__(self, functions: Any) -> None:
        self._functions = functions

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _member(self._functions, name)


@functools.cache
def _member(functions: Any, name: str) -> Any:
    for own in dir(functions):
        member = getattr(functions, own)
        if own.startswith("_") or own.replace("_", "") != name.lower():
            continue
        if isinstance(member, type):
            return _Family(member)
        if callable(member) and name[0].isupper():
            return class_of(name, member)
    raise AttributeError(f"There is no operator {name!r}. docs/dali-operators.md lists those of DALI that are here.")


def __getattr__(name: str) -> Any:
    return getattr(_Family(fn), name)
