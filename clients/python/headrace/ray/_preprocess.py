"""Runs the rows of Ray's batches through a pipeline with inputs."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import ray
from pyarrow import fs
from ray.data import DataContext
from ray.data.block import BlockAccessor
from ray.experimental import internal_kv

from .. import _calls
from .._base_client import Parameters, Urls
from .._batch import Batch, SampleError
from .._calls import Json, RunOptions
from .._errors import HeadraceError
from .._replicas import Patience, Replicas
from .._sharding import readers_of
from ..pipeline import PipelineLike, named_spec, spec_of
from ._files import read_files
from ._worker import OnSkip, client_for, columns_of, log_skip

#: Well within a server's default limit for a request.
_REQUEST_BYTES = 64 * 2**20
#: Of each value, this many bytes or numbers go into a row's id. Hashing whole files would hold up a GPU.
_GLIMPSE = 64
#: Enough for a private server that has just died to be replaced.
_FIRST_CONTACT_SECONDS = 3


@dataclass
class _Row:
    index: int
    #: Its random results depend on this.
    id: int = 0
    #: By the name of the input.
    samples: dict[str, Any] = field(default_factory=dict)
    path: str | None = None
    error: SampleError | None = None

    def fail(self, code: str, detail: str) -> None:
        self.error = self.error or SampleError(self.index, code, detail)

    @property
    def size(self) -> int:
        return sum(len(each) if isinstance(each, bytes) else each.nbytes for each in self.samples.values())


def _requests(rows: Sequence[_Row]) -> Iterator[list[_Row]]:
    request: list[_Row] = []
    size = 0
    for row in rows:
        if request and size + row.size > _REQUEST_BYTES:
            yield request
            request, size = [], 0
        request.append(row)
        size += row.size
    if request:
        yield request


def _glimpse(value: Any) -> bytes:
    """The same in every process, which `hash` and the `repr` of most objects are not."""
    if isinstance(value, bytes):
        return value[:: len(value) // _GLIMPSE + 1]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.flat[:: value.size // _GLIMPSE + 1].tobytes()
    return ascii(value).encode() if isinstance(value, str | int | float | np.generic) else b""


def _hash(pieces: Iterable[bytes]) -> int:
    return int.from_bytes(hashlib.blake2b(b"\0".join(pieces), digest_size=6).digest(), "little")


def _identify(rows: Sequence[_Row], values: Mapping[str, Any], seen: Counter[int]) -> None:
    """By their contents, since Ray relies on a task giving the same blocks when it is tried again.

    Copies of a row are numbered, so that each gets other random results.
    """
    for row in rows:
        content = _hash(map(_glimpse, (*row.samples.values(), *(column[row.index] for column in values.values()))))
        row.id = content + seen[content]
        seen[content] += 1


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _this_pass() -> str:
    """The same in all tasks and actors of one pass over a dataset."""
    context = DataContext.get_current()
    return str((context.dataset_logger_id, getattr(context, "_execution_idx", None)))


def _first_of_pass(subject: str, own: str) -> str:
    """The value of whichever worker asks first. Actors are built apart, so only the cluster's store can tell."""
    if not ray.is_initialized() or DataContext.get_current().dataset_logger_id is None:
        return own
    key = f"{ray.get_runtime_context().get_job_id()} {_this_pass()} {subject}"
    internal_kv._internal_kv_put(key, own, overwrite=False, namespace="headrace")
    return str(internal_kv._internal_kv_get(key, namespace="headrace").decode())


class Preprocess:
    """For `Dataset.map_batches`: adds a pipeline's outputs to each row.

    Give an instance to run it in tasks, or the class with `fn_constructor_args` to run it in actors.

    Args:
        pipeline: A `Pipeline`, a spec, or the name of a stored pipeline, of which each pass keeps to one revision.
        inputs: The column for the one input, or a column for each by its name. By default the columns that have the
            inputs' names, or for one input `bytes`. A column holds files' bytes, their paths or URLs, or arrays.
        keep_inputs: Whether those columns stay. One of paths always does.
        seed: With it, a row gets the same random results in every pass over the dataset. Without it each
            pass draws afresh. A task that is tried again repeats its results either way.
        parameters: Values for those that the pipeline declares.
        on_skip: Is called in the worker with each row that `on_error="skip"` leaves out. By default that is logged.
        filesystem: PyArrow's, for paths. By default it follows from each path.
        url, token: As for `Client`, in the worker.
    """

    def __init__(
        self,
        pipeline: PipelineLike,
        inputs: str | Mapping[str, str] | None = None,
        *,
        keep_inputs: bool = False,
        seed: int | None = None,
        parameters: Parameters = None,
        on_skip: OnSkip = log_skip,
        filesystem: fs.FileSystem | None = None,
        url: Urls = None,
        token: str | None = None,
    ) -> None:
        if not isinstance(pipeline, str):
            spec = spec_of(pipeline)
            # Each server would choose a seed of its own, and a task may be tried again on another node.
            pipeline = named_spec(pipeline, {**spec, "seed": 0} if spec.get("seed") in (None, -1) else spec)
        self._pipeline, self._inputs, self._keeps_inputs = pipeline, inputs, keep_inputs
        self._seed, self._parameters, self._on_skip = seed, RunOptions(None, parameters).parameters, on_skip
        self._filesystem, self._url, self._token = filesystem, url, token
        #: The pipeline as this pass over the dataset runs it.
        self._views: dict[str, Json] = {}

    def __call__(self, batch: Any) -> Iterator[pa.Table]:
        """Takes any of Ray's batch formats and any number of rows, and gives a table for each request."""
        if isinstance(batch, Mapping):
            values, table = batch, None
        else:
            table = BlockAccessor.for_block(batch).to_arrow()
            values = BlockAccessor.for_block(table).to_numpy()
        if not (count := len(next(iter(values.values()), ()))):
            return
        view = self._views.get(_this_pass()) or self._pinned()
        self._views = {_this_pass(): view}
        sources = self._sources(view, list(values))
        spent = {name for name in sources.values() if not (self._keeps_inputs or any(map(_is_path, values[name])))}
        passed = [name for name in values if name not in spent]
        if table is None:
            table = BlockAccessor.batch_to_arrow_block({name: values[name] for name in passed})

        seen = Counter[int]()
        for start in range(0, count, view["batch_size"]):
            rows = [_Row(index) for index in range(start, min(start + view["batch_size"], count))]
            for input, column in sources.items():
                self._load(rows, input, column, values[column])
            self._report(rows, values, view)
            _identify(rows, values, seen)
            for request in _requests([row for row in rows if not row.error]):
                outputs = self._run(request, view)
                self._report(request, values, view)
                if kept := [row.index for row in request if not row.error]:
                    others = BlockAccessor.for_block(table.select(passed)).take(kept) if passed else None
                    columns = {name: others[name] for name in passed} if others is not None else {}
                    yield pa.table(columns | columns_of(outputs, view))

    def _pinned(self) -> Json:
        view = self._stored(self._pipeline)
        if not isinstance(self._pipeline, str) or "@" in self._pipeline:
            return view
        revision = _first_of_pass(f"{self._url} {self._pipeline}", view["revision"])
        try:
            return self._stored(f"{self._pipeline}@{revision}")
        except HeadraceError as error:
            if error.code != "revision_not_found":
                raise
            detail = (
                f"The job began with revision {revision} of {self._pipeline!r}, which this node's server lacks. "
                "Store the same spec, with the same `seed`, on every node, or pass the spec in place of its name."
            )
            raise HeadraceError({**error.problem, "detail": detail}) from None

    def _stored(self, pipeline: PipelineLike) -> Json:
        """Ray does not try a task again that has raised, so this does not give up at the first failure."""
        replicas, patience = Replicas(client_for(self._url, self._token), 0), Patience(_FIRST_CONTACT_SECONDS)
        return replicas.persist(lambda client: client._perform(_calls.stored(pipeline)), patience)

    def _sources(self, view: Json, columns: Sequence[str]) -> Mapping[str, str]:
        """The column of each input."""
        if readers_of(view):
            raise ValueError("This pipeline has a reader, so it takes no rows. Read it with `ReaderDatasource`.")
        names, given = [each["name"] for each in view["inputs"]], self._inputs
        if given is None and len(names) == 1 and names[0] not in columns and "bytes" in columns:
            given = "bytes"
        if isinstance(given, str):
            if len(names) != 1:
                raise ValueError(f"The pipeline has the inputs {names}. Give `inputs` a dict with a column for each.")
            given = {names[0]: given}
        given = given or {}
        sources = {**given, **{name: name for name in names if name not in given}}
        for input, column in sources.items():
            if input not in names:
                raise ValueError(f"The pipeline has no input {input!r}. Its inputs are {names}.")
            if column not in columns:
                raise ValueError(
                    f"There is no column {column!r} for the input {input!r}. Set `inputs` to one of {columns}."
                )
        return sources

    def _load(self, rows: Sequence[_Row], input: str, column: str, values: Sequence[Any]) -> None:
        named: list[tuple[_Row, str]] = []
        for row in rows:
            value = values[row.index]
            if isinstance(value, Mapping) and "bytes" in value:
                # The form of an image or a sound in Hugging Face's datasets.
                row.path = row.path or value.get("path")
                value = value.get("path") if value["bytes"] is None else value["bytes"]
            if value is None:
                row.fail("invalid_sample", f"Its {column!r} is null.")
            elif _is_path(value):
                named.append((row, str(value)))
            else:
                row.samples[input] = bytes(value) if isinstance(value, bytes | bytearray) else np.asarray(value)
        for (row, path), file in zip(named, read_files([path for _, path in named], self._filesystem), strict=True):
            row.path = row.path or path
            if file is None:
                row.fail("file_not_found", f"There is no file {path!r}.")
            else:
                row.samples[input] = file

    def _options_for(self, rows: Sequence[_Row]) -> RunOptions:
        seed = _this_pass() if self._seed is None else str(self._seed)
        options = RunOptions(_hash([seed.encode()]), self._parameters)
        options.sample_ids = [row.id for row in rows]
        return options

    def _run(self, rows: Sequence[_Row], view: Json) -> Batch:
        """Marks the rows that fail."""
        runner = client_for(self._url, self._token)._runner
        pipeline = view["name"] if isinstance(self._pipeline, str) else {**self._pipeline, "name": view["name"]}
        inputs = {input: [row.samples[input] for row in rows] for input in rows[0].samples}
        call = runner.prepare(pipeline, inputs, self._options_for(rows))
        call.checks_spec, call.outlasts_outage = False, True
        try:
            outputs = runner.run(call)
        except HeadraceError as error:
            outputs = Batch()
            if errors := error.problem.get("errors"):
                outputs.errors = [SampleError(each["index"], each["code"], each["detail"]) for each in errors]
            elif error.code == "too_large" and len(rows) == 1:
                outputs.errors = [SampleError(0, error.code, error.detail)]
            else:
                raise
        for each in outputs.errors:
            rows[each.index].fail(each.code, each.detail)
        return outputs

    def _report(self, rows: Sequence[_Row], values: Mapping[str, Any], view: Json) -> None:
        """Raises for a row that has failed, unless the pipeline skips those."""
        for row in rows:
            if not row.error:
                continue
            fields = {name: column[row.index] for name, column in values.items()}
            key = row.path or fields.get("path")
            error = replace(row.error, key=str(key) if _is_path(key) else None)
            if view["on_error"] != "skip":
                subject = "A row" if error.key is None else repr(error.key)
                detail = f'{subject} is bad: {error.detail.rstrip(".")}. With on_error="skip" such rows are left out.'
                raise HeadraceError({"code": "bad_samples", "detail": detail, "errors": [vars(error)]})
            self._on_skip(fields, error)
