from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._batch import Batch
from ._dlpack import CudaArray
from ._driver import Gpu


class Target:
    """What kind of arrays a loader gives, and where. This one gives NumPy's."""

    #: With one, the server may leave batches on it.
    gpu: Gpu | None = None

    def empty(self, shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any]:
        """For a tensor that comes through the socket."""
        return np.empty(shape, dtype)

    def keep(self, array: NDArray[Any] | CudaArray, *, is_borrowed: bool) -> Any:
        """On the receiving thread. A borrowed array lies in a slot, and must have been read when `settle` returns."""
        return np.array(array) if is_borrowed else array

    def settle(self) -> None:
        """After a batch's arrays."""

    def hand_over(self, batch: Batch) -> None:
        """On the thread that takes the batch."""
