"""What `Pipeline.run` gives, under DALI's names. The data is always in host memory, and is the holder's own."""

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._driver import copy_to_pointer

__all__ = ["TensorCPU", "TensorGPU", "TensorListCPU", "TensorListGPU"]


class TensorCPU:
    """An array with a layout. `np.array` and any `from_dlpack` take it."""

    def __init__(self, array: ArrayLike, layout: str = "", source_info: str = "") -> None:
        self._array, self._layout, self._source_info = np.asarray(array), layout, source_info

    @property
    def dtype(self) -> str:
        """As in `headrace.types`."""
        return self._array.dtype.name

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def ndim(self) -> int:
        return self._array.ndim

    def layout(self) -> str:
        return self._layout

    def source_info(self) -> str:
        """The key of a reader's sample."""
        return self._source_info

    def as_cpu(self) -> "TensorCPU":
        return self

    def squeeze(self, dim: int | None = None) -> bool:
        """Drops that axis, or every axis, of extent 1. Tells whether any went."""
        shape = self._array.shape
        chosen = range(len(shape)) if dim is None else [range(len(shape))[dim]]
        axes = tuple(axis for axis in chosen if shape[axis] == 1)
        self._array = self._array.squeeze(axes)
        self._layout = "".join(letter for axis, letter in enumerate(self._layout) if axis not in axes)
        return bool(axes)

    def copy_to_external(self, ptr: ctypes.c_void_p | int, *_: object, **__: object) -> None:
        """To memory of the host or a GPU, which must have room. It has finished on return, on any stream."""
        address, array = ptr if isinstance(ptr, int) else ptr.value, np.ascontiguousarray(self._array)
        if array.nbytes:
            if not address:
                raise ValueError("The pointer is null.")
            copy_to_pointer(address, array.ctypes.data, array.nbytes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype) if copy else np.asarray(self._array, dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def __repr__(self) -> str:
        return f"TensorCPU({self._array}, dtype={self.dtype}, layout={self._layout!r}, shape={self.shape()})"


class TensorListCPU:
    """A batch, whose samples may differ in shape."""

    def __init__(self, samples: Any, layout: str = "", *, keys: Sequence[str] = ()) -> None:
        self._samples: list[NDArray[Any]] = [np.asarray(sample) for sample in samples]
        self._layout, self._keys = layout, keys

    @property
    def dtype(self) -> str | None:
        """As in `headrace.types`. None if there is no sample."""
        return self._samples[0].dtype.name if self._samples else None

    def shape(self) -> list[tuple[int, ...]]:
        return [sample.shape for sample in self._samples]

    def ndim(self) -> int:
        return self._samples[0].ndim if self._samples else 0

    def layout(self) -> str:
        return self._layout

    def is_dense_tensor(self) -> bool:
        return len(set(self.shape())) <= 1

    def at(self, index: int) -> NDArray[Any]:
        return self._samples[index]

    def as_cpu(self) -> "TensorListCPU":
        return self

    def as_array(self) -> NDArray[Any]:
        """The samples stacked."""
        if not self.is_dense_tensor():
            one, other, *_ = dict.fromkeys(self.shape())
            raise RuntimeError(f"Samples of the shapes {one} and {other} make no array. Take each with `at`.")
        return np.stack(self._samples) if self._samples else np.empty(0)

    def as_tensor(self) -> TensorCPU:
        return TensorCPU(self.as_array(), self._layout and f"N{self._layout}")

    def as_reshaped_tensor(self, shape: Sequence[int]) -> TensorCPU:
        return TensorCPU(np.concatenate([sample.ravel() for sample in self._samples]).reshape(shape))

    def copy_to_external(self, ptr: ctypes.c_void_p | int, *_: object, **__: object) -> None:
        """The samples back to back."""
        self.as_reshaped_tensor([-1]).copy_to_external(ptr)

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> TensorCPU:
        return TensorCPU(self._samples[index], self._layout, self._keys[index] if self._keys else "")

    def __iter__(self) -> Iterator[TensorCPU]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"TensorListCPU({self._samples}, dtype={self.dtype}, layout={self._layout!r}, shape={self.shape()})"


class TensorGPU:
    """For scripts that ask `isinstance`. Nothing is one."""


class TensorListGPU:
    """For scripts that ask `isinstance`. Nothing is one."""
