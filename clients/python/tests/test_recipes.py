"""The manual's recipes, on data whose labels can be read off its pixels and samples."""

import io
import json
import re
import tarfile
import wave

import numpy as np
from conftest import ROOT, png, png_of

from headrace import Loader

MEAN, STD = np.array([123.7, 116.3, 103.5]), np.array([58.4, 57.1, 57.4])
COUNT = 16
#: Left, top, width and height of a red, a green and a blue object, whose classes are 1, 2 and 3.
OBJECTS = [[10, 8, 50, 40], [70, 30, 80, 45], [25, 80, 60, 32]]


def recipe(name):
    blocks = re.findall(r"```python\n(.*?)\nfor batch in", (ROOT / "docs/recipes.md").read_text(), re.DOTALL)
    [block] = (each for each in blocks if f"def {name}(" in each)
    exec(block, names := {})
    return names[name]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_tar(path, members):
    with tarfile.open(path, "w") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))


def scene(shift):
    classes = np.zeros((120, 180), np.uint8)
    for label, (left, top, width, height) in enumerate(OBJECTS, 1):
        classes[top : top + height, left + shift : left + shift + width] = label
    return classes, np.eye(4, dtype=np.uint8)[classes][..., 1:] * 255


def classes_in(image):
    pixels = image.transpose(1, 2, 0) * STD + MEAN
    colours = pixels - pixels.min(2, keepdims=True)
    return (colours.argmax(2) + 1) * (colours.max(2) > 30)


def test_imagenet(data):
    batches = list(Loader(recipe("imagenet")("train", classes=3, seed=1)))
    targets = np.concatenate([batch["targets"] for batch in batches])
    own = [int(key.split("/")[0]) for batch in batches for key in batch.sample_keys]
    assert batches[0]["images"].shape == (16, 3, 224, 224) and targets.shape == (50, 3)
    assert np.allclose(targets.sum(1), 1) and np.isclose(targets.min(), 0.1 / 3)
    assert targets[range(50), own].min() >= 0.48 and targets.max(1).min() < 0.9


def test_ssd(data):
    images = [{"id": at, "file_name": f"{at}.png", "width": 180, "height": 120} for at in range(COUNT)]
    objects = [
        {"image_id": at, "category_id": label, "bbox": [left + at, *rest]}
        for at in range(COUNT)
        for label, (left, *rest) in enumerate(OBJECTS, 1)
    ]
    for at in range(COUNT):
        write(data / f"objects/{at}.png", png_of(scene(at)[1]))
    content = {"images": images, "annotations": objects, "categories": [{"id": label} for label in (1, 2, 3)]}
    write(data / "objects.json", json.dumps(content).encode())
    [batch] = Loader(recipe("ssd")("objects", "objects.json", seed=1))
    for image, boxes, labels in zip(batch["images"], batch["boxes"], batch["labels"], strict=True):
        assert labels.any()
        for label in set(labels) - {0}:
            rows, columns = np.nonzero(classes_in(image) == label)
            low, high = np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()]) + 1
            assert np.allclose(boxes[labels == label] * 300, [*(low + high) / 2, *(high - low)], atol=12)


def test_segmentation(data):
    for at in range(8):
        classes, pixels = scene(3 * at)
        write(data / f"scenes/images/{at}.png", png_of(pixels))
        write(data / f"scenes/masks/{at}_mask.png", png_of(classes * 80))
    [batch] = Loader(recipe("segmentation")("scenes/images", "scenes/masks", seed=1))
    assert batch["masks"].dtype == np.int64 and set(np.unique(batch["masks"])) == {0, 80, 160, 240}
    for image, mask in zip(batch["images"], batch["masks"], strict=True):
        assert (classes_in(image) * 80 == mask).mean() > 0.97


def test_captions(data):
    members = {}
    for at in range(COUNT):
        members |= {f"{at}.png": png(40, 30, 10 * at) if at else b"<html>", f"{at}.txt": f"café {10 * at}".encode()}
    write_tar(data / "captions.tar", members)
    [batch] = Loader(recipe("captioned")("captions.tar"))
    levels = np.rint(batch["images"][:, 0].mean((1, 2), np.float32) * 68.5 + 122.8)
    assert batch["captions"] == [f"café {level:.0f}" for level in levels] and len(levels) == COUNT - 1


def test_speech(data):
    members = {}
    for at in range(COUNT):
        file, rate = io.BytesIO(), (16000, 44100)[at % 2]
        sound = np.random.default_rng(at).normal(0, 3000, rate * (5 + at) // 10)
        with wave.open(file, "wb") as writer:
            writer.setparams((1, 2, rate, 0, "NONE", ""))
            writer.writeframes(np.pad(sound, rate).astype("<i2").tobytes())
        members |= {f"{at}.wav": file.getvalue(), f"{at}.txt": str(10 * (5 + at)).encode()}
    write_tar(data / "speech.tar", members)
    [batch] = Loader(recipe("speech")("speech.tar", seed=1))
    # The silence is gone, but for up to a window of 13 frames at each end.
    speeds = (batch["frames"] - 26) / np.array(batch["texts"], float)
    assert set(speeds.round(1)) == {0.9, 1.0, 1.1}
    for features, frames in zip(batch["features"], batch["frames"], strict=True):
        assert features.shape[0] == 80 and not features[:, frames:].any() and 0.7 < features[:, :frames].std() <= 1
    assert not batch["features"].any(2).all()
