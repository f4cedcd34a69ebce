import asyncio
import operator
import threading
import weakref
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal, NoReturn, TypedDict, TypeVar, get_args

from . import _calls
from ._batch import Batch
from ._connection import End, Failed, Transport
from ._receiver import ONE_PROCESS, Item, Place, Receiver, Route
from ._replicas import Patience, Replicas, Servers, log
from ._sharding import common_spec, given_shard, readers_of, shard_in, shard_of_rank
from ._target import Target
from .pipeline import PipelineLike, named_spec, spec_of

Self = TypeVar("Self", bound="Loader")
LastBatch = Literal["even", "partial", "drop", "fill"]

_STATE_VERSION = 1
_MAX_PREFETCH = 64
#: How long a cancelled `async for` may leave a thread waiting.
_POLL_SECONDS = 0.25


class LoaderOptions(TypedDict, total=False):
    server: Servers
    shard_id: int | None
    num_shards: int | None
    last_batch: LastBatch | None
    prefetch: int
    transport: Transport | None
    retry_seconds: float


class Loader:
    """The batches of a pipeline with readers, as NumPy arrays. Each `for` over it is one epoch.

    Args:
        pipeline: A stored pipeline's name, or a `Pipeline` or spec to store.
        server: A URL or a `Client`, or several replicas to try in turn. By default HEADRACE_URL.
        shard_id, num_shards: By default the reader's, or else the rank and world size of a distributed job.
        last_batch: By default `even` with several shards, so that all get as many batches, and else the reader's.
        prefetch: The batches that it receives ahead.
        transport: By default the fastest that works.
        retry_seconds: How long it keeps trying once it has lost its server.
    """

    def __init__(
        self,
        pipeline: PipelineLike,
        *,
        server: Servers = None,
        shard_id: int | None = None,
        num_shards: int | None = None,
        last_batch: LastBatch | None = None,
        prefetch: int = 4,
        transport: Transport | None = None,
        retry_seconds: float = 300,
    ) -> None:
        target = self._make_target()
        usable: Sequence[Transport] = ("cuda", "shared", "socket") if target.gpu else ("shared", "socket")
        _require("transport", transport, (None, *usable))
        _require("last_batch", last_batch, (None, *get_args(LastBatch)))
        _require("prefetch", prefetch, range(1, _MAX_PREFETCH + 1))
        shard = given_shard(shard_id, num_shards)
        spec = None
        if not isinstance(pipeline, str):
            shard = shard or shard_in(spec_of(pipeline))
            spec = named_spec(pipeline, common_spec(spec_of(pipeline), shard or shard_of_rank()))
        replicas = Replicas(server, spec)
        view = replicas.persist(lambda client: client._perform(_calls.stored(spec or pipeline)), Patience(0))
        if not readers_of(view):
            raise ValueError(f"Pipeline {view['name']!r} has no reader. Pass your own batches to `Client.map`.")

        self.name: str = view["name"]
        self.batch_size: int = view["batch_size"]
        self.output_names: list[str] = [output["name"] for output in view["outputs"]]
        shard = shard or shard_in(view)
        self.shard_id, self.num_shards = shard or shard_of_rank()
        self._view, self._follows_rank = view, shard is None
        last_batch = last_batch or ("even" if self.num_shards > 1 else None)
        query = {
            "shard_id": self.shard_id,
            "num_shards": self.num_shards,
            "last_batch": "fill" if last_batch == "even" else last_batch,
        }
        transports = [transport] if transport else usable
        self._route = Route(
            replicas,
            self.name,
            query,
            target,
            transports,
            prefetch,
            retry_seconds,
            view if spec else None,
            last_batch == "even",
        )
        self._receiver: Receiver | None = None
        self._place = Place(0)
        #: Whether a loop has taken batches of this epoch, and neither finished nor failed.
        self._is_in_loop = False
        #: How many loops have begun. Only the latest may go on.
        self._loops = 0
        self._census: tuple[int, Mapping[str, int]] | None = None

    @property
    def epoch(self) -> int:
        """The one under way, or else the next."""
        return self._place.epoch

    @property
    def transport(self) -> Transport | None:
        """How its batches come, once they do."""
        return self._route.transport

    def set_epoch(self, epoch: int) -> None:
        """The next loop is this epoch. A place in it that `load_state_dict` gave is kept."""
        if epoch != self.epoch or self._is_in_loop:
            self._move(Place(operator.index(epoch)))

    def __iter__(self) -> Iterator[Batch]:
        """After a loop that was left early, it begins the next epoch. After an error it goes on."""
        if self._is_in_loop:
            self._move(Place(self.epoch + 1))
        self._running()
        self._loops += 1
        return _Loop(self)

    async def __aiter__(self) -> AsyncIterator[Batch]:
        loop = iter(self)
        while True:
            receiver = self._running()
            # The batch is taken on this thread, so that cancelling loses none.
            while receiver.peek(0) is None:
                await asyncio.to_thread(receiver.peek, _POLL_SECONDS)
            if (batch := next(loop, None)) is None:
                return
            yield batch

    def __len__(self) -> int:
        """The batches of this epoch. The server counts the samples for it, once."""
        return self._count()["batches"]

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that was given, as plain data."""
        shard = {"shard_id": self.shard_id, "num_shards": self.num_shards}
        return {"version": _STATE_VERSION, **asdict(self._place), **shard}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Another rank's state will do, since ranks keep step. The epoch is then read again as far as its place."""
        if state.get("version") != _STATE_VERSION:
            raise ValueError(f"This is not a loader's state of version {_STATE_VERSION}. It may be a newer client's.")
        if state["batches"] and state["num_shards"] != self.num_shards:
            raise ValueError(
                f"The state is from within an epoch of {state['num_shards']} shards, and now there are "
                f"{self.num_shards}. Start that epoch over with `set_epoch({state['epoch']})`."
            )
        is_own = state["shard_id"] == self.shard_id
        self._move(Place(state["epoch"], state["batches"], state["checkpoint"] if is_own else None))

    def close(self) -> None:
        """Ends its stream and frees what was received ahead. A later loop opens another, which lists files again."""
        if self._receiver:
            self._close_receiver()
            self._receiver = self._census = None

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{ONE_PROCESS} To save its place, use `state_dict()`.")

    def _make_target(self) -> Target:
        return Target()

    def _count(self) -> Mapping[str, int]:
        """Kept while the stream lasts, as its list of files is. Only uneven shards vary with the epoch."""
        route = self._route
        epoch = self.epoch if self.num_shards > 1 and route.query["last_batch"] == "partial" else 0
        if self._census is None or self._census[0] != epoch:
            patience = Patience(route.retry_seconds)
            census = route.replicas.persist(
                lambda client: client.index(self.name, **route.query, first_epoch=epoch), patience
            )
            self._census = epoch, census
        return self._census[1]

    def _running(self) -> Receiver:
        if self._receiver is None:
            if self._follows_rank and self.num_shards == 1 < shard_of_rank()[1]:
                log.warning("Every rank reads all of %r. Make its loader after `init_process_group`.", self.name)
            self._receiver = Receiver(self._route, self._place)
            # It also runs at exit, before CUDA is torn down under the thread.
            self._close_receiver = weakref.finalize(self, self._receiver.close)
        return self._receiver

    def _leave_spent_epoch(self) -> None:
        """If a loop stopped at the epoch's last batch. Only the next item can tell."""
        if self._is_in_loop and self._is_later(self._running().peek()):
            self._move(Place(self.epoch + 1))

    def _move(self, place: Place) -> None:
        _require("epoch", place.epoch, range(2**31 + 1))
        # A loop that stopped at its last batch leaves the stream where it is wanted.
        is_next = place == Place(self.epoch + 1)
        if not (is_next and self._receiver and self._is_later(self._receiver.peek(0))):
            self.close()
        self._place, self._is_in_loop = place, False

    def _is_later(self, item: Item | None) -> bool:
        return isinstance(item, End) or (isinstance(item, Batch | Failed) and item.epoch > self.epoch)

    def _next(self) -> Batch | None:
        """None at the end of an epoch."""
        receiver = self._running()
        self._is_in_loop = False
        item = receiver.peek()
        if isinstance(item, End):
            log.warning("Shard %d of %r has no batch in any epoch.", self.shard_id, self.name)
        if isinstance(item, Exception):
            self.close()
            raise item
        if not isinstance(item, Batch | Failed) or self._is_later(item):
            self._place = Place(self.epoch + 1)
            return None
        receiver.pop()
        self._place = Place(self.epoch, self._place.batches + 1, item.checkpoint)
        if isinstance(item, Failed):
            raise item.error
        self._route.target.hand_over(item)
        self._is_in_loop = True
        return item


class _Loop(Iterator[Batch]):
    """One epoch. Unlike a generator it goes on after an error, and threads may share it."""

    def __init__(self, loader: Loader) -> None:
        self._loader, self._number = loader, loader._loops
        self._lock, self._has_ended = threading.Lock(), False

    def __next__(self) -> Batch:
        with self._lock:
            if self._has_ended:
                raise StopIteration
            if self._number != self._loader._loops:
                raise RuntimeError("Another loop over this loader has begun. For two at once, make two loaders.")
            if (batch := self._loader._next()) is None:
                self._has_ended = True
                raise StopIteration
            return batch


def _require(name: str, value: Any, allowed: Sequence[Any]) -> None:
    if isinstance(allowed, range):
        if not hasattr(value, "__index__") or int(value) not in allowed:
            raise ValueError(f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}, not {value!r}.")
    elif value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))} here, not {value!r}.")
