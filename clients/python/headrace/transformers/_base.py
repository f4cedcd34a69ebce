"""What the stand-ins for images, clips and sounds have in common."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from transformers import BaseVideoProcessor, SequenceFeatureExtractor

from .._batch import Batch
from .._collate import Forms
from .._errors import HeadraceError
from ..torch import Device
from ._service import BATCH_SIZE, Service, Unsupported

if TYPE_CHECKING:
    #: Each mixin stands before a class of the library, whose methods it calls.
    _Library = Any
else:
    _Library = object

ENCODED = (bytes, bytearray, memoryview)


@functools.cache
def _names_read_by(kind: Any) -> set[str]:
    names = {*inspect.signature(kind).parameters, *dir(kind)}
    if issubclass(kind, SequenceFeatureExtractor):
        return {*names, "padding_side", "return_attention_mask", "feature_extractor_type"}
    class_field = "video_processor_type" if issubclass(kind, BaseVideoProcessor) else "image_processor_type"
    return {*names, *kind.valid_kwargs.__annotations__, class_field}


class StandIn(_Library):  # type: ignore[misc]
    """Its state lies in its class, since the library saves and compares an object's attributes."""

    _service: ClassVar[Service]
    _original: ClassVar[type]
    _mixin: ClassVar[type]

    def __reduce__(self) -> tuple[Any, ...]:
        return standing_in, (recast(self, self._original), self._mixin, self._service)

    def _check(self) -> None:
        """Raises unless the server takes the object's own settings."""
        if not self._original.__module__.startswith("transformers."):
            raise TypeError(
                f"{self._original.__name__} is from {self._original.__module__}, and not from transformers."
            )
        pipeline = self._service.imported(self._config({}), {**self._query(), "takes": "files"}).pipeline
        if isinstance(pipeline, HeadraceError):
            raise pipeline

    def _query(self) -> dict[str, Any]:
        return {}

    def _config(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {**self._settings(), **given}

    def _settings(self) -> dict[str, Any]:
        """An object keeps all of a config file, which may also be that of the model's other processors."""
        return {key: value for key, value in self.to_dict().items() if key in _names_read_by(self._original)}

    def _run(
        self,
        config: Mapping[str, Any],
        samples: Sequence[Any],
        device: Device,
        example: Callable[[Any], Mapping[str, Any]],
        variant: object,
    ) -> tuple[Batch, Forms]:
        """Also gives the forms of what `example` gets from the library's own object, once for each `variant`."""
        if not 0 < len(samples) <= BATCH_SIZE:
            raise Unsupported(f"It has no samples, or over {BATCH_SIZE}.")
        takes = "files" if isinstance(samples[0], bytes) else "arrays"
        imported = self._service.imported(config, {**self._query(), "takes": takes})
        if isinstance(imported.pipeline, HeadraceError):
            raise Unsupported(imported.pipeline.detail)
        if variant not in imported.forms:
            imported.forms[variant] = Forms(example(recast(self, self._original)))
        forms = imported.forms[variant]
        if lacking := forms.by_name.keys() - {output["name"] for output in imported.pipeline.spec["outputs"]}:
            raise Unsupported(f"The pipeline lacks {sorted(lacking)}.")
        return self._service.run(imported.pipeline, samples, device), forms


def file_at(item: object) -> bytes | None:
    """Text that names no file may be a URL, or base64."""
    if isinstance(item, ENCODED):
        return bytes(item)
    is_path = isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.isfile(item))  # noqa: PTH113
    return Path(item).read_bytes() if is_path else None  # type: ignore[arg-type]


def recast(part: Any, kind: type) -> Any:
    made: Any = object.__new__(kind)
    vars(made).update(vars(part))
    return made


def standing_in(part: Any, mixin: type, service: Service) -> Any:
    """Of a subclass with the same name, since the library checks an object's type, and saves that name."""
    original = getattr(part, "_original", type(part))
    fields = {"_service": service, "_original": original, "_mixin": mixin, "__module__": original.__module__}
    return recast(part, type(original.__name__, (mixin, original), fields))
