"""Batches as safetensors files. That library reads no metadata from bytes, and cannot read from a socket."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

File: TypeAlias = bytes | bytearray | memoryview | str | os.PathLike[str]
#: One file, a list of files or arrays, or an array whose first axis is the batch.
Samples: TypeAlias = File | Sequence[File | ArrayLike] | ArrayLike
#: An input's samples, or all of them stacked.
Arrays: TypeAlias = list[NDArray[Any]] | NDArray[Any]
Copy: TypeAlias = Callable[[NDArray[Any]], NDArray[Any]]

_FILES = (bytes, bytearray, memoryview, str, os.PathLike)
_JSON_METADATA = ("keys", "errors", "values", "layouts")
_BITS = {"u": (8, 16, 32, 64), "i": (8, 16, 32, 64), "f": (16, 32, 64)}
#: NumPy has no such type, so its bits travel under this name.
BFLOAT16 = np.dtype([("bfloat16", "<u2")])
_DTYPES: dict[str, np.dtype[Any]] = {
    "BF16": BFLOAT16,
    "BOOL": np.dtype(bool),
    **{f"{kind.upper()}{bits}": np.dtype(f"<{kind}{bits // 8}") for kind, each in _BITS.items() for bits in each},
}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


def dtype_named(name: str) -> np.dtype[Any]:
    return BFLOAT16 if name == "bfloat16" else np.dtype(name)


def widened(array: NDArray[Any]) -> NDArray[np.float32]:
    """The values of a bfloat16 array, exactly."""
    wide = array.view(np.uint16).astype(np.uint32)
    wide <<= 16
    return wide.view(np.float32)


def _on_host(sample: Any) -> Any:
    """A tensor on a GPU is downloaded, since the server takes its inputs from host memory."""
    if isinstance(sample, np.ndarray) or not hasattr(sample, "__dlpack__"):
        return sample
    # PyTorch and CuPy download only when asked, and JAX and our own arrays whenever NumPy takes them.
    if str(getattr(sample, "dtype", "")) == "torch.bfloat16":
        return sample.detach().cpu().view(sys.modules["torch"].int16).numpy().view(BFLOAT16)
    if hasattr(sample, "detach"):
        return sample.detach().cpu()
    if hasattr(sample, "get"):
        return sample.get()
    return sample if hasattr(sample, "__array__") else np.from_dlpack(sample)


def _array_of(subject: str, sample: Any, copy: Copy | None) -> NDArray[Any]:
    if type(sample) is np.ndarray and sample.dtype in _NAMES:
        return copy(sample) if copy else sample
    if isinstance(sample, (bytes, str, os.PathLike)):
        return np.frombuffer(sample if isinstance(sample, bytes) else Path(sample).read_bytes(), np.uint8)
    is_file = isinstance(sample, (bytearray, memoryview))
    array = np.frombuffer(sample, np.uint8) if is_file else np.asarray(_on_host(sample))
    if array.dtype.kind == "V" and array.dtype.name == "bfloat16":
        # The type of ml_dtypes, which JAX uses.
        array = array.view(BFLOAT16)
    dtype = array.dtype.newbyteorder("<")
    if dtype not in _NAMES:
        raise TypeError(
            f"{subject} is a {type(sample).__name__} of {array.dtype}. Give a file's path or bytes, "
            "an array of booleans, integers or floats, or a list of those."
        )
    array = array.astype(dtype, copy=False)
    return copy(array) if copy else array


def arrays_of(subject: str, given: Samples, copy: Copy | None = None) -> Arrays:
    """`copy` is applied to all but files' bytes, which cannot change."""
    if isinstance(given, np.ndarray):
        return _array_of(subject, given, copy)
    samples = [given] if isinstance(given, _FILES) else given
    if isinstance(samples, Sequence):
        return [_array_of(subject, sample, copy) for sample in samples]
    return _array_of(subject, samples, copy)


def listed(output: Any) -> list[Any]:
    return output if isinstance(output, list) else [output]


class Frame:
    """A request as its header and then each tensor's bytes, which are views of the inputs."""

    def __init__(self, inputs: Mapping[str, Arrays], metadata: Mapping[str, str]) -> None:
        members = [f'"__metadata__":{json.dumps(metadata)}'] if metadata else []
        data, offset = [], 0
        for name, given in inputs.items():
            key = json.dumps(str(name))[:-1]
            for suffix, array in enumerate(given) if isinstance(given, list) else [(None, given)]:
                start, offset = offset, offset + array.nbytes
                place = f'"shape":{list(array.shape)},"data_offsets":[{start},{offset}]'
                label = key if suffix is None else f"{key}/{suffix}"
                members.append(f'{label}":{{"dtype":"{_NAMES[array.dtype]}",{place}}}')
                data.append(_bytes_of(array))
        text = f"{{{','.join(members)}}}".encode()
        # The data begins at a multiple of 16, which a GPU reads in its widest words.
        text += b" " * (-(8 + len(text)) % 16)
        self.pieces = [np.frombuffer(len(text).to_bytes(8, "little") + text, np.uint8), *data]
        self.nbytes = 8 + len(text) + offset

    def joined(self) -> bytes:
        return b"".join(piece.data for piece in self.pieces)


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.ravel().view(np.uint8)


def decode(
    fill: Callable[[memoryview], object], empty: Callable[[Sequence[int], np.dtype[Any]], NDArray[Any]] = np.empty
) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """Gives the tensors and the metadata. Each tensor has its own memory, so kept labels do not keep their images."""

    def read(length: int) -> bytearray:
        buffer = bytearray(length)
        fill(memoryview(buffer))
        return buffer

    header = json.loads(read(int.from_bytes(read(8), "little")))
    about = header.pop("__metadata__", {})
    tensors = {name: empty(entry["shape"], _DTYPES[entry["dtype"]]) for name, entry in header.items()}
    for name in sorted(header, key=lambda name: header[name]["data_offsets"]):
        fill(_bytes_of(tensors[name]).data)
    return tensors, about | {name: json.loads(about[name]) for name in _JSON_METADATA if name in about}
