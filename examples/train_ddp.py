"""Trains a small classifier on every rank, from class folders under the server's first data root.

    headrace serve --data-roots /data                  # reads /data/train/CLASS/*.jpg
    torchrun --nproc-per-node 2 examples/train_ddp.py

Kill the server in mid-epoch and start it again: the ranks wait, go on, and still see each sample once an epoch.
"""

import argparse
import os
from collections import Counter

import torch
import torch.distributed as dist
from torch import nn

from headrace import Node, fn, pipeline_def, types
from headrace.torch import Loader


@pipeline_def(seed=1)
def train(folder: str) -> dict[str, Node]:
    files, labels = fn.readers.file(file_root=folder, random_shuffle=True)
    images = fn.resize(fn.decoders.image_random_crop(files), size=[224, 224])
    images = fn.crop_mirror_normalize(
        images, mean=[123.7, 116.3, 103.5], std=[58.4, 57.1, 57.4], mirror=fn.random.coin_flip(), dtype=types.FLOAT
    )
    return {"images": images, "labels": fn.cast(labels[0], dtype=types.INT64)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", default="train")
    parser.add_argument("--classes", type=int, default=1000)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--epochs", type=int, default=2)
    options = parser.parse_args()

    gpus = torch.cuda.device_count()
    if gpus:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
    # NCCL needs a card for each rank.
    dist.init_process_group("nccl" if gpus >= int(os.environ["LOCAL_WORLD_SIZE"]) else "gloo")

    loader = Loader(train(options.folder, batch_size=options.batch_size))
    layers = nn.Conv2d(3, 32, 16, stride=16), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    network = nn.Sequential(*layers, nn.Linear(32, options.classes))
    model = nn.parallel.DistributedDataParallel(network.to(loader.device))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    for epoch in range(options.epochs):
        seen: list[str] = []
        for step, batch in enumerate(loader, 1):
            # All ranks take as many steps, so a shard that has run out gets one repeat. It counts for nothing.
            real = len(batch.sample_keys) - batch.padded
            losses = nn.functional.cross_entropy(model(batch["images"]), batch["labels"], reduction="none")
            loss = losses[:real].sum() / max(real, 1)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            seen += batch.sample_keys[:real]
            if dist.get_rank() == 0 and step % 10 == 0:
                print(f"epoch {epoch}, step {step} of {len(loader)}: loss {loss.item():.3f}", flush=True)

        of_ranks: list[list[str]] = [[] for _ in range(dist.get_world_size())]
        dist.all_gather_object(of_ranks, seen)
        times = Counter(key for keys in of_ranks for key in keys)
        if dist.get_rank() == 0:
            print(f"epoch {epoch}: {times.total()} samples, {len(times)} different, by {loader.transport}", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
