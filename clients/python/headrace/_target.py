import math
import weakref
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._batch import Batch, assemble
from ._dlpack import CudaArray
from ._driver import Gpu
from ._frames import BFLOAT16, widened

#: Below this, malloc reuses memory by itself.
_RECYCLED_BYTES = 512 * 1024
_SPARE_BLOCKS = 8


class _Spares(deque[NDArray[np.uint8]]):
    """The blocks of arrays that nobody holds any more. Faulting in fresh pages costs more than filling them."""

    def empty(self, shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any]:
        count = math.prod(shape)
        length = count * dtype.itemsize
        if length < _RECYCLED_BYTES:
            return np.empty(shape, dtype)
        block = self._take(length)
        # Through a memoryview, so that every view of `array` has it as its base, and not the block.
        array = np.frombuffer(block.data, dtype, count)
        weakref.finalize(array, _give_back, weakref.ref(self), block).atexit = False  # type: ignore[misc]
        return array.reshape(shape)

    def copy_of(self, array: NDArray[Any]) -> NDArray[Any]:
        kept = self.empty(array.shape, array.dtype)
        kept[...] = array
        return kept

    def _take(self, length: int) -> NDArray[np.uint8]:
        """Without a lock, since the collector may give a block back in the middle of this."""
        with suppress(IndexError):
            for _ in range(len(self)):
                if length <= len(block := self.pop()) <= 2 * length:
                    return block
                self.appendleft(block)
        return np.empty(length, np.uint8)


def _give_back(spares: "weakref.ref[_Spares]", block: NDArray[np.uint8]) -> None:
    if (alive := spares()) is not None:
        alive.append(block)


class Target:
    """What kind of arrays a loader or a client gives, and where. This one gives NumPy's, with bfloat16 as float32."""

    #: With one, the server may leave batches on it.
    gpu: Gpu | None = None
    #: The outputs that it gives as NumPy's arrays in any case.
    on_host: Collection[str] = ()

    def __init__(self) -> None:
        self.free_spares()

    def free_spares(self) -> None:
        self.spares = _Spares(maxlen=_SPARE_BLOCKS)

    def batch_of(self, arrays: Mapping[str, Any], about: Mapping[str, Any], *, is_borrowed: bool) -> Batch:
        """Borrowed arrays are copied, so that nothing that the user holds lies where the server writes."""
        values = about.get("values", {})
        kept: dict[str, Any] = {}
        for name, array in arrays.items():
            output = name.partition("/")[0]
            if output in self.on_host and output not in values:
                kept[name] = self.keep_on_host(array, is_borrowed=is_borrowed)
            elif output not in values:
                kept[name] = self.keep(array, is_borrowed=is_borrowed)
            elif output not in kept:
                texts = values[output]
                is_text = isinstance(texts[0], str)
                kept[output] = texts if is_text else self.keep(np.array(texts, np.int64), is_borrowed=False)
        self.settle()
        return assemble(kept, about)

    def enter_thread(self) -> None:
        """At the start of each of our own threads that receives."""

    def empty(self, shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any]:
        """For a tensor that comes through a socket."""
        return self.spares.empty(shape, dtype)

    def keep(self, array: NDArray[Any] | CudaArray, *, is_borrowed: bool) -> Any:
        """On a receiving thread. A borrowed array lies in a slot, and must have been read when `settle` returns."""
        return self.keep_on_host(array, is_borrowed=is_borrowed)

    def keep_on_host(self, array: NDArray[Any] | CudaArray, *, is_borrowed: bool) -> NDArray[Any]:
        kept = self._owned(array, is_borrowed=is_borrowed)
        return widened(kept) if kept.dtype == BFLOAT16 else kept

    def _owned(self, array: NDArray[Any] | CudaArray, *, is_borrowed: bool) -> NDArray[Any]:
        return self.spares.copy_of(np.asarray(array)) if is_borrowed else np.asarray(array)

    def settle(self) -> None:
        """After a batch's arrays."""

    def hand_over(self, batch: Batch) -> None:
        """On the thread that takes the batch."""
