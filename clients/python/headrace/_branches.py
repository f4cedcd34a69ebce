"""What `if`, `and`, `or` and `not` do under `enable_conditionals`. `_rewriting` turns them into calls of these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from ._graph import Branch, Node, current_branch, operator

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


class _Fork:
    """The two branches of a condition, which run in turn."""

    def __init__(self, condition: Node) -> None:
        self.selector = _truth(condition)
        self.if_false, self.if_true, self._outer = Branch(), Branch(), current_branch.get()

    def enter(self, branch: Branch) -> None:
        current_branch.set(branch)

    def leave(self, branch: Branch) -> None:
        branch.has_ended = True
        current_branch.set(self._outer)

    def run(self, branch: Branch, compute: Callable[[], Any]) -> Any:
        self.enter(branch)
        try:
            return compute()
        finally:
            self.leave(branch)

    def select(self, if_false: Any, if_true: Any) -> Node:
        """The only way for a node out of its branch."""
        sides = ((if_false, self.if_false), (if_true, self.if_true))
        chosen = [
            replace(each, branch=None) if isinstance(each, Node) and each.branch is branch else each
            for each, branch in sides
        ]
        return operator("select", self.selector, *chosen)


def _merged(fork: _Fork, if_false: Any, if_true: Any, name: str) -> Any:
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
        return replace(fork.select(*numbers), form=form)
    if isinstance(if_true, dict) and isinstance(if_false, dict) and if_true.keys() == if_false.keys():
        return {key: _merged(fork, if_false[key], if_true[key], name) for key in if_true}
    if isinstance(if_true, list | tuple) and isinstance(if_false, list | tuple) and len(if_true) == len(if_false):
        items = [_merged(fork, a, b, name) for a, b in zip(if_false, if_true, strict=True)]
        return getattr(type(if_true), "_make", type(if_true))(items)
    if isinstance(if_true, str) and if_true == if_false:
        return if_true
    return Unset(f"{name} is {if_true!r} or {if_false!r} after an `if` on a node, which chooses only nodes and numbers")


class If:
    """One run of an `if`. On a node both branches run, each from the values before, and their results are merged."""

    def __init__(self, condition: Any, variables: dict[str, Callable[[], Any]], escape: str | None) -> None:
        self._fork = _Fork(condition) if isinstance(condition, Node) else None
        self._variables = variables
        #: What the rewritten code is to assign.
        self.values: dict[str, Any] = {}
        if self._fork is None:
            self.takes_body = bool(condition)
            self.takes_else = not self.takes_body
        elif escape:
            raise TypeError(f"An `if` on a node cannot hold `{escape}` here, since both of its branches run.")
        else:
            self.takes_body = self.takes_else = True
            self._other = self._current()
            self._fork.enter(self._fork.if_true)

    def _current(self) -> dict[str, Any]:
        def read(name: str) -> Any:
            try:
                return self._variables[name]()
            except (NameError, AttributeError, LookupError):
                return Unset(f"{name} is not set")

        return {name: read(name) for name in self._variables}

    def rewind(self) -> None:
        if fork := self._fork:
            self.values, self._other = self._other, self._current()
            fork.leave(fork.if_true)
            fork.enter(fork.if_false)

    def merge(self) -> None:
        if fork := self._fork:
            if_false, if_true = self._current(), self._other
            fork.leave(fork.if_false)
            self.values = {key: _merged(fork, if_false[key], if_true[key], key) for key in if_true}


def either(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    if not isinstance(condition, Node):
        return if_true() if condition else if_false()
    fork = _Fork(condition)
    first = fork.run(fork.if_true, if_true)
    return _merged(fork, fork.run(fork.if_false, if_false), first, "An expression")


def logical(is_and: bool, operands: Sequence[Callable[[], Any]]) -> Any:
    """With a node the result is a bool, and a later operand is computed only for the samples that it decides."""
    first, *rest = operands
    value = first()
    if not rest:
        return value
    if not isinstance(value, Node):
        return logical(is_and, rest) if bool(value) == is_and else value

    def decide() -> Node | bool:
        later = logical(is_and, rest)
        return _truth(later) if isinstance(later, Node) else bool(later)

    fork = _Fork(value)
    other = fork.run(fork.if_true if is_and else fork.if_false, decide)
    return fork.select(False, other) if is_and else fork.select(other, True)


def negation(value: Any) -> Any:
    return operator("math.eq", value, 0) if isinstance(value, Node) else not value
