"""Times `headrace run` beside the peers, and checks that they wrote the same images. bench/offline.ts has the usage."""

import argparse
import io
import itertools
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import peers
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
RESIZE = str(ROOT / "examples/resize-dataset.yaml")
CLASSES = 10
# How many pipelines run at once, and the share of photos that each sends to the JPEG engines.
DALI_TUNINGS = [(4, 0.65), (4, 0.8), (1, 0.75)]


@dataclass
class Run:
    # From the listing's end to the manifest; and of the whole command, with the start of its server.
    seconds: float
    whole_seconds: float
    peak_mib: float


@dataclass
class Bench:
    node: str
    photos: list[Path]
    scratch: Path
    files: int | None
    rounds: int

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as path:
            yield Path(path)

    @contextmanager
    def dataset(self, photos: list[Path], count: int) -> Iterator[Path]:
        """Class folders of hard links, in which the photos take turns."""
        with self.folder() as copies, self.folder() as root:
            sources = itertools.cycle([shutil.copy(photo, copies) for photo in photos])
            for label in range(CLASSES):
                (root / str(label)).mkdir()
            for number in range(count):
                os.link(next(sources), f"{root}/{number * CLASSES // count}/{number:08}.jpg")
            yield root

    def headrace(self, pipeline: str, inputs: Path, output: Path, count: int, device: str, *flags: str) -> Run:
        command = [self.node, ROOT / "scripts/image/headrace.js", "run", pipeline, inputs, "-o", output, "--json"]
        began = time.perf_counter()
        with subprocess.Popen(
            [*map(str, command), *flags], stdout=subprocess.PIPE, env={**os.environ, "HEADRACE_DEVICE": device}
        ) as child:
            assert child.stdout
            report = json.load(child.stdout)
            usage = os.wait4(child.pid, 0)[2]
        if report.get("samples") != count or not report["manifest"]:
            raise SystemExit(f"The run did not write {count} samples: {report}")
        return Run(report["seconds"], time.perf_counter() - began, usage.ru_maxrss / 1024)


def first_images(folder: Path) -> list[NDArray[np.float32]]:
    from PIL import Image

    with tarfile.open(min(folder.glob("*.tar"))) as archive:
        files = (archive.extractfile(member) for member in archive if member.name.endswith(".jpg"))
        images = (Image.open(io.BytesIO(file.read())) for file in itertools.islice(files, 47) if file)
        return [np.asarray(image, np.float32) for image in images]


def first_tensors(shard: Path, count: int) -> NDArray[np.float32]:
    with shard.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        entry = json.loads(file.read(length))["out"]
    start = 8 + length + entry["data_offsets"][0]
    return np.array(np.memmap(shard, np.float16, "r", start, tuple(entry["shape"]))[:count], np.float32)


def report(peer: str, count: int, runs: list[Run], theirs: float, levels: float) -> None:
    ours, whole = min(run.seconds for run in runs), min(run.whole_seconds for run in runs)
    print(
        f"{peer}: {count / theirs:,.0f} a second. Ours: {count / ours:,.0f}, or {theirs / ours:.2f} times;"
        f" with the command's start {count / whole:,.0f}, or {theirs / whole:.2f} times."
        f" The images differ by {levels:.2f} levels on average."
    )
    if levels > 4:
        raise SystemExit("That is too much for the same job.")


def against_pillow(bench: Bench) -> None:
    count = bench.files or 2000
    shard_size = count // 2 // len(os.sched_getaffinity(0))
    runs: list[Run] = []
    seconds: dict[bool, list[float]] = {False: [], True: []}
    levels: dict[bool, float] = {}
    with bench.dataset(bench.photos, count) as inputs:
        for _ in range(bench.rounds):
            with bench.folder() as out:
                flags = ["--format=tar", f"--shard-size={shard_size}"]
                runs.append(bench.headrace(RESIZE, inputs, out, count, "cpu", *flags))
                ours, size = first_images(out), sum(file.stat().st_size for file in out.glob("*.tar"))
            for draft in seconds:
                with bench.folder() as out:
                    seconds[draft].append(peers.pillow(inputs, out, shard_size, draft))
                    pairs = zip(ours, first_images(out), strict=True)
                    levels[draft] = float(np.mean([np.abs(a - b).mean() for a, b in pairs]))
    print(f"{count:,} photos to JPEG in tar shards, of {size / count / 1000:.1f} KB a sample")
    for draft, times in seconds.items():
        report("Pillow with draft()" if draft else "Pillow", count, runs, min(times), levels[draft])


def against_dali(bench: Bench) -> None:
    step = 4 * peers.BATCH_SIZE
    count = (bench.files or 60_000) // step * step
    trial = count // 5 // step * step

    def dali(samples: int, tuning: tuple[int, float]) -> tuple[float, NDArray[np.float32]]:
        with bench.folder() as out:
            seconds = peers.dali_numpy(inputs, out, samples, *tuning)
            print(f"DALI with (pipelines, hw_decoder_load) = {tuning}: {samples / seconds:,.0f} a second")
            return seconds, np.load(out / "0-0.out.npy").astype(np.float32)

    runs = []
    with bench.dataset(bench.photos, count) as inputs:
        for _ in range(bench.rounds):
            with bench.folder() as out:
                runs.append(bench.headrace("classify", inputs, out, count, "gpu", "--shard-size=1024"))
                print(runs[-1])
                ours = first_tensors(out / "shard-000000.safetensors", peers.BATCH_SIZE)
        best = min(DALI_TUNINGS, key=lambda tuning: dali(trial, tuning)[0])
        seconds, theirs = min((dali(count, best) for _ in range(bench.rounds)), key=lambda result: result[0])
    print(f"{count:,} photos through classify to safetensors shards")
    report("DALI with NumPy", count, runs, seconds, 57.6 * float(np.abs(ours - theirs).mean()))


def memory(bench: Bench) -> None:
    """The photos are made small, so that many files take little time."""
    from PIL import Image

    with bench.folder() as small:
        for photo in bench.photos:
            Image.open(photo).resize((64, 48)).save(small / photo.name)
        for count in ((bench.files or 10_000) * factor for factor in (1, 10)):
            with bench.dataset(sorted(small.iterdir()), count) as inputs, bench.folder() as out:
                run = bench.headrace(RESIZE, inputs, out, count, "cpu", "--format=tar", "--parameter=side=32")
                print(
                    f"{count:,} small files: a peak of {run.peak_mib:.0f} MiB, and {count / run.seconds:,.0f} a second"
                )


def main() -> None:
    parts = {"pillow": against_pillow, "memory": memory, "dali": against_dali}
    parser = argparse.ArgumentParser()
    parser.add_argument("node")
    parser.add_argument("photos", type=Path)
    parser.add_argument("--parts", default="pillow,memory")
    parser.add_argument("--files", type=int)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--scratch", type=Path, default=Path("/dev/shm"))
    args = parser.parse_args()
    photos = sorted(file for file in args.photos.iterdir() if file.suffix.lower() in (".jpg", ".jpeg"))
    for part in args.parts.split(","):
        parts[part](Bench(args.node, photos, args.scratch, args.files, args.rounds))


if __name__ == "__main__":
    main()
