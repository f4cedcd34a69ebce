"""The client of Headrace. `headrace.torch` and `headrace.cuda` have what needs more than NumPy."""

from . import backend, data_node, fn, math, ops, tensors, tfrecord, types
from ._batch import Batch, SampleError
from ._client import AsyncClient, Client
from ._errors import HeadraceError
from ._graph import NewAxis as _NewAxis
from ._graph import Node, operator, parameter
from ._loader import Loader
from .pipeline import Pipeline, pipeline_def

newaxis = _NewAxis()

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
