"""`Pipeline` and `pipeline_def`, with DALI's interface."""

import contextvars
import functools
import hashlib
import inspect
import json
import os
import re
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, cast, overload

import numpy as np

from .._graph import ON_GPU, Node, constant, require_in_scope
from .._hub import model_files
from .._inputs import Inputs
from .._lists import within_limit
from .._orientation import tell_readers
from .._program import Definition, Program
from .._python import declared_each, defining
from .._rewriting import left_as_it_is, with_conditionals
from .._sharding import readers_of
from .._spec import graph_spec, plain
from .._target import Target
from ..tensors import TensorListCPU

if TYPE_CHECKING:
    from .._client import Client
    from .._execution import Execution
    from .._replicas import Servers

__all__ = ["DataNode", "Pipeline", "do_not_convert", "pipeline_def"]

DataNode = Node
do_not_convert = left_as_it_is

Outputs: TypeAlias = Node | Sequence[Node] | Mapping[str, Node]
Self = TypeVar("Self", bound="Pipeline")


def _named(outputs: Any) -> dict[str, Node]:
    if isinstance(outputs, list | tuple):
        outputs = {f"out_{index}": node for index, node in enumerate(outputs)}
    named = dict(outputs) if isinstance(outputs, Mapping) else {"out": outputs}
    for name, node in named.items():
        if isinstance(node, int | float | np.generic | np.ndarray):
            named[name] = constant(node)
        elif not isinstance(node, Node):
            raise TypeError(f"Output {name!r} is {node!r}. Return a node, a tuple of nodes, or a dict of them by name.")
        require_in_scope(named[name])
    return named


def _unless_negative(number: Any) -> Any:
    """DALI's way of giving none."""
    return None if isinstance(number, Integral) and int(number) < 0 else number


class Pipeline:
    """A graph of operators. Give it to a client, a loader or an iterator, or call `run`.

    The graph comes from `pipeline_def`, from `set_outputs`, from a subclass's `define_graph`, or from outputs that are
    given in place of the batch size: `Pipeline(outputs, batch_size=8)`.

    Args:
        name, device, seed, num_threads, prefetch_queue_depth, on_error, compat: The fields of its spec.
        device_id: The GPU on which PyTorch's loaders leave the batches.
        server: For its own methods and DALI's iterators, as for a `Loader`.
        checkpoint: From `checkpoint()`, to go on from there.
        output_dtype, output_ndim, output_layout: What the outputs must be, one for all or a list. They convert nothing.
        py_num_workers, py_start_method: The processes of sources that are `parallel`.

    DALI's other options only tune its own executor, and have no effect.
    """

    # The private names are mangled, since subclasses keep their operators in attributes of any name.
    def __init__(
        self,
        batch_size_or_outputs: int | Outputs | None = None,
        /,
        num_threads: int | None = None,
        device_id: int | None = None,
        seed: int | None = None,
        exec_pipelined: object = None,
        prefetch_queue_depth: int | Mapping[str, int] | None = None,
        exec_async: object = None,
        bytes_per_sample: object = None,
        set_affinity: object = None,
        max_streams: object = None,
        default_cuda_stream_priority: object = None,
        *,
        batch_size: int | None = None,
        outputs: Outputs | None = None,
        name: str | None = None,
        device: str | None = None,
        on_error: Literal["fail", "skip"] | None = None,
        compat: Literal["dali", "torchvision", "transformers", "torch", "opencv"] | None = None,
        server: "Servers" = None,
        checkpoint: bytes | str | None = None,
        output_dtype: Any = None,
        output_ndim: int | Sequence[int | None] | None = None,
        output_layout: str | Sequence[str | None] | None = None,
        py_num_workers: int = 1,
        py_start_method: Literal["fork", "spawn", "forkserver"] = "fork",
        py_callback_pickler: object = None,
        concurrency: object = None,
        enable_checkpointing: object = None,
        enable_memory_stats: object = None,
        exec_dynamic: object = None,
        experimental_exec_dynamic: object = None,
        stream_policy: object = None,
    ) -> None:
        first: Any = batch_size_or_outputs
        if isinstance(first, Integral):
            batch_size = int(first)
        elif first is not None:
            outputs = first
        depth = (
            max(prefetch_queue_depth.values()) if isinstance(prefetch_queue_depth, Mapping) else prefetch_queue_depth
        )
        self.batch_size = self.max_batch_size = _unless_negative(batch_size)
        self.num_threads, self.seed = _unless_negative(num_threads), _unless_negative(seed)
        self.device_id: int | None = _unless_negative(device_id)
        self.prefetch_queue_depth, self.py_num_workers = depth or 2, py_num_workers
        fields = {"name": name, "batch_size": self.batch_size, "device": device, "seed": self.seed}
        fields |= {"num_threads": self.num_threads, "prefetch_queue_depth": depth}
        fields |= {"on_error": on_error, "compat": compat}
        self.__fields = {key: plain(value) for key, value in fields.items() if value is not None}
        self.__declared = output_dtype, output_ndim, output_layout
        self.__server, self.__checkpoint, self.__start_method = server, checkpoint, py_start_method
        self.__label = type(self).__name__
        self.__sinks: list[Node] = []
        self.__input_ids: dict[str, str] = {}
        self.__definition: Definition | None = None
        self.__inputs: Inputs | None = None
        #: The one that `build` checked, and the one that gives batches.
        self.__built: Execution | None = None
        self.__running: Execution | None = None
        self.__gives_lists = False
        if outputs is not None:
            self.__define(outputs)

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
        lanczos: bool | None = None,
        concat: str | None = None,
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
            lanczos: Whether the torchvision backend has Lanczos.
            concat: The outputs whose samples are joined, separated by commas.
            dtype: Of the pixels or features.
            takes: `arrays` are decoded pixels or samples in place of files.
            processor: The class, where the configs name none.
            settings: In place of the config's, such as `max_pixels`.
        """
        from .._client import Client

        config = {"model_files": model_files(model, revision, token), **plain(settings)}
        query = {"modality": modality, "backend": backend, "dtype": plain(dtype), "takes": takes}
        query |= {"processor": processor, "batch_size": batch_size, "device": device}
        query |= {"lanczos": lanczos, "concat": concat}
        with nullcontext(client) if client else Client() as server:
            return cls._imported(server, config, query, Path(model).name)

    @classmethod
    def _imported(cls, client: "Client", config: Mapping[str, Any], query: Mapping[str, Any], label: str) -> "Pipeline":
        from .._calls import imported

        return cls._of_spec(client._perform(imported(config, query)), label)

    @staticmethod
    def _of_spec(spec: Mapping[str, Any], label: str = "pipeline") -> "Pipeline":
        pipeline = Pipeline(batch_size=spec.get("batch_size"))
        pipeline.__definition = Definition(spec, label=label)
        return pipeline

    @functools.cached_property
    def spec(self) -> dict[str, Any]:
        """As JSON would hold it. It may be changed or replaced until the pipeline is used."""
        return cast("dict[str, Any]", spec_of(self))

    def define_graph(self) -> Outputs:
        """For a subclass: calls the operators, and returns the outputs."""
        raise TypeError("The pipeline has no outputs. Use `pipeline_def`, call `set_outputs`, or write `define_graph`.")

    def iter_setup(self) -> None:
        """For a subclass: is called before each step, to `feed_input`. It may end the epoch with StopIteration."""

    def set_outputs(self, *outputs: Node) -> None:
        self.__define(outputs)

    @staticmethod
    def current() -> "Pipeline | None":
        """The one whose graph is being defined."""
        return defining.stack[-1][0] if defining.stack else None

    def __enter__(self: Self) -> Self:
        defining.stack.append((self, self.__sinks))
        return self

    def __exit__(self, *_: object) -> None:
        defining.stack.pop()

    def start_py_workers(self) -> None:
        """Starts the processes of parallel sources, which should be forked before the script uses a GPU."""
        self.__started_inputs()

    def build(self) -> None:
        """Has the server check and plan the graph, ready its device, and list the readers' files."""
        if self.__built is None:
            # Readers mostly go on to an iterator, which then finds its pipeline stored.
            ragged = () if readers_of(self._definition().spec) else self.__output_names()
            execution = self.__execution(Target(), ragged=ragged)
            execution.check()
            self.__built = execution

    def feed_input(
        self,
        data_node: Node | str,
        data: Any,
        layout: str | None = None,
        cuda_stream: object = None,
        use_copy_kernel: object = None,
    ) -> None:
        """Queues a copy of one batch for an input that has no `source`."""
        inputs, name = self.__started_inputs(), data_node if isinstance(data_node, str) else data_node.name
        inputs.feed(self.__input_ids.get(name, name), data, layout)

    def run(self, cuda_stream: object = None, /, **inputs: Any) -> tuple[TensorListCPU, ...]:
        """The next batch of each output. `inputs` are fed first. At the end of a source it raises StopIteration."""
        for name, data in inputs.items():
            self.feed_input(name, data)
        return self.outputs()

    def schedule_run(self) -> None:
        """Begins the next steps, and does not wait for them."""
        self.__own_execution().schedule()

    # NVIDIA's own iterators call this.
    _prefetch = schedule_run

    def outputs(self, cuda_stream: object = None) -> tuple[TensorListCPU, ...]:
        """Waits for the next step."""
        if (batch := self.__own_execution().next()) is None:
            raise StopIteration
        return tuple(
            TensorListCPU(batch.get(name, ()), batch.layouts.get(name, ""), keys=batch.sample_keys)
            for name in self.__output_names()
        )

    share_outputs = outputs

    def release_outputs(self) -> None:
        """There is nothing to release, since outputs are the caller's own."""

    def empty(self) -> bool:
        """Whether no step is under way."""
        return self.__running is None or self.__running.is_empty

    def reset(self) -> None:
        """Begins the sources' next epoch, once one of them has ended."""
        if self.__running:
            self.__running.restart_sources()

    @property
    def num_outputs(self) -> int:
        return len(self.__output_names())

    def reader_meta(self, name: str | None = None) -> dict[str, Any]:
        """The size and the shards of the reader with this `name`, or of each reader by its name."""
        readers = {node["id"]: node.get("args", {}) for node in readers_of(self._definition().spec)}
        if name is None:
            return {each: self.reader_meta(each) for each in readers}
        if name not in readers:
            raise ValueError(f"The pipeline has no reader named {name!r}. Its readers are {list(readers)}.")
        if self.__running is None:
            self.build()
        execution = self.__running or self.__built
        assert execution and execution.reading
        loader, is_padded = execution.reading.loader, bool(readers[name].get("pad_last_batch"))
        samples, shards = loader._samples(), loader.num_shards
        return {
            "epoch_size": samples,
            "epoch_size_padded": -(-samples // shards) * shards if is_padded else samples,
            "number_of_shards": shards,
            "shard_id": loader.shard_id,
            "pad_last_batch": is_padded,
            "stick_to_shard": bool(readers[name].get("stick_to_shard")),
        }

    def epoch_size(self, name: str | None = None) -> Any:
        """The samples of all shards of the reader with this `name`, or of each reader by its name."""
        if name is None:
            return {each: meta["epoch_size_padded"] for each, meta in self.reader_meta().items()}
        return self.reader_meta(name)["epoch_size_padded"]

    def checkpoint(self, filename: str | os.PathLike[str] | None = None) -> bytes:
        """The place after the last batch that was given, for the `checkpoint` of a pipeline with the same graph."""
        saved = json.dumps((self.__running or self.__own_execution()).state()).encode()
        if filename is not None:
            Path(filename).write_bytes(saved)
        return saved

    def __getstate__(self) -> dict[str, Any]:
        """A copy begins at the start."""
        return vars(self) | dict.fromkeys(("_Pipeline__inputs", "_Pipeline__built", "_Pipeline__running"))

    def _definition(self) -> Definition:
        if self.__definition is None:
            self._define_by(self.define_graph)
        assert self.__definition
        # A subclass may keep an operator under that name.
        if isinstance(spec := vars(self).get("spec"), dict):
            self.__definition.spec = spec
        return self.__definition

    def _define_by(self, graph: Callable[[], Any], label: str | None = None) -> None:
        self.__label = label or self.__label
        with self:
            # In a context of its own, since an exception may leave a branch open.
            self.__define(contextvars.copy_context().run(graph))

    def _saved_state(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.__checkpoint)) if self.__checkpoint else {}
        except (ValueError, TypeError):
            raise ValueError("`checkpoint` is not from Headrace's `checkpoint()`. DALI's own cannot be read.") from None

    def _start(self, target: Target, **options: Any) -> "Execution":
        """For `run` or an iterator."""
        execution = self.__execution(target, **options)
        if state := self._saved_state():
            execution.load(state)
        self.__running, self.__gives_lists = execution, False
        return execution

    def __define(self, outputs: Any) -> None:
        if self.__inputs:
            raise RuntimeError("The pipeline is built, so its outputs cannot change. Make another.")
        if "batch_size" not in self.__fields:
            raise TypeError("The pipeline needs a `batch_size`. Give it to `Pipeline`, `pipeline_def` or the call.")
        named = _named(outputs)
        for option in self.__declared:
            if isinstance(option, list | tuple) and len(option) != len(named):
                raise ValueError(f"{list(option)} must have an item for each of the pipeline's {len(named)} outputs.")
        graph, ids = graph_spec(named, self.__sinks, keeps_devices="device" in self.__fields)
        tell_readers(graph["nodes"])
        is_placed = any(each.device in ON_GPU for each in ids)
        definition = Definition(
            within_limit(self.__fields | graph),
            {id: each.python for each, id in ids.items() if each.python},
            self.__label,
            [name for name, node in named.items() if is_placed and node.device == "cpu" and node.form != "concat"],
            declared_each(len(named), *self.__declared) if self.__declared != (None, None, None) else (),
        )
        if definition.python:
            # So that a function in the middle is refused where it is written.
            Program(definition)
        self.__input_ids = {Node(each).name: id for each, id in ids.items() if each.op == "external_source"}
        self.__definition = definition
        if isinstance(vars(self).get("spec"), Mapping):
            del self.spec

    def __output_names(self) -> list[str]:
        return [output["name"] for output in self._definition().spec["outputs"]]

    def __started_inputs(self) -> Inputs:
        if self.__inputs is None:
            self.__inputs = Inputs(Program(self._definition()), self.py_num_workers, self.__start_method)
        return self.__inputs

    def __execution(self, target: Target, options: Mapping[str, Any] | None = None, **more: Any) -> "Execution":
        from .._execution import Execution

        # Weakly, so that a pipeline's streams close as soon as it is dropped.
        this = weakref.proxy(self)
        has_setup = getattr(self.iter_setup, "__func__", None) is not Pipeline.iter_setup
        prepare = (lambda: this.iter_setup()) if has_setup else None
        options = {"server": self.__server, **(options or {})}
        return Execution(self.__started_inputs(), target, prepare=prepare, options=options, **more)

    def __own_execution(self) -> "Execution":
        if not (self.__running and self.__gives_lists):
            self.__running = self._start(Target(), ragged=self.__output_names())
            self.__gives_lists = True
        return self.__running


#: A stored pipeline's name, a pipeline, or a spec.
PipelineLike: TypeAlias = str | Pipeline | Mapping[str, Any]
_UNNAMED_SECONDS = 24 * 3600


def named_spec(pipeline: Pipeline | Mapping[str, Any], spec: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A spec without a name gets one from its content, so that ranks share a pipeline and other specs never clash."""
    spec = spec or spec_of(pipeline)
    digest = hashlib.sha256(json.dumps(spec).encode()).hexdigest()[:12]
    words = re.findall("[a-z0-9]+", pipeline._definition().label.lower()) if isinstance(pipeline, Pipeline) else []
    lifetime = {} if "name" in spec else {"ttl_seconds": _UNNAMED_SECONDS}
    return {"name": f"{'-'.join(words)[:48] or 'pipeline'}-{digest}", **lifetime, **spec}


def renamed_aside(spec: Mapping[str, Any]) -> dict[str, Any]:
    """For a spec whose name holds another. It gets a name from its content, and lasts as one without a name does."""
    digest = hashlib.sha256(json.dumps(spec).encode()).hexdigest()[:12]
    return {"ttl_seconds": _UNNAMED_SECONDS, **spec, "name": f"{spec['name'][:48]}-{digest}"}


def spec_of(pipeline: Pipeline | Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(pipeline, Mapping):
        return within_limit(pipeline)
    if not isinstance(pipeline, Pipeline):
        hint = " Call it first." if callable(pipeline) else ""
        raise TypeError(f"A pipeline is a name, a Pipeline or a spec as a dict, not {pipeline!r}.{hint}")
    if (definition := pipeline._definition()).python:
        raise TypeError(
            "A spec holds no code, and this pipeline has a Python `source` or function. "
            "Call its `run`, or give it to an iterator of `headrace.plugin`."
        )
    return definition.spec


def device_id_of(pipeline: PipelineLike) -> int | None:
    return _unless_negative(pipeline.device_id) if isinstance(pipeline, Pipeline) else None


_Graph: TypeAlias = Callable[..., Any]
_OPTIONS = inspect.signature(Pipeline).parameters.keys() - {"batch_size_or_outputs", "outputs"}
#: Where a function has a parameter of such a name, the call's value is the pipeline's too. Others may mean anything.
_SHARED = {"batch_size", "num_threads", "device_id", "seed", "prefetch_queue_depth", "on_error", "compat"}


@overload
def pipeline_def(fn: _Graph, **defaults: Any) -> Callable[..., Pipeline]: ...
@overload
def pipeline_def(fn: None = None, **defaults: Any) -> Callable[[_Graph], Callable[..., Pipeline]]: ...
def pipeline_def(fn: _Graph | None = None, **defaults: Any) -> Any:
    """Makes a function that returns nodes return a `Pipeline`, whose options may be given here or in the call.

    With `enable_conditionals=True`, a node can be the condition of an `if`.
    """
    if fn is None:
        return functools.partial(pipeline_def, **defaults)
    own = inspect.signature(fn).parameters.keys()

    @functools.wraps(fn)
    def define(*args: Any, **given: Any) -> Pipeline:
        merged = defaults | given
        graph = with_conditionals(fn) if merged.get("enable_conditionals") else fn
        for switch in {"enable_conditionals", "debug"} - own:
            if merged.pop(switch, None) and switch == "debug":
                raise ValueError("There is no `debug` mode. Return a node as an output, or see it in the console.")
        passed = {key: value for key, value in merged.items() if key not in _OPTIONS or (key in own and key in given)}
        options = defaults | {key: value for key, value in given.items() if key not in own or key in _SHARED}
        pipeline = Pipeline(**{key: value for key, value in options.items() if key in _OPTIONS})
        pipeline._define_by(lambda: graph(*args, **passed), getattr(fn, "__name__", None))
        return pipeline

    return define
