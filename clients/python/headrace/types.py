"""DALI's names for enums and constants. An enum's value is the plain word, which may be written instead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final

import numpy as np
from numpy.typing import ArrayLike

from . import _enums
from ._enums import *  # noqa: F403
from ._graph import Node, constant, operator
from ._spec import dtype_name

DALIDataType = DALIImageType = DALIInterpType = _enums

NHWC: Final = "HWC"
NCHW: Final = "CHW"
NFHWC: Final = "FHWC"
NFCHW: Final = "FCHW"
SAME: Final = ""
CPU_ONLY_DEVICE_ID: Final = -99999


@dataclass(frozen=True)
class SampleInfo:
    """Which sample a source is asked for."""

    idx_in_epoch: int
    idx_in_batch: int
    iteration: int
    epoch_idx: int


@dataclass(frozen=True)
class BatchInfo:
    """Which batch a source is asked for."""

    iteration: int
    epoch_idx: int


def to_numpy_type(dtype: Any) -> Any:
    return np.dtype(dtype_name(dtype)).type


to_dali_type = dtype_name


class _Constant(Node):
    """A constant that can change its type, as in `Constant(2).uint8()`."""

    def __getattr__(self, name: str) -> Any:
        if name not in _NUMBER_TYPES:
            raise AttributeError(name)
        return lambda: Constant(self.operation.literal, name)  # type: ignore[arg-type]


_NUMBER_TYPES = {"bool", "float16", "float32", "float64"} | {f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)}


def Constant(
    value: ArrayLike,
    dtype: Any = None,
    shape: Sequence[int] | None = None,
    layout: str | None = None,
    device: str | None = None,
    name: str | None = None,
) -> Node:
    """The same value for every sample. The planner chooses its device."""
    if shape is not None:
        value = np.broadcast_to(value, shape) if np.size(value) == 1 else np.reshape(value, shape)
    if dtype is not None and dtype_name(dtype) == "bfloat16":
        return operator("cast", Constant(value, "float32", layout=layout), dtype="bfloat16")
    node = constant(value, None if dtype is None else dtype_name(dtype))
    if layout or name:
        node = operator("constant", **node.operation.args, layout=layout, name=name)
    return _Constant(node.operation, moved_to="gpu" if device == "gpu" else None)


ScalarConstant = Constant
