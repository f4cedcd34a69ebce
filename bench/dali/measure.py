"""Times DALI in process on the job that the benchmark wrote to a file, and prints the best tuning as JSON.

Usage: python measure.py JOB.json
"""

import itertools
import json
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from graph import Spec, build, decodes, fuse_crop_into_resize
from numpy.typing import NDArray

Batch = list[NDArray[np.uint8]]

# How many pipelines run at once, and the share of photos that each sends to the JPEG engines.
GPU_TUNINGS = [(1, 0.65), (1, 0.75), (1, 1.0), (2, 0.75), (4, 0.65), (4, 0.8)]
WARM_UP_BATCHES = 4
# Of the timed seconds, as on our side of the cases.
WARM_UP_SHARE = 0.5


@dataclass
class Job:
    workload: str
    spec: Spec
    measure: str
    gpu: bool
    cores: int
    seconds: float
    samples: list[dict[str, Any]]
    output_file: str

    def batches(self) -> list[Batch]:
        arrays = [np.fromfile(sample["file"], np.uint8).reshape(sample["shape"]) for sample in self.samples]
        if self.measure == "latency":
            return [[array] for array in arrays]
        return [list(itertools.islice(itertools.cycle(arrays), self.spec["batch_size"]))]


def run_to_host(pipeline: Any, batch: Batch, gpu: bool) -> Any:
    output = pipeline.run(source=batch)[0]
    return output.as_cpu() if gpu else output


def latencies(job: Job) -> Iterator[tuple[str, float]]:
    batches = job.batches()
    shares = [0.0, 1.0] if job.gpu and decodes(job.spec) else [0.0]
    frame_threads = 1 if job.gpu else job.cores
    threads = 2 if decodes(job.spec) else frame_threads
    for share in shares:
        pipeline = build(fuse_crop_into_resize(job.spec), gpu=job.gpu, threads=threads, engine_share=share)
        for batch in batches * WARM_UP_BATCHES:
            run_to_host(pipeline, batch, job.gpu)
        times: list[float] = []
        while sum(times) < job.seconds:
            for batch in batches:
                began = time.perf_counter()
                run_to_host(pipeline, batch, job.gpu)
                times.append(time.perf_counter() - began)
        yield f"threads={threads} hw_decoder_load={share}", statistics.median(times) * 1000


def combined_rate(pipelines: list[Any], seconds: float) -> float:
    """Samples a second, over pipelines that run at once."""

    def samples_per_second(pipeline: Any) -> float:
        for _ in range(WARM_UP_BATCHES):
            pipeline.run()
        warm_at = time.perf_counter() + WARM_UP_SHARE * seconds
        while time.perf_counter() < warm_at:
            pipeline.run()
        began, samples = time.perf_counter(), 0
        while time.perf_counter() - began < seconds:
            samples += len(pipeline.run()[0])
        return samples / (time.perf_counter() - began)

    with ThreadPoolExecutor(len(pipelines)) as pool:
        return sum(pool.map(samples_per_second, pipelines))


def throughputs(job: Job) -> Iterator[tuple[str, float]]:
    """Outputs stay on the device, which is DALI's best case."""
    [batch] = job.batches()
    spec = fuse_crop_into_resize(job.spec)

    for count, share in GPU_TUNINGS if job.gpu else [(1, 0.0)]:
        threads = max(1, job.cores // count)
        pipelines = [
            build(spec, gpu=job.gpu, threads=threads, engine_share=share, prefetch_from=lambda: batch)
            for _ in range(count)
        ]
        rate = combined_rate(pipelines, job.seconds)
        pipelines.clear()
        yield f"pipelines={count} hw_decoder_load={share}", rate


def save_batch(batch: Any, file: str) -> dict[str, Any]:
    stacked = np.stack([np.array(sample) for sample in batch])
    stacked.tofile(file)
    return {"file": file, "dtype": stacked.dtype.name, "shape": stacked.shape}


def save_output(job: Job) -> dict[str, Any]:
    """Runs the spec as written on the first batch, for comparison with ours."""
    pipeline = build(job.spec, gpu=job.gpu, threads=job.cores)
    return save_batch(run_to_host(pipeline, job.batches()[0], job.gpu), job.output_file)


def main() -> None:
    job = Job(**json.loads(Path(sys.argv[1]).read_text()))
    latency = job.measure == "latency"
    tried = dict(latencies(job) if latency else throughputs(job))
    best = min(tried.values()) if latency else max(tried.values())
    print(json.dumps({"workload": job.workload, "best": best, "tried": tried, "output": save_output(job)}))


if __name__ == "__main__":
    main()
