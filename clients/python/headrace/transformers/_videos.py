"""The stand-in for video processors."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from transformers.video_utils import VideoMetadata, make_batched_videos

from .._batch import Batch
from ._base import ENCODED
from ._pixels import EXAMPLE_SIDE, HAS_LANCZOS, OF_THE_CALL, Pixels, channels_last, device_of
from ._service import Unsupported


class _Clip(str):
    """A file's bytes, in the form that processors take for the name of a clip."""

    file: bytes


def named_clips(videos: Any) -> Any:
    if isinstance(videos, list | tuple):
        return [named_clips(each) for each in videos]
    if not isinstance(videos, ENCODED):
        return os.fspath(videos) if isinstance(videos, os.PathLike) else videos
    clip = _Clip(f"<a clip of {len(videos)} bytes>")
    clip.file = bytes(videos)
    return clip


def _file_of_clip(name: str) -> bytes:
    if name.startswith(("http://", "https://")):
        return httpx.get(name, follow_redirects=True).raise_for_status().content
    return name.file if isinstance(name, _Clip) else Path(name).read_bytes()


class Videos(Pixels):
    def _query(self) -> dict[str, Any]:
        return {"modality": "video", "lanczos": HAS_LANCZOS}

    def preprocess(self, videos: Any, **given: Any) -> Any:
        videos = named_clips(videos)
        try:
            return self._on_server(videos, given)
        except Unsupported as reason:
            self._service.warn(self, reason)
        return super().preprocess(videos, **given)

    def _on_server(self, videos: Any, given: Mapping[str, Any]) -> Any:
        config, clips = self._config(given), make_batched_videos(videos)
        wants_metadata, device = config.pop("return_metadata", False), given.get("device")
        variant = given.get("return_tensors")

        def example(library: Any) -> Any:
            frames = np.zeros((config.get("temporal_patch_size", 1), EXAMPLE_SIDE, EXAMPLE_SIDE, 3), np.uint8)
            settings = {key: value for key, value in given.items() if key not in OF_THE_CALL}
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
            frames = [channels_last(clip, given.get("input_data_format")) for clip in clips]
            config |= {"do_sample_frames": False, "fps": None, "num_frames": None}
            batch, forms = self._run(config, frames, device_of(clips[0], device), example, variant)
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
