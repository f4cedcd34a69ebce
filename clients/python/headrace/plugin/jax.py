"""DALI's plug-in for JAX. Batches come through host memory, and JAX uploads them."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from ..pipeline import device_id_of, pipeline_def
from .base_iterator import BaseIterator, LastBatchPolicy, Pipelines

__all__ = ["DALIGenericIterator", "LastBatchPolicy", "data_iterator"]


class DALIGenericIterator(BaseIterator):
    """Gives one dict, whose outputs are named by `output_map`.

    With `sharding`, each is one array over the batches of all devices. Otherwise several pipelines give a leading axis
    with an entry for each, as `pmap` takes it. Further options are those of `headrace.Loader`.
    """

    def __init__(
        self,
        pipelines: Pipelines,
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
        sharding: Any = None,
        **options: Any,
    ) -> None:
        if last_batch_policy is LastBatchPolicy.PARTIAL:
            raise ValueError("JAX compiles for each shape, so its iterator takes FILL or DROP, and not PARTIAL.")
        super().__init__(
            pipelines,
            output_map,
            size=size,
            reader_name=reader_name,
            auto_reset=auto_reset,
            fill_last_batch=None,
            last_batch_padded=last_batch_padded,
            last_batch_policy=last_batch_policy,
            options=options,
        )
        self._sharding, local = sharding, jax.local_devices()
        # A script for several GPUs also runs where there is one device.
        self._devices = [local[(device_id_of(pipeline) or 0) % len(local)] for pipeline in self._pipes]

    def __next__(self) -> dict[str, Any]:
        batches = super().__next__()
        return {name: self._on_devices([batch[name] for batch in batches]) for name in batches[0]}

    def _on_devices(self, parts: list[Any]) -> Any:
        if self._sharding is not None:
            return jax.make_array_from_process_local_data(self._sharding, np.concatenate(parts))
        if len(parts) == 1:
            return jax.device_put(parts[0], self._devices[0])
        if len(set(self._devices)) < len(parts):
            return jax.device_put(np.stack(parts), self._devices[0])
        mesh = jax.sharding.Mesh(np.array(self._devices), ("pipelines",))
        return jax.device_put(
            np.stack(parts), jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("pipelines"))
        )


def data_iterator(
    pipeline_fn: Callable[..., Any] | None = None,
    output_map: Sequence[str] = (),
    *more: Any,
    sharding: Any = None,
    devices: Sequence[Any] | None = None,
    **options: Any,
) -> Any:
    """Makes a function that returns nodes return a `DALIGenericIterator`, whose arguments these are.

    With `sharding` or `devices`, the call's `batch_size` is that of all devices together. Each local one then gets a
    pipeline, and the function takes its `shard_id` and `num_shards`.
    """
    if sharding is not None and devices is not None:
        raise ValueError("Give `sharding` or `devices`, and not both.")

    def decorate(function: Callable[..., Any]) -> Callable[..., DALIGenericIterator]:
        @functools.wraps(function)
        def iterator(*args: Any, checkpoints: Sequence[bytes] | None = None, **given: Any) -> DALIGenericIterator:
            shards: list[dict[str, Any]] = [{}]
            if sharding is not None or devices is not None:
                everywhere, local = list(devices or jax.devices()), jax.local_devices()
                size, rest = divmod(given["batch_size"], len(everywhere))
                if rest:
                    raise ValueError(
                        f"batch_size {given['batch_size']} does not divide among {len(everywhere)} devices."
                    )
                common = {"batch_size": size, "num_shards": len(everywhere)}
                shards = [
                    {**common, "shard_id": shard_id, "device_id": local.index(device)}
                    for shard_id, device in enumerate(everywhere)
                    if device in local
                ]
            if checkpoints and len(checkpoints) != len(shards):
                raise ValueError(f"There are {len(checkpoints)} checkpoints for {len(shards)} pipelines.")
            saved = [{"checkpoint": each} for each in checkpoints] if checkpoints else [{}] * len(shards)
            pipelines = [pipeline_def(function)(*args, **given | a | b) for a, b in zip(shards, saved, strict=True)]
            return DALIGenericIterator(pipelines, output_map, *more, sharding=sharding, **options)  # type: ignore[misc]

        return iterator

    return decorate(pipeline_fn) if pipeline_fn else decorate
