"""The `features` of `fn.readers.tfrecord`, as DALI writes them."""

from collections.abc import Sequence
from typing import Any, Final

string: Final = "string"
int64: Final = "int64"
float32: Final = "float32"


def FixedLenFeature(shape: Sequence[int], dtype: str, default_value: Any) -> dict[str, Any]:
    return {"dtype": dtype, "shape": list(shape), "default": default_value}


def VarLenFeature(*args: Any) -> dict[str, Any]:
    """Takes `dtype, default_value`, after the shape of each item if there is one. A missing feature is empty."""
    *shape, dtype, _ = args
    return {"dtype": dtype, "shape": [-1, *(shape[0] if shape else ())], "default": "" if dtype == string else []}
