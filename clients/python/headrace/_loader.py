import asyncio
import operator
import threading
import weakref
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NoReturn, TypedDict, TypeVar, get_args

from . import _calls, _counting, _lightning, _trainers
from ._batch import Batch
from ._connection import End, Failed, Transport
from ._errors import log
from ._place import ORDER_VERSION, Place, Stage, place_in, state_of
from ._ranks import Ranks
from ._receiver import ONE_PROCESS, Item, Receiver, Route
from ._replicas import Patience, Replicas, Servers
from ._sharding import Shard, common_spec, given_shard, order_seed, readers_of, reading_digest, shard_in, shard_of_rank
from ._target import Target
from ._workers import shard_of_worker
from .pipeline import PipelineLike, named_spec, renamed_aside, spec_of

Self = TypeVar("Self", bound="Loader")
LastBatch = Literal["even", "partial", "drop", "fill"]

_MAX_PREFETCH = 64
_MAX_SOCKETS = 16
#: How long a cancelled `async for` may leave a thread waiting.
_POLL_SECONDS = 0.25
#: A loop that is left within so many batches is a look at the data. So many looks in a row use up no epoch.
_LOOK_BATCHES = 3
_LOOKS = 3


class LoaderOptions(TypedDict, total=False):
    server: Servers
    shard_id: int | None
    num_shards: int | None
    last_batch: LastBatch | None
    prefetch: int
    sockets: int
    transport: Transport | None
    retry_seconds: float
    text: bool
    among_workers: bool | None


class Loader:
    """The batches of a pipeline with readers, as NumPy arrays. Each `for` over it is one epoch.

    Args:
        pipeline: A stored pipeline's name, or a `Pipeline` or spec to store.
        server: A URL or a `Client`, or several replicas to try in turn. By default HEADRACE_URL.
        shard_id, num_shards: By default the reader's, or else the rank and world size of a distributed job.
        last_batch: By default `even` with several shards, so that all get as many batches, and else the reader's.
        prefetch: The batches that it receives ahead.
        sockets: The most connections that carry large batches at once, where they come by sockets.
        transport: By default the fastest that works.
        retry_seconds: How long it keeps trying once it has lost its server.
        text: Whether a reader's text comes as `str` and its `.cls` as a number, in place of their bytes.
        among_workers: Whether a `DataLoader`'s workers divide its shard. By default, if all ask for the same samples.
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
        sockets: int = 4,
        transport: Transport | None = None,
        retry_seconds: float = 300,
        text: bool = True,
        among_workers: bool | None = None,
    ) -> None:
        target = self._make_target()
        usable: Sequence[Transport] = ("cuda", "shared", "socket") if target.gpu else ("shared", "socket")
        _require("transport", transport, (None, *usable))
        _require("last_batch", last_batch, (None, *get_args(LastBatch)))
        _require("prefetch", prefetch, range(1, _MAX_PREFETCH + 1))
        _require("sockets", sockets, range(1, _MAX_SOCKETS + 1))
        self._pipeline, self._last_batch, self._among_workers = pipeline, last_batch, among_workers
        replicas = Replicas(server, retry_seconds)
        self._route = Route(replicas, target, [transport] if transport else usable, prefetch, retry_seconds)
        self._route.sockets = min(sockets, prefetch)
        self._route.query.update(text=text, order_version=ORDER_VERSION)
        self._receiver: Receiver | None = None
        self._place = Place(0)
        #: Where the loop began that has taken batches of this epoch, and neither finished nor failed.
        self._loop_start: Place | None = None
        self._looks = 0
        #: The epoch that a trainer last set through `sampler`. One that cycles the loader takes it further.
        self._trainers_epoch: int | None = None
        #: How many loops have begun. Only the latest may go on.
        self._loops = 0
        #: Whether the ranks begin each epoch at the same step, so that their epochs can be compared.
        self._keeps_step = True
        self._census: tuple[int, Mapping[str, Any]] | None = None

        source = self._stored(pipeline) if isinstance(pipeline, str) else spec_of(pipeline)
        if not readers_of(source):
            name = pipeline if isinstance(pipeline, str) else named_spec(pipeline)["name"]
            raise ValueError(
                f"Pipeline {name!r} has no reader. Pass your own batches to `Client.map` or `Pipeline.run`."
            )
        self._view = source
        shard = given_shard(shard_id, num_shards) or shard_in(source)
        self._follows_rank = shard is None
        self._take_shard(shard or shard_of_rank())
        # Nothing in a batch shows that an object is missing from it.
        if self.shard_id == 0 and any(reader["op"] == "readers.coco" for reader in readers_of(source)):
            for each in self._view.get("dataset", {}).get("passed_over", ()):
                log.warning("In %r, %d %s: %s.", self.name, each["count"], each["reason"], ", ".join(each["examples"]))

    @property
    def epoch(self) -> int:
        """The one under way, or else the next."""
        return self._place.epoch

    @property
    def transport(self) -> Transport | None:
        """How its batches come, once they do."""
        return self._route.transport

    @property
    def sampler(self) -> _trainers.Sampler:
        """This and the members after it are what trainers look for in a `DataLoader`."""
        return _trainers.Sampler(self)

    batch_sampler = sampler

    @property
    def dataset(self) -> _trainers.Dataset:
        return _trainers.Dataset(self)

    @staticmethod
    def collate_fn(batch: Batch) -> Batch:
        return batch

    prefetch_factor = None

    def set_epoch(self, epoch: int) -> None:
        """The next loop is this epoch. A place in it that `load_state_dict` gave is kept."""
        self._follow_rank()
        if epoch != self.epoch:
            if self._place.earlier and not self._is_spent():
                log.warning("Epoch %d of %r is left before the new ranks have finished it.", self.epoch, self.name)
            self._move(Place(operator.index(epoch)))
        elif self._loop_start:
            self._move(self._loop_start if self._has_only_looked() else Place(self.epoch))

    def __iter__(self) -> Iterator[Batch]:
        """After a loop that was left early, it begins the next epoch. After an error it goes on."""
        self._leave_loop()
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

    def __bool__(self) -> bool:
        """Without this, `if loader:` would wait for its length."""
        return True

    def __len__(self) -> int:
        """The batches of a whole epoch. The server counts the samples for it, once."""
        return int(self._count()["batches"])

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that was given, as plain data."""
        return self._state_at(self._place)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Any rank's state will do, since ranks keep step. Another number of ranks divides the rest of the epoch."""
        self._follow_rank()
        self._restore(state)
        is_divided_anew = self._place.earlier and not self._place.batches
        if is_divided_anew and (loop := _lightning.restoring_loop()):
            _lightning.recount(loop, len(self), self._batches_left)

    def close(self) -> None:
        """Ends its stream and frees what was received ahead. A later loop opens another, which lists files again."""
        self._stop()
        self._route.target.free_spares()
        self._route.listing = self._census = None

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{ONE_PROCESS} To save its place, use `state_dict()`.")

    def _make_target(self) -> Target:
        return Target()

    def _restore(self, state: Mapping[str, Any]) -> None:
        place, order_version = place_in(state, self.shard_id, self.num_shards, self._ranks_of)
        self._stop()
        self._route.query["order_version"] = order_version
        self._trainers_epoch = state.get("trainers_epoch")
        self._move(place)

    def _state_at(self, place: Place) -> dict[str, Any]:
        order_version = self._route.query["order_version"]
        ranks = replace(self._ranks_of(self.num_shards), seeds=self._ranks.seeds())
        return {**state_of(place, self.shard_id, ranks, order_version), "trainers_epoch": self._trainers_epoch}

    def _stored(self, pipeline: PipelineLike) -> Mapping[str, Any]:
        return self._route.replicas.persist(lambda client: client._perform(_calls.stored(pipeline)), Patience(0))

    def _take_shard(self, of_rank: Shard) -> None:
        route, pipeline = self._route, self._pipeline
        self.shard_id, self.num_shards = shard = shard_of_worker(
            of_rank, reading_digest(self._view), self._among_workers
        )
        self._rank_shards = of_rank[1]
        if not isinstance(pipeline, str):
            route.replicas.spec = named_spec(pipeline, common_spec(spec_of(pipeline), shard))
            self._view = self._stored(route.replicas.spec)
            if self._view["name"] != route.replicas.spec["name"]:
                route.replicas.spec = renamed_aside(route.replicas.spec)
        self.name: str = self._view["name"]
        self.batch_size: int = self._view["batch_size"]
        self.output_names: list[str] = [output["name"] for output in self._view["outputs"]]
        route.name, route.expected = self.name, self._view
        last_batch = self._ranks_of(self.num_shards).last_batch
        route.query.update(shard_id=self.shard_id, num_shards=self.num_shards, last_batch=last_batch)
        self._ranks = Ranks(shard, reading_digest(self._view, in_any_order=True), order_seed(self._view))

    def _follow_rank(self) -> None:
        """Trainers such as Lightning start the process group after the loader is made."""
        if not self._follows_rank or not self._rank_shards == 1 < shard_of_rank()[1]:
            return
        self._route.require_process()
        if self._loop_start:
            self._move(self._loop_start if self._has_only_looked() else Place(self.epoch + 1))
        state = self.state_dict()
        self.close()
        self._take_shard(shard_of_rank())
        self._restore(state)

    def _ranks_of(self, num_shards: int) -> Stage:
        """How this loader would divide an epoch among so many shards."""
        pipeline = self._pipeline
        spec = self._view if isinstance(pipeline, str) else common_spec(spec_of(pipeline), (0, num_shards))
        is_padded = readers_of(spec)[0].get("args", {}).get("pad_last_batch")
        # The workers of a lone rank need not keep step.
        keeps_step = num_shards > 1 and (num_shards != self.num_shards or self._rank_shards > 1)
        last_batch = self._last_batch or ("even" if keeps_step else "fill" if is_padded else "partial")
        return Stage(num_shards, 0, self.batch_size, last_batch, (order_seed(spec),))

    def _count(self) -> Mapping[str, Any]:
        """Kept while its list of files is. Only uneven shards vary with the epoch."""
        self._follow_rank()
        route = self._route
        epoch = self.epoch if self.num_shards > 1 and route.query["last_batch"] == "partial" else 0
        if self._census is None or self._census[0] != epoch:
            self._census = epoch, (census := self._index())
            self._keep_to(census["listing"])
        return self._census[1]

    def _batches_left(self) -> int:
        """What other ranks left of this epoch."""
        return int(self._index(earlier_ranks=self._place.query()["earlier_ranks"])["batches"])

    def _index(self, **more: str) -> Mapping[str, Any]:
        route = self._route
        query = {name: value for name, value in route.query.items() if name != "text"}
        query |= {"first_epoch": self.epoch, "listing": self._place.listing or route.listing, **more}
        patience = Patience(route.retry_seconds)
        return route.replicas.persist(lambda client: _counting.count(client, self.name, query), patience)

    def _samples(self) -> int:
        return int(self._count()["samples"])

    def _keep_to(self, listing: str | None) -> None:
        """A lone shard has no other to agree with, so each of its streams lists the files again."""
        if self.num_shards > 1:
            self._route.listing = listing
        if self._census and self._census[1]["listing"] != listing:
            self._census = None

    def _running(self) -> Receiver:
        if self._receiver is None:
            self._receiver = Receiver(self._route, self._place)
            # It also runs at exit, before CUDA is torn down under the thread.
            self._close_receiver = weakref.finalize(self, self._receiver.close)
        return self._receiver

    def _stop(self) -> None:
        if self._receiver:
            self._close_receiver()
            self._receiver = None
            if self._route.listing is None:
                self._census = None

    def _leave_loop(self) -> None:
        """One rank often looks at a batch by itself, so a shard begins its epoch again after a look."""
        self._follow_rank()
        if start := self._loop_start:
            is_look = self.num_shards > 1 and self._looks < _LOOKS and self._has_only_looked() and not self._is_spent()
            self._looks += is_look
            self._move(start if is_look else Place(self.epoch + 1))

    def _from_step(self, step: int) -> Iterator[Batch]:
        """A loop that begins after so many steps of the epoch."""
        self._leave_loop()
        if step < self._place.steps and self._is_spent():
            self._move(Place(self.epoch + 1))
        if step != self._place.steps:
            self._move(Place(self.epoch, step))
        return iter(self)

    def _has_only_looked(self) -> bool:
        return self._loop_start is not None and self._place.batches - self._loop_start.batches <= _LOOK_BATCHES

    def _is_spent(self) -> bool:
        """Whether the epoch's last batch has been given. Only the next item can tell."""
        return self._is_later(self._running().peek())

    def _leave_spent_epoch(self) -> None:
        if self._loop_start and self._is_spent():
            self._move(Place(self.epoch + 1))

    def _move(self, place: Place) -> None:
        _require("epoch", place.epoch, range(2**31 + 1))
        # A loop that stopped at its last batch leaves the stream where it is wanted.
        is_next = place == Place(self.epoch + 1)
        if not (is_next and self._receiver and self._is_later(self._receiver.peek(0))):
            self._stop()
        self._place, self._loop_start = place, None

    def _is_later(self, item: Item | None) -> bool:
        return isinstance(item, End) or (isinstance(item, Batch | Failed) and item.epoch > self.epoch)

    def _next(self) -> Batch | None:
        """None at the end of an epoch."""
        receiver, place = self._running(), self._place
        start, self._loop_start = self._loop_start or place, None
        item = receiver.peek()
        if isinstance(item, End) and "epochs" not in self._route.query:
            log.warning("Shard %d of %r has no batch in any epoch.", self.shard_id, self.name)
        if isinstance(item, Exception):
            self.close()
            raise item
        if not isinstance(item, Batch | Failed) or self._is_later(item):
            self._place, self._looks = Place(place.epoch + 1), 0
            self._ranks.judge()
            return None
        if start is place and self._keeps_step:
            self._ranks.begin(place.epoch, item.listing)
        else:
            self._ranks.step()
        if place.batches - start.batches == _LOOK_BATCHES:
            self._looks = 0
        receiver.pop()
        counts = item.counts or place.counts
        self._place = Place(place.epoch, place.batches + 1, item.checkpoint, place.earlier, item.listing, counts)
        self._keep_to(item.listing)
        if isinstance(item, Failed):
            raise item.error
        self._route.target.hand_over(item)
        self._loop_start = start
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
