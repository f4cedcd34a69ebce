"""Writes one set of Parquet files into a folder: parquet-files.py SET FOLDER."""

import decimal
import json
import os
import random
import struct
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 120
FORMATS = dict(bool="?", int8="b", uint8="B", int16="h", uint16="H", int32="i", uint32="I", int64="q", uint64="Q")
FORMATS |= dict(float16="e", float32="f", float64="d")
rng = random.Random(0)


def numbers(dtype: str, count: int) -> list[Any]:
    if dtype == "bool":
        return [rng.random() < 0.5 for _ in range(count)]
    if dtype.startswith("float"):
        return [rng.randrange(-999, 999) / 8 for _ in range(count)]
    layout = f"<{count}{FORMATS[dtype]}"
    return list(struct.unpack(layout, rng.randbytes(struct.calcsize(layout))))


def tensor(dtype: str, value: Any, rank: int) -> str:
    shape, items = [], [value]
    for _ in range(rank):
        shape.append(max(map(len, items), default=0))
        items = [inner for item in items for inner in [*item, *[0] * (shape[-1] - len(item))]]
    return f"{dtype} [{','.join(map(str, shape))}] {struct.pack(f'<{len(items)}{FORMATS[dtype]}', *items).hex()}"


def every_type() -> tuple[pa.Table, dict[str, list[str]]]:
    """The table, and the tensors that each of its leaves should give."""
    arrays, expected = {}, {}

    def leaf(name: str, dtype: str, rank: int, rows: list[Any]) -> list[Any]:
        expected[name] = [tensor(dtype, row, rank) for row in rows]
        return rows

    def column(name: str, arrow: pa.DataType, dtype: str, rank: int, rows: list[Any]) -> None:
        arrays[name] = pa.array(leaf(name, dtype, rank, rows), arrow)

    each = range(ROWS)
    for dtype in FORMATS:
        column(dtype, pa.type_for_alias(dtype), dtype, 0, numbers(dtype, ROWS))
    column("date", pa.date32(), "int32", 0, [19000 + row for row in each])
    column("time", pa.timestamp("us"), "int64", 0, [10**15 + row for row in each])
    column("text", pa.string(), "uint8", 1, [f"café {row // 2}".encode() * (row % 4) for row in each])
    column("fixed", pa.binary(3), "uint8", 1, [bytes([1, row // 9, row]) for row in each])
    column("with.dot", pa.int32(), "int32", 0, [7] * ROWS)
    column("tokens", pa.list_(pa.int32()), "int32", 1, [numbers("int32", row % 5 * 90) for row in each])
    column("large", pa.large_list(pa.int16()), "int16", 1, [numbers("int16", row % 3) for row in each])
    column("mask", pa.list_(pa.bool_()), "bool", 1, [numbers("bool", row % 11) for row in each])
    column("vector", pa.list_(pa.float32(), 4), "float32", 1, [numbers("float32", 4) for _ in each])
    grids = [[numbers("float64", row % 4) for _ in range(row % 3)] for row in each]
    column("grid", pa.list_(pa.list_(pa.float64())), "float64", 2, grids)
    cubes = [[[numbers("uint8", 4) for _ in range(3)] for _ in range(2)] for _ in each]
    column("cube", pa.list_(pa.list_(pa.list_(pa.uint8()))), "uint8", 3, cubes)
    column("words", pa.list_(pa.string()), "uint8", 2, [[b"w" * (n * 2 % 5) for n in range(row % 5)] for row in each])

    images = leaf("image.bytes", "uint8", 1, [rng.randbytes(row * 3) for row in each])
    arrays["image"] = pa.array([{"bytes": image, "path": None} for image in images])
    boxes = leaf("objects.bbox", "float64", 2, [[numbers("float64", 4) for _ in range(row % 3)] for row in each])
    arrays["objects"] = pa.array([[{"bbox": box, "id": 1} for box in row] for row in boxes])
    starts = leaf("answers.start", "int64", 1, [numbers("int64", row % 3) for row in each])
    arrays["answers"] = pa.array([{"start": start} for start in starts])
    keys = leaf("tags.key", "int32", 1, [list(range(row % 3)) for row in each])
    arrays["tags"] = pa.array([[(key, 1) for key in row] for row in keys], pa.map_(pa.int32(), pa.int32()))
    column("required", pa.int64(), "int64", 0, list(each))
    table = pa.table(arrays)
    return table.cast(table.schema.set(len(arrays) - 1, pa.field("required", pa.int64(), False))), expected


def layout_options() -> dict[str, dict[str, Any]]:
    small = dict(row_group_size=50, data_page_size=200, write_batch_size=7)
    delta = dict.fromkeys(["int8", "int32", "uint32", "int64", "uint64", "tokens.list.element"], "DELTA_BINARY_PACKED")
    delta |= {"text": "DELTA_BYTE_ARRAY", "fixed": "DELTA_BYTE_ARRAY", "image.bytes": "DELTA_LENGTH_BYTE_ARRAY"}
    fixed_width = ["float16", "float32", "float64", "int32", "fixed", "vector.list.element"]
    split = dict.fromkeys(fixed_width, "BYTE_STREAM_SPLIT")
    return {
        "default": {},
        "plain": dict(small, compression="none", use_dictionary=False),
        "fallback": dict(small, compression="zstd", dictionary_pagesize_limit=100),
        "v2": dict(small, compression="gzip", data_page_version="2.0", use_compliant_nested_type=False),
        "delta": dict(small, compression="none", data_page_version="2.0", use_dictionary=False, column_encoding=delta),
        "split": dict(small, use_dictionary=False, column_encoding=split, write_page_checksum=True),
    }


def layouts() -> None:
    table, expected = every_type()
    for name, chosen in layout_options().items():
        pq.write_table(table, f"{name}.parquet", **chosen)
    json.dump(expected, sys.stdout)


def fuzz_seeds() -> None:
    """A few rows of each leaf in each layout, as fuzz/targets/parquet.ts takes them."""
    table, expected = every_type()
    for leaf in expected:
        field = table.field(leaf if leaf in table.column_names else leaf.split(".")[0])
        rows = table[field.name].to_pylist()[:3] * 2 + [None] * (field.nullable and leaf != "vector")
        part = pa.table([pa.array(rows, field.type)], schema=pa.schema([field]))
        for name, chosen in layout_options().items():
            sink = pa.BufferOutputStream()
            tiny = dict(row_group_size=4, data_page_size=1, write_batch_size=2, write_statistics=False)
            pq.write_table(part, sink, store_schema=False, **(chosen | tiny))
            Path(f"{name}-{leaf}").write_bytes(f"\1{leaf}\n".encode() + sink.getvalue().to_pybytes())


def oddities() -> None:
    nulls = {
        "number": pa.array([1, None, 3], pa.int16()),
        "real": pa.array([1, None, 3], pa.float32()),
        "image": [{"bytes": b"a"}, None, {"bytes": b"c"}],
        "list": pa.array([[1], None, []], pa.list_(pa.uint8())),
        "item": pa.array([[1], [2, None, 4], [3]], pa.list_(pa.uint8())),
        "ragged": pa.array([[[1], [2]], [[1, 2], [3], [4, 5, 6]], [[3]]], pa.list_(pa.list_(pa.uint8()))),
        "price": [decimal.Decimal("1.5")] * 3,
        "when": pa.array([1, 2, 3], pa.timestamp("ns")),
    }
    pq.write_table(pa.table(nulls), "nulls.parquet", use_deprecated_int96_timestamps=True)
    ids = pa.table({"id": range(1000)})
    pq.write_table(ids, "brotli.parquet", compression="brotli")
    pq.write_table(ids, "checksum.parquet", compression="none", use_dictionary=False, write_page_checksum=True)
    pq.write_table(ids.slice(0, 0), "no-rows.parquet")
    pq.write_table(ids, "long-footer.parquet", row_group_size=1)
    # A test cuts this page in the middle of a row, as older writers did.
    lists = pa.table({"list": pa.array([[1, 2], [3, 4, 5, 6, 7, 8], [9]], pa.list_(pa.int32()))})
    pq.write_table(lists, "one-page.parquet", compression="none", use_dictionary=False)


def sizes() -> None:
    def blobs(count: int, size: int) -> pa.Table:
        values = [bytes([row % 256]) + rng.randbytes(size - 1) for row in range(count)]
        return pa.table({"id": range(count), "blob": values})

    pq.write_table(blobs(1000, 20_000), "groups.parquet", row_group_size=100)
    pq.write_table(blobs(1000, 20_000), "pages.parquet", write_batch_size=10, data_page_size=1, use_dictionary=False)
    pq.write_table(blobs(24, 2**20), "large-dictionary.parquet")
    huge = pa.table({"blob": [bytes([row]) * 2**20 for row in range(70)]})
    pq.write_table(huge, "huge-page.parquet", use_dictionary=False, data_page_size=2**30)


os.chdir(sys.argv[2])
{"layouts": layouts, "oddities": oddities, "sizes": sizes, "fuzz": fuzz_seeds}[sys.argv[1]]()
