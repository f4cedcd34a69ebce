"""A reader's list of names that is too long for a spec travels beside it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

#: The server's default limit, less room for a name and seeds.
_SPEC_BYTES = 2**20 - 256
_NAMING = ("files", "filenames")


class Upload(str):
    """`list:HASH` in a spec, with the lines that it stands for."""

    lines: bytes

    def __deepcopy__(self, _: object) -> "Upload":
        return self

    @property
    def path(self) -> str:
        return f"/v1/lists/{self.removeprefix('list:')}"


def _shortened(args: Mapping[str, Any], naming: str) -> dict[str, Any]:
    names, labels = args[naming], args.get("labels")
    if labels and len(labels) != len(names):
        raise ValueError(f"`labels` has {len(labels)} items, but `{naming}` has {len(names)}.")
    entries = zip(names, labels, strict=True) if labels else zip(names, strict=True)
    lines = "".join(f"{json.dumps(entry)}\n" for entry in entries).encode()
    upload = Upload(f"list:{hashlib.sha256(lines).hexdigest()}")
    upload.lines = lines
    # Having `labels` at all gives a video reader its second output.
    return {**args, naming: [upload], **({} if labels is None else {"labels": []})}


def _lists_in(spec: Mapping[str, Any]) -> Iterator[tuple[Mapping[str, Any], str]]:
    """Each node with the argument that lists its names. A malformed spec is left for the server to explain."""
    for node in nodes if isinstance(nodes := spec.get("nodes"), list) else ():
        if isinstance(node, Mapping) and isinstance(args := node.get("args"), Mapping):
            yield from ((node, name) for name in _NAMING if isinstance(args.get(name), list) and args[name])


def within_limit(spec: Mapping[str, Any]) -> Mapping[str, Any]:
    """A spec that fits is left as it is, since checkpoints hold its hash."""
    naming = {id(node): name for node, name in _lists_in(spec) if len(node["args"][name]) > 1}
    if not naming or len(json.dumps(spec)) <= _SPEC_BYTES:
        return spec
    nodes = [
        {**node, "args": _shortened(node["args"], naming[id(node)])} if id(node) in naming else node
        for node in spec["nodes"]
    ]
    return {**spec, "nodes": nodes}


def uploads_in(spec: Mapping[str, Any]) -> list[Upload]:
    return [first for node, name in _lists_in(spec) if isinstance(first := node["args"][name][0], Upload)]
