"""Runs a pipeline's Python: its sources, what is fed to it, and its functions."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._frames import Arrays, arrays_of
from ._program import Json, Program, reference_to
from ._python import Declared, Function, Source, declared_each
from .tensors import TensorListCPU
from .types import BatchInfo, SampleInfo


class Value(NamedTuple):
    """A node's output for one batch, in this process."""

    samples: Arrays
    layout: str = ""


#: By reference, such as `id:1`.
Values: TypeAlias = dict[str, Value]


def _copy(array: NDArray[Any]) -> NDArray[Any]:
    return np.array(array, order="C")


def _value(subject: str, given: Any, declared: Declared, layout: str | None = None) -> Value:
    """A copy, since Python code often fills one buffer again."""
    if isinstance(given, TensorListCPU):
        given, layout = list(given), layout or given.layout()
    samples = arrays_of(subject, given, _copy)
    if isinstance(samples, np.ndarray) and samples.ndim == 0:
        raise TypeError(f"{subject} is one number. A batch is a list of samples, or an array with them along axis 0.")
    for sample in samples if isinstance(samples, list) else samples[:1]:
        declared.check(subject, sample.dtype, sample.ndim, layout or "")
    return Value(samples, layout or declared.layout or "")


def _by_reference(id: str, parts: Any, outputs: Sequence[Declared]) -> Values:
    references = [reference_to(id, index) for index in range(len(outputs))]
    each = zip(references, parts, outputs, strict=True)
    return {reference: _value(f"The batch of {reference!r}", part, declared) for reference, part, declared in each}


def _parts(id: str, result: Any, count: int) -> Sequence[Any]:
    if not hasattr(result, "__len__") or len(result) != count:
        got = len(result) if hasattr(result, "__len__") else f"a {type(result).__name__}"
        raise ValueError(f"{id!r} has {count} outputs, so its Python must give a tuple of {count}, not {got}.")
    return list(result)


def _sample(given: Any) -> Any:
    """Copied at once, before the next sample can overwrite it."""
    return arrays_of("A sample", [given], _copy)[0]


def run_function(node: Json, program: Program, values: Values, count: int) -> Values:
    """`count` is the size of the batch."""
    id, python = node["id"], program.python[node["id"]]
    assert isinstance(python, Function)

    def samples_of(given: Any) -> list[NDArray[Any]]:
        if isinstance(given, str):
            return [np.asarray(sample) for sample in values[given].samples]
        given = program.spec["parameters"][given["parameter"]] if "parameter" in given else given
        return [np.array(given.get("value", given.get("default")), given.get("dtype")) for _ in range(count)]

    def call(arguments: Sequence[Any]) -> Sequence[Any]:
        result = python.function(*arguments)
        if len(python.outputs) == 1 and not (isinstance(result, tuple) and len(result) == 1):
            return [result]
        return _parts(id, result, len(python.outputs)) if python.outputs else []

    inputs = [samples_of(each) for each in node.get("inputs", ())]
    if python.takes_batches:
        parts = call(inputs)
    else:
        rows = [[_sample(part) for part in call([each[at] for each in inputs])] for at in range(count)]
        parts = list(zip(*rows, strict=True))
    results = _by_reference(id, parts, python.outputs)
    for reference, value in results.items():
        if len(value.samples) != count:
            raise ValueError(f"{reference!r} gave {len(value.samples)} samples for a batch of {count}.")
    return results


def _items(id: str, source: Source, take: Callable[..., Any], arguments: Sequence[Sequence[Any]]) -> list[Any]:
    """For each of `arguments`, a part for each output."""
    items = []
    for each in arguments:
        parts = _parts(id, take(*each), len(source.outputs)) if source.is_grouped else [take(*each)]
        items.append(parts if source.gives_batches else [_sample(part) for part in parts])
    return items


_in_worker: dict[str, Source] = {}


def _start_worker(sources: Mapping[str, Source]) -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    _in_worker.update(sources)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A worker that outlived a killed script would also keep its private server.
    threading.Thread(target=follow_parent, daemon=True).start()


def _items_in_worker(id: str, arguments: Sequence[Sequence[Any]]) -> list[Any]:
    return _items(id, _in_worker[id], _in_worker[id].source, arguments)


class _Cycling:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._items = self._begin()

    def _begin(self) -> Iterator[Any]:
        return iter(self._source.source() if self._source.kind == "generator function" else self._source.source)

    def __call__(self) -> Any:
        try:
            return next(self._items)
        except StopIteration:
            if self._source.cycle != "no":
                self._items = self._begin()
            if self._source.cycle != "quiet":
                raise
        return next(self._items)


class Inputs:
    """A pipeline's inputs, and where its sources are."""

    def __init__(self, program: Program, workers: int, start_method: str) -> None:
        self.program, self._batch_size, self._workers = program, program.spec["batch_size"], workers
        self.epoch = self.iteration = 0
        self._waiting: dict[str, deque[Value]] = {id: deque() for id in program.fed}
        self._last: Values = {}
        self._sources = {id: each for id, each in program.python.items() if isinstance(each, Source)}
        self._takes: dict[str, Callable[..., Any]] = {
            id: each.source if each.kind.endswith("callable") else _Cycling(each) for id, each in self._sources.items()
        }
        parallel = {id: each for id, each in self._sources.items() if each.ahead}
        self._ahead: dict[str, deque[list[Future[list[Any]]]]] = {id: deque() for id in parallel}
        if parallel:
            context = multiprocessing.get_context(start_method)
            self._pool = ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(parallel,))
            # It forks at its first task, and that should come before the script has threads or a GPU.
            self._pool.submit(int).result()

    def feed(self, id: str, data: Any, layout: str | None) -> None:
        if id not in self.program.fed:
            why = "has a `source`" if id in self._sources else "is no input that an output depends on"
            raise ValueError(f"{id!r} {why}, so it cannot be fed. These can: {list(self.program.fed)}.")
        args = self.program.fed[id].get("args", {})
        [declared] = declared_each(1, args.get("dtype"), args.get("ndim"), args.get("layout"))
        value = _value(
            f"Input {id!r}", data, Declared(declared.dtype, declared.ndim, declared.layout or layout), layout
        )
        self._check_size(id, value)
        self._waiting[id].append(value)

    def missing(self, *, may_repeat: bool) -> list[str]:
        return [id for id, waiting in self._waiting.items() if not waiting and not (may_repeat and id in self._last)]

    def draw(self) -> Values:
        """Nothing may be `missing`. At the end of a source it raises StopIteration, and what was fed stays."""
        values: Values = {}
        for id, source in self._sources.items():
            items = self._from_workers(id) if source.ahead else _items(id, source, self._takes[id], self._arguments(id))
            values |= _by_reference(id, items[0] if source.gives_batches else zip(*items, strict=True), source.outputs)
        self.iteration += 1
        for reference, value in values.items():
            self._check_size(reference, value)
        values |= {id: waiting.popleft() if waiting else self._last[id] for id, waiting in self._waiting.items()}
        count = max((len(value.samples) for value in values.values()), default=0)
        for id, node in self.program.fed.items():
            if node.get("args", {}).get("repeat_last"):
                samples, layout = self._last[id] = values[id]
                values[id] = Value([np.asarray(samples[0])] * count, layout) if len(samples) == 1 else values[id]
        return values

    def move(self, epoch: int, iteration: int) -> None:
        """Only a callable that takes an argument can follow."""
        self.epoch, self.iteration = epoch, iteration
        for batches in self._ahead.values():
            while batches:
                for task in batches.pop():
                    task.cancel()

    def _check_size(self, name: str, value: Value) -> None:
        if not 0 < len(value.samples) <= self._batch_size:
            raise ValueError(
                f"A batch of {name!r} must have 1 to {self._batch_size} samples, not {len(value.samples)}."
            )

    def _arguments(self, id: str, lead: int = 0) -> list[Sequence[Any]]:
        """For each call of a source that makes one batch."""
        source, size, iteration = self._sources[id], self._batch_size, self.iteration + lead
        if source.kind != "indexed callable":
            return [()] * (1 if source.gives_batches else size)
        if source.gives_batches:
            return [[BatchInfo(iteration, self.epoch) if source.takes_batch_info else iteration]]
        return [[SampleInfo(iteration * size + at, at, iteration, self.epoch)] for at in range(size)]

    def _from_workers(self, id: str) -> list[Any]:
        batches = self._ahead[id]
        while len(batches) <= self._sources[id].ahead:
            arguments = self._arguments(id, len(batches))
            step = -(-len(arguments) // self._workers)
            pieces = (arguments[at : at + step] for at in range(0, len(arguments), step))
            batches.append([self._pool.submit(_items_in_worker, id, piece) for piece in pieces])
        try:
            items = [item for task in batches[0] for item in task.result()]
        except Exception:
            self.move(self.epoch, self.iteration)
            raise
        batches.popleft()
        return items
