"""Times DALI in process on a graph that begins with a reader, and prints the best tuning as JSON.

Usage: python measure_reader.py JOB.json
"""

import copy
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graph import Spec, build
from measure import combined_rate, save_batch

READER_TUNINGS: list[dict[str, Any]] = [
    {"prefetch_queue_depth": 3},
    {"prefetch_queue_depth": 3, "read_ahead": True},
    {"prefetch_queue_depth": 3, "dont_use_mmap": True},
]
# How many pipelines run at once, each on a shard, and the share of photos that each sends to the JPEG engines.
GPU_LAYOUTS = [(4, 0.65), (4, 0.8), (1, 0.75), (2, 0.75), (8, 0.75)]
CPU_LAYOUTS = [(1, 0.0), (2, 0.0)]


@dataclass
class Job:
    spec: Spec
    reference_spec: Spec
    gpu: bool
    cores: int
    seconds: float
    output_file: str


def with_reader_arguments(spec: Spec, **arguments: Any) -> Spec:
    changed = copy.deepcopy(spec)
    [reader] = (node for node in changed["nodes"] if node["op"].startswith("readers."))
    reader["args"] |= arguments
    return changed


def tune(job: Job, consumer: Callable[[Any], Any] = lambda pipeline: pipeline) -> dict[str, float]:
    """The reader is tuned on the first layout, and its best setting is tried on the others."""
    tried: dict[str, float] = {}

    def rate(count: int, share: float, reader: dict[str, Any]) -> float:
        specs = [with_reader_arguments(job.spec, shard_id=shard, num_shards=count, **reader) for shard in range(count)]
        threads = max(1, job.cores // count)
        pipelines = [consumer(build(spec, gpu=job.gpu, threads=threads, engine_share=share)) for spec in specs]
        settings = {"pipelines": count, "hw_decoder_load": share, **reader}
        name = " ".join(f"{key}={value}" for key, value in settings.items())
        tried[name] = combined_rate(pipelines, job.seconds)
        return tried[name]

    first, *others = GPU_LAYOUTS if job.gpu else CPU_LAYOUTS
    best_reader = max(READER_TUNINGS, key=lambda reader: rate(*first, reader))
    for layout in others:
        rate(*layout, best_reader)
    return tried


def reference_for(job: Job) -> Any:
    return build(job.reference_spec, gpu=job.gpu, threads=job.cores)


def report(measure: Callable[[Job], dict[str, float]], reference: Callable[[Job], Any] = reference_for) -> None:
    job = Job(**json.loads(Path(sys.argv[1]).read_text()))
    tried = measure(job)
    pipeline = reference(job)
    batch = pipeline.run()[0]
    output = save_batch(batch.as_cpu() if job.gpu else batch, job.output_file)
    print(json.dumps({"workload": job.spec["name"], "best": max(tried.values()), "tried": tried, "output": output}))


if __name__ == "__main__":
    report(tune)
