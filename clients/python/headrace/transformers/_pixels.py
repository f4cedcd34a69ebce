"""What the stand-ins for images and clips have in common."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from transformers.image_utils import ChannelDimension, infer_channel_dimension_format
from transformers.utils import is_torchvision_greater_or_equal

from ..torch import Device
from ._base import StandIn
from ._service import Unsupported

#: The arguments that are no settings of a pipeline.
OF_THE_CALL = ("return_tensors", "input_data_format", "device", "disable_grouping", "video_metadata")
HAS_LANCZOS = is_torchvision_greater_or_equal("0.27")
#: Of the image or frame that shows in which form the library returns its outputs.
EXAMPLE_SIDE = 96


def channels_last(pixels: Any, given_format: str | None) -> Any:
    """Of one image, or of a clip's frames."""
    if pixels.ndim < 3 or pixels.dtype not in (np.uint8, torch.uint8):
        raise Unsupported("Its pixels are not RGB in uint8.")
    if (given_format or infer_channel_dimension_format(pixels)) == ChannelDimension.FIRST:
        pixels = pixels.movedim(-3, -1).contiguous() if torch.is_tensor(pixels) else np.moveaxis(pixels, -3, -1)
    if pixels.shape[-1] != 3:
        raise Unsupported("Its pixels are not RGB in uint8.")
    return pixels


def device_of(sample: Any, given: Device) -> Device:
    return sample.device if given is None and torch.is_tensor(sample) and sample.is_cuda else given


class Pixels(StandIn):
    def _config(self, given: Mapping[str, Any]) -> dict[str, Any]:
        settings = self._settings() | {key: value for key, value in given.items() if key not in OF_THE_CALL}
        standard = self._standardize_kwargs(**settings)
        return {key: value for key, value in standard.items() if value is not None or key in settings}
