"""The training pipelines of EfficientNet, SSD and RNN-T, written once for Headrace and for DALI.

Usage: python training.py NAME FOLDER prints our spec, and the same without random draws.
"""

import importlib
import itertools
import json
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

COLOURS = {"mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]}
SOUND_RATE = 16000
# Of the longest sound at its slowest.
MOST_FRAMES = 1744


@dataclass
class Script:
    """Each method gives a pipeline's outputs by name. The first is the one to compare between the libraries."""

    package: str
    folder: str
    # The libraries draw other random numbers, so their outputs are compared without any.
    draws: bool = True
    # The rest places DALI's operators. Our planner does that by itself.
    decoder: dict[str, Any] = field(default_factory=dict)
    to_device: Callable[[Any], Any] = lambda node: node
    # Boxes are matched, and sound is resampled and trimmed, on the GPU too.
    moves_early: bool = False

    def __post_init__(self) -> None:
        self.fn, self.types, self.policies, self.augmentations = (
            importlib.import_module(f"{self.package}.{name}")
            for name in ("fn", "types", "auto_aug.auto_augment", "auto_aug.augmentations")
        )

    def between(self, low: float, high: float) -> Any:
        return self.fn.random.uniform(range=[low, high]) if self.draws else (3 * low + high) / 4

    def coin(self) -> Any:
        return self.fn.random.coin_flip() if self.draws else 1

    def efficientnet(self) -> dict[str, Any]:
        fn, steps = self.fn, self.augmentations
        files, labels = fn.readers.file(file_root=f"{self.folder}/small", random_shuffle=self.draws)
        images = (fn.decoders.image_random_crop if self.draws else fn.decoders.image)(files, **self.decoder)
        images = fn.flip(fn.resize(images, size=[224, 224], antialias=False), horizontal=self.coin())
        if self.draws:
            images = self.policies.auto_augment_image_net(images, shape=[224, 224])
        else:
            for step in (steps.color, steps.rotate, steps.invert, steps.auto_contrast):
                images = step.augmentation(randomly_negate=False)(images, magnitude_bin=3, num_magnitude_bins=11)
        return {"out": fn.crop_mirror_normalize(images, dtype=self.types.FLOAT, **COLOURS), "labels": labels}

    def ssd(self) -> dict[str, Any]:
        fn, types = self.fn, self.types
        files, boxes, labels = fn.readers.coco(
            annotations_file=f"{self.folder}/objects/boxes.json",
            file_root=f"{self.folder}/objects/class",
            ratio=True,
            ltrb=True,
            random_shuffle=self.draws,
        )
        if self.draws:
            limits = {"thresholds": [0, 0.1, 0.3, 0.5, 0.7, 0.9], "scaling": [0.3, 1.0], "aspect_ratio": [0.5, 2.0]}
            start, shape, boxes, labels = fn.random_bbox_crop(
                boxes, labels, bbox_layout="xyXY", num_attempts=50, **limits
            )
        else:
            window = np.array([[0.1, 0.2], [0.7, 0.6]], np.float32)
            start, shape = (types.Constant(each, device="cpu") for each in window)
        images = fn.decoders.image_slice(files, start, shape, **self.decoder)
        images = fn.resize(images, size=[300, 300], min_filter=types.INTERP_TRIANGULAR)
        images = fn.hsv(images, hue=self.between(-0.5, 0.5), saturation=self.between(0.5, 1.5), dtype=types.FLOAT)
        light = {"brightness": self.between(0.875, 1.125), "contrast": self.between(0.5, 1.5)}
        images = fn.brightness_contrast(images, contrast_center=128, dtype=types.UINT8, **light)
        flip = self.coin()
        images = fn.crop_mirror_normalize(images, mirror=flip, dtype=types.FLOAT16, **COLOURS)
        boxes = fn.bb_flip(boxes, ltrb=True, horizontal=flip)
        if self.moves_early:
            boxes, labels = fn.box_encoder(self.to_device(boxes), self.to_device(labels), anchors=ANCHORS)
        else:
            boxes, labels = map(self.to_device, fn.box_encoder(boxes, labels, anchors=ANCHORS))
        return {"out": images, "boxes": boxes, "labels": labels}

    def rnnt(self) -> dict[str, Any]:
        fn, types = self.fn, self.types
        files, labels = fn.readers.file(file_root=f"{self.folder}/speech", random_shuffle=self.draws)
        rate = self.between(0.85 * SOUND_RATE, 1.15 * SOUND_RATE)
        if self.moves_early:
            sound = self.to_device(fn.decoders.audio(files, downmix=True, dtype=types.INT16)[0])
            sound = fn.audio_resample(sound, in_rate=SOUND_RATE, out_rate=rate, dtype=types.FLOAT)
        else:
            like_dali = {"antialias": False} if self.package == "headrace" else {}
            sound = fn.decoders.audio(files, downmix=True, sample_rate=rate, **like_dali)[0]
        sound = fn.slice(sound, *fn.nonsilent_region(sound, cutoff_db=-60), axes=[0])
        sound = sound if self.moves_early else self.to_device(sound)
        if self.draws:
            sound = sound + fn.random.normal(sound) * 1e-5
        power = fn.spectrogram(fn.preemphasis_filter(sound), nfft=512, window_length=320, window_step=160)
        bands = fn.mel_filter_bank(power, sample_rate=SOUND_RATE, nfilter=80)
        bands = fn.to_decibels(bands, multiplier=math.log(10), reference=1.0, cutoff_db=math.log(1e-20))
        features = fn.pad(fn.normalize(bands, axes=[1]), axes=[1], shape=[MOST_FRAMES])
        return {"out": features, "shapes": bands.shape(), "labels": labels}


def ssd_anchors() -> list[float]:
    """SSD300's 8,732 boxes, as corners from 0 to 1."""
    steps, scales = [8, 16, 32, 64, 100, 300], np.array([21, 45, 99, 153, 207, 261, 315]) / 300
    anchors = []
    for level, step in enumerate(steps):
        side, ratios = scales[level], [2, 1 / 2, 3, 1 / 3] if 0 < level < 4 else [2, 1 / 2]
        sizes = [[side] * 2, [(side * scales[level + 1]) ** 0.5] * 2]
        sizes += [[side * ratio**0.5, side / ratio**0.5] for ratio in ratios]
        places = (np.arange(math.ceil(300 / step)) + 0.5) * step / 300
        for (width, height), y, x in itertools.product(sizes, places, places):
            anchors += [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    rounded: list[float] = np.round(anchors, 5).tolist()
    return rounded


ANCHORS = ssd_anchors()

if __name__ == "__main__":
    from headrace import Pipeline

    name, folder = sys.argv[1:]
    drawn, steady = (
        Pipeline(getattr(Script("headrace", folder, draws), name)(), batch_size=1, seed=1, name=f"recipe-{name}").spec
        for draws in (True, False)
    )
    print(json.dumps({"drawn": drawn, "steady": steady}))
