"""The stand-ins for image processors."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

from .._collate import by_prompt
from ._base import file_at
from ._pixels import EXAMPLE_SIDE, HAS_LANCZOS, Pixels, channels_last, device_of
from ._service import Unsupported

_ORIENTATION = 0x0112


def _unread_file(image: Any) -> bytes | None:
    """The file behind a Pillow image that has only been opened, and whose pixels the server decodes alike."""
    is_unread = getattr(image, "fp", None) and image.tile and not image.decoderconfig
    if not is_unread or image.format not in ("JPEG", "PNG") or image.mode != "RGB" or getattr(image, "is_animated", 0):
        return None
    image.fp.seek(0)
    file: bytes = image.fp.read()
    return file


def _has_several_in_a_prompt(images: Any) -> bool:
    return isinstance(images, list | tuple) and any(isinstance(each, list | tuple) and len(each) > 1 for each in images)


class Images(Pixels):
    def _query(self) -> dict[str, Any]:
        return {"modality": "image", "backend": getattr(self, "backend", "pil"), "lanczos": HAS_LANCZOS}

    def _settings(self) -> dict[str, Any]:
        """Janus and DeepSeek-VL chose a colour when they were made, which their other settings no longer tell."""
        has_colour = self._original.__name__.startswith(("Janus", "DeepseekVL"))
        return super()._settings() | ({"padding_color": self.background_color} if has_colour else {})

    def fetch_images(self, images: Any) -> Any:
        """A file becomes a Pillow image that is only opened. Processors take that, and the server decodes it."""
        if isinstance(images, list | tuple):
            return [self.fetch_images(each) for each in images]
        if (file := file_at(images)) is None:
            return super().fetch_images(images)
        image: Image.Image = Image.open(io.BytesIO(file))
        # Of the library's two backends, only this one turns a file upright.
        if self._query().get("backend") == "pil" and image.getexif().get(_ORIENTATION, 1) != 1:
            image = ImageOps.exif_transpose(image)
        return image if image.mode == "RGB" else image.convert("RGB")

    def preprocess(self, images: Any, *args: Any, **given: Any) -> Any:
        images = self.fetch_images(images)
        try:
            if any(each is not None for each in args):
                raise Unsupported("It has annotations or segmentation maps.")
            return self._on_server(images, given)
        except Unsupported as reason:
            self._service.warn(self, reason)
        return super().preprocess(images, *args, **given)

    def _on_server(self, images: Any, given: Mapping[str, Any]) -> Any:
        config, structure = self._config(given), self._prepare_images_structure(images)
        is_by_prompt = len(structure) > 0 and isinstance(structure[0], list | tuple)
        flat = [image for prompt in structure for image in prompt] if is_by_prompt else structure
        if is_by_prompt:
            config["return_row_col_info"] = True
        if self._original.__name__.startswith("LlavaOnevision") and _has_several_in_a_prompt(images):
            raise Unsupported("This class pads the images of a prompt that has several, and does not tile them.")
        samples: list[Any] = [_unread_file(image) for image in flat]
        if None in samples:
            samples = [self._pixels_of(image, config, given.get("input_data_format")) for image in flat]
        device = device_of(flat[0] if flat else None, given.get("device"))

        def example(library: Any) -> Any:
            settings = {key: value for key, value in given.items() if key not in ("input_data_format", "device")}
            return library(Image.new("RGB", (EXAMPLE_SIDE, EXAMPLE_SIDE)), **settings)

        variant = given.get("return_tensors"), given.get("return_row_col_info")
        batch, forms = self._run(config, samples, device, example, variant)
        if is_by_prompt:
            return forms.given_to(by_prompt(batch, [len(prompt) for prompt in structure], config["do_pad"]))
        return forms.given_to(batch)

    def _pixels_of(self, image: Any, config: Mapping[str, Any], given_format: str | None) -> Any:
        if not isinstance(image, Image.Image):
            return channels_last(image, given_format)
        if image.mode != "RGB" and not config.get("do_convert_rgb"):
            raise Unsupported("Its pixels are not RGB in uint8.")
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


class TimmImages(Images):
    def _query(self) -> dict[str, Any]:
        return {"backend": "pil"}

    def _config(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"pretrained_cfg": self.data_config}

    def _on_server(self, images: Any, given: Mapping[str, Any]) -> Any:
        if torch.is_tensor(images):
            raise Unsupported("timm resizes a tensor with other arithmetic.")
        return super()._on_server(images, {"return_tensors": "pt", **given})
