"""Reads one epoch of a pipeline with readers, as a Ray task for each shard."""

import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
import ray
from ray.data import Datasource, ReadTask
from ray.data.block import BlockMetadata

from .. import _calls
from .._base_client import Urls
from .._calls import Json
from .._errors import HeadraceError
from .._loader import Loader
from .._sharding import readers_of, shard_in
from ..pipeline import PipelineLike, named_spec, spec_of
from ._worker import OnSkip, client_for, columns_of, key_column_of, log_skip

#: The most tasks for each file whose samples are not counted, since a task first passes over those before its own.
_TASKS_A_FILE = 8


def _check(spec: Mapping[str, Any], key_column: str) -> None:
    if not readers_of(spec):
        raise ValueError("This pipeline has no reader. Give it rows with `map_batches` and `Preprocess`.")
    if (shard_in(spec) or (0, 1))[1] > 1:
        raise ValueError("Ray's tasks divide the samples, so the reader must have no `shard_id` or `num_shards`.")
    if any(output["name"] == key_column for output in spec["outputs"]):
        raise ValueError(f"The pipeline has an output named {key_column!r}. Choose another `key_column`.")


def _survey(pipeline: str | Mapping[str, Any], url: Urls, token: str | None) -> Json:
    """The pipeline's view, with what its reader finds. It needs no GPU, and stores nothing."""
    client = client_for(url, token)
    if isinstance(pipeline, str):
        client.build(pipeline)
        return client.get(pipeline)
    nodes = [{key: value for key, value in node.items() if key != "device"} for node in pipeline["nodes"]]
    return client._perform(_calls.rehearsed(named_spec({**pipeline, "nodes": nodes, "device": "cpu"})))


class ReaderDatasource(Datasource):  # type: ignore[misc, unused-ignore]
    """For `ray.data.read_datasource`: a row for each sample that a pipeline's readers give in one epoch.

    Args:
        pipeline: A `Pipeline`, a spec, or the name of a stored pipeline.
        epoch: It decides the order of a shuffling reader, and the random results.
        key_column: The column that tells where each sample came from.
        on_skip: Is called in the worker with each sample that `on_error="skip"` leaves out. By default that is logged.
        url, token: As for `Client`, in the worker.
    """

    def __init__(
        self,
        pipeline: PipelineLike,
        *,
        epoch: int = 0,
        key_column: str = "key",
        on_skip: OnSkip = log_skip,
        url: Urls = None,
        token: str | None = None,
    ) -> None:
        super().__init__()
        source = pipeline if isinstance(pipeline, str) else spec_of(pipeline)
        if not isinstance(source, str):
            _check(source, key_column)
        # In a task, since the driver's node may have neither the files nor a server.
        view = ray.get(ray.remote(_survey).remote(source, url, token))
        _check(view, key_column)
        self._pipeline = f"{view['name']}@{view['revision']}" if isinstance(source, str) else source
        self._epoch, self._key_column, self._on_skip = epoch, key_column, on_skip
        self._url, self._token = url, token
        found = view["dataset"]
        self._listing = found["listing"]
        batches = math.ceil(found["samples"] / view["batch_size"]) if "samples" in found else None
        self._most_tasks: int = max(1, found["files"] * _TASKS_A_FILE if batches is None else batches)

    def get_name(self) -> str:
        return "Headrace"

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, parallelism: int, *_: Any, **__: Any) -> list[ReadTask]:
        count = min(parallelism, self._most_tasks)
        unknown = BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None)
        return [ReadTask(functools.partial(self._read, shard, count), unknown) for shard in range(count)]

    def _read(self, shard: int, shards: int) -> Iterator[pa.Table]:
        client = client_for(self._url, self._token)
        with Loader(self._pipeline, server=client, shard_id=shard, num_shards=shards, last_batch="partial") as loader:
            loader._route.listing, loader._route.query["epochs"] = self._listing, 1
            loader.set_epoch(self._epoch)
            is_empty = True
            for batch in loader:
                is_empty = False
                self._require_listing(batch.listing)
                for error in batch.errors:
                    self._on_skip({self._key_column: error.key}, error)
                if batch:
                    keys = key_column_of(batch.sample_keys)
                    yield pa.table({self._key_column: keys} | columns_of(batch, loader._view))
            if is_empty:
                self._require_listing(client.index(loader.name, listing=self._listing)["listing"])

    def _require_listing(self, listing: str | None) -> None:
        """Shards of different lists would lose some samples and repeat others."""
        if listing != self._listing:
            detail = (
                "This node lists other files than the datasource found when it was made. "
                "Every node needs the same files, and none may be added or removed while they are read."
            )
            raise HeadraceError({"code": "files_changed", "detail": detail})
