"""Trains a small 3D network on a stream, with enough steps on each batch to keep a given pace, and prints JSON.

Usage: python train_on_video.py URL NAME DEVICE PREFETCH SECONDS_A_BATCH SECONDS
"""

import itertools
import json
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import torch

from headrace.torch import Loader

nn = torch.nn

CLASSES = 1000
CALIBRATION_ROUNDS = 5
CALIBRATION_ROUND_SECONDS = 1.0


class Trainer:
    def __init__(self, gpu: bool) -> None:
        self.gpu = gpu
        self.device = "cuda" if gpu else "cpu"
        # A step must be long beside its launches, and short beside a batch.
        self.clips_a_step, width = (4, 64) if gpu else (1, 4)
        self.model = nn.Sequential(
            nn.Conv3d(3, width, (3, 4, 4), stride=(1, 4, 4), padding=(1, 0, 0)),
            nn.ReLU(),
            nn.Conv3d(width, 2 * width, 3, stride=(1, 2, 2), padding=1),
            nn.ReLU(),
            nn.Conv3d(2 * width, 4 * width, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.AdaptiveAvgPool3d(1),
            nn.Flatten(),
            nn.Linear(4 * width, CLASSES),
        ).to(self.device, memory_format=torch.channels_last_3d)
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=0.01, momentum=0.9)

    def step(self, clips: Any, labels: Any) -> None:
        with torch.autocast(self.device, torch.bfloat16, enabled=self.gpu):
            scores = self.model(clips.permute(0, 4, 1, 2, 3) / 255)
            loss = nn.functional.cross_entropy(scores, labels.flatten().long() % CLASSES)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    def train(self, batch: dict[str, Any], steps: int) -> None:
        """Goes round the batch's parts, and returns once the GPU has finished with them."""
        clips, labels = batch["out"].split(self.clips_a_step), batch["labels"].split(self.clips_a_step)
        for step in range(steps):
            self.step(clips[step % len(clips)], labels[step % len(clips)])
        if self.gpu:
            torch.cuda.current_stream().synchronize()


@dataclass
class Run:
    began_unix_seconds: float
    batches: int = 0
    steps: int = 0
    waiting_seconds: float = 0
    training_seconds: float = 0
    longest_wait_seconds: float = 0


def run(trainer: Trainer, batches: Iterator[dict[str, Any]], steps_a_batch: float, seconds: float) -> Run:
    """All the time outside training counts as waiting."""
    done, trained = Run(time.time()), time.perf_counter()
    while done.waiting_seconds + done.training_seconds < seconds:
        batch = next(batches)
        arrived = time.perf_counter()
        done.waiting_seconds += arrived - trained
        done.longest_wait_seconds = max(done.longest_wait_seconds, arrived - trained)
        done.batches += 1
        steps = max(1, round(done.batches * steps_a_batch) - done.steps)
        trainer.train(batch, steps)
        trained = time.perf_counter()
        done.training_seconds += trained - arrived
        done.steps += steps
    return done


def main() -> None:
    url, name, device, prefetch = sys.argv[1:5]
    seconds_a_batch, seconds = map(float, sys.argv[5:])
    trainer = Trainer(gpu=device == "cuda")
    loader = Loader(name, server=url, device=device, prefetch=int(prefetch))
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    # The first steps load kernels and choose algorithms.
    trainer.train(next(batches), 3)
    # Calibrated on the live stream, since the server's kernels slow the steps down. Then the work is fixed.
    steps_a_batch = 8.0
    for _ in range(CALIBRATION_ROUNDS):
        trial = run(trainer, batches, steps_a_batch, CALIBRATION_ROUND_SECONDS)
        steps_a_batch = seconds_a_batch * trial.steps / trial.training_seconds
    result = asdict(run(trainer, batches, steps_a_batch, seconds))
    print(json.dumps({**result, "clips_a_step": trainer.clips_a_step, "torch": torch.__version__}), flush=True)


if __name__ == "__main__":
    main()
