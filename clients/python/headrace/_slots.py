"""The memory that a client shares with a server on its host."""

import base64
import mmap
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from ._dlpack import CudaArray
from ._driver import CudaError, Gpu
from ._errors import log
from ._socket import MOST_PIECES

_FEW_PIECES = 8

#: Gives the array at an offset, with a shape and a type.
Slot: TypeAlias = Callable[[int, tuple[int, ...], np.dtype[Any]], NDArray[Any] | CudaArray]


def open_slot(slot: Mapping[str, Any], gpu: Gpu | None, stack: ExitStack) -> Slot:
    """Raises OSError or CudaError where the server is on another host, or in a container of its own."""
    return _open_cuda(slot, gpu, stack) if gpu and slot["memory"] == "cuda" else _open_shared(slot, gpu, stack)


def _file_of(slot: Mapping[str, Any]) -> BinaryIO:
    if not re.fullmatch(r"/headrace-slot-[\w.-]+", slot["name"]):
        raise FileNotFoundError(f"{slot['name']!r} is not the name of a slot")
    return Path("/dev/shm" + slot["name"]).open("r+b")


def _mapped(file: BinaryIO, length: int) -> NDArray[np.uint8]:
    """Writable, or PyTorch warns. It is unmapped with its last view."""
    return np.frombuffer(mmap.mmap(file.fileno(), length), np.uint8)


class InputSlot:
    def __init__(self, slot: Mapping[str, Any], stack: ExitStack) -> None:
        self._file = stack.enter_context(_file_of(slot))
        self.memory = _mapped(self._file, slot["bytes"])

    def write(self, pieces: Sequence[NDArray[np.uint8]], start: int, length: int) -> None:
        """NumPy waits for the GIL again after each piece, and the kernel takes them all in one call."""
        is_many = _FEW_PIECES < len(pieces) <= MOST_PIECES
        if not is_many or os.pwritev(self._file.fileno(), cast(Any, pieces), start) < length:
            np.concatenate(pieces, out=self.memory[start : start + length])


def _open_shared(slot: Mapping[str, Any], gpu: Gpu | None, stack: ExitStack) -> Slot:
    with _file_of(slot) as file:
        memory = _mapped(file, slot["bytes"])
    if gpu:
        _register(memory, gpu, stack)
    return lambda offset, shape, dtype: np.ndarray(shape, dtype, memory, offset)


def _register(memory: NDArray[np.uint8], gpu: Gpu, stack: ExitStack) -> None:
    """Where the driver refuses, it stages each copy through a buffer of its own, which is slower."""
    try:
        gpu.register(memory.ctypes.data, memory.nbytes)
    except CudaError as error:
        log.info("A slot could not be pinned: %s", error)
        return

    @stack.callback
    def unregister() -> None:
        # This closure keeps the memory mapped until then.
        with suppress(CudaError):
            gpu.unregister(memory.ctypes.data)


def _open_cuda(slot: Mapping[str, Any], gpu: Gpu, stack: ExitStack) -> Slot:
    address = gpu.open_handle(base64.b64decode(slot["handle"]))

    @stack.callback
    def close() -> None:
        # The server may be dead, and the stream is to go on elsewhere.
        with suppress(CudaError):
            gpu.close_handle(address)

    return lambda offset, shape, dtype: CudaArray(address + offset, shape, dtype, gpu.ordinal)
