"""The jobs as they are done without Headrace. Each gives the seconds that it took, without its imports.

A part needs only its own peer to be installed.
"""

import importlib
import io
import os
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np

SIDE = 256
QUALITY = 95
BATCH_SIZE = 256


def resized(file: Path, draft: bool) -> bytes:
    from PIL import Image

    with Image.open(file) as photo:
        width, height = (round(side * SIDE / min(photo.size)) for side in photo.size)
        if draft:
            photo.draft("RGB", (width, height))
        image = photo if photo.mode == "RGB" else photo.convert("RGB")
        encoded = io.BytesIO()
        image.resize((width, height), Image.Resampling.BILINEAR).save(encoded, "JPEG", quality=QUALITY)
        return encoded.getvalue()


def write_tar(shard: Path, files: list[Path], draft: bool) -> None:
    with tarfile.open(shard, "w", format=tarfile.USTAR_FORMAT) as archive:
        for number, file in enumerate(files):
            for ending, data in ("jpg", resized(file, draft)), ("cls", file.parent.name.encode()):
                member = tarfile.TarInfo(f"{number:06}.{ending}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))


def pillow(inputs: Path, output: Path, shard_size: int, draft: bool) -> float:
    importlib.import_module("PIL.JpegImagePlugin")
    began = time.perf_counter()
    files = sorted(inputs.glob("*/*"))
    starts = range(0, len(files), shard_size)
    shards = [(output / f"{start:09}.tar", files[start : start + shard_size], draft) for start in starts]
    with Pool(len(os.sched_getaffinity(0))) as pool:
        pool.starmap(write_tar, shards, chunksize=1)
    return time.perf_counter() - began


def classify_pipeline(inputs: Path, shard: int, shards: int, engine_share: float) -> Any:
    from nvidia import dali

    threads = max(1, len(os.sched_getaffinity(0)) // shards)
    pipeline = dali.Pipeline(BATCH_SIZE, threads, device_id=0, prefetch_queue_depth=3, exec_dynamic=True)
    with pipeline:
        files, labels = dali.fn.readers.file(
            file_root=str(inputs), shard_id=shard, num_shards=shards, prefetch_queue_depth=3, dont_use_mmap=True
        )
        pixels = dali.fn.decoders.image(files, device="mixed", hw_decoder_load=engine_share)
        tensors = dali.fn.crop_mirror_normalize(
            dali.fn.resize_crop_mirror(pixels, resize_shorter=256, crop=(224, 224)),
            mean=[123.675, 116.28, 103.53],
            std=[58.395, 57.12, 57.375],
            dtype=dali.types.FLOAT16,
        )
        pipeline.set_outputs(tensors.cpu(), labels)
    pipeline.build()
    return pipeline


def dali_numpy(inputs: Path, output: Path, count: int, pipelines: int, engine_share: float) -> float:
    """Threads save each batch straight from DALI's pinned memory. Building the pipelines is not timed."""
    built = [classify_pipeline(inputs, shard, pipelines, engine_share) for shard in range(pipelines)]
    writers = len(os.sched_getaffinity(0))
    room = threading.Semaphore(writers)

    def save(name: str, batches: list[Any]) -> None:
        try:
            for kind, batch in zip(("out", "label"), batches, strict=True):
                np.save(output / f"{name}.{kind}.npy", np.asarray(batch.as_tensor()))
        finally:
            room.release()

    def drain(shard: int) -> None:
        saves = []
        for step in range(count // pipelines // BATCH_SIZE):
            room.acquire()
            saves.append(writing.submit(save, f"{shard}-{step}", built[shard].run()))
        for each in saves:
            each.result()

    began = time.perf_counter()
    with ThreadPoolExecutor(writers) as writing, ThreadPoolExecutor(pipelines) as running:
        list(running.map(drain, range(pipelines)))
    return time.perf_counter() - began
