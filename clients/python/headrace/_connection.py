"""One stream, by one transport."""

import math
import secrets
import socket
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias

import httpx

from . import _frames
from ._batch import Batch
from ._calls import path_of
from ._driver import CudaError
from ._errors import HeadraceError
from ._sides import SideSocket
from ._slots import InputSlot, Slot, open_slot
from ._socket import BINARY, Closed, WebSocket
from ._target import Target

Transport: TypeAlias = Literal["cuda", "shared", "socket"]

#: The server's own fault, and "try again later". Another replica may do better.
_PASSING_CLOSE_CODES = (1011, 1013)
#: Smaller batches cost more to pass between threads than to read on one.
_SIDE_BATCH_BYTES = 2**20


@dataclass(frozen=True)
class Failed:
    """An error in a batch's place. The stream goes on after it."""

    error: HeadraceError
    epoch: int
    checkpoint: str
    listing: str
    counts: int | None


class End:
    """No epoch has a batch for this stream."""


class Unavailable(Exception):
    """This transport does not reach the server. The cause says why."""

    @property
    def is_for_memory(self) -> bool:
        return isinstance(self.__cause__, HeadraceError) and self.__cause__.code in ("out_of_memory", "too_large")

    def as_error(self, transport: Transport) -> HeadraceError:
        detail = f"The transport {transport!r} is not available: {self.__cause__}"
        return HeadraceError({"code": "transport_unavailable", "detail": detail})


class SlotsTooSmall(Exception):
    def __init__(self, needed_bytes: int) -> None:
        self.needed_bytes = needed_bytes


class Stream:
    """It is closed with `stack`. The slots go first, since the server frees them with the socket."""

    def __init__(
        self,
        stack: ExitStack,
        http: httpx.Client,
        name: str,
        query: Mapping[str, Any],
        transport: Transport,
        target: Target,
        wake: socket.socket | None = None,
        timeout: float = math.inf,
    ) -> None:
        self._stack, self.transport, self._target = stack, transport, target
        self._slots: list[Slot] = []
        gpu = target.gpu if transport == "cuda" else None
        try:
            self._socket = WebSocket(
                http, path_of(name, "stream"), {**query, "device": gpu and gpu.uuid}, wake, timeout
            )
        except HeadraceError as error:
            if error.code == "no_gpu" and gpu:
                raise Unavailable from error
            raise
        stack.callback(self._socket.close)

    def _open_slots(self, count: int, length: int, input_bytes: int = 0) -> list[InputSlot]:
        """Opens `count` output slots, which the client then holds. Gives the input slot, if one was asked for."""
        inputs = {"inputs": {"count": 1, "bytes": input_bytes}} if input_bytes else {}
        self._socket.send(
            {"type": "slots", "outputs": {"count": count, "bytes": length, "memory": self.transport}, **inputs}
        )
        while self._socket.next_message() is None:
            pass
        reply = self._socket.read_json()
        if reply["type"] == "error":
            raise Unavailable from HeadraceError(reply)
        try:
            self._slots = [open_slot(slot, self._target.gpu, self._stack) for slot in reply["outputs"]]
            return [InputSlot(slot, self._stack) for slot in reply["inputs"]]
        except (OSError, CudaError) as error:
            raise Unavailable from error

    def _read(self, source: WebSocket) -> Batch:
        return self._target.batch_of(*_frames.decode(source.fill, self._target.empty), is_borrowed=False)

    def _views(self, result: Mapping[str, Any]) -> dict[str, Any]:
        slot = self._slots[result["output"]]
        return {
            name: slot(place["offset"], tuple(place["shape"]), _frames.dtype_named(place["dtype"]))
            for name, place in result["tensors"].items()
        }


class Connection(Stream):
    """A reader stream."""

    def __init__(
        self,
        stack: ExitStack,
        http: httpx.Client,
        name: str,
        query: Mapping[str, Any],
        transport: Transport,
        target: Target,
        wake: socket.socket,
    ) -> None:
        self._http, self._path, self._wake = http, path_of(name, "stream"), wake
        self._join_key = secrets.token_hex(16) if transport == "socket" else None
        self._sides: list[SideSocket] = []
        self._open_sides: Callable[[], None] | None = None
        #: The side socket that has the next batch.
        self._awaited: SideSocket | None = None
        super().__init__(stack, http, name, {**query, "join_key": self._join_key}, transport, target, wake)

    def open_slots(self, count: int, length: int) -> None:
        self._open_slots(count, length)
        self._socket.send({"type": "release", "outputs": list(range(count))})

    def allow_sides(self, count: int, rouse: Callable[[], None]) -> None:
        """They join once a batch is large. `rouse` puts a byte on `wake`."""

        def connect(side: int) -> WebSocket:
            self._target.enter_thread()
            return WebSocket(self._http, self._path, {"join_key": self._join_key, "side": side})

        def open_sides() -> None:
            for side in range(count):
                self._sides.append(SideSocket(partial(connect, side), self._read, rouse))
                self._stack.callback(self._sides[-1].close)

        self._open_sides = open_sides

    def resume(self, checkpoint: str) -> None:
        self._socket.send({"type": "resume", "checkpoint": checkpoint})

    def credit(self, batches: int) -> None:
        self._socket.send({"type": "credit", "batches": batches})

    def receive(self) -> Batch | Failed | End | None:
        """None if it was woken first."""
        if self._awaited:
            return self._take_from(self._awaited)
        kind = self._socket.next_message()
        if kind is None:
            return None
        if kind == BINARY:
            return self._read_own()
        message = self._socket.read_json()
        if message["type"] == "frame":
            return self._take_from(self._sides[message["side"]])
        if message["type"] == "result":
            batch = self._target.batch_of(self._views(message), message, is_borrowed=True)
            self._socket.send({"type": "release", "outputs": [message["output"]]})
            return batch
        if message["type"] != "error":
            return End() if message["type"] == "end" else None
        if self._slots and "needed_bytes" in message:
            raise SlotsTooSmall(message["needed_bytes"])
        if "checkpoint" in message:
            return Failed(
                HeadraceError(message),
                message["epoch"],
                message["checkpoint"],
                message["listing"],
                message.get("counts"),
            )
        raise HeadraceError({**message, "status": 503} if self._closes_for_now() else message)

    def _read_own(self) -> Batch:
        arrays, about = _frames.decode(self._socket.fill, self._target.empty)
        if self._open_sides and not self._sides and sum(each.nbytes for each in arrays.values()) >= _SIDE_BATCH_BYTES:
            self._open_sides()
        return self._target.batch_of(arrays, about, is_borrowed=False)

    def _take_from(self, side: SideSocket) -> Batch | None:
        """The side socket's thread notices a silent server."""
        batch = side.take()
        self._awaited = side if batch is None else None
        if batch is None:
            self._wake.recv(4096)
        return batch

    def _closes_for_now(self) -> bool:
        """After an error that ends the stream, the close code tells whether it may pass."""
        try:
            while self._socket.next_message() is None:
                pass
        except OSError as error:
            return isinstance(error, Closed) and error.code in _PASSING_CLOSE_CODES
        return False
