"""Times transformers' processors and their imports, from encoded files to tensors. bench/processors.ts starts it.

Both sides run in the same worker processes, which are forked before any of them touches a GPU.
"""

import argparse
import io
import itertools
import math
import multiprocessing
import os
import statistics
import time
import traceback
import urllib.request
import warnings
import wave
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torchvision.io import ImageReadMode, decode_jpeg

import headrace.torch

SAMPLING_RATE = 16000
CORES = len(os.sched_getaffinity(0))
# Each with its main output, the query of its import, and how far the two sides may differ.
MODELS: dict[str, tuple[Any, str, str, float]] = {
    "qwen2-vl": (transformers.Qwen2VLImageProcessor(), "pixel_values", "concat=pixel_values", 1e-6),
    "gemma3": (transformers.Gemma3ImageProcessor(size={"height": 896, "width": 896}), "pixel_values", "", 1e-6),
    "siglip2": (transformers.Siglip2ImageProcessor(), "pixel_values", "", 1e-6),
    "whisper": (transformers.WhisperFeatureExtractor(feature_size=128), "input_features", "", 1e-3),
}

parser = argparse.ArgumentParser()
parser.add_argument("origin")
parser.add_argument("photos", type=Path)
parser.add_argument("--device", default="cpu")
parser.add_argument("--models", default=",".join(MODELS))
parser.add_argument("--parts", default="latency,load")
parser.add_argument("--seconds", type=float, default=2)
options = parser.parse_args()


@dataclass(frozen=True)
class Way:
    side: str
    # Where transformers computes, or where Headrace's client wants the tensors.
    device: str
    processes: int = 1
    batch: int = 1
    # PyTorch's threads for transformers, and calls in flight for Headrace.
    width: int = 1
    # Where transformers decodes JPEG.
    decoder: str = "cpu"

    def __str__(self) -> str:
        decoder = ", nvJPEG" * (self.decoder == "cuda")
        return f"{self.side} {self.device}{decoder}, {self.processes}x{self.width}x{self.batch}"


def sound_file(seed: int) -> bytes:
    samples = np.random.default_rng(seed).normal(0, 3000, 30 * SAMPLING_RATE).astype("<i2")
    with wave.open(out := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, SAMPLING_RATE, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return out.getvalue()


PHOTOS = [path.read_bytes() for path in sorted(options.photos.glob("*.jpg"))]
SOUNDS = [sound_file(seed) for seed in range(8)]


def files_of(model: str, is_single: bool) -> list[bytes]:
    """A single call takes the file of median size."""
    files = SOUNDS if model == "whisper" else PHOTOS
    return [sorted(files, key=len)[len(files) // 2]] if is_single else files


def in_transformers(model: str, way: Way, files: list[bytes]) -> Any:
    processor = MODELS[model][0]
    if model == "whisper":
        frames = (wave.open(io.BytesIO(file)).readframes(-1) for file in files)  # noqa: SIM115
        sounds = [np.frombuffer(each, "<i2") / np.float32(32768) for each in frames]
        return processor(sounds, sampling_rate=SAMPLING_RATE, return_tensors="pt", device=way.device)
    encoded = [torch.frombuffer(file, dtype=torch.uint8) for file in files]
    return processor(decode_jpeg(encoded, ImageReadMode.RGB, way.decoder), return_tensors="pt", device=way.device)


def timed(
    results: Callable[[Iterator[list[bytes]]], Iterator[Any]], batches: Iterator[list[bytes]], way: Way, seconds: float
) -> list[float]:
    """The time from each result to the next."""
    stamps = [time.perf_counter()]
    for _ in results(itertools.takewhile(lambda _: time.perf_counter() < stamps[0] + seconds, batches)):
        if way.device == "cuda":
            torch.cuda.synchronize()
        stamps.append(time.perf_counter())
    return [later - earlier for earlier, later in itertools.pairwise(stamps)]


def work_on(pipe: Connection, model: str, way: Way, is_single: bool, skip: int) -> None:
    is_ours = way.side == "headrace"
    torch.set_num_threads((min(4, CORES) if is_single else 1) if is_ours else way.width)
    files = files_of(model, is_single)
    endless = itertools.islice(itertools.cycle(files), skip, None)
    batches = (list(itertools.islice(endless, way.batch)) for _ in itertools.count())
    with headrace.torch.Client(options.origin, device=way.device if is_ours else "cpu") as client:

        def results(batches: Iterator[list[bytes]]) -> Iterator[Any]:
            if not is_ours:
                return (in_transformers(model, way, batch) for batch in batches)
            if way.width > 1:
                return client.map(model, batches, in_flight=way.width)
            return (client.run(model, batch) for batch in batches)

        # Buffers grow until they have met the largest files. That also starts CUDA and the streams.
        timed(results, itertools.islice(batches, len(files) // way.batch + way.width), way, math.inf)
        timed(results, batches, way, options.seconds / 4)
        difference = 0.0
        if is_ours and skip == 0:
            output, some = MODELS[model][1], files[:2]
            right = in_transformers(model, Way("transformers", "cpu"), some)[output]
            difference = float((client.run(model, some)[output].cpu() - right).abs().max())
        pipe.send(difference)
        pipe.recv()
        pipe.send(timed(results, batches, way, options.seconds))


def serve(pipe: Connection) -> None:
    while job := pipe.recv():
        try:
            work_on(pipe, *job)
        except Exception:
            traceback.print_exc()
            pipe.send(None)
            return


def measure(pipes: list[Connection], model: str, way: Way, is_single: bool) -> float:
    """Milliseconds for a single call, or else samples a second."""
    busy = pipes[: way.processes]

    def replies() -> list[Any]:
        answers = [pipe.recv() for pipe in busy]
        if None in answers:
            raise SystemExit(f"{model} failed as {way}")
        return answers

    for index, pipe in enumerate(busy):
        pipe.send((model, way, is_single, 5 * index))
    if (difference := max(replies())) > MODELS[model][3]:
        raise SystemExit(f"{model} differs from transformers by {difference} as {way}")
    for pipe in busy:
        pipe.send("go")
    times: list[list[float]] = replies()
    return 1000 * statistics.median(times[0]) if is_single else sum(way.batch * len(each) / sum(each) for each in times)


def ways_for(model: str, is_single: bool) -> dict[str, list[Way]]:
    """The tunings to try, by what they stand for."""
    peer, ours = "transformers", "headrace"
    on_gpu: list[Way]
    to_gpu: list[Way]
    decoder = "cpu" if model == "whisper" else "cuda"
    if is_single:
        on_cpu = [Way(peer, "cpu", width=threads) for threads in sorted({min(4, CORES), CORES})]
        on_gpu, to_gpu, to_host = [Way(peer, "cuda", decoder=decoder)], [Way(ours, "cuda")], [Way(ours, "cpu")]
    elif options.device == "cpu":
        sizes = 1, 4 if model in ("qwen2-vl", "gemma3") else 8
        on_cpu, on_gpu, to_gpu = [Way(peer, "cpu", CORES, size) for size in sizes], [], []
        to_host = [Way(ours, "cpu", CORES, size, 2) for size in sizes]
    else:
        on_cpu, to_host = [Way(peer, "cpu", CORES)], [Way(ours, "cpu", CORES // 2, 4, 2)]
        # A call's result is then a few hundred megabytes.
        batch = {"qwen2-vl": 32, "gemma3": 48}.get(model, 128)
        on_gpu = [Way(peer, "cuda", count, size, 1, decoder) for count, size in ((CORES // 2, batch), (CORES, 16))]
        to_gpu = [Way(ours, "cuda", 2, batch, 4), Way(ours, "cuda", 4, batch // 2, 2)]
    ways = {"transformers on the CPU": on_cpu, "Headrace to the host": to_host}
    return ways | (
        {"transformers on the GPU": on_gpu, "Headrace on the GPU": to_gpu} if options.device == "gpu" else {}
    )


def main() -> None:
    transformers.logging.set_verbosity_error()
    warnings.simplefilter("ignore")
    forks = multiprocessing.get_context("fork")
    pipes = []
    for _ in range(CORES):
        near, far = forks.Pipe()
        forks.Process(target=serve, args=(far,), daemon=True).start()
        far.close()
        pipes.append(near)
    print(f"transformers {transformers.__version__}, PyTorch {torch.__version__}, {CORES} cores")
    print("A tuning is processes x (threads, or calls in flight) x samples in a call.")
    for model in options.models.split(","):
        processor, _, query, _ = MODELS[model]
        url = f"{options.origin}/v1/pipelines/{model}?{query}"
        urllib.request.urlopen(urllib.request.Request(url, processor.to_json_string().encode(), method="PUT")).close()
        for part in options.parts.split(","):
            is_single = part == "latency"
            print(f"\n{model}, {'milliseconds for one call' if is_single else 'samples a second'}")
            for title, ways in ways_for(model, is_single).items():
                figures = {way: measure(pipes, model, way, is_single) for way in ways}
                tried = "; ".join(f"{way}: {figure:.4g}" for way, figure in figures.items())
                print(f"  {title:24}{(min if is_single else max)(figures.values()):9.5g}   {tried}", flush=True)


main()
