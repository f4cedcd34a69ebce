"""Stand-ins for the processors of `transformers`, which have a Headrace server do their work."""

from __future__ import annotations

import copy
import functools
import inspect
import io
import json
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import httpx
import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import BaseImageProcessor, BaseVideoProcessor, ProcessorMixin, SequenceFeatureExtractor
from transformers.image_utils import ChannelDimension, SizeDict, infer_channel_dimension_format
from transformers.utils import is_torchvision_greater_or_equal
from transformers.video_utils import VideoMetadata, make_batched_videos

from ._batch import Batch
from ._client import Options, Urls
from ._collate import Forms, by_prompt
from ._errors import HeadraceError, log
from ._spec import plain
from .pipeline import Pipeline, named_spec
from .torch import Client, Device

if TYPE_CHECKING:
    from typing_extensions import Unpack

    #: Each mixin stands before a class of the library, whose methods it calls.
    _Library = Any
else:
    _Library = object

__all__ = ["stand_in"]

T = TypeVar("T")

_PARTS = ("image_processor", "video_processor", "feature_extractor")
#: Each combination of settings is a pipeline on the server. Beyond this many, the least recently used is deleted.
_KEPT_PIPELINES = 32
_MOST_WARNINGS = 100
#: The samples of a call are padded together, so one pipeline must take them all.
_BATCH_SIZE = 4096
_ENCODED = (bytes, bytearray, memoryview)
#: The arguments that are no settings of a pipeline.
_OF_THE_CALL = ("return_tensors", "input_data_format", "device", "disable_grouping", "video_metadata")
_HAS_LANCZOS = is_torchvision_greater_or_equal("0.27")
_ORIENTATION = 0x0112
#: Of the image or frame that shows in which form the library returns its outputs.
_EXAMPLE_SIDE = 96


class _Unsupported(Exception):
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


class _Service:
    """The clients and pipelines of one stand-in and its parts. Threads may share it."""

    def __init__(self, url: Urls, device: Device, options: Options) -> None:
        self._url, self._device, self._options = url, device, options
        self._clients: dict[Device, Client] = {}
        self._imports: OrderedDict[str, _Import] = OrderedDict()
        self._warned: set[str] = set()
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Service, (self._url, self._device, self._options)

    def __deepcopy__(self, _: object) -> _Service:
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
            raise _Unsupported("It has an argument that is no setting.") from None
        with self._lock:
            if key not in self._imports:
                self._imports[key] = _Import(self._pipeline(*json.loads(key)))
            self._imports.move_to_end(key)
            if len(self._imports) > _KEPT_PIPELINES:
                self._delete(self._imports.popitem(last=False)[1].pipeline)
            return self._imports[key]

    def _pipeline(self, config: Mapping[str, Any], query: Mapping[str, Any]) -> Pipeline | HeadraceError:
        try:
            pipeline = Pipeline._imported(self.client(), config, {**query, "batch_size": _BATCH_SIZE}, "transformers")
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

    def warn(self, part: object, reason: _Unsupported) -> None:
        message = f"A call of {type(part).__name__} ran in transformers, and not in Headrace. {reason}"
        if message not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(message)
            log.warning("%s", message)


@functools.cache
def _names_read_by(kind: Any) -> set[str]:
    names = {*inspect.signature(kind).parameters, *dir(kind)}
    if issubclass(kind, SequenceFeatureExtractor):
        return {*names, "padding_side", "return_attention_mask", "feature_extractor_type"}
    class_field = "video_processor_type" if issubclass(kind, BaseVideoProcessor) else "image_processor_type"
    return {*names, *kind.valid_kwargs.__annotations__, class_field}


class _StandIn(_Library):  # type: ignore[misc]
    """Its state lies in its class, since the library saves and compares an object's attributes."""

    _service: ClassVar[_Service]
    _original: ClassVar[type]

    def __reduce__(self) -> tuple[Any, ...]:
        return _standing_in, (_recast(self, self._original), self._service)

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
        if not 0 < len(samples) <= _BATCH_SIZE:
            raise _Unsupported(f"It has no samples, or over {_BATCH_SIZE}.")
        takes = "files" if isinstance(samples[0], bytes) else "arrays"
        imported = self._service.imported(config, {**self._query(), "takes": takes})
        if isinstance(imported.pipeline, HeadraceError):
            raise _Unsupported(imported.pipeline.detail)
        if variant not in imported.forms:
            imported.forms[variant] = Forms(example(_recast(self, self._original)))
        forms = imported.forms[variant]
        if lacking := forms.by_name.keys() - {output["name"] for output in imported.pipeline.spec["outputs"]}:
            raise _Unsupported(f"The pipeline lacks {sorted(lacking)}.")
        return self._service.run(imported.pipeline, samples, device), forms


def _file_at(item: object) -> bytes | None:
    """Text that names no file may be a URL, or base64."""
    if isinstance(item, _ENCODED):
        return bytes(item)
    is_path = isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.isfile(item))  # noqa: PTH113
    return Path(item).read_bytes() if is_path else None  # type: ignore[arg-type]


def _unread_file(image: Any) -> bytes | None:
    """The file behind a Pillow image that has only been opened, and whose pixels the server decodes alike."""
    is_unread = getattr(image, "fp", None) and image.tile and not image.decoderconfig
    if not is_unread or image.format not in ("JPEG", "PNG") or image.mode != "RGB" or getattr(image, "is_animated", 0):
        return None
    image.fp.seek(0)
    file: bytes = image.fp.read()
    return file


def _channels_last(pixels: Any, given_format: str | None) -> Any:
    """Of one image, or of a clip's frames."""
    if pixels.ndim < 3 or pixels.dtype not in (np.uint8, torch.uint8):
        raise _Unsupported("Its pixels are not RGB in uint8.")
    if (given_format or infer_channel_dimension_format(pixels)) == ChannelDimension.FIRST:
        pixels = pixels.movedim(-3, -1).contiguous() if torch.is_tensor(pixels) else np.moveaxis(pixels, -3, -1)
    if pixels.shape[-1] != 3:
        raise _Unsupported("Its pixels are not RGB in uint8.")
    return pixels


def _device_of(sample: Any, given: Device) -> Device:
    return sample.device if given is None and torch.is_tensor(sample) and sample.is_cuda else given


class _Pixels(_StandIn):
    def _config(self, given: Mapping[str, Any]) -> dict[str, Any]:
        settings = self._settings() | {key: value for key, value in given.items() if key not in _OF_THE_CALL}
        standard = self._standardize_kwargs(**settings)
        return {key: value for key, value in standard.items() if value is not None or key in settings}


def _has_several_in_a_prompt(images: Any) -> bool:
    return isinstance(images, list | tuple) and any(isinstance(each, list | tuple) and len(each) > 1 for each in images)


class _Images(_Pixels):
    def _query(self) -> dict[str, Any]:
        return {"modality": "image", "backend": getattr(self, "backend", "pil"), "lanczos": _HAS_LANCZOS}

    def _settings(self) -> dict[str, Any]:
        """Janus and DeepSeek-VL chose a colour when they were made, which their other settings no longer tell."""
        has_colour = self._original.__name__.startswith(("Janus", "DeepseekVL"))
        return super()._settings() | ({"padding_color": self.background_color} if has_colour else {})

    def fetch_images(self, images: Any) -> Any:
        """A file becomes a Pillow image that is only opened. Processors take that, and the server decodes it."""
        if isinstance(images, list | tuple):
            return [self.fetch_images(each) for each in images]
        if (file := _file_at(images)) is None:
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
                raise _Unsupported("It has annotations or segmentation maps.")
            return self._on_server(images, given)
        except _Unsupported as reason:
            self._service.warn(self, reason)
        return super().preprocess(images, *args, **given)

    def _on_server(self, images: Any, given: Mapping[str, Any]) -> Any:
        config, structure = self._config(given), self._prepare_images_structure(images)
        is_by_prompt = len(structure) > 0 and isinstance(structure[0], list | tuple)
        flat = [image for prompt in structure for image in prompt] if is_by_prompt else structure
        if is_by_prompt:
            config["return_row_col_info"] = True
        if self._original.__name__.startswith("LlavaOnevision") and _has_several_in_a_prompt(images):
            raise _Unsupported("This class pads the images of a prompt that has several, and does not tile them.")
        samples: list[Any] = [_unread_file(image) for image in flat]
        if None in samples:
            samples = [self._pixels_of(image, config, given.get("input_data_format")) for image in flat]
        device = _device_of(flat[0] if flat else None, given.get("device"))

        def example(library: Any) -> Any:
            settings = {key: value for key, value in given.items() if key not in ("input_data_format", "device")}
            return library(Image.new("RGB", (_EXAMPLE_SIDE, _EXAMPLE_SIDE)), **settings)

        variant = given.get("return_tensors"), given.get("return_row_col_info")
        batch, forms = self._run(config, samples, device, example, variant)
        if is_by_prompt:
            return forms.given_to(by_prompt(batch, [len(prompt) for prompt in structure], config["do_pad"]))
        return forms.given_to(batch)

    def _pixels_of(self, image: Any, config: Mapping[str, Any], given_format: str | None) -> Any:
        if not isinstance(image, Image.Image):
            return _channels_last(image, given_format)
        if image.mode != "RGB" and not config.get("do_convert_rgb"):
            raise _Unsupported("Its pixels are not RGB in uint8.")
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


class _TimmImages(_Images):
    def _query(self) -> dict[str, Any]:
        return {"backend": "pil"}

    def _config(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"pretrained_cfg": self.data_config}

    def _on_server(self, images: Any, given: Mapping[str, Any]) -> Any:
        if torch.is_tensor(images):
            raise _Unsupported("timm resizes a tensor with other arithmetic.")
        return super()._on_server(images, {"return_tensors": "pt", **given})


class _Clip(str):
    """A file's bytes, in the form that processors take for the name of a clip."""

    file: bytes


def _named_clips(videos: Any) -> Any:
    if isinstance(videos, list | tuple):
        return [_named_clips(each) for each in videos]
    if not isinstance(videos, _ENCODED):
        return os.fspath(videos) if isinstance(videos, os.PathLike) else videos
    clip = _Clip(f"<a clip of {len(videos)} bytes>")
    clip.file = bytes(videos)
    return clip


def _file_of_clip(name: str) -> bytes:
    if name.startswith(("http://", "https://")):
        return httpx.get(name, follow_redirects=True).raise_for_status().content
    return name.file if isinstance(name, _Clip) else Path(name).read_bytes()


class _Videos(_Pixels):
    def _query(self) -> dict[str, Any]:
        return {"modality": "video", "lanczos": _HAS_LANCZOS}

    def preprocess(self, videos: Any, **given: Any) -> Any:
        videos = _named_clips(videos)
        try:
            return self._on_server(videos, given)
        except _Unsupported as reason:
            self._service.warn(self, reason)
        return super().preprocess(videos, **given)

    def _on_server(self, videos: Any, given: Mapping[str, Any]) -> Any:
        config, clips = self._config(given), make_batched_videos(videos)
        wants_metadata, device = config.pop("return_metadata", False), given.get("device")
        variant = given.get("return_tensors")

        def example(library: Any) -> Any:
            frames = np.zeros((config.get("temporal_patch_size", 1), _EXAMPLE_SIDE, _EXAMPLE_SIDE, 3), np.uint8)
            settings = {key: value for key, value in given.items() if key not in _OF_THE_CALL}
            return library(
                frames, **settings | {"do_sample_frames": False, "return_metadata": False}, return_tensors=variant
            )

        if all(isinstance(clip, str) for clip in clips):
            files = [_file_of_clip(clip) for clip in clips]
            batch, forms = self._run(config | {"return_metadata": wants_metadata}, files, device, example, variant)
            metadata = _metadata_in(batch) if wants_metadata else None
        else:
            sample = functools.partial(self.sample_frames, **config)
            clips, metadata = self._decode_and_sample_videos(
                videos, given.get("video_metadata"), config.get("do_sample_frames"), sample
            )
            frames = [_channels_last(clip, given.get("input_data_format")) for clip in clips]
            config |= {"do_sample_frames": False, "fps": None, "num_frames": None}
            batch, forms = self._run(config, frames, _device_of(clips[0], device), example, variant)
        features = forms.given_to(batch)
        if wants_metadata:
            features["video_metadata"] = metadata
        return features


def _metadata_in(batch: Batch) -> list[Any]:
    clips = zip(batch["video_shape"].tolist(), batch["fps"].tolist(), batch["frames_indices"], strict=True)
    return [
        VideoMetadata(frames, fps, width, height, frames / fps, "headrace", indices.tolist())
        for (frames, height, width, _), fps, indices in clips
    ]


class _Sounds(_StandIn):
    def _query(self) -> dict[str, Any]:
        return {"modality": "audio"}

    def fetch_audio(self, audio: Any, sampling_rate: int | None = None) -> Any:
        """Processors look at the samples, so these come back from the server."""
        if isinstance(audio, list | tuple) and audio and not isinstance(audio[0], float):
            return [self.fetch_audio(each, sampling_rate) for each in audio]
        if (file := _file_at(audio)) is None:
            return super().fetch_audio(audio, sampling_rate)
        args = {"sample_rate": sampling_rate or self.sampling_rate, "downmix": True}
        nodes = [{"id": "file", "op": "external_source"}]
        nodes += [{"id": "sound", "op": "decoders.audio", "inputs": ["file"], "args": args}]  # type: ignore[dict-item]
        spec = {"batch_size": 1, "nodes": nodes, "outputs": [{"name": "sound", "from": "sound"}]}
        return self._service.run(spec, [file], "cpu")["sound"][0].numpy()

    def __call__(self, raw_speech: Any, *args: Any, **given: Any) -> Any:
        call = _signature_of(self._original).bind(self, raw_speech, *args, **given)
        call.apply_defaults()
        try:
            return self._on_server(raw_speech, call.arguments)
        except _Unsupported as reason:
            self._service.warn(self, reason)
        return super().__call__(self.fetch_audio(raw_speech), *args, **given)

    def _samples_of(self, speech: Any) -> list[Any]:
        is_list = isinstance(speech, list | tuple) and speech and not isinstance(speech[0], float | int | np.number)
        sounds = list(speech) if is_list or getattr(speech, "ndim", 0) > 1 else [speech]
        files = [_file_at(sound) for sound in sounds]
        if None not in files:
            return files
        fetched = (self.fetch_audio(each) if isinstance(each, (*_ENCODED, str, Path)) else each for each in sounds)
        arrays = [np.asarray(each.cpu() if torch.is_tensor(each) else each, np.float32) for each in fetched]
        if any(each.ndim != 1 for each in arrays):
            raise _Unsupported("Its sound has several channels.")
        return arrays

    def _on_server(self, speech: Any, given: Mapping[str, Any]) -> Any:
        if given["sampling_rate"] not in (None, self.sampling_rate):
            raise ValueError(f"The model takes sound of {self.sampling_rate} Hz, not of {given['sampling_rate']}.")
        config = self._config(
            {key: given[key] for key in ("padding", "truncation", "max_length", "pad_to_multiple_of")}
        )
        wants_mask, is_whisper = given["return_attention_mask"], hasattr(self, "hop_length")
        if is_whisper:
            config |= {"do_normalize": given["do_normalize"], "max_length": given["max_length"] or self.n_samples}
            wants_mask = wants_mask or given["do_normalize"]
        if wants_mask is not None:
            config["return_attention_mask"] = wants_mask

        def example(library: Any) -> Any:
            settings = {
                key: value for key, value in given.items() if key not in ("self", "raw_speech", "kwargs", "device")
            }
            return library(np.zeros(self.sampling_rate, np.float32), **settings | {"sampling_rate": self.sampling_rate})

        # The library's own `device` says where it computes, and its features come to the host all the same.
        device = None if given["return_tensors"] == "pt" else "cpu"
        batch, forms = self._run(config, self._samples_of(speech), device, example, given["return_tensors"])
        if is_whisper and given["return_attention_mask"]:
            hop = self.hop_length
            batch["attention_mask"] = [
                mask[: len(mask) // hop * hop : hop].contiguous() for mask in batch["attention_mask"]
            ]
        return forms.given_to(batch)


@functools.cache
def _signature_of(kind: type) -> inspect.Signature:
    return inspect.signature(kind.__call__)


class _Processor(_StandIn):
    def prepare_inputs_layout(self, *args: Any, **given: Any) -> Any:
        if "videos" in given and isinstance(getattr(self, "video_processor", None), _Videos):
            given["videos"] = _named_clips(given["videos"])
        return super().prepare_inputs_layout(*args, **given)


def _recast(part: Any, kind: type) -> Any:
    made: Any = object.__new__(kind)
    vars(made).update(vars(part))
    return made


def _mixin_for(part: object) -> type:
    if type(part).__name__ == "TimmWrapperImageProcessor":
        return _TimmImages
    kinds = {BaseVideoProcessor: _Videos, BaseImageProcessor: _Images, SequenceFeatureExtractor: _Sounds}
    for kind, mixin in (kinds | {ProcessorMixin: _Processor}).items():
        if isinstance(part, kind):
            return mixin
    raise TypeError(
        f"Give a processor, an image or video processor, or a feature extractor, not {type(part).__name__}."
    )


def _standing_in(part: Any, service: _Service) -> Any:
    """Of a subclass with the same name, since the library checks an object's type, and saves that name."""
    original = getattr(part, "_original", type(part))
    fields = {"_service": service, "_original": original, "__module__": original.__module__}
    return _recast(part, type(original.__name__, (_mixin_for(part), original), fields))


def stand_in(processor: T, url: Urls = None, *, device: Device = "cpu", **options: Unpack[Options]) -> T:
    """A copy of a processor whose images, clips and sounds a Headrace server prepares.

    A part whose class or settings the server lacks stays the library's, with a warning. If that leaves the server
    nothing to do, it raises `HeadraceError`.

    Args:
        processor: What `AutoProcessor` gives, or its `image_processor`, `video_processor` or `feature_extractor`.
        url: As for `Client`, like the other options.
        device: Where the tensors arrive, unless a call names a `device`.
    """
    service = _Service(url, device, options)

    def checked(part: Any) -> Any:
        made = _standing_in(copy.deepcopy(part), service)
        made._check()
        return made

    if not isinstance(processor, ProcessorMixin):
        result: T = checked(processor)
        return result
    result = _standing_in(processor, service)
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
