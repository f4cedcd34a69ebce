"""Stand-ins for the processors of `transformers`, which have a Headrace server do their work."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, TypeVar

from transformers import BaseImageProcessor, BaseVideoProcessor, ProcessorMixin, SequenceFeatureExtractor

from .._base_client import Options, Urls
from .._errors import HeadraceError, log
from ..torch import Device
from ._base import StandIn, standing_in
from ._images import Images, TimmImages
from ._service import Service
from ._sounds import Sounds
from ._videos import Videos, named_clips

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["stand_in"]

T = TypeVar("T")

_PARTS = ("image_processor", "video_processor", "feature_extractor")


class _Processor(StandIn):
    def prepare_inputs_layout(self, *args: Any, **given: Any) -> Any:
        if "videos" in given and isinstance(getattr(self, "video_processor", None), Videos):
            given["videos"] = named_clips(given["videos"])
        return super().prepare_inputs_layout(*args, **given)


def _mixin_for(part: object) -> type:
    if type(part).__name__ == "TimmWrapperImageProcessor":
        return TimmImages
    kinds = {BaseVideoProcessor: Videos, BaseImageProcessor: Images, SequenceFeatureExtractor: Sounds}
    for kind, mixin in (kinds | {ProcessorMixin: _Processor}).items():
        if isinstance(part, kind):
            return mixin
    raise TypeError(
        f"Give a processor, an image or video processor, or a feature extractor, not {type(part).__name__}."
    )


def stand_in(processor: T, url: Urls = None, *, device: Device = "cpu", **options: Unpack[Options]) -> T:
    """A copy of a processor whose images, clips and sounds a Headrace server prepares.

    A part whose class or settings the server lacks stays the library's, with a warning. If that leaves the server
    nothing to do, it raises `HeadraceError`.

    Args:
        processor: What `AutoProcessor` gives, or its `image_processor`, `video_processor` or `feature_extractor`.
        url: As for `Client`, like the other options.
        device: Where the tensors arrive, unless a call names a `device`.
    """
    service = Service(url, device, options)

    def checked(part: Any) -> Any:
        made = standing_in(copy.deepcopy(part), _mixin_for(part), service)
        made._check()
        return made

    if not isinstance(processor, ProcessorMixin):
        result: T = checked(processor)
        return result
    result = standing_in(processor, _mixin_for(processor), service)
    parts = {name: part for name, part in vars(processor).items() if name in _PARTS and part}
    refusals: dict[str, HeadraceError | TypeError] = {}
    for name, part in parts.items():
        try:
            vars(result)[name] = checked(part)
        except (HeadraceError, TypeError) as error:
            if isinstance(error, HeadraceError) and error.code != "invalid_spec":
                raise
            refusals[name] = error
    if len(refusals) == len(parts):
        raise next(iter(refusals.values()), TypeError(f"{type(processor).__name__} has no part for images or sound."))
    for name, refusal in refusals.items():
        log.warning("The %s runs in transformers, and not in Headrace. %s", name, refusal)
    return result
