"""Only DALI's experimental decoders turn a photo upright by its EXIF, whereas all of Headrace's do by default."""

import functools
from collections.abc import Sequence
from typing import Any, TypeVar, cast

Operators = TypeVar("Operators")

_ARGUMENT = "adjust_orientation"
_TURNING = ("decoders.image", "peek_image_shape")


def upright(operators: Operators) -> Operators:
    """DALI's experimental form of a function, or of a family's image decoders."""
    if isinstance(operators, type):
        images = {name: getattr(operators, name) for name in vars(operators) if name.startswith("image")}
        members = {name: staticmethod(upright(each)) for name, each in images.items()}
        return cast("Operators", type(operators.__name__, (operators,), members))
    function: Any = operators
    return cast("Operators", functools.update_wrapper(functools.partial(function, **{_ARGUMENT: True}), function))


def leave_as_stored(nodes: Sequence[dict[str, Any]]) -> None:
    """Gives the decoders of a script that was written for DALI its default."""
    for node in nodes:
        if node["op"].startswith(_TURNING):
            node.setdefault("args", {}).setdefault(_ARGUMENT, False)


def tell_readers(nodes: Sequence[dict[str, Any]]) -> None:
    """The server gives a COCO reader its decoder's choice, but a `source` can put the two in different specs."""
    readers = {node["id"]: node for node in nodes if node["op"] == "readers.coco"}
    for node in nodes:
        if node["op"].startswith("decoders.image") and _ARGUMENT in node.get("args", {}):
            for id, reader in readers.items():
                if node["inputs"][0] == id:
                    reader.setdefault("args", {}).setdefault(_ARGUMENT, node["args"][_ARGUMENT])
