"""Times DALI in process on a pipeline of cases/training.py, and prints the best tuning as JSON.

Usage: python measure_training.py JOB.json NAME FOLDER
"""

import sys
from pathlib import Path
from typing import Any

from measure import combined_rate
from measure_case import ENGINE_SHARE
from measure_reader import Job, report
from nvidia import dali

sys.path.insert(0, str(Path(__file__).parents[1] / "cases"))
from training import Script

NAME, FOLDER = sys.argv[2:]


def build(job: Job, *, threads: int, draws: bool, moves_early: bool = False) -> Any:
    script = Script("nvidia.dali", FOLDER, draws, moves_early=moves_early)
    if job.gpu:
        script.decoder, script.to_device = {"device": "mixed", "hw_decoder_load": ENGINE_SHARE}, lambda node: node.gpu()

    def graph() -> tuple[Any, ...]:
        return tuple(getattr(script, NAME)().values())

    pipeline = dali.pipeline_def(graph, enable_conditionals=NAME == "efficientnet")(
        batch_size=(job.spec if draws else job.reference_spec)["batch_size"],
        num_threads=threads,
        device_id=0 if job.gpu else None,
        prefetch_queue_depth=3 if draws else 1,
        exec_dynamic=True,
    )
    pipeline.build()
    return pipeline


def tune(job: Job) -> dict[str, float]:
    """The better placement of four pipelines is also tried with eight."""
    tried: dict[str, float] = {}

    def rate(count: int, moves_early: bool) -> float:
        threads, name = max(1, job.cores // count), f"pipelines={count} moves_early={moves_early}"
        pipelines = [build(job, threads=threads, draws=True, moves_early=moves_early) for _ in range(count)]
        tried[name] = combined_rate(pipelines, job.seconds)
        return tried[name]

    placements = [False] if NAME == "efficientnet" else [True, False]
    best = max(placements, key=lambda moves_early: rate(4 if job.gpu else 1, moves_early))
    if job.gpu:
        rate(8, best)
    return tried


report(tune, lambda job: build(job, threads=job.cores, draws=False))
