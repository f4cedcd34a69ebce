"""The client of Headrace. `headrace.torch` and `headrace.cuda` have what needs more than NumPy."""

import sys as _sys

from . import backend, data_node, fn, math, ops, tensors, tfrecord, types
from ._async_client import AsyncClient
from ._batch import Batch, SampleError
from ._client import Client
from ._errors import HeadraceError
from ._graph import NewAxis as _NewAxis
from ._graph import Node, operator, parameter
from ._loader import Loader
from .pipeline import Pipeline, pipeline_def

newaxis = _NewAxis()


def _make_importable(path: str, family: object) -> None:
    """DALI's families of operators are modules, as in `from nvidia.dali.fn.transforms import rotation`."""
    for name, member in vars(family).items():
        if isinstance(member, type) and not name.startswith("_"):
            for root, module in (("fn", member), ("ops", ops._Family(member))):
                _sys.modules[f"{__name__}.{root}{path}.{name}"] = module  # type: ignore[assignment]
            _make_importable(f"{path}.{name}", member)


_make_importable("", fn)

__all__ = [
    "AsyncClient",
    "Batch",
    "Client",
    "HeadraceError",
    "Loader",
    "Node",
    "Pipeline",
    "SampleError",
    "backend",
    "data_node",
    "fn",
    "math",
    "newaxis",
    "operator",
    "ops",
    "parameter",
    "pipeline_def",
    "tensors",
    "tfrecord",
    "types",
]
