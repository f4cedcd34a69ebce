"""The thread that receives a loader's batches while the model computes."""

import os
import socket
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ._batch import Batch
from ._client import Client
from ._connection import Connection, End, Failed, SlotsTooSmall, Transport, Unavailable
from ._errors import HeadraceError, log
from ._place import Place
from ._replicas import Patience, Replicas
from ._target import Target

#: An `End` or an exception is the last.
Item: TypeAlias = Batch | Failed | End | Exception

_FIRST_SLOT_BYTES = 2**20
_SLOT_GROWTH = 1.25
_CLOSE_SECONDS = 5
#: The fields of a spec that decide its batches.
_DECIDING = ("nodes", "outputs", "batch_size", "seed", "on_error", "compat", "parameters")

ONE_PROCESS = (
    "A loader stays in the process that made it. It needs no DataLoader, but each worker of one may make its own."
)


@dataclass
class Route:
    """How a loader's batches reach it, and what its receivers have learnt of that."""

    replicas: Replicas
    target: Target
    #: In the order of preference.
    transports: Sequence[Transport]
    prefetch: int
    retry_seconds: float
    sockets: int = 1
    name: str = ""
    query: dict[str, Any] = field(default_factory=dict)
    #: The pipeline as the loader first found it.
    expected: Mapping[str, Any] = field(default_factory=dict)
    #: The list of files that a shard has begun with, and keeps to, as the other shards do.
    listing: str | None = None
    slot_bytes: int = _FIRST_SLOT_BYTES
    transport: Transport | None = None
    process: int = field(default_factory=os.getpid)

    def require_process(self) -> None:
        """Each forked worker would give the same batches."""
        if os.getpid() != self.process:
            raise RuntimeError(ONE_PROCESS)

    def require_spec(self, client: Client) -> None:
        """Once a stream is open, since it keeps the version that it found."""
        view = client.get(self.name)
        if any(view.get(key) != self.expected.get(key) for key in _DECIDING):
            detail = (
                f"Another spec has replaced pipeline {self.name!r}. Give each a `name` of its own, or none. "
                "To stay on a stored pipeline's revision, give the loader `NAME@REVISION`."
            )
            raise HeadraceError({"code": "precondition_failed", "detail": detail})


class Receiver:
    """An endless stream from a place. It holds or has asked for `prefetch` batches, and never more."""

    def __init__(self, route: Route, place: Place) -> None:
        route.require_process()
        self._route, self._start, self._checkpoint = route, place, place.checkpoint
        self._counts = place.counts
        self._items: deque[Item] = deque()
        self._arrived = threading.Condition()
        self._stop = threading.Event()
        self._patience = Patience(route.retry_seconds, self._stop)
        self._wake, self._waker = socket.socketpair()
        self._waker.setblocking(False)
        self._thread = threading.Thread(target=self._run, name="headrace-loader", daemon=True)
        self._thread.start()

    def peek(self, timeout: float | None = None) -> Item | None:
        self._route.require_process()
        with self._arrived:
            return self._items[0] if self._arrived.wait_for(lambda: self._items, timeout) else None

    def pop(self) -> None:
        self._items.popleft()
        self._rouse()

    def close(self) -> None:
        if os.getpid() != self._route.process:
            return
        self._stop.set()
        self._rouse()
        if threading.current_thread() is not self._thread:
            self._thread.join(_CLOSE_SECONDS)

    def _rouse(self) -> None:
        # It is full or closed only if the thread needs no rousing.
        with suppress(OSError):
            self._waker.send(b"\0")

    def _put(self, item: Item) -> None:
        with self._arrived:
            self._items.append(item)
            self._arrived.notify_all()

    def _run(self) -> None:
        with self._wake, self._waker:
            try:
                self._route.target.enter_thread()
                self._route.replicas.persist(self._read_from, self._patience)
            except Exception as error:
                self._put(error)
            if self._stop.is_set():
                self._items.clear()
                self._put(RuntimeError("The loader was closed or moved while this waited for a batch."))

    def _read_from(self, client: Client) -> None:
        route = self._route
        transport, *others = route.transports
        while not self._stop.is_set():
            try:
                return self._read_by(client, transport)
            except SlotsTooSmall as fault:
                # Most batches have one size, which only the server can tell.
                growth = 1 if route.slot_bytes == _FIRST_SLOT_BYTES else _SLOT_GROWTH
                route.slot_bytes = int(max(fault.needed_bytes, route.slot_bytes) * growth) + 1
            except Unavailable as fault:
                error = fault.as_error(transport)
                if not others:
                    raise error from None
                (log.warning if fault.is_for_memory else log.info)("%s Using %r.", error.detail, others[0])
                transport, *others = others

    def _read_by(self, client: Client, transport: Transport) -> None:
        route = self._route
        query = {"epochs": 0, **route.query, "listing": route.listing, **self._start.query()}
        # Only even shards depend on the counts of files that a checkpoint does not check.
        if self._checkpoint is not None:
            query["counts"] = self._counts if query["last_batch"] != "partial" and query["num_shards"] > 1 else None
        with ExitStack() as stack:
            connection = Connection(stack, client._http, route.name, query, transport, route.target, self._wake)
            route.require_spec(client)
            if transport != "socket":
                connection.open_slots(route.prefetch, route.slot_bytes)
            elif route.sockets > 1:
                connection.allow_sides(route.sockets, self._rouse)
            if self._checkpoint is not None:
                connection.resume(self._checkpoint)
            route.transport = transport
            self._receive(connection)

    def _receive(self, connection: Connection) -> None:
        asked = 0
        while not self._stop.is_set():
            if room := self._route.prefetch - len(self._items) - asked:
                connection.credit(room)
                asked += room
            if asked == 0:
                # Nothing is overdue.
                self._patience.renew()
            item = connection.receive()
            if item is None:
                continue
            if isinstance(item, End):
                return self._put(item)
            self._put(item)
            asked -= 1
            self._checkpoint, self._counts = item.checkpoint, item.counts or self._counts
            self._patience.renew()
            # Or the batch would outlive the user's hold on it.
            del item
