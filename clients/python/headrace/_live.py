"""A live stream: media goes out on a thread, or the server fetches it, while batches come back."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

from . import _frames
from ._batch import Batch
from ._calls import path_of
from ._endpoint import Server
from ._errors import HeadraceError, reaching
from ._socket import BINARY, WebSocket
from ._target import Target

Piece: TypeAlias = bytes | bytearray | memoryview
#: The URL of a source for the server to fetch; a file or a pipe; or the media's bytes, whole or cut anywhere.
Media: TypeAlias = str | os.PathLike[str] | IO[bytes] | Piece | Iterable[Any]
Late: TypeAlias = Literal["wait", "drop"]

_MESSAGE_BYTES = 2**18
_CREDIT = {"type": "credit", "batches": 1}


def _pieces_of(media: Any) -> Generator[Any, None, None]:
    if isinstance(media, os.PathLike):
        with Path(media).open("rb") as file:
            yield from _pieces_of(file)
    elif hasattr(media, "read"):
        # A pipe's `read` would wait until it had all that was asked for.
        yield from iter(partial(getattr(media, "read1", media.read), _MESSAGE_BYTES), b"")
    elif isinstance(media, bytes | bytearray | memoryview) or hasattr(media, "__array_interface__"):
        yield media
    else:
        yield from media


class LiveStream:
    """One connection. Another thread may `interrupt` it."""

    def __init__(self, server: Server, name: str, query: Mapping[str, str], target: Target) -> None:
        self._server, self._late, self._target = server, query["late"], target
        self._failure: BaseException | None = None
        with reaching(server.url):
            self._socket = WebSocket(server.http, path_of(name, "stream"), query)
        self.is_interrupted = False

    def interrupt(self) -> None:
        self.is_interrupted = True
        self._socket.interrupt()

    def batches(self, media: Media, on_failure: Callable[[HeadraceError], object] | None) -> Iterator[Batch]:
        with closing(self._socket):
            # In a message, a password stays out of the logs of httpx and of proxies.
            if isinstance(media, str):
                first = {"type": "source", "url": media}
            else:
                first = None
                threading.Thread(target=self._send, args=(media,), name="headrace-live", daemon=True).start()
            while (outcome := self._next(first)) is not None:
                first = None
                if isinstance(outcome, Batch):
                    yield outcome
                elif on_failure and "dropped" in outcome.problem:
                    on_failure(outcome)
                else:
                    raise outcome

    def _next(self, first: dict[str, str] | None) -> Batch | HeadraceError | None:
        try:
            with reaching(self._server.url):
                # With credit for one batch at a time, none grows old in a socket's buffer.
                if self._late == "drop":
                    with suppress(OSError):
                        self._socket.send(_CREDIT)
                if first:
                    self._socket.send(first)
                while (kind := self._socket.next_message()) is None:
                    pass
                if kind == BINARY:
                    arrays, about = _frames.decode(self._socket.fill, self._target.empty)
                    return self._target.batch_of(arrays, about, is_borrowed=False)
                message = self._socket.read_json()
                return None if message["type"] == "end" else HeadraceError(message)
        except HeadraceError as error:
            raise self._failure or error from None

    def _send(self, media: Media) -> None:
        try:
            with closing(_pieces_of(media)) as pieces:
                for piece in pieces:
                    view = memoryview(piece)
                    view = view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
                    for at in range(0, len(view), _MESSAGE_BYTES):
                        if not self._socket.send_patiently(view[at : at + _MESSAGE_BYTES]):
                            return
            self._socket.send_patiently({"type": "end"})
        except BaseException as error:
            self._failure = error
            self._socket.interrupt()
