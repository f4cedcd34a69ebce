"""Writes src/reference/dali-facts.json: the names of DALI's operators and their arguments. Needs DALI, but no GPU."""

import inspect
import json
import re
from pathlib import Path

import nvidia.dali as dali
from nvidia.dali import backend, fn, math, ops
from nvidia.dali.ops._names import _op_name

# Hidden in the manual, but what indexing and `types.Constant` turn into.
IMPLICIT = {"Constant", "SubscriptDimCheck", "TensorSubscript"}
# A tensor here has at most 8 axes, so no subscript of a later one could apply.
LATE_SUBSCRIPT = re.compile(r"(at|lo|hi|step)_([89]|\d\d)")


def is_exported(name: str) -> bool:
    module = fn
    for word in name.split("."):
        module = getattr(module, word, None)
    return module is not None


def successor(schema_name: str) -> str:
    """The operator that a deprecated one is only another name for."""
    schema = backend.GetSchema(schema_name)
    other = schema.DeprecatedInFavorOf() if schema.IsDeprecated() else ""
    return other if other and schema_name != "SSDRandomCrop" else schema_name


def arguments(schema_name: str) -> list[str]:
    """Python renames or drops the deprecated ones before they reach a pipeline."""
    schema = backend.GetSchema(schema_name)

    def reaches_pipeline(name: str) -> bool:
        info = schema.DeprecatedArgInfo(name) if schema.IsDeprecatedArg(name) else {}
        return not (info.get("removed") or info.get("renamed_to"))

    return sorted(
        name for name in schema.GetArgumentNames() if reaches_pipeline(name) and not LATE_SUBSCRIPT.fullmatch(name)
    )


def main() -> None:
    operators: dict[str, dict[str, list[str]]] = {}
    for schema_name in sorted(ops.cpu_ops() | ops.gpu_ops() | ops.mixed_ops()):
        schema = backend.TryGetSchema(schema_name)
        if schema is None or schema.IsInternal() or (schema.IsDocHidden() and schema_name not in IMPLICIT):
            continue
        current = successor(schema_name)
        name = _op_name(current, "fn")
        if is_exported(name):
            operators.setdefault(name, {"schemas": [], "args": arguments(current)})["schemas"].append(schema_name)
    # Python's wrapper has arguments of its own.
    keywords = inspect.signature(fn.external_source).parameters.keys() - {"kwargs", "device"}
    operators["external_source"]["args"] = sorted({*operators["external_source"]["args"], *keywords})
    for name, function in inspect.getmembers(math, inspect.isfunction):
        if not name.startswith("_"):
            operators[f"math.{function.__name__}"] = {"schemas": [], "args": []}

    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in sorted(operators.items()))
    path = Path(__file__).parent.parent / "src/reference/dali-facts.json"
    path.write_text(f'{{"version": "{dali.__version__}", "operators": {{\n{lines}\n}}}}\n')


main()
