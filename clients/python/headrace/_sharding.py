"""Which part of each epoch a loader reads."""

import copy
import hashlib
import json
import operator
import os
import sys
from collections.abc import Mapping
from typing import Any, TypeAlias

#: A shard's number, and how many there are.
Shard: TypeAlias = tuple[int, int]


def readers_of(spec: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [node for node in spec.get("nodes", ()) if "readers." in str(node.get("op"))]


def shard_in(spec: Mapping[str, Any]) -> Shard | None:
    args: Mapping[str, Any] = next((node.get("args", {}) for node in readers_of(spec)), {})
    return (args.get("shard_id", 0), args["num_shards"]) if "num_shards" in args else None


def shard_of_rank() -> Shard:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1


def given_shard(shard_id: int | None, num_shards: int | None) -> Shard | None:
    if shard_id is None and num_shards in (None, 1):
        return None if num_shards is None else (0, 1)
    given: Any = shard_id, num_shards
    if not all(hasattr(each, "__index__") for each in given) or not 0 <= given[0] < given[1]:
        raise ValueError(f"Give shard_id and num_shards as whole numbers, the first below the second: not {given}.")
    # NumPy's integers would make a state that `torch.load` refuses.
    return operator.index(given[0]), operator.index(given[1])


def common_spec(spec: Mapping[str, Any], shard: Shard) -> dict[str, Any]:
    """The spec as all ranks store it: without a shard, and with one order of the samples on any server."""
    common = copy.deepcopy(dict(spec))
    for reader in readers_of(common):
        args = reader.setdefault("args", {})
        args.pop("shard_id", None)
        args.pop("num_shards", None)
        # Ranks often have a seed each. With one order for all, any rank's state tells what the others have taken.
        if shard[1] > 1 and args.get("seed", -1) == -1:
            args["seed"] = 0
    if common.get("seed") in (None, -1):
        common["seed"] = 0
    return common


def order_seed(spec: Mapping[str, Any]) -> int:
    """Of a stored spec: the seed that orders its samples."""
    own = readers_of(spec)[0].get("args", {}).get("seed", -1)
    return int(own if own >= 0 else spec["seed"])


def digest_of(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


def reading_digest(spec: Mapping[str, Any], *, in_any_order: bool = False) -> str:
    """The same for pipelines that read the same samples, whatever their seeds."""
    own = ("seed", "shard_id", "num_shards")

    def form_of(value: Any) -> Any:
        return sorted(map(json.dumps, value)) if in_any_order and isinstance(value, list) else value

    arguments = (node.get("args", {}) for node in readers_of(spec))
    return digest_of([{key: form_of(value) for key, value in each.items() if key not in own} for each in arguments])
