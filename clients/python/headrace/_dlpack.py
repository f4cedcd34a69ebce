import ctypes
import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._driver import gpu_numbered
from ._frames import BFLOAT16, widened

_CUDA = 2
_BFLOAT_CODE = 4

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _TensorHead(ctypes.Structure):
    """How DLPack's `DLManagedTensor` begins."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
    )


@dataclass(frozen=True, eq=False)
class CudaArray:
    """A dense array on a GPU, for a framework's `from_dlpack`. What that returns keeps the memory alive."""

    address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    device: int

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """A copy on the host, with bfloat16 as float32."""
        if copy is False:
            raise ValueError("An array on a GPU reaches NumPy only as a copy.")
        array = np.empty(self.shape, self.dtype)
        gpu_numbered(self.device).copy(array.ctypes.data, self.address, self.nbytes)
        return np.asarray(widened(array) if self.dtype == BFLOAT16 else array, dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA, self.device

    def __dlpack__(self, *, dl_device: tuple[int, int] | None = None, copy: bool | None = None, **_: object) -> Any:
        """Its data is complete, so no stream need wait."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("Take the array as it is, and copy it with the framework.")
        # NumPy makes the capsule and never reads the data. A deleter in Python could be called as Python exits.
        typestr = "<u2" if self.dtype == BFLOAT16 else self.dtype.str
        interface = {"data": (self.address, False), "shape": self.shape, "typestr": typestr, "version": 3}
        capsule = np.asarray(SimpleNamespace(__array_interface__=interface, owner=self)).__dlpack__()
        head = _TensorHead.from_address(_capsule_pointer(capsule, b"dltensor"))
        head.device_type, head.device_id = self.__dlpack_device__()
        if self.dtype == BFLOAT16:
            head.type_code = _BFLOAT_CODE
        return capsule
