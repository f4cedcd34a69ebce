"""Reads the files that a column names, with PyArrow's file systems as Ray's own readers do."""

import functools
import posixpath
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
from pyarrow import fs

from .._errors import HeadraceError

_FILES_AT_ONCE = 16


@functools.cache
def _store(scheme: str, host: str) -> tuple[fs.FileSystem, str]:
    """Also gives how its paths begin, which for S3 is with the bucket."""
    try:
        store, path = fs.FileSystem.from_uri(f"{scheme}://{host}/name")
    except pa.ArrowInvalid as error:
        remedy = "Fetch the files in a step before this one, and give their bytes."
        raise ValueError(f"PyArrow cannot read {scheme}://{host}: {error}. {remedy}") from None
    return store, path.removesuffix("name")


def _locate(name: str, filesystem: fs.FileSystem | None) -> tuple[fs.FileSystem, str]:
    """A URL is not parsed any further, since `%`, `?` and `#` are ordinary letters in a key."""
    if not (url := re.match(r"(\w+)://([^/]*)/?(.*)", name, re.DOTALL)):
        return filesystem or fs.LocalFileSystem(), name
    scheme, host, path = url.groups()
    store, start = (filesystem, f"{host}/") if filesystem else _store(scheme, host)
    return store, start + path


def _read(store: fs.FileSystem, path: str) -> bytes | None:
    try:
        with store.open_input_file(path) as file:
            content: bytes = file.read()
            return content
    except FileNotFoundError:
        return None
    except (OSError, pa.ArrowInvalid):
        # Any other fault may be an outage, which must not pass for a bad row.
        if path and store.get_file_info(path).type != fs.FileType.Directory:
            raise
        return None


def _has_neighbours(store: fs.FileSystem, path: str) -> bool:
    return bool(store.get_file_info(fs.FileSelector(posixpath.dirname(path) or ".", allow_not_found=True)))


def read_files(names: Sequence[str], filesystem: fs.FileSystem | None) -> list[bytes | None]:
    """None for a name that is no file. With no sign of the data at all, the node is at fault and not the rows."""
    places = [_locate(name, filesystem) for name in names]
    with ThreadPoolExecutor(_FILES_AT_ONCE, "headrace-read") as threads:
        files = list(threads.map(lambda place: _read(*place), places))
    if files and all(file is None for file in files) and not any(_has_neighbours(*place) for place in places):
        detail = f"This node has nothing in the folder of {names[0]!r}. Every node needs the files at the same path."
        raise HeadraceError({"code": "storage_failed", "detail": detail})
    return files
