"""Streams one shuffled epoch with Hugging Face `datasets`, and prints its rate and memory as JSON.

Usage: python stream_hugging_face.py FOLDER ROWS BATCH_SIZE SHUFFLE_BUFFER rows|batches|arrow SHARDS_IN_THE_BUFFER
"""

import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets


def status_mib(field: str) -> float:
    [kib] = re.findall(rf"^{field}:\s+(\d+)", Path("/proc/self/status").read_text(), re.MULTILINE)
    return int(kib) / 1024


def ids_of(stream: Any, style: str, batch_size: int) -> Iterator[int]:
    if style == "rows":
        yield from (row["id"] for row in stream)
    elif style == "batches":
        for batch in stream.iter(batch_size):
            yield from batch["id"]
    else:
        for table in stream.with_format("arrow").iter(batch_size):
            yield from table["id"].to_pylist()


def main() -> None:
    files = sorted(str(file) for file in Path(sys.argv[1]).glob("*.parquet"))
    rows, batch_size, buffer_size = map(int, sys.argv[2:5])
    style, input_shards = sys.argv[5], int(sys.argv[6])
    idle = status_mib("VmRSS")
    # The files carry no Image feature, so nothing is decoded.
    stream = datasets.load_dataset("parquet", data_files=files, split="train", streaming=True)
    stream = stream.shuffle(seed=7, buffer_size=buffer_size, max_buffer_input_shards=input_shards)
    began = time.perf_counter()
    ids = list(ids_of(stream, style, batch_size))
    seconds = time.perf_counter() - began
    result = {
        "version": datasets.__version__,
        "rate": len(ids) / seconds,
        "peak_mib": status_mib("VmHWM") - idle,
        "exactly_once": sorted(ids) == list(range(rows)),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
