"""A stream's WebSocket. httpx makes the handshake, and the frames are read here.

The usual libraries gather a message by copying it several times while they hold the GIL, which would stall the
training loop at every batch. This reads straight into the batch's arrays.
"""

import base64
import json
import math
import os
import selectors
import socket
import ssl
import struct
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from typing import Any, cast

import httpx

from ._calls import Request
from ._endpoint import http_request
from ._errors import HeadraceError, refusal

TEXT, BINARY, _CLOSE, _PING, _PONG = 1, 2, 8, 9, 10
#: A silence this long gets a ping, and one three times as long means that the server is gone.
PING_SECONDS = 10.0
#: Linux's IOV_MAX.
MOST_PIECES = 1024
#: A frame's head and a short message then take one system call.
_AHEAD_BYTES = 4096


class Closed(ConnectionError):
    def __init__(self, payload: bytes) -> None:
        self.code = int.from_bytes(payload[:2], "big")
        super().__init__(f"the stream was closed with {self.code} {payload[2:].decode(errors='replace')!r}")


def _block_for_at_most(connection: socket.socket, seconds: float) -> int:
    """Gives the flags for `recv_into`. With the kernel's timeouts, a whole tensor takes one call.

    With Python's it takes one for each piece that arrives, and each waits for the GIL while the model's thread has it.
    """
    if isinstance(connection, ssl.SSLSocket) or sys.platform != "linux":
        connection.settimeout(seconds)
        return 0
    connection.settimeout(None)
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        connection.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", *divmod(math.ceil(seconds * 1e6), 10**6)))
    return socket.MSG_WAITALL


def _frame_head(opcode: int, length: int) -> bytes:
    """Its mask is zero, which spares a pass over the payload. Masks guard proxies against scripts in browsers."""
    code, width = (length, 0) if length < 126 else (126, 2) if length < 2**16 else (127, 8)
    return bytes([0x80 | opcode, 0x80 | code]) + (length.to_bytes(width, "big") if width else b"") + bytes(4)


class WebSocket:
    """For one thread, and another that calls `send_patiently`. A byte on `wake` ends its wait for a message."""

    def __init__(
        self,
        http: httpx.Client,
        path: str,
        query: Mapping[str, Any],
        wake: socket.socket | None = None,
        timeout: float = math.inf,
    ) -> None:
        self._patience = min(timeout, 3 * PING_SECONDS)
        key = base64.b64encode(os.urandom(16)).decode()
        headers = {
            "connection": "upgrade",
            "upgrade": "websocket",
            "sec-websocket-version": "13",
            "sec-websocket-key": key,
        }
        request = http_request(http, Request("GET", path, None, query, headers), timeout=self._patience)
        self._response = http.send(request, stream=True)
        # The server says nothing until it is asked, so httpx holds no bytes of a message.
        self._socket: socket.socket = self._response.extensions["network_stream"].get_extra_info("socket")
        if self._response.status_code != httpx.codes.SWITCHING_PROTOCOLS:
            raise self._refusal()
        self._flags = _block_for_at_most(self._socket, self._patience)
        self._wake = wake
        self._selector = selectors.DefaultSelector()
        for each in filter(None, (self._socket, wake)):
            self._selector.register(each, selectors.EVENT_READ)
        self._heard_at, self._pings = time.monotonic(), 0
        self._left, self._is_last = 0, True
        self._ahead = b""
        self._sending = threading.Lock()

    def send(self, message: Mapping[str, Any]) -> None:
        self.send_text(json.dumps(message).encode())

    def send_text(self, text: bytes) -> None:
        self._send_frame(TEXT, text)
        self._heard_at = time.monotonic()

    def send_binary(self, pieces: Sequence[Any]) -> None:
        """One message, from buffers of bytes that are not copied."""
        views = [memoryview(piece) for piece in pieces]
        views.insert(0, memoryview(_frame_head(BINARY, sum(map(len, views)))))
        for start in range(0, len(views), MOST_PIECES):
            group = views[start : start + MOST_PIECES]
            sent = self._socket.sendmsg(group) if self._flags else 0
            for view in group:
                if sent < len(view):
                    self._socket.sendall(view[sent:])
                sent = max(0, sent - len(view))
        self._heard_at = time.monotonic()

    def send_patiently(self, message: memoryview | Mapping[str, Any]) -> bool:
        """Waits for as long as the server holds it back. False once the connection has ended."""
        is_binary = isinstance(message, memoryview)
        payload = message if isinstance(message, memoryview) else json.dumps(message).encode()
        rest = memoryview(_frame_head(BINARY if is_binary else TEXT, len(payload)) + payload)
        with self._sending:
            while rest:
                try:
                    rest = rest[self._socket.send(rest) :]
                except (BlockingIOError, TimeoutError):
                    continue
                except (OSError, ValueError):
                    return False
        return True

    def has_news(self) -> bool:
        return bool(self._ahead or self._selector.select(0))

    def poll(self, seconds: float) -> None:
        """Waits for bytes without sleeping, since waking takes up to 0.1 ms."""
        end = time.monotonic() + seconds
        while self._flags and not self._ahead and time.monotonic() < end:
            try:
                self._ahead = self._socket.recv(_AHEAD_BYTES, socket.MSG_DONTWAIT)
                return
            except BlockingIOError:
                pass

    def next_message(self, deadline: float = math.inf) -> int | None:
        """TEXT or BINARY, which the caller must then read whole. None if it was woken, or only a pong came."""
        # A message may end with an empty fragment, whose opcode is 0, after its last byte has been read.
        return (self._begin_frame() or None) if self._is_readable(deadline) else None

    def read_json(self) -> dict[str, Any]:
        text = self._read(self._left)
        while not self._is_last:
            if self._begin_frame() is not None:
                text += self._read(self._left)
        self._left = 0
        message: dict[str, Any] = json.loads(text.decode())
        return message

    def fill(self, buffer: memoryview) -> None:
        """With the next bytes of the message."""
        while len(buffer) > 0:
            while self._left == 0:
                self._begin_frame()
            count = min(self._left, len(buffer))
            self._receive(buffer[:count])
            buffer, self._left = buffer[count:], self._left - count

    def interrupt(self) -> None:
        """From any thread: makes the reading thread fail."""
        with suppress(OSError):
            # An SSLSocket's own method would take its state from under that thread.
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def close(self) -> None:
        with suppress(OSError):
            self._send_control(_CLOSE, (1000).to_bytes(2, "big"))
        # A forked child may hold the descriptor too, and would keep the connection open.
        self.interrupt()
        self._selector.close()
        self._response.close()

    def _refusal(self) -> HeadraceError:
        """The server ends a connection whose upgrade it has refused, so the pool must not use it again."""
        with closing(self._response) as response:
            body = b"".join(cast(httpx.SyncByteStream, response.stream))
            self.interrupt()
        return refusal(
            httpx.Response(response.status_code, headers=response.headers, content=body, request=response.request)
        )

    def _is_readable(self, deadline: float) -> bool:
        if self._ahead or (isinstance(self._socket, ssl.SSLSocket) and self._socket.pending()):
            return True
        due = min(self._heard_at + PING_SECONDS, deadline) - time.monotonic()
        ready = [key.fileobj for key, _ in self._selector.select(max(0, due))]
        if self._wake and self._wake in ready:
            self._wake.recv(4096)
        if not ready:
            if time.monotonic() >= deadline:
                raise TimeoutError("timed out")
            if self._pings == 2:
                raise TimeoutError(f"it has been silent for {3 * PING_SECONDS:g} s")
            self._heard_at, self._pings = time.monotonic(), self._pings + 1
            self._send_control(_PING, b"")
        return self._socket in ready

    def _begin_frame(self) -> int | None:
        """Gives its opcode, or deals with a control frame."""
        first, length = self._read(2)
        if length >= 126:
            length = int.from_bytes(self._read(2 if length == 126 else 8), "big")
        opcode = first & 0x0F
        if opcode < _CLOSE:
            self._left, self._is_last = length, first >= 0x80
            return opcode
        payload = self._read(length)
        if opcode == _CLOSE:
            raise Closed(payload)
        if opcode == _PING:
            self._send_control(_PONG, payload)
        return None

    def _read(self, length: int) -> bytes:
        while (lacking := length - len(self._ahead)) > 0:
            room = memoryview(bytearray(max(lacking, _AHEAD_BYTES)))
            self._ahead += room[: self._receive_some(room, self._flags if lacking > _AHEAD_BYTES else 0)]
        taken, self._ahead = self._ahead[:length], self._ahead[length:]
        self._heard_at, self._pings = time.monotonic(), 0
        return taken

    def _receive(self, buffer: memoryview) -> None:
        count = min(len(self._ahead), len(buffer))
        buffer[:count], self._ahead = self._ahead[:count], self._ahead[count:]
        while count < len(buffer):
            count += self._receive_some(buffer[count:], self._flags)
        self._heard_at, self._pings = time.monotonic(), 0

    def _receive_some(self, buffer: memoryview, flags: int) -> int:
        try:
            count = self._socket.recv_into(buffer, 0, flags)
        except BlockingIOError:
            raise TimeoutError(f"it has been silent for {self._patience:g} s") from None
        if count == 0:
            raise ConnectionError("the connection was cut")
        return count

    def _send_frame(self, opcode: int, payload: bytes) -> None:
        with self._sending:
            self._socket.sendall(_frame_head(opcode, len(payload)) + payload)

    def _send_control(self, opcode: int, payload: bytes) -> None:
        """It is left out while a sender is held back, which only reading can end."""
        if self._sending.acquire(blocking=False):
            try:
                self._socket.sendall(_frame_head(opcode, len(payload)) + payload)
            finally:
                self._sending.release()
