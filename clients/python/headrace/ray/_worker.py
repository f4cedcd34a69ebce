"""What a Ray worker needs for either kind of pipeline: its server, and outputs as Ray's columns."""

import functools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from ray.data.extensions import ArrowTensorArray, ArrowVariableShapedTensorArray

from .._base_client import Urls
from .._batch import Batch, SampleError
from .._client import Client
from .._errors import log

#: Gets a row that was left out, and the reason.
OnSkip: TypeAlias = Callable[[dict[str, Any], SampleError], object]

_TO_ESCAPE = re.compile(r"[\udc80-\udcff]|\\(?=x)")


@functools.cache
def _client(url: Urls, token: str | None, gpus: str | None) -> Client:
    return Client(url, token=token)


def client_for(url: Urls, token: str | None) -> Client:
    """Tasks share their process's client, unless Ray has given them different GPUs."""
    hashable = url if isinstance(url, str | None) else tuple(url)
    return _client(hashable, token, os.environ.get("CUDA_VISIBLE_DEVICES"))


def log_skip(row: Mapping[str, Any], error: SampleError) -> None:
    subject = "A row" if error.key is None else repr(error.key)
    log.warning("%s was skipped: %s (%s)", subject, error.detail, error.code)


def key_column_of(keys: Sequence[str]) -> pa.Array:
    """Arrow's text is UTF-8. Any other byte of a name, and a backslash before an x, is escaped as in shards' keys."""
    return pa.array([_TO_ESCAPE.sub(lambda unit: f"\\x{ord(unit[0]) & 0xFF:x}", key) for key in keys], pa.string())


def _column(samples: Any, *, is_file: bool) -> pa.Array:
    if isinstance(samples[0], str):
        return pa.array(samples, pa.string())
    if is_file:
        return pa.array([sample.tobytes() for sample in samples], pa.binary())
    if samples[0].ndim == 0:
        return pa.array(np.asarray(samples))
    # Left to itself, Ray would give a ragged output a fixed shape in each block whose samples happen to agree.
    return (ArrowVariableShapedTensorArray if isinstance(samples, list) else ArrowTensorArray).from_numpy(samples)


def columns_of(batch: Batch, view: Mapping[str, Any]) -> dict[str, pa.Array]:
    """A row for each sample, whatever the form of an output."""
    encoders = {node["id"] for node in view["nodes"] if node["op"].startswith("encoders.")}
    columns = {}
    for output in view["outputs"]:
        name = output["name"]
        samples: Sequence[Any] = batch[name]
        if output.get("concat"):
            samples = np.split(batch[name], np.cumsum(batch[f"{name}.counts"])[:-1])
        columns[name] = _column(samples, is_file=output["from"].partition(":")[0] in encoders)
    return columns
