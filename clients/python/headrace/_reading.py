"""A reader's batches as DALI's interface gives them: epoch by epoch, or without end."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._batch import Batch, SampleError, with_outputs
from ._loader import Loader
from ._place import Place


class Position(NamedTuple):
    place: Place
    #: The samples of the batch after `place` that have been given.
    given: int = 0


def part_of(batch: Batch, start: int, stop: int) -> Batch:
    def cut(name: str, output: Any) -> Any:
        counts = batch.get(f"{name}.counts")
        return output[start:stop] if counts is None else output[int(counts[:start].sum()) : int(counts[:stop].sum())]

    part = with_outputs(batch, {name: cut(name, output) for name, output in batch.items()})
    part.sample_keys = batch.sample_keys[start:stop]
    return part


def _joined(parts: Sequence[Batch]) -> Batch:
    def join(outputs: list[Any]) -> Any:
        if isinstance(outputs[0], list):
            return [sample for output in outputs for sample in output]
        return (np if isinstance(outputs[0], np.ndarray) else sys.modules["torch"]).concatenate(outputs)

    if len(parts) == 1:
        return parts[0]
    batch = with_outputs(parts[0], {name: join([part[name] for part in parts]) for name in parts[0]})
    batch.sample_keys = [key for part in parts for key in part.sample_keys]
    return batch


class Reading:
    """Without `has_epochs`, a short batch is filled up from the next."""

    def __init__(self, loader: Loader, *, has_epochs: bool, fills_up: bool) -> None:
        self.loader, self._has_epochs, self._fills_up = loader, has_epochs, fills_up
        # Shards of different sizes then pass into the next epoch at different steps, which is no fault.
        loader._keeps_step = not fills_up
        self._held: Batch | None = None
        self._before, self._given = loader._place, 0

    @property
    def position(self) -> Position:
        return Position(self.loader._place if self._held is None else self._before, self._given)

    def next(self) -> Batch | None:
        """None at the end of an epoch."""
        if self._has_epochs:
            return self.loader._next()
        if not self._fills_up:
            return self._endless()
        parts: list[Batch] = []
        errors: list[SampleError] = []
        wanted, first_epoch = self.loader.batch_size, self.loader.epoch
        while wanted:
            if self._held is None:
                self._before = self.loader._place
                self._held = self._endless()
                errors += self._held.errors
            size = len(self._held.sample_keys)
            stop = min(size, self._given + wanted)
            if stop > self._given:
                parts.append(part_of(self._held, self._given, stop))
                wanted -= stop - self._given
            elif not parts and self.loader.epoch > first_epoch + self.loader.num_shards:
                raise RuntimeError(f"No sample of the pipeline could be read. {errors[0].detail}")
            self._held, self._given = (self._held, stop) if stop < size else (None, 0)
        batch = _joined(parts)
        batch.errors = errors
        return batch

    def state_at(self, position: Position) -> dict[str, Any]:
        return {**self.loader._state_at(position.place), **({"given": position.given} if position.given else {})}

    def load(self, state: Mapping[str, Any]) -> None:
        loader = self.loader
        loader.load_state_dict(state)
        # As the loop that was saved, it may have given the epoch's last batch.
        loader._loop_start = loader._place if loader._place.steps else None
        self._held, self._given = None, state.get("given", 0)

    def go_back(self, position: Position) -> None:
        place = position.place
        self.loader._move(place)
        self.loader._loop_start = Place(place.epoch) if place.batches else None
        self._held, self._given = None, position.given

    def _endless(self) -> Batch:
        # Shards take turns, so with fewer samples than shards some epochs are empty.
        for _ in range(self.loader.num_shards + 1):
            if (batch := self.loader._next()) is not None:
                return batch
        raise RuntimeError(f"Shard {self.loader.shard_id} of {self.loader.name!r} has no samples.")
