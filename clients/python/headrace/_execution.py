"""Runs a pipeline step by step, as `Pipeline.run` and DALI's iterators do.

Sources are called on the caller's thread, some steps ahead. Calls to the server run side by side on other threads, and
one more thread runs the functions that follow, in order. So Python, the server and the caller all work at once.
"""

from collections import deque
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from . import _calls
from ._batch import Batch, with_outputs
from ._client import Client
from ._inputs import Inputs, Value, Values, run_function
from ._loader import Loader
from ._program import name_of, reference_to, value_name
from ._reading import Position, Reading, part_of
from ._replicas import Patience, Servers
from ._sharding import readers_of, shard_in
from ._target import Target
from .pipeline import Pipeline

_STATE_VERSION = 1
_DEFAULT_DEPTH = 2
_MAX_CALLS = 8


class _Loader(Loader):
    def __init__(self, pipeline: Pipeline | str, target: Target, **options: Any) -> None:
        self._given_target = target
        super().__init__(pipeline, **options)

    def _make_target(self) -> Target:
        return self._given_target


class _Client(Client):
    def __init__(self, servers: Servers, target: Target) -> None:
        self._given_target = target
        given = [servers] if isinstance(servers, Client | str | None) else servers
        clients = [each if isinstance(each, Client) else Client(each) for each in given]
        urls: Any = [server.named for client in clients for server in client._servers.each]
        super().__init__(urls, **clients[0]._arguments_to_reach())

    def _make_target(self) -> Target:
        return self._given_target


class _Mark(NamedTuple):
    reader: Position | None
    #: Of the sources.
    epoch: int
    iteration: int
    calls: int


class _Step(NamedTuple):
    before: _Mark
    #: It gives None at the end of a reader's epoch.
    result: "Future[Batch | None]"


def _settled(batch: Batch | None = None, error: Exception | None = None) -> "Future[Batch | None]":
    result: Future[Batch | None] = Future()
    result.set_exception(error) if error else result.set_result(batch)
    return result


def _count_of(values: Values, most: int | None) -> int | None:
    """`most` is the size of the reader's batch, which may be short at the end of an epoch."""
    counts = {name: min(len(value.samples), most or len(value.samples)) for name, value in values.items()}
    counts |= {} if most is None else {"the reader": most}
    if len(set(counts.values())) > 1:
        raise ValueError(f"All batches of a step must have one size, but these have {counts}.")
    return next(iter(counts.values()), None)


class Execution:
    """Gives each step's outputs by name.

    Args:
        prepare: The pipeline's `iter_setup`, if it has one.
        ragged: The outputs to give as lists of samples.
        last_batch: With one, the reader has epochs. Without, it goes on for ever.
        stored: The name of a stored pipeline, which is then read as it is.
        options: For the loader.
    """

    def __init__(
        self,
        inputs: Inputs,
        target: Target,
        *,
        prepare: Callable[[], object] | None = None,
        ragged: Collection[str] = (),
        last_batch: str | None = None,
        stored: str | None = None,
        options: Mapping[str, Any],
    ) -> None:
        program = inputs.program
        self._program, self._inputs, self._target, self._prepare = program, inputs, target, prepare
        self._ragged, self.batch_size = ragged, int(program.spec["batch_size"])
        self.output_names = [output["name"] for output in program.spec["outputs"]]
        target.on_host = {*target.on_host, *map(value_name, program.fetched)}
        self._steps: deque[_Step] = deque()
        self._has_ended, self._is_prepared, self._calls = False, False, 0
        #: A loader receives ahead by itself.
        self._is_plain = bool(program.reading) and not (program.python or program.fed or prepare)
        self._depth = 0 if self._is_plain else program.spec.get("prefetch_queue_depth", _DEFAULT_DEPTH)
        seeds = [program.spec.get("seed"), *(node.get("args", {}).get("seed") for node in program.calling)]
        self._is_seeded = any(seed is not None and seed >= 0 for seed in seeds)
        self._variants: dict[tuple[str, ...], Pipeline] = {}
        self._threads: tuple[ThreadPoolExecutor, ThreadPoolExecutor] | None = None

        self.reading = self._open_reading(last_batch, stored, options) if program.reading else None
        self._client = _Client(options.get("server"), target) if program.calling else None

    def check(self) -> None:
        """Has the server plan each part and list the files, even if it has had this pipeline for long."""
        if self.reading and (spec := (replicas := self.reading.loader._route.replicas).spec):
            replicas.persist(lambda client: client._perform(_calls.rehearsed(spec)), Patience(0))
        if self._client:
            program = self._program
            has_own_name = "name" in program.spec and not program.python and not program.reading
            self._client._perform(_calls.stored(program.spec if has_own_name else self._calling({})))

    @property
    def is_empty(self) -> bool:
        return not self._steps

    def schedule(self) -> None:
        """Begins the steps that the pipeline's depth has room for, and its inputs have batches for."""
        while len(self._steps) < self._depth and self._begin_step(is_due=False):
            pass

    def next(self) -> Batch | None:
        """None at the end of a source or of a reader's epoch."""
        if not self._steps and not self._begin_step(is_due=True):
            return None
        self.schedule()
        # It stays in the queue if the wait is interrupted.
        self._steps[0].result.exception()
        batch = self._steps.popleft().result.result()
        if batch and not self._is_plain:
            self._target.hand_over(batch)
        return batch

    def leave_spent_epoch(self) -> None:
        """Of the reader, after its last batch."""
        if self._steps:
            first = self._steps[0].result
            if first.done() and not first.exception() and first.result() is None:
                self._steps.popleft()
        elif self.reading:
            self.reading.loader._leave_spent_epoch()

    def restart_sources(self) -> None:
        """If one has ended."""
        if self._has_ended:
            self._has_ended = False
            self._inputs.move(self._inputs.epoch + 1, 0)

    def set_epoch(self, epoch: int) -> None:
        if self.reading:
            self._go_back()
            self.reading.loader.sampler.set_epoch(epoch)

    def state(self) -> dict[str, Any]:
        """The place after the last batch that was given. For a reader alone it is the loader's state."""
        mark = self._steps[0].before if self._steps else self._mark()
        state = self.reading.state_at(mark.reader) if self.reading and mark.reader else {}
        own = {"version": _STATE_VERSION, "epoch": mark.epoch, "iteration": mark.iteration, "calls": mark.calls}
        return state if self._is_plain else {**state, "python": own}

    def load(self, state: Mapping[str, Any]) -> None:
        own = state.get("python")
        if (own is None) != self._is_plain or ("num_shards" in state) != bool(self.reading):
            raise ValueError("This state is from a pipeline with other readers or inputs.")
        if own and own.get("version") != _STATE_VERSION:
            raise ValueError(f"This is not a pipeline's state of version {_STATE_VERSION}. It may be a newer client's.")
        if self.reading:
            self.reading.load(state)
        self._steps.clear()
        if own:
            self._has_ended, self._calls = False, own["calls"]
            self._inputs.move(own["epoch"], own["iteration"])

    def close(self) -> None:
        """A later step opens what it needs again."""
        if self.reading:
            self._go_back()
            self.reading.loader.close()
        for threads in self._threads or ():
            threads.shutdown()
        self._threads = None
        if self._client:
            self._client._runner.forget()

    def _open_reading(self, last_batch: str | None, stored: str | None, options: Mapping[str, Any]) -> Reading:
        program = self._program
        spec = program.reading_spec(self._ragged)
        is_padded = any(reader.get("args", {}).get("pad_last_batch") for reader in readers_of(spec))
        fills_up = not (last_batch or options.get("last_batch") or is_padded) and program.is_per_sample
        defaults: dict[str, Any] = {"last_batch": last_batch or ("partial" if fills_up else "fill"), "text": False}
        # As in DALI, a reader without `num_shards` reads everything on every rank.
        defaults |= {} if stored or shard_in(spec) else {"num_shards": 1}
        pipeline = stored if stored and spec is program.spec else Pipeline._of_spec(spec, program.definition.label)
        loader = _Loader(pipeline, Target() if program.calling else self._target, **{**defaults, **options})
        return Reading(loader, has_epochs=last_batch is not None, fills_up=fills_up)

    def _mark(self) -> _Mark:
        position = self.reading.position if self.reading else None
        return _Mark(position, self._inputs.epoch, self._inputs.iteration, self._calls)

    def _go_back(self) -> None:
        """Drops the steps that were begun ahead."""
        if self._steps and self.reading and (mark := self._steps[0].before).reader:
            self._steps.clear()
            self.reading.go_back(mark.reader)
            self._has_ended, self._calls = False, mark.calls
            self._inputs.move(mark.epoch, mark.iteration)

    def _begin_step(self, *, is_due: bool) -> bool:
        """An error takes its step's place, so that the batches before it are still given."""
        has_failed = self._steps and self._steps[-1].result.done() and self._steps[-1].result.exception()
        if self._has_ended or has_failed:
            return False
        before = self._mark()
        try:
            if self._prepare and not self._is_prepared:
                self._prepare()
                self._is_prepared = True
            # A batch is not repeated ahead of time, since the caller may yet feed a new one.
            if missing := self._inputs.missing(may_repeat=is_due):
                if not is_due:
                    return False
                self._is_prepared = False
                raise RuntimeError(f"No batch was fed to {missing}. Give one to `feed_input` or `run`, or a `source`.")
            result = self._step()
        except StopIteration:
            self._has_ended = True
            if self.reading and before.reader:
                self.reading.go_back(before.reader)
            return False
        except Exception as error:
            result = _settled(error=error)
        self._steps.append(_Step(before, result))
        return True

    def _step(self) -> "Future[Batch | None]":
        program = self._program
        read = self.reading.next() if self.reading else None
        if self.reading and not read:
            return _settled(read)
        if self._is_plain and read:
            return _settled(self._checked(read))
        values = self._inputs.draw()
        self._is_prepared = False
        count = _count_of(values, len(read.sample_keys) if read else None) or self.batch_size
        values = {name: Value(value.samples[:count], value.layout) for name, value in values.items()}
        for node in program.before:
            values |= run_function(node, program, values, count)
        if self._threads is None:
            calls = ThreadPoolExecutor(min(self._depth, _MAX_CALLS), "headrace-call", self._target.enter_thread)
            self._threads = calls, ThreadPoolExecutor(1, "headrace-python", self._target.enter_thread)
        call = None
        if self._client:
            values |= _values_in(read or Batch(), program.passed)
            sent = {name_of(each): values[each].samples for each in program.sent}
            pipeline = self._calling({each: values[each].layout for each in program.sent})
            seed, self._calls = self._calls if self._is_seeded else None, self._calls + 1
            call = self._threads[0].submit(self._client.run, pipeline, sent or None, seed=seed)
        return self._threads[1].submit(self._finish, values, count, read, call)

    def _calling(self, layouts: Mapping[str, str]) -> Pipeline:
        """In DALI a layout may come with the batch, and here it is part of the spec."""
        key = tuple(layouts.values())
        if key not in self._variants:
            program = self._program
            declared = {
                reference_to(id, index): output.layout or ""
                for id, python in program.python.items()
                for index, output in enumerate(python.outputs)
            }
            spec = program.calling_spec(self._ragged, {**declared, **layouts})
            self._variants[key] = Pipeline._of_spec(spec, program.definition.label)
        return self._variants[key]

    def _finish(self, values: Values, count: int, read: Batch | None, call: "Future[Batch] | None") -> Batch | None:
        program = self._program
        last = call.result() if call else read or Batch()
        if call and last.errors:
            kept = sorted(set(range(count)) - {error.index for error in last.errors})
            values = {name: Value([each.samples[at] for at in kept], each.layout) for name, each in values.items()}
            count = len(kept)
        if count == 0:
            return last
        if call and not program.sent:
            last = part_of(last, 0, count)
        values |= _values_in(last, program.fetched)
        for node in program.after:
            values |= run_function(node, program, values, count)
        taken = set(map(value_name, program.fetched))
        batch = with_outputs(read or last, {name: each for name, each in last.items() if name not in taken})
        batch.layouts = dict(last.layouts)
        arrays: dict[str, Any] = {}
        for output in program.spec["outputs"]:
            if output not in program.direct:
                arrays |= self._arrays_of(output, values[output["from"]])
                batch.layouts[output["name"]] = values[output["from"]].layout
        if arrays:
            batch.update(self._target.batch_of(arrays, {}, is_borrowed=False))
        return self._checked(batch)

    def _arrays_of(self, output: Mapping[str, Any], value: Value) -> dict[str, Any]:
        """As a frame would hold it."""
        name, samples = output["name"], [np.asarray(sample) for sample in value.samples]
        if output.get("ragged") or name in self._ragged:
            return {f"{name}/{index}": sample.copy() for index, sample in enumerate(samples)}
        if output.get("concat"):
            counts = np.array([len(sample) for sample in samples], np.int64)
            return {name: np.concatenate(samples), f"{name}.counts": counts}
        if len(shapes := {sample.shape for sample in samples}) > 1:
            raise ValueError(f"The samples of output {name!r} differ in shape: {sorted(shapes)[:2]}. Use `.ragged()`.")
        return {name: np.stack(samples)}

    def _checked(self, batch: Batch) -> Batch:
        for index, declared in enumerate(self._program.definition.declared):
            name = self.output_names[index]
            is_list = isinstance(batch[name], list)
            first = batch[name][0] if is_list else batch[name]
            if not isinstance(first, str):
                ndim = first.ndim - (not is_list and f"{name}.counts" not in batch)
                declared.check(f"Output {index}", first.dtype, ndim, batch.layouts.get(name, ""))
        return batch


def _values_in(batch: Batch, references: Collection[str]) -> Values:
    return {each: Value(batch[value_name(each)], batch.layouts.get(value_name(each), "")) for each in references}
