"""The stand-in for feature extractors."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ._base import ENCODED, StandIn, file_at
from ._service import Unsupported


class Sounds(StandIn):
    def _query(self) -> dict[str, Any]:
        return {"modality": "audio"}

    def fetch_audio(self, audio: Any, sampling_rate: int | None = None) -> Any:
        """Processors look at the samples, so these come back from the server."""
        if isinstance(audio, list | tuple) and audio and not isinstance(audio[0], float):
            return [self.fetch_audio(each, sampling_rate) for each in audio]
        if (file := file_at(audio)) is None:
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
        except Unsupported as reason:
            self._service.warn(self, reason)
        return super().__call__(self.fetch_audio(raw_speech), *args, **given)

    def _samples_of(self, speech: Any) -> list[Any]:
        is_list = isinstance(speech, list | tuple) and speech and not isinstance(speech[0], float | int | np.number)
        sounds = list(speech) if is_list or getattr(speech, "ndim", 0) > 1 else [speech]
        files = [file_at(sound) for sound in sounds]
        if None not in files:
            return files
        fetched = (self.fetch_audio(each) if isinstance(each, (*ENCODED, str, Path)) else each for each in sounds)
        arrays = [np.asarray(each.cpu() if torch.is_tensor(each) else each, np.float32) for each in fetched]
        if any(each.ndim != 1 for each in arrays):
            raise Unsupported("Its sound has several channels.")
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
