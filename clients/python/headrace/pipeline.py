"""Pipelines from Python functions, as with DALI's `pipeline_def`."""

import functools
import hashlib
import inspect
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from ._graph import Node
from ._hub import model_files
from ._rewriting import with_conditionals
from ._spec import graph_spec, plain

if TYPE_CHECKING:
    from ._client import Client

__all__ = ["Pipeline", "pipeline_def"]

Outputs: TypeAlias = Node | Sequence[Node] | Mapping[str, Node]

#: DALI's options that only tune or check its own executor.
_IGNORED = {
    *("bytes_per_sample", "default_cuda_stream_priority", "enable_checkpointing"),
    *("enable_memory_stats", "exec_async", "exec_dynamic", "exec_pipelined", "max_streams", "output_dtype"),
    *("output_layout", "output_ndim", "py_callback_pickler", "py_num_workers", "py_start_method", "set_affinity"),
}


def _named(outputs: Outputs) -> Mapping[str, Node]:
    if isinstance(outputs, Sequence):
        outputs = {f"out_{index}": node for index, node in enumerate(outputs)}
    named = outputs if isinstance(outputs, Mapping) else {"out": outputs}
    for name, node in named.items():
        if not isinstance(node, Node):
            raise TypeError(f"Output {name!r} is {node!r}. Return a node, a tuple of nodes, or a dict of them by name.")
    return named


class Pipeline:
    """A spec in the making. It lives on a server once a client or a loader is given it."""

    def __init__(
        self,
        outputs: Outputs,
        *,
        batch_size: int,
        name: str | None = None,
        device: str | None = None,
        device_id: int | None = None,
        seed: int | None = None,
        num_threads: int | None = None,
        prefetch_queue_depth: int | None = None,
        on_error: Literal["fail", "skip"] | None = None,
        compat: Literal["dali", "torchvision", "transformers", "torch", "opencv"] | None = None,
    ) -> None:
        fields = {
            "name": name,
            "batch_size": batch_size,
            "device": device,
            "seed": None if seed == -1 else seed,
            "num_threads": num_threads,
            "prefetch_queue_depth": prefetch_queue_depth,
            "on_error": on_error,
            "compat": compat,
        }
        given = {key: plain(value) for key, value in fields.items() if value is not None}
        #: As JSON would hold it.
        self.spec = given | graph_spec(_named(outputs))
        #: The GPU on which PyTorch's loaders leave the batches.
        self.device_id = device_id
        self.label = "pipeline"

    @classmethod
    def from_pretrained(
        cls,
        model: str | os.PathLike[str],
        *,
        modality: Literal["image", "video", "audio"] | None = None,
        revision: str | None = None,
        token: str | None = None,
        client: "Client | None" = None,
        backend: Literal["torchvision", "pil"] | None = None,
        dtype: Any = None,
        takes: Literal["files", "arrays"] | None = None,
        processor: str | None = None,
        batch_size: int | None = None,
        device: str | None = None,
        **settings: Any,
    ) -> "Pipeline":
        """The preprocessing of a Hugging Face or timm model.

        Args:
            model: `ORG/MODEL` on the Hub, which needs `huggingface_hub`, or a model's folder.
            modality: Which of its processors. By default the first that it has.
            token: For the Hub.
            client: Its server turns the configs into a spec. By default the one at HEADRACE_URL.
            dtype: Of the pixels or features.
            takes: `arrays` are decoded pixels or samples in place of files.
            processor: The class, where the configs name none.
            settings: In place of the config's, such as `max_pixels`.
        """
        from ._client import Client

        config = {"model_files": model_files(model, revision, token), **plain(settings)}
        query = {"modality": modality, "backend": backend, "dtype": plain(dtype), "takes": takes}
        query |= {"processor": processor, "batch_size": batch_size, "device": device}
        with nullcontext(client) if client else Client() as server:
            return cls._imported(server, config, query, Path(model).name)

    @classmethod
    def _imported(cls, client: "Client", config: Mapping[str, Any], query: Mapping[str, Any], label: str) -> "Pipeline":
        from ._calls import imported

        pipeline = cls.__new__(cls)
        pipeline.spec, pipeline.device_id, pipeline.label = client._perform(imported(config, query)), None, label
        return pipeline

    def build(self) -> None:
        """For DALI's sake. The server builds a pipeline when it is stored."""


#: A stored pipeline's name, a pipeline, or a spec.
PipelineLike: TypeAlias = str | Pipeline | Mapping[str, Any]


def named_spec(pipeline: Pipeline | Mapping[str, Any], spec: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A spec without a name gets one from its content, so that ranks share a pipeline and other specs never clash."""
    spec = spec or spec_of(pipeline)
    digest = hashlib.sha256(json.dumps(spec).encode()).hexdigest()[:12]
    words = re.findall("[a-z0-9]+", pipeline.label.lower()) if isinstance(pipeline, Pipeline) else []
    return {"name": f"{'-'.join(words)[:48] or 'pipeline'}-{digest}", **spec}


def spec_of(pipeline: Pipeline | Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(pipeline, Pipeline | Mapping):
        hint = " Call it first." if callable(pipeline) else ""
        raise TypeError(f"A pipeline is a name, a Pipeline or a spec as a dict, not {pipeline!r}.{hint}")
    return pipeline.spec if isinstance(pipeline, Pipeline) else pipeline


_Definition: TypeAlias = Callable[..., Outputs]


@overload
def pipeline_def(function: _Definition, /) -> Callable[..., Pipeline]: ...
@overload
def pipeline_def(**defaults: Any) -> Callable[[_Definition], Callable[..., Pipeline]]: ...
def pipeline_def(function: _Definition | None = None, /, **defaults: Any) -> Any:
    """Makes a function that returns nodes return a `Pipeline`, whose options may be given here or in the call."""
    if function is None:
        return functools.partial(pipeline_def, **defaults)
    own = inspect.signature(function).parameters
    options = inspect.signature(Pipeline).parameters.keys() - {"outputs"}

    @functools.wraps(function)
    def define(*args: Any, **given: Any) -> Pipeline:
        merged = {key: value for key, value in (defaults | given).items() if key in own or key not in _IGNORED}
        graph = with_conditionals(function) if merged.get("enable_conditionals") else function
        if "enable_conditionals" not in own:
            merged.pop("enable_conditionals", None)
        passed = {key: value for key, value in merged.items() if key not in options or (key in own and key in given)}
        # A function's own `device` or `name` may mean something else.
        taken = options - ({"device", "name"} & own.keys() & given.keys())
        pipeline = Pipeline(graph(*args, **passed), **{key: merged[key] for key in merged.keys() & taken})
        pipeline.label = function.__name__
        return pipeline

    return define
