"""Writes a graph of nodes as the `nodes` and `outputs` of a spec."""

import itertools
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._graph import ON_GPU, PARAMETER, Node, Operation, operator


def dtype_name(dtype: Any) -> str:
    """Of a NumPy or PyTorch type, or of its name."""
    text = str(dtype)
    return text.removeprefix("torch.") if text.startswith(("torch.", "bfloat16")) else str(np.dtype(dtype).name)


def _operations(node: Node, found: dict[Operation, None]) -> None:
    """Each after those that it reads, so the order depends on the graph alone."""
    operation = node.operation
    if operation in found:
        return
    for each in operation.inputs:
        if each.operation.literal is None:
            _operations(each, found)
    for each in operation.args.values():
        if isinstance(each, Node) and not _is_plain_argument(each):
            _operations(each, found)
    found[operation] = None


def _is_plain_argument(node: Node) -> bool:
    return node.operation.literal is not None and node.operation.literal.ndim < 2


def _ids(operations: Sequence[Operation]) -> dict[Operation, str]:
    ids = {each: each.name for each in operations if each.name is not None}
    for each in operations:
        if each not in ids:
            stem = "input" if each.op == "external_source" else each.op.removeprefix("math.").replace(".", "_")
            stem = each.stem or stem
            names = (f"{stem}_{count}" if count > 1 else stem for count in itertools.count(1))
            ids[each] = next(name for name in names if name not in ids.values())
    return ids


def plain(value: Any) -> Any:
    """As JSON would hold it."""
    if isinstance(value, Node):
        raise TypeError("A list cannot hold nodes. Join them into one with `fn.stack`.")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"A spec cannot hold {value}. Use a finite number, such as 3e38 for float32's infinity.")
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, Sequence):
        return [plain(each) for each in value]
    if isinstance(value, type | np.dtype) or type(value).__name__ == "dtype":
        return dtype_name(value)
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    raise TypeError(f"An argument is a number, a string, a list or a node, not {value!r}.")


def _declared(parameters: Sequence[Operation]) -> dict[str | None, Any]:
    declared: dict[str | None, Any] = {}
    for each in parameters:
        if declared.setdefault(each.name, plain(each.args)) != plain(each.args):
            raise ValueError(f"Two parameters named {each.name!r} differ. Rename one, or use one node twice.")
    return declared


def graph_spec(
    outputs: Mapping[str, Node], sinks: Sequence[Node], *, keeps_devices: bool
) -> tuple[dict[str, Any], dict[Operation, str]]:
    """Also gives each node's id. `sinks` run though no output reads them.

    Unless it `keeps_devices`, a node that asks for the GPU is left to the planner, which takes one if there is one.
    """
    found: dict[Operation, None] = {}
    # An output must be a node.
    copies = {name: operator("copy", node) for name, node in outputs.items() if node.operation.op == PARAMETER}
    outputs = {**outputs, **copies}
    for node in (*outputs.values(), *sinks):
        _operations(node, found)
    parameters = _declared([each for each in found if each.op == PARAMETER])
    found = {each: None for each in found if each.op != PARAMETER}
    ids = _ids(list(found))
    # Shared draws are named after the first node that has them.
    draws = {each.draws: ids[each] for each in reversed(found) if each.draws}

    def reference(node: Node) -> str:
        return ids[node.operation] + (f":{node.index}" if node.index else "")

    def as_input(node: Node) -> Any:
        if node.operation.op == PARAMETER:
            return {PARAMETER: node.operation.name}
        literal = node.operation.literal
        return reference(node) if literal is None else {"value": plain(literal), "dtype": literal.dtype.name}

    def as_argument(value: Any) -> Any:
        if not isinstance(value, Node):
            return plain(value)
        if value.operation.op == PARAMETER:
            return as_input(value)
        return plain(value.operation.literal) if _is_plain_argument(value) else {"from": reference(value)}

    def entry(operation: Operation) -> dict[str, Any]:
        fields = {
            "inputs": [as_input(each) for each in operation.inputs],
            "args": {key: as_argument(value) for key, value in operation.args.items()},
            "device": operation.device if keeps_devices or operation.device not in ON_GPU else None,
            "draws": draws.get(operation.draws),
        }
        return {"id": ids[operation], "op": operation.op} | {key: value for key, value in fields.items() if value}

    spec = {
        **({"parameters": parameters} if parameters else {}),
        "nodes": [entry(each) for each in found],
        "outputs": [
            {"name": name, "from": reference(node)} | ({node.form: True} if node.form else {})
            for name, node in outputs.items()
        ],
    }
    return spec, ids
