"""DALI's PyTorch iterators, over `headrace.torch.Loader`."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from .._batch import Batch, with_outputs
from .._sharding import readers_of, shard_in
from ..pipeline import PipelineLike, spec_of
from ..torch import Loader
from .base_iterator import LastBatchPolicy

__all__ = ["DALIClassificationIterator", "DALIGenericIterator", "LastBatchPolicy"]

#: Under PARTIAL too, every rank takes as many steps.
_LAST_BATCH = {LastBatchPolicy.FILL: "fill", LastBatchPolicy.DROP: "drop", LastBatchPolicy.PARTIAL: "even"}


def _sharding_of(pipeline: PipelineLike) -> dict[str, Any]:
    """As in DALI, a reader without `num_shards` reads everything on every rank."""
    return {} if isinstance(pipeline, str) or shard_in(spec_of(pipeline)) else {"num_shards": 1}


class DALIGenericIterator:
    """Gives a list with a dict for each pipeline, whose outputs are named by `output_map`.

    As in DALI, it ends after an epoch only if `reader_name` is given. Further options go to each loader.
    """

    def __init__(
        self,
        pipelines: PipelineLike | Sequence[PipelineLike],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
        **options: Any,
    ) -> None:
        if size != -1:
            raise ValueError("Give `reader_name` in place of `size`: the server knows the length of an epoch.")
        if fill_last_batch is not None:
            last_batch_policy = LastBatchPolicy.FILL if fill_last_batch else LastBatchPolicy.PARTIAL
        if not isinstance(last_batch_policy, LastBatchPolicy):
            raise TypeError(f"last_batch_policy must be one of headrace's LastBatchPolicy, not {last_batch_policy!r}.")
        defaults: dict[str, Any] = {"last_batch": _LAST_BATCH[last_batch_policy], "text": False}
        several = isinstance(pipelines, list | tuple)
        each: Any = pipelines if several else [pipelines]
        self.loaders = [Loader(pipeline, **{**defaults, **_sharding_of(pipeline), **options}) for pipeline in each]
        for loader in self.loaders:
            if not len(output_map) == len(set(output_map)) == len(loader.output_names):
                count = len(loader.output_names)
                raise ValueError(f"output_map must have a name of its own for each of {count} outputs: {output_map}.")
        self.output_map = list(output_map)
        self.batch_size = self.loaders[0].batch_size
        self._policy, self._has_epochs = last_batch_policy, reader_name is not None
        self._resets = auto_reset in (True, "yes")
        self._has_ended = False

    def __iter__(self) -> "DALIGenericIterator":
        """As in DALI, it goes on within an epoch."""
        self.reset()
        return self

    def __next__(self) -> list[Batch]:
        if self._has_ended:
            raise StopIteration
        batches = [loader._next() for loader in self.loaders]
        if not self._has_epochs:
            batches = [
                loader._next() if batch is None else batch for loader, batch in zip(self.loaders, batches, strict=True)
            ]
        renamed = [self._renamed(*pair) for pair in zip(self.loaders, batches, strict=True) if pair[1] is not None]
        if len(renamed) == len(batches):
            return renamed
        if renamed:
            raise ValueError("The pipelines' epochs differ in length. They must be shards of one dataset.")
        self._has_ended = not self._resets
        raise StopIteration

    next = __next__

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if not self._has_epochs:
            raise TypeError("Without `reader_name` the iterator has no end, and so no length.")
        return len(self.loaders[0])

    @property
    def size(self) -> int:
        """The samples of a shard's epoch, rounded as DALI does, or -1 without `reader_name`."""
        loader = self.loaders[0]
        if not self._has_epochs:
            return -1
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
            for loader in self.loaders:
                loader.sampler.set_epoch(epoch)
            self._has_ended = False

        return SimpleNamespace(set_epoch=set_epoch) if self._has_epochs else None

    batch_sampler = None

    def reset(self) -> None:
        """Readies the next epoch after the last batch of one. Within an epoch it does nothing."""
        for loader in self.loaders:
            loader._leave_spent_epoch()
        self._has_ended = False

    def state_dict(self) -> dict[str, Any]:
        return {"loaders": [loader.state_dict() for loader in self.loaders]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for loader, each in zip(self.loaders, state["loaders"], strict=True):
            loader.load_state_dict(each)
            # As the loop that was saved, it may have given the epoch's last batch.
            loader._loop_start = loader._place if loader._place.steps else None
        self._has_ended = False

    def close(self) -> None:
        for loader in self.loaders:
            loader.close()

    def _renamed(self, loader: Loader, batch: Any) -> Batch:
        names = zip(self.output_map, loader.output_names, strict=True)
        renamed = with_outputs(batch, {new: batch[old] for new, old in names if batch})
        if self._policy is LastBatchPolicy.PARTIAL and batch.padded:
            for new, old in zip(self.output_map, loader.output_names, strict=True):
                counts = batch.get(f"{old}.counts")
                end = -batch.padded if counts is None else int(counts[: -batch.padded].sum())
                renamed[new] = renamed[new][:end]
            renamed.sample_keys, renamed.padded = batch.sample_keys[: -batch.padded], 0
        return renamed


class DALIClassificationIterator(DALIGenericIterator):
    """For pipelines whose outputs are `data` and `label`."""

    def __init__(self, pipelines: PipelineLike | Sequence[PipelineLike], *args: Any, **options: Any) -> None:
        super().__init__(pipelines, ["data", "label"], *args, **options)
