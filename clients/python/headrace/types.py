"""DALI's names for enums and constants. An enum's value is the plain word, which may be written instead."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _enums
from ._enums import *  # noqa: F403
from ._graph import Node, constant, operator
from ._spec import dtype_name

DALIDataType = DALIImageType = DALIInterpType = _enums


def Constant(
    value: ArrayLike,
    dtype: Any = None,
    shape: Sequence[int] | None = None,
    layout: str | None = None,
    device: str | None = None,
) -> Node:
    """The same value for every sample. The planner chooses its device."""
    if shape is not None:
        value = np.broadcast_to(value, shape) if np.size(value) == 1 else np.reshape(value, shape)
    if dtype is not None and dtype_name(dtype) == "bfloat16":
        return operator("cast", Constant(value, "float32", layout=layout), dtype="bfloat16")
    node = constant(value, None if dtype is None else dtype_name(dtype))
    return operator("constant", **node.operation.args, layout=layout) if layout else node
