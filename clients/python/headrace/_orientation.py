"""A reader of annotations must know whether its photos will be turned upright."""

from collections.abc import Sequence
from typing import Any

_ARGUMENT = "adjust_orientation"


def tell_readers(nodes: Sequence[dict[str, Any]]) -> None:
    """The server gives a COCO reader its decoder's choice, but a `source` can put the two in different specs."""
    readers = {node["id"]: node for node in nodes if node["op"] == "readers.coco"}
    for node in nodes:
        if node["op"].startswith("decoders.image") and _ARGUMENT in node.get("args", {}):
            for id, reader in readers.items():
                if node["inputs"][0] == id:
                    reader.setdefault("args", {}).setdefault(_ARGUMENT, node["args"][_ARGUMENT])
