"""Writes shards of numbered rows, each with an image column as Hugging Face lays it out.

Usage: python write_parquet.py FOLDER SHARDS ROWS_IN_A_SHARD BYTES_IN_A_ROW
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS_IN_A_GROUP = 100


def main() -> None:
    folder = Path(sys.argv[1])
    shards, rows, size = map(int, sys.argv[2:])
    random = np.random.default_rng(0)
    for shard in range(shards):
        ids = range(shard * rows, (shard + 1) * rows)
        images = [{"bytes": random.bytes(size), "path": f"{row}.jpg"} for row in ids]
        table = pa.table({"id": ids, "image": images})
        pq.write_table(table, folder / f"{shard}.parquet", row_group_size=ROWS_IN_A_GROUP)


if __name__ == "__main__":
    main()
