"""What `if`, `and`, `or` and `not` do under `enable_conditionals`. `_rewriting` turns them into calls of these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from ._graph import Node, operator

_BOOLEAN = {f"math.{name}" for name in ("eq", "neq", "lt", "leq", "gt", "geq")}
_CONSTANTS = (bool, int, float, np.generic, np.ndarray)


@dataclass(frozen=True, repr=False)
class Unset:
    """Stands for a variable that has no one value after an `if` on a node. Only using it is an error."""

    why: str

    def __repr__(self) -> str:
        return f"<{self.why}>"

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(f"{self.why}.")

    __bool__ = __call__ = __getitem__ = __iter__ = __add__ = __sub__ = __mul__ = __truediv__ = _refuse


def _truth(node: Node) -> Node:
    return node if node.operation.op in _BOOLEAN else operator("math.neq", node, 0)


def _merged(selector: Node, if_false: Any, if_true: Any, name: str) -> Any:
    both = (if_false, if_true)
    if if_false is if_true:
        return if_true
    if any(isinstance(each, Unset) for each in both):
        return Unset(f"{name} is set in only one branch of an `if` on a node. Set it in both, or before")
    if all(isinstance(each, (Node, *_CONSTANTS)) for each in both):
        if not any(isinstance(each, Node | np.ndarray) for each in both) and if_false == if_true:
            return if_true
        # Python's 0 and 0.5 would otherwise give samples of two types.
        numbers = [float(each) for each in both] if {type(each) for each in both} == {int, float} else both
        form = next((each.form for each in both if isinstance(each, Node) and each.form), None)
        return replace(operator("select", selector, *numbers), form=form)
    if isinstance(if_true, dict) and isinstance(if_false, dict) and if_true.keys() == if_false.keys():
        return {key: _merged(selector, if_false[key], if_true[key], name) for key in if_true}
    if isinstance(if_true, list | tuple) and isinstance(if_false, list | tuple) and len(if_true) == len(if_false):
        items = [_merged(selector, a, b, name) for a, b in zip(if_false, if_true, strict=True)]
        return getattr(type(if_true), "_make", type(if_true))(items)
    if isinstance(if_true, str) and if_true == if_false:
        return if_true
    return Unset(f"{name} is {if_true!r} or {if_false!r} after an `if` on a node, which chooses only nodes and numbers")


class If:
    """One run of an `if`. On a node both branches run, each from the values before, and their results are merged."""

    def __init__(self, condition: Any, variables: dict[str, Callable[[], Any]], escape: str | None) -> None:
        self._selector = _truth(condition) if isinstance(condition, Node) else None
        self._variables = variables
        #: What the rewritten code is to assign.
        self.values: dict[str, Any] = {}
        if self._selector is None:
            self.takes_body = bool(condition)
            self.takes_else = not self.takes_body
        elif escape:
            raise TypeError(f"An `if` on a node cannot hold `{escape}` here, since both of its branches run.")
        else:
            self.takes_body = self.takes_else = True
            self._other = self._current()

    def _current(self) -> dict[str, Any]:
        def read(name: str) -> Any:
            try:
                return self._variables[name]()
            except (NameError, AttributeError, LookupError):
                return Unset(f"{name} is not set")

        return {name: read(name) for name in self._variables}

    def rewind(self) -> None:
        if self._selector is not None:
            self.values, self._other = self._other, self._current()

    def merge(self) -> None:
        if self._selector is not None:
            if_true = self._other
            self.values = {key: _merged(self._selector, now, if_true[key], key) for key, now in self._current().items()}


def either(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    if not isinstance(condition, Node):
        return if_true() if condition else if_false()
    first = if_true()
    return _merged(_truth(condition), if_false(), first, "An expression")


def logical(is_and: bool, operands: Sequence[Callable[[], Any]]) -> Any:
    """With a node the result is a bool, and a later operand is computed only for the samples that it decides."""
    first, *rest = operands
    value = first()
    if not rest:
        return value
    if not isinstance(value, Node):
        return logical(is_and, rest) if bool(value) == is_and else value
    later = logical(is_and, rest)
    other = _truth(later) if isinstance(later, Node) else bool(later)
    return operator("select", _truth(value), *((False, other) if is_and else (other, True)))


def negation(value: Any) -> Any:
    return operator("math.eq", value, 0) if isinstance(value, Node) else not value
