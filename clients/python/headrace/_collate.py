"""Gives a batch the form in which a processor of `transformers` returns it.

Its classes differ in what is a list, a tuple, an array or a tensor, and in whether samples are stacked or joined. So
the form is taken from an example: what the library itself returns for one small input.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch

#: A row of up to this many whole numbers is a size or a count, which the library leaves on the host.
_LONGEST_SIZE = 4


@dataclass(frozen=True)
class Form:
    kind: type
    rank: int
    dtype: Any = None
    #: Of a list's or a tuple's items.
    items: "Form | None" = None

    @staticmethod
    def of(example: Any) -> "Form":
        if isinstance(example, list | tuple):
            items = Form.of(example[0])
            return Form(type(example), items.rank + 1, items=items)
        return Form(type(example), getattr(example, "ndim", 0), getattr(example, "dtype", None))

    def given_to(self, value: Any) -> Any:
        if self.items:
            return self.kind([self.items.given_to(each) for each in value])
        tensor = _stacked(value)
        if self.kind is torch.Tensor:
            is_size = not self.dtype.is_floating_point and (tensor.ndim < 2 or tensor.shape[-1] <= _LONGEST_SIZE)
            return tensor.to("cpu" if is_size else tensor.device, self.dtype)
        if self.kind is np.ndarray:
            return tensor.cpu().numpy().astype(self.dtype, copy=False)
        return self.kind(tensor.item())


def _stacked(value: Any) -> torch.Tensor:
    if isinstance(value, torch.Tensor):
        return value
    samples = [_stacked(each) for each in value]
    if len({each.shape for each in samples}) > 1:
        raise ValueError("The samples differ in shape, so they make no tensor. Pad them, or leave out return_tensors.")
    return samples[0][None] if len(samples) == 1 else torch.stack(samples)


class Forms:
    """Of all the outputs of an example, and of the `BatchFeature` that holds them."""

    def __init__(self, example: Mapping[str, Any]) -> None:
        self._kind: Any = type(example)
        self.by_name = {name: Form.of(value) for name, value in example.items()}

    def given_to(self, outputs: Mapping[str, Any]) -> Any:
        return self._kind(
            {name: form.given_to(_with_rank(outputs, name, form.rank)) for name, form in self.by_name.items()}
        )


def _with_rank(outputs: Mapping[str, Any], name: str, rank: int) -> Any:
    """The samples lie end to end if each has the rank of the whole, and apart otherwise."""
    value = outputs[name]
    if isinstance(value, list) and isinstance(value[0], torch.Tensor) and value[0].ndim == rank:
        return value[0] if len(value) == 1 else torch.cat(value)
    if f"{name}.counts" in outputs and value.ndim < rank:
        return list(value.split(outputs[f"{name}.counts"].tolist()))
    return value


def by_prompt(batch: Mapping[str, Any], counts: Sequence[int], pads: bool) -> dict[str, Any]:
    """Idefics 3 and SmolVLM join the tiles of all the images of a prompt."""

    def grouped(values: Any) -> list[list[Any]]:
        rest = iter(values)
        return [list(islice(rest, count)) for count in counts]

    def joined(images: Any) -> Any:
        groups = grouped(image[:count] for image, count in zip(images, tiles, strict=True))
        prompts = [torch.cat(each) if each else images[0][:0] for each in groups]
        return torch.nn.utils.rnn.pad_sequence(prompts, batch_first=True) if pads else prompts

    tiles = (batch["rows"] * batch["cols"] + 1).tolist()
    is_one_each = all(count == 1 for count in counts)
    return {
        name: grouped(values) if name in ("rows", "cols") else values if is_one_each else joined(values)
        for name, values in batch.items()
    }
