"""What DALI's iterators share."""

import json
from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from types import SimpleNamespace
from typing import Any, TypeAlias

from .._batch import Batch, with_outputs
from .._execution import Execution
from .._reading import part_of
from .._replicas import Patience, Replicas
from .._sharding import readers_of
from .._target import Target
from ..pipeline import Pipeline, PipelineLike, spec_of

__all__ = ["LastBatchPolicy"]

Pipelines: TypeAlias = PipelineLike | Sequence[PipelineLike]


class LastBatchPolicy(Enum):
    FILL = 0
    DROP = 1
    PARTIAL = 2


#: Under PARTIAL too, every rank takes as many steps.
_LAST_BATCH = {LastBatchPolicy.FILL: "fill", LastBatchPolicy.DROP: "drop", LastBatchPolicy.PARTIAL: "even"}


def _as_pipeline(pipeline: PipelineLike, options: Mapping[str, Any]) -> Pipeline:
    if isinstance(pipeline, str):
        replicas = Replicas(options.get("server"), options.get("retry_seconds", 60))
        view = replicas.persist(lambda client: client.get(pipeline), Patience(0))
        return Pipeline._of_spec({key: each for key, each in view.items() if key not in _NOT_OF_SPEC})
    return pipeline if isinstance(pipeline, Pipeline) else Pipeline._of_spec(spec_of(pipeline))


_NOT_OF_SPEC = ("revision", "state", "inputs", "plan", "dataset")


class BaseIterator:
    """An epoch ends with the reader's if `reader_name` is given, after `size` samples, or where a source ends."""

    def __init__(
        self,
        pipelines: Pipelines,
        output_map: Sequence[str],
        *,
        size: int,
        reader_name: str | None,
        auto_reset: bool | str | None,
        fill_last_batch: bool | None,
        last_batch_padded: bool,
        last_batch_policy: LastBatchPolicy,
        ragged: Collection[str] = (),
        options: Mapping[str, Any],
    ) -> None:
        if fill_last_batch is not None:
            last_batch_policy = LastBatchPolicy.FILL if fill_last_batch else LastBatchPolicy.PARTIAL
        if not isinstance(last_batch_policy, LastBatchPolicy):
            raise TypeError(f"last_batch_policy must be one of headrace's LastBatchPolicy, not {last_batch_policy!r}.")
        if auto_reset not in (True, "yes", False, "no", None):
            raise ValueError(f"auto_reset must be True, 'yes', False or 'no', not {auto_reset!r}.")
        if int(size) == 0 or (size > 0 and reader_name):
            raise ValueError(f"Give either `reader_name`, or a `size` above 0. The size is {size}.")
        self.output_map = list(output_map)
        self._policy, self._has_epochs, self._given_size = last_batch_policy, bool(reader_name), max(int(size), 0)
        self._resets, self._is_padded = auto_reset in (True, "yes"), last_batch_padded
        self._has_ended = False
        #: The samples of this epoch so far.
        self._counter = 0

        each: Any = pipelines if isinstance(pipelines, list | tuple) else [pipelines]
        self._pipes = [_as_pipeline(pipeline, options) for pipeline in each]
        self._executions = [
            self._start(pipeline, given if isinstance(given, str) else None, ragged, options)
            for pipeline, given in zip(self._pipes, each, strict=True)
        ]
        if len({execution.batch_size for execution in self._executions}) != 1:
            raise ValueError("An iterator needs at least one pipeline, and all must have one batch size.")
        self.loaders = [execution.reading.loader for execution in self._executions if execution.reading]
        self.batch_size = self._executions[0].batch_size
        self._counter = self._pipes[0]._saved_state().get("counter", 0)

    def _target_for(self, pipeline: Pipeline) -> Target:
        return Target()

    def _start(
        self, pipeline: Pipeline, stored: str | None, ragged: Collection[str], options: Mapping[str, Any]
    ) -> Execution:
        spec = pipeline._definition().spec
        names = [output["name"] for output in spec["outputs"]]
        if not len(self.output_map) == len(set(self.output_map)) == len(names):
            raise ValueError(
                f"output_map must have a name of its own for each of {len(names)} outputs: {self.output_map}."
            )
        if self._has_epochs and not readers_of(spec):
            raise ValueError("`reader_name` is given, but the pipeline has no reader. Leave it out, or give `size`.")
        # Workers are forked before the target starts a GPU's context.
        pipeline.start_py_workers()
        return pipeline._start(
            self._target_for(pipeline),
            ragged=[old for new, old in zip(self.output_map, names, strict=True) if new in ragged],
            last_batch=_LAST_BATCH[self._policy] if self._has_epochs else None,
            stored=stored,
            options=options,
        )

    def __iter__(self) -> Any:
        """As in DALI, it goes on within an epoch."""
        self.reset()
        return self

    def __next__(self) -> Any:
        """A batch from each pipeline."""
        step = len(self._executions) * self.batch_size
        left = self._given_size - self._counter if self._given_size else step
        batches = [] if self._has_ended or left <= 0 else [execution.next() for execution in self._executions]
        renamed = [self._renamed(*pair) for pair in zip(self._executions, batches, strict=False) if pair[1] is not None]
        if self._has_epochs and 0 < len(renamed) < len(batches):
            raise ValueError("The pipelines' epochs differ in length. They must be shards of one dataset.")
        if len(renamed) == len(self._executions):
            for execution in self._executions:
                execution.schedule()
            self._counter += step
            if left >= step or self._policy is LastBatchPolicy.FILL:
                return renamed
            if self._policy is LastBatchPolicy.PARTIAL:
                starts = range(0, left, self.batch_size)
                return [part_of(batch, 0, left - start) for batch, start in zip(renamed, starts, strict=False)]
        self._has_ended = True
        if self._resets:
            self.reset()
        raise StopIteration

    def next(self) -> Any:
        return next(self)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if self._has_epochs:
            return len(self.loaders[0])
        if not self._given_size:
            raise TypeError("Without `reader_name` or `size` the iterator has no length.")
        step = len(self._executions) * self.batch_size
        return self._given_size // step if self._policy is LastBatchPolicy.DROP else -(-self._given_size // step)

    @property
    def size(self) -> int:
        """The samples of a shard's epoch, rounded as DALI does, or -1 without `reader_name` and `size`."""
        if not self._has_epochs:
            return self._given_size or -1
        loader = self.loaders[0]
        if self._policy is LastBatchPolicy.DROP:
            return loader._samples() // loader.num_shards
        if any(reader.get("args", {}).get("pad_last_batch") for reader in readers_of(loader._view)):
            return -(-loader._samples() // loader.num_shards)
        return len(loader) * self.batch_size

    # DALI's own training scripts read this.
    _size = size

    @property
    def sampler(self) -> SimpleNamespace | None:
        """Lightning sets the epoch here, which also begins a validation again after its sanity check."""

        def set_epoch(epoch: int) -> None:
            for execution in self._executions:
                execution.set_epoch(epoch)
            self._has_ended = False

        return SimpleNamespace(set_epoch=set_epoch) if self._has_epochs else None

    batch_sampler = None

    def reset(self) -> None:
        """Readies the next epoch after the last batch of one. Within an epoch it does nothing."""
        is_over = self._has_ended or 0 < self._given_size <= self._counter
        for execution in self._executions:
            if self._has_epochs and not self._has_ended:
                execution.leave_spent_epoch()
            if is_over or execution.is_empty:
                execution.restart_sources()
        if is_over:
            # What a last batch took from the next epoch counts toward that one.
            carries = (
                self._policy is LastBatchPolicy.FILL and not self._is_padded and self._counter >= self._given_size > 0
            )
            self._counter = self._counter % self._given_size if carries else 0
        self._has_ended = False

    def state_dict(self) -> dict[str, Any]:
        counter = {"counter": self._counter} if self._given_size else {}
        return {"loaders": [execution.state() | counter for execution in self._executions]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for execution, each in zip(self._executions, state["loaders"], strict=True):
            execution.load(each)
            self._counter = each.get("counter", 0)
        self._has_ended = False

    def checkpoints(self) -> list[bytes]:
        """One for the `checkpoint` of each pipeline."""
        return [json.dumps(each).encode() for each in self.state_dict()["loaders"]]

    def close(self) -> None:
        for execution in self._executions:
            execution.close()

    def _renamed(self, execution: Execution, batch: Any) -> Batch:
        if self._has_epochs and self._policy is LastBatchPolicy.PARTIAL and batch.padded:
            batch = part_of(batch, 0, len(batch.sample_keys) - batch.padded)
            batch.padded = 0
        names = dict(zip(execution.output_names, self.output_map, strict=True))
        outputs = {new: batch[old] for old, new in names.items() if batch}
        outputs |= {f"{new}.counts": batch[f"{old}.counts"] for old, new in names.items() if f"{old}.counts" in batch}
        renamed = with_outputs(batch, outputs)
        renamed.layouts = {names[old]: layout for old, layout in batch.layouts.items() if old in names and layout}
        return renamed
