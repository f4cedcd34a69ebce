"""The client of Headrace. `headrace.torch` and `headrace.cuda` have what needs more than NumPy."""

from . import fn, math, tfrecord, types
from ._batch import Batch, SampleError
from ._client import AsyncClient, Client
from ._errors import HeadraceError
from ._graph import Node, operator, parameter
from ._loader import Loader
from .pipeline import Pipeline, pipeline_def

__all__ = [
    "AsyncClient",
    "Batch",
    "Client",
    "HeadraceError",
    "Loader",
    "Node",
    "Pipeline",
    "SampleError",
    "fn",
    "math",
    "operator",
    "parameter",
    "pipeline_def",
    "tfrecord",
    "types",
]
