"""The pipelines that a stand-in keeps on its server, one for each combination of settings."""

from __future__ import annotations

import json
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from transformers.image_utils import SizeDict

from .._base_client import Options, Urls
from .._batch import Batch
from .._collate import Forms
from .._errors import HeadraceError, log
from .._spec import plain
from ..pipeline import Pipeline, named_spec
from ..torch import Client, Device

#: Each combination of settings is a pipeline on the server. Beyond this many, the least recently used is deleted.
_KEPT_PIPELINES = 32
_MOST_WARNINGS = 100
#: The samples of a call are padded together, so one pipeline must take them all.
BATCH_SIZE = 4096


class Unsupported(Exception):
    """Headrace has no pipeline for a call, which the library then handles."""


def _as_json(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    return dict(value) if isinstance(value, SizeDict) else plain(value)


@dataclass
class _Import:
    """What one combination of settings became."""

    pipeline: Pipeline | HeadraceError
    #: Of the outputs, by what else in a call bears on them.
    forms: dict[object, Forms] = field(default_factory=dict)


class Service:
    """The clients and pipelines of one stand-in and its parts. Threads may share it."""

    def __init__(self, url: Urls, device: Device, options: Options) -> None:
        self._url, self._device, self._options = url, device, options
        self._clients: dict[Device, Client] = {}
        self._imports: OrderedDict[str, _Import] = OrderedDict()
        self._warned: set[str] = set()
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Service, (self._url, self._device, self._options)

    def __deepcopy__(self, _: object) -> Service:
        """A processor copies its parts whenever it is printed or saved."""
        return self

    def client(self, device: Device = None) -> Client:
        device = self._device if device is None else device
        with self._lock:
            if device not in self._clients:
                self._clients[device] = Client(self._url, device=device, **self._options)
            return self._clients[device]

    def imported(self, config: Mapping[str, Any], query: Mapping[str, Any]) -> _Import:
        try:
            key = json.dumps([config, query], default=_as_json, sort_keys=True)
        except TypeError:
            raise Unsupported("It has an argument that is no setting.") from None
        with self._lock:
            if key not in self._imports:
                self._imports[key] = _Import(self._pipeline(*json.loads(key)))
            self._imports.move_to_end(key)
            if len(self._imports) > _KEPT_PIPELINES:
                self._delete(self._imports.popitem(last=False)[1].pipeline)
            return self._imports[key]

    def _pipeline(self, config: Mapping[str, Any], query: Mapping[str, Any]) -> Pipeline | HeadraceError:
        try:
            pipeline = Pipeline._imported(self.client(), config, {**query, "batch_size": BATCH_SIZE}, "transformers")
        except HeadraceError as error:
            if error.code != "invalid_spec":
                raise
            return error
        # A file stands for the Pillow image that was opened from it, which is not turned upright.
        for node in pipeline.spec["nodes"]:
            if node["op"] == "decoders.image":
                node["args"] = node.get("args", {}) | {"adjust_orientation": False}
        return pipeline

    def _delete(self, pipeline: Pipeline | HeadraceError) -> None:
        """Another process that still uses it stores it again."""
        if isinstance(pipeline, Pipeline):
            with suppress(HeadraceError):
                self.client().delete(named_spec(pipeline)["name"])

    def run(self, pipeline: Pipeline | Mapping[str, Any], samples: Sequence[Any], device: Device) -> Batch:
        try:
            return self.client(device).run(pipeline, samples)
        except HeadraceError as error:
            # Servers answer this error, which the library raises too, as the fault of the request.
            if error.code == "bad_samples":
                raise ValueError(error.detail) from error
            raise

    def warn(self, part: object, reason: Unsupported) -> None:
        message = f"A call of {type(part).__name__} ran in transformers, and not in Headrace. {reason}"
        if message not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(message)
            log.warning("%s", message)
