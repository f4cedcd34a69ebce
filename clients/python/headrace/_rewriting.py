"""Recompiles a function so that its conditions may be nodes. Python cannot overload `if`, so this needs the source."""

import __future__

import ast
import copy
import functools
import inspect
import itertools
import sys
from collections.abc import Iterator, Sequence
from types import CellType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any, cast

from . import _branches

#: Rewritten code reaches its helpers by this name, and names its own variables after it.
_HELPERS = "_headrace"
_RESULT = f"{_HELPERS}_result"
_LIBRARIES = sys.stdlib_module_names | {"headrace", "numpy", "torch"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LOOPS = (ast.For, ast.While)


def _walk(nodes: Sequence[ast.AST], skipping: tuple[type, ...] = _SCOPES) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        if not isinstance(node, skipping):
            yield from _walk(list(ast.iter_child_nodes(node)), skipping)


def _returns_somewhere(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return any(_returns_somewhere(each) for each in statement.body + statement.orelse)
    return isinstance(statement, ast.Return)


def _assigning_result(block: list[ast.stmt]) -> list[ast.stmt]:
    """The same with no `return`: what follows an `if` that returns moves into its branches."""
    for index, statement in enumerate(block):
        if isinstance(statement, ast.Return):
            result = ast.Assign([ast.Name(_RESULT, ast.Store())], statement.value or ast.Constant(None))
            return [*block[:index], ast.copy_location(result, statement)]
        if isinstance(statement, ast.If) and _returns_somewhere(statement):
            rest = block[index + 1 :]
            statement.body = _assigning_result(statement.body + copy.deepcopy(rest))
            statement.orelse = _assigning_result(statement.orelse + rest)
            return block[: index + 1]
    return block


def _assigned(block: list[ast.stmt]) -> list[str]:
    """As source: names, and those attributes and items that can be read before and after the block."""
    stores = [
        node
        for node in _walk(block, _SCOPES + _COMPREHENSIONS)
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
    ]
    names = {node.id for node in stores if isinstance(node, ast.Name)}

    def is_steady(node: ast.AST) -> bool:
        return not any(isinstance(each, ast.Call) or getattr(each, "id", None) in names for each in ast.walk(node))

    return sorted({ast.unparse(node) for node in stores if isinstance(node, ast.Name) or is_steady(node)})


def _escape(block: list[ast.stmt]) -> str | None:
    jumps: list[ast.AST] = [node for node in _walk(block) if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom)]
    jumps += [node for node in _walk(block, _SCOPES + _LOOPS) if isinstance(node, ast.Break | ast.Continue)]
    return ast.unparse(jumps[0]).strip("()").split()[0] if jumps else None


def _can_wait(node: ast.AST) -> bool:
    """Whether it means the same within a lambda."""
    return not any(
        isinstance(each, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await)
        or getattr(each, "id", None) in ("super", "locals", "eval")
        for each in ast.walk(node)
    )


def _filled(template: str, place: ast.AST, **parts: ast.AST) -> Any:
    """The template's one statement, on the line of `place`, with `parts` for the names that they are given by."""

    class Filling(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return parts.get(node.id, node)

    statement = ast.parse(template).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return Filling().visit(statement)


class _Rewriting(ast.NodeTransformer):
    def __init__(self) -> None:
        self._numbers = itertools.count()

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if any(isinstance(each, ast.If) and _returns_somewhere(each) for each in node.body):
            first, last = _filled(f"{_RESULT} = None", node), _filled(f"return {_RESULT}", node)
            node.body = [first, *_assigning_result(node.body), last]
        return self.generic_visit(node)

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        both = node.body + node.orelse
        targets, escape, run = _assigned(both), _escape(both), f"{_HELPERS}_{next(self._numbers)}"
        self.generic_visit(node)
        readers = ", ".join(f"{each!r}: lambda: {each}" for each in targets)
        start = _filled(f"{run} = {_HELPERS}.If({_HELPERS}_a, {{{readers}}}, {escape!r})", node, _headrace_a=node.test)
        statements = [start]
        for branch, block, step in (("body", node.body, "rewind"), ("else", node.orelse, "merge")):
            taken = _filled(f"if {run}.takes_{branch}: pass", node)
            taken.body = block or taken.body
            assignments = "; ".join(f"{each} = {run}.values[{each!r}]" for each in targets) or "pass"
            statements += [taken, _filled(f"{run}.{step}()", node), _filled(f"if {run}.values: {assignments}", node)]
        return statements

    def _calling(self, call: str, node: ast.AST, parts: Sequence[ast.AST]) -> ast.expr:
        """`call` has {0}, {1} and so on for the parts."""
        names = [f"{_HELPERS}_part{index}" for index in range(len(parts))]
        filled = _filled(f"{_HELPERS}.{call.format(*names)}", node, **dict(zip(names, parts, strict=True)))
        return cast("ast.expr", filled.value)

    def _logical(self, is_and: bool, node: ast.AST, operands: Sequence[ast.AST]) -> ast.expr:
        waiting = ", ".join(f"lambda: {{{index}}}" for index in range(len(operands)))
        return self._calling(f"logical({is_and}, [{waiting}])", node, operands)

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        if not (_can_wait(node.body) and _can_wait(node.orelse)):
            return node
        return self._calling("either({0}, lambda: {1}, lambda: {2})", node, [node.test, node.body, node.orelse])

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        return self._logical(isinstance(node.op, ast.And), node, node.values) if _can_wait(node) else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        # In `a < b < c`, `b` is about to be read twice.
        if (
            len(node.ops) == 1
            or not _can_wait(node)
            or not all(isinstance(each, ast.Name) for each in node.comparators[:-1])
        ):
            return node
        links = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
        return self._logical(True, node, [ast.Compare(left, [op], [right]) for left, op, right in links])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return self._calling("negation({0})", node, [node.operand]) if isinstance(node.op, ast.Not) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.func = self._calling("with_conditionals({0})", node, [node.func])
        return node


def _inner_code(code: CodeType, name: str) -> CodeType:
    return next(each for each in code.co_consts if isinstance(each, CodeType) and each.co_name == name)


@functools.lru_cache(maxsize=256)
def _rewritten(code: CodeType, filename: str, owner: str) -> CodeType | None:
    """None without the source. `owner` is the class of a method, after which private names are mangled."""
    try:
        lines, first_line = inspect.getsourcelines(code)
        # Indented source needs a block around it. Taking the indentation off would change its long strings.
        is_indented = lines[0][:1].isspace()
        tree = ast.increment_lineno(ast.parse("if 1:\n" * is_indented + "".join(lines)), first_line - 1 - is_indented)
    except (OSError, SyntaxError):
        return None
    definition = tree.body[0].body[0] if isinstance(tree.body[0], ast.If) else tree.body[0]
    if not isinstance(definition, ast.FunctionDef) or definition.name != code.co_name:
        return None
    definition.decorator_list = []
    # Nothing of this runs. It only gives the function's names the scopes that they had.
    scope = _filled(f"def scope({', '.join([_HELPERS, *code.co_freevars])}):\n class {owner}: pass", definition)
    scope.body[0].body = [_Rewriting().visit(definition)]
    if owner not in code.co_freevars:
        scope.body.insert(0, _filled(f"global {owner}", definition))
    flags = code.co_flags & __future__.annotations.compiler_flag
    module = compile(ast.fix_missing_locations(ast.Module([scope], [])), filename, "exec", flags, dont_inherit=True)
    return _inner_code(_inner_code(_inner_code(module, "scope"), owner), code.co_name)


def left_as_it_is(function: Any = None) -> Any:
    """Marks a function that `enable_conditionals` is not to rewrite, such as one that makes a source."""
    if function is None:
        return left_as_it_is
    function._headrace_is_left = True
    return function


def with_conditionals(function: Any) -> Any:
    """What does the same, except that its conditions, and those of the functions that it calls, may be nodes."""
    if inspect.getattr_static(function, "_headrace_is_left", False):
        return function
    if isinstance(function, MethodType):
        return MethodType(with_conditionals(function.__func__), function.__self__)
    if isinstance(function, functools.partial):
        return functools.partial(with_conditionals(function.func), *function.args, **function.keywords)
    if not isinstance(function, FunctionType):
        call = inspect.getattr_static(type(function), "__call__", None)
        return MethodType(with_conditionals(call), function) if isinstance(call, FunctionType) else function
    code = function.__code__
    if str(function.__globals__.get("__name__")).partition(".")[0] in _LIBRARIES or _HELPERS in code.co_freevars:
        return function
    owner = ["_", *function.__qualname__.split(".")][-2]
    rewritten = _rewritten(code, code.co_filename, owner if owner.isidentifier() else "_")
    if rewritten is None:
        return function
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True)) | {_HELPERS: _CELL}
    closure = tuple(cells[name] for name in rewritten.co_freevars)
    result = FunctionType(rewritten, function.__globals__, function.__name__, function.__defaults__, closure)
    result.__kwdefaults__ = function.__kwdefaults__
    return result


_CELL = CellType(SimpleNamespace(**vars(_branches), with_conditionals=with_conditionals))
