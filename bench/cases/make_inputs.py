"""Makes the sets of inputs that the benchmark's cases read. It needs NumPy and Pillow.

Usage: python make_inputs.py JOB.json
"""

import io
import json
import sys
import wave
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

# An epoch is long enough that its end does not show in the rate.
FILES_IN_A_SET = 4096
MOST_PHOTOS = 256
# Of a hundred files that people upload or crawl. These shares are assumed, not measured.
WEB_MIX = {"baseline": 75, "progressive": 12, "png": 9, "webp": 4}
SOUND_RATE = 16000
COCO_SIZE = (640, 480)


def encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def npy(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


FROM_A_PHOTO: dict[str, Callable[[Image.Image], bytes]] = {
    "baseline": lambda photo: encoded(photo, "JPEG", quality=90),
    "small": lambda photo: encoded(photo.resize((500, 375)), "JPEG", quality=90),
    "objects": lambda photo: encoded(photo.resize(COCO_SIZE), "JPEG", quality=90),
    "progressive": lambda photo: encoded(photo, "JPEG", quality=85, progressive=True),
    "png": lambda photo: encoded(photo, "PNG"),
    "webp": lambda photo: encoded(photo, "WEBP", quality=80),
    "thumbnails": lambda photo: npy(np.asarray(photo.resize((32, 32)))),
}


@cache
def from_photos(name: str, photos: tuple[str, ...]) -> list[bytes]:
    def convert(path: str) -> bytes:
        with Image.open(path) as photo:
            pixels = photo.convert("RGB")
        pixels.info.clear()
        return FROM_A_PHOTO[name](pixels)

    with ThreadPoolExecutor() as pool:
        return list(pool.map(convert, photos))


def web_mix(photos: tuple[str, ...]) -> list[bytes]:
    """Each format is spread evenly, so every batch has its share of the slow ones."""
    places = sorted(((turn + 0.5) / share, name) for name, share in WEB_MIX.items() for turn in range(share))
    return [from_photos(name, photos)[index % len(photos)] for index, (_, name) in enumerate(places)]


def sound(milliseconds: int, pause: int = 0) -> bytes:
    """A warbling tone in noise, as one channel of 16-bit WAV. So many samples at each end are nearly silent."""
    seconds = np.arange(milliseconds * SOUND_RATE // 1000) / SOUND_RATE
    tone = 7000 * np.sin(2 * np.pi * 440 * seconds + 150 * np.sin(2 * seconds))
    samples = tone + np.random.default_rng(milliseconds).normal(scale=600, size=seconds.size)
    samples[:pause] /= 3000
    samples[samples.size - pause :] /= 3000
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setnchannels(1)
        writer.setsampwidth(2)
        writer.setframerate(SOUND_RATE)
        writer.writeframes(samples.astype("<i2").tobytes())
    return file.getvalue()


def contents_of(name: str, photos: tuple[str, ...]) -> tuple[list[bytes], str]:
    """The distinct files of a set, and their suffix. Decoders go by a file's bytes, so all images have one."""
    if name in ("sounds", "speech"):
        return [sound(milliseconds, pause=5000 * (name == "speech")) for milliseconds in range(4000, 15001, 344)], "wav"
    if name == "volumes":
        shape = (160, 192, 160, 1)
        return [npy(np.random.default_rng(seed).standard_normal(shape, np.float32)) for seed in range(4)], "npy"
    if name == "web":
        return web_mix(photos), "jpg"
    return from_photos(name, photos), "npy" if name == "thumbnails" else "jpg"


def annotations_for(paths: list[Path]) -> str:
    """From 1 to 14 boxes in each image, most of them small. COCO has 7.3 on average."""
    rng = np.random.default_rng(0)
    width, height = COCO_SIZE
    images = [{"id": at, "file_name": path.name, "width": width, "height": height} for at, path in enumerate(paths)]
    owners = np.repeat(range(len(paths)), rng.integers(1, 15, len(paths)))
    sides = (0.03 + 0.8 * rng.random((owners.size, 1)) ** 3) * rng.uniform(0.6, 1, (owners.size, 2))
    boxes = np.hstack([rng.random(sides.shape) * (0.99 - sides), sides]) * (COCO_SIZE * 2)
    objects = [
        {"id": at, "image_id": owner, "category_id": 1 + at % 80, "bbox": box}
        for at, (owner, box) in enumerate(zip(owners.tolist(), boxes.round(2).tolist(), strict=True))
    ]
    return json.dumps({"images": images, "annotations": objects, "categories": [{"id": at + 1} for at in range(80)]})


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    for name in job["sets"]:
        contents, suffix = contents_of(name, tuple(job["photos"][:MOST_PHOTOS]))
        folder = Path(job["folder"], name, "class")
        folder.mkdir(parents=True)
        paths = [folder / f"{index:04}.{suffix}" for index in range(FILES_IN_A_SET)]
        # Links repeat the files, so that all of them stay in the page cache.
        for index, path in enumerate(paths):
            if index < len(contents):
                path.write_bytes(contents[index])
            else:
                path.hardlink_to(paths[index % len(contents)])
        if name == "objects":
            (folder.parent / "boxes.json").write_text(annotations_for(paths))


if __name__ == "__main__":
    main()
