"""The streams that a client keeps open to one replica, each for one call at a time.

They only make calls faster. Whatever a stream cannot do goes over HTTP, which also tells the sizes for its slots.
"""

import math
import os
import threading
import time
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import httpx
import numpy as np
from numpy.typing import NDArray

from ._batch import Batch
from ._connection import Stream, Transport, Unavailable
from ._endpoint import Server
from ._errors import HeadraceError, log
from ._frames import Frame
from ._slots import InputSlot
from ._socket import BINARY
from ._target import Target

#: After this long, an unused stream is closed, and slots that are four times too large are replaced.
IDLE_SECONDS = 30.0
#: A server that stops, or deletes a pipeline, waits for its idle streams to close.
_WATCH_SECONDS = 0.2
#: How long calls go over HTTP after a stream was refused, as by a proxy that has no WebSockets.
_REFUSED_SECONDS = 10.0
_LEAST_SLOT_BYTES = 2**20
_SLOT_GROWTH = 1.5
#: Larger requests go over HTTP, where the server can refuse them before they are sent.
_MOST_FRAME_BYTES = 2**28
#: Before an input buffer, for its frame's header.
_HEADER_BYTES = 4096
#: Faults that no other try would mend, with their statuses.
_FINAL = {"bad_samples": 422, "ragged_output": 422, "invalid_parameter": 422, "deadline_exceeded": 504}
#: After a call that took less, the next one polls for that long, unless the server or other threads need the core.
_POLL_SECONDS = 0.002 if (os.cpu_count() or 1) >= 4 else 0


class Room:
    """The size of a slot, which follows the recent calls."""

    def __init__(self) -> None:
        self.bytes, self._needed_at = _LEAST_SLOT_BYTES, 0.0

    def fit(self, length: int, now: float) -> None:
        is_roomy = 4 * length < self.bytes
        if length > self.bytes or (is_roomy and now > self._needed_at + IDLE_SECONDS):
            self.bytes, self._needed_at = max(_LEAST_SLOT_BYTES, int(length * _SLOT_GROWTH)), now
        elif not is_roomy:
            self._needed_at = now


@dataclass(eq=False)
class Known:
    """A pipeline that has lately answered on this replica."""

    name: str
    #: If the client stored it.
    spec: Mapping[str, Any] | None
    input_names: Sequence[str]
    #: In the order of preference.
    transports: Sequence[Transport]
    request: Room = field(default_factory=Room)
    answer: Room = field(default_factory=Room)
    used_at: float = field(default_factory=time.monotonic)
    refused_until: float = 0.0
    #: The one that `spec` has.
    revision: str | None = None
    idle: list["Channel"] = field(default_factory=list)


class Channel(Stream):
    """A stream with an input slot and an output slot, or with none."""

    def __init__(
        self, http: httpx.Client, name: str, transport: Transport, target: Target, sizes: tuple[int, int]
    ) -> None:
        self.sizes, self.used_at = sizes, time.monotonic()
        self.answer_bytes = 0
        self.input: InputSlot | None = None
        #: The user's array, if this channel's input slot has been handed out.
        self.buffer: weakref.ref[NDArray[Any]] | None = None
        self.buffer_address = 0
        self._timeout = http.timeout.read or math.inf
        self._holds_output, self._seconds = True, math.inf
        with ExitStack() as stack:
            super().__init__(stack, http, name, {}, transport, target, timeout=self._timeout)
            if transport != "socket":
                [self.input] = self._open_slots(1, sizes[1], input_bytes=sizes[0])
            self._stack = stack.pop_all()

    def call(self, frame: Frame, deadline: float, *, may_poll: bool) -> Batch | dict[str, Any]:
        """Gives the batch, or the server's error."""
        if self.input is None:
            self._socket.send_binary(frame.pieces)
        else:
            offset = _HEADER_BYTES - frame.pieces[0].nbytes if self.buffer else 0
            pieces = frame.pieces[:1] if self.buffer else frame.pieces
            self.input.write(pieces, offset, _HEADER_BYTES - offset if self.buffer else frame.nbytes)
            run = b'{"type":"run","input":0,"offset":%d,"bytes":%d,"release":[%b]}'
            self._socket.send_text(run % (offset, frame.nbytes, b"0" if self._holds_output else b""))
        sent_at = time.monotonic()
        if may_poll and self._seconds < _POLL_SECONDS:
            self._socket.poll(_POLL_SECONDS)
        while (kind := self._socket.next_message(min(deadline, sent_at + self._timeout))) is None:
            pass
        self._seconds = time.monotonic() - sent_at
        if kind == BINARY:
            return self._read(self._socket)
        message = self._socket.read_json()
        self._holds_output = message["type"] == "result"
        if not self._holds_output:
            self.answer_bytes = message.get("needed_bytes", 0)
            return message
        views = self._views(message)
        self.answer_bytes = sum(view.nbytes for view in views.values())
        return self._target.batch_of(views, message, is_borrowed=True)

    def is_spent(self, now: float) -> bool:
        """For an idle one, to which the server says nothing but that it closes."""
        is_wanted = self.buffer() is not None if self.buffer else now < self.used_at + IDLE_SECONDS
        return not is_wanted or self._socket.has_news()

    def interrupt(self) -> None:
        self._socket.interrupt()

    def close(self) -> None:
        self._stack.close()


class Cancel(threading.Event):
    """Ends a call from another thread. Cutting its stream makes the server drop the work."""

    def __init__(self) -> None:
        super().__init__()
        self._channel: Channel | None = None
        self._lock = threading.Lock()

    def set(self) -> None:
        with self._lock:
            super().set()
            if self._channel:
                self._channel.interrupt()

    def follow(self, channel: Channel | None) -> None:
        with self._lock:
            self._channel = channel
            if channel and self.is_set():
                channel.interrupt()


class Channels:
    """Threads may share it. A channel that is in use is in none of its tables."""

    def __init__(self, server: Server, target: Target, transports: Sequence[Transport]) -> None:
        self.process = os.getpid()
        self._server, self._target, self._transports = server, target, transports
        self._known: dict[str, Known] = {}
        #: The channels whose input slots are handed out, by pipeline and address.
        self._lent: dict[tuple[str, int], Channel] = {}
        # The collector may close a client on a thread that is in the middle of one of these methods.
        self._lock = threading.RLock()
        self._is_watched = self._is_closed = False

    def known(self, name: str) -> Known | None:
        known = self._known.get(name)
        return known if known and time.monotonic() < known.used_at + IDLE_SECONDS else None

    def learn(self, view: Mapping[str, Any], spec: Mapping[str, Any] | None) -> Known:
        """After a call over HTTP."""
        name, input_names = view["name"], [each["name"] for each in view["inputs"]]
        self._sweep()
        with self._lock:
            known = self._known.setdefault(name, Known(name, spec, input_names, self._transports))
            known.input_names, known.used_at = input_names, time.monotonic()
            if spec:
                known.spec, known.revision = spec, view["revision"]
        return known

    def run(self, known: Known, frame: Frame, cancel: Cancel | None, deadline: float) -> tuple[Batch, Transport] | None:
        """None if the call should go over HTTP. It raises OSError if the stream broke."""
        known.used_at = now = time.monotonic()
        if frame.nbytes > _MOST_FRAME_BYTES:
            return None
        channel = self._take_lent(known.name, frame) if self._lent else None
        if channel is None:
            known.request.fit(frame.nbytes, now)
            # Another thread may have shrunk the room since.
            channel = self._take(known, (max(frame.nbytes, known.request.bytes), known.answer.bytes), now)
        if channel is None:
            return None
        try:
            if cancel:
                cancel.follow(channel)
            answer = channel.call(frame, deadline, may_poll=cancel is None and len(self._server.calls) == 1)
        except BaseException:
            channel.close()
            raise
        finally:
            if cancel:
                cancel.follow(None)
        known.answer.fit(channel.answer_bytes, now)
        code = None if isinstance(answer, Batch) else answer.get("code")
        if code is None or code in _FINAL or (channel.buffer and code != "too_large"):
            self._put_back(known, channel)
        else:
            channel.close()
        if isinstance(answer, Batch):
            return answer, channel.transport
        if code in _FINAL:
            del answer["type"]
            raise HeadraceError({**answer, "status": _FINAL[code]})
        return None

    def lend(self, known: Known, shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any] | None:
        """An array in the input slot of a new channel, which lasts as long as the array does."""
        count = math.prod(shape)
        channel = self._open(known, (_HEADER_BYTES + count * dtype.itemsize, known.answer.bytes))
        if channel is None or channel.input is None:
            if channel:
                channel.close()
            return None
        # Through a memoryview, so that every view of `array` has it as its base.
        array = np.frombuffer(channel.input.memory.data, dtype, count, _HEADER_BYTES)
        channel.buffer, channel.buffer_address = weakref.ref(array), array.ctypes.data
        self._put_back(known, channel)
        return array.reshape(shape)

    def has_lent(self, name: str, array: NDArray[Any]) -> bool:
        return bool(self._lent) and (name, array.ctypes.data) in self._lent

    def forget(self, name: str | None = None) -> None:
        """Closes the idle streams of one pipeline, or of all. Those in use close after their calls."""
        with self._lock:
            gone = [self._known.pop(each) for each in list(self._known) if name in (None, each)]
        for known in gone:
            for channel in known.idle:
                channel.close()

    def close(self) -> None:
        if self.process != os.getpid():
            return
        with self._lock:
            self._is_closed = True
            lent, self._lent = self._lent, {}
        self.forget()
        for channel in lent.values():
            channel.close()

    def _take_lent(self, name: str, frame: Frame) -> Channel | None:
        header, *data = frame.pieces
        if len(data) != 1 or header.nbytes > _HEADER_BYTES:
            return None
        with self._lock:
            return self._lent.pop((name, data[0].ctypes.data), None)

    def _take(self, known: Known, sizes: tuple[int, int], now: float) -> Channel | None:
        while True:
            with self._lock:
                channel = known.idle.pop() if known.idle and self._known.get(known.name) is known else None
            if channel is None:
                return self._open(known, sizes) if now >= known.refused_until else None
            if channel.sizes == sizes or channel.input is None:
                return channel
            channel.close()

    def _open(self, known: Known, sizes: tuple[int, int]) -> Channel | None:
        transports = known.transports
        for index, transport in enumerate(transports):
            try:
                return Channel(self._server.http, known.name, transport, self._target, sizes)
            except Unavailable as fault:
                if len(self._transports) == 1:
                    raise fault.as_error(transport) from None
                log.info("%s", fault.as_error(transport).detail)
                # Memory that is short now may be there for the next stream.
                if not fault.is_for_memory and known.transports[0] == transport:
                    known.transports = transports[index + 1 :]
            except (HeadraceError, httpx.TransportError) as error:
                if isinstance(error, httpx.TimeoutException):
                    raise TimeoutError("timed out") from None
                log.info("Calls to %r go over HTTP for now, since a stream was refused: %s", known.name, error)
                known.refused_until = time.monotonic() + _REFUSED_SECONDS
                break
        return None

    def _put_back(self, known: Known, channel: Channel) -> None:
        channel.used_at = time.monotonic()
        with self._lock:
            is_kept = not self._is_closed and (bool(channel.buffer) or self._known.get(known.name) is known)
            if is_kept and channel.buffer:
                self._lent[known.name, channel.buffer_address] = channel
            elif is_kept:
                known.idle.append(channel)
            if is_kept and not self._is_watched:
                self._is_watched = True
                threading.Thread(target=self._watch, name="headrace-streams", daemon=True).start()
        if not is_kept:
            channel.close()

    def _watch(self) -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            self._sweep()
            with self._lock:
                if not self._lent and not any(known.idle for known in self._known.values()):
                    self._is_watched = False
                    return

    def _sweep(self) -> None:
        now = time.monotonic()
        with self._lock:
            spent = [self._lent.pop(key) for key, channel in list(self._lent.items()) if channel.is_spent(now)]
            for known in list(self._known.values()):
                for channel in [each for each in known.idle if each.is_spent(now)]:
                    known.idle.remove(channel)
                    spent.append(channel)
                if not known.idle and now > known.used_at + IDLE_SECONDS:
                    del self._known[known.name]
        for channel in spent:
            channel.close()
