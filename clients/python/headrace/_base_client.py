"""What `Client` and `AsyncClient` have in common."""

import asyncio
import copy
import functools
import inspect
import json
import os
import ssl
import time
import weakref
from collections.abc import (
    Callable,
    Generator,
    Iterator,
    Mapping,
    Sequence,
)
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeAlias, TypedDict, TypeVar

from numpy.typing import ArrayLike

from . import _calls
from ._batch import Batch
from ._calls import Inputs, Request, RunOptions
from ._channels import Cancel
from ._endpoint import Server, Servers, Tries, urls_in
from ._errors import HeadraceError, is_of_batch, log
from ._live import Late, LiveStream, Media
from ._runner import Call, CallTransport, Runner
from ._target import Target
from .pipeline import PipelineLike

P = ParamSpec("P")
T = TypeVar("T")
Self = TypeVar("Self", bound="BaseClient")
Urls: TypeAlias = str | Sequence[str] | None
#: Values for those that the pipeline declares.
Parameters: TypeAlias = Mapping[str, ArrayLike] | None
OnFailure: TypeAlias = Callable[[HeadraceError], object] | None

RETRY_SECONDS = 60.0
IN_FLIGHT = 8


def describe(method: Any, call: Callable[..., object]) -> None:
    """For `help` and for a notebook's completion."""
    this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__signature__ = inspect.Signature([this, *inspect.signature(call).parameters.values()])
    method.__name__, method.__doc__ = call.__name__, call.__doc__


def check_map(batches: object, in_flight: int) -> None:
    if isinstance(batches, str | bytes | os.PathLike):
        raise TypeError("map takes an item for each batch, and this is one file. Put it in a list, or use run.")
    if in_flight < 1:
        raise ValueError(f"in_flight must be a whole number from 1, not {in_flight!r}.")


class Options(TypedDict, total=False):
    token: str | None
    verify: ssl.SSLContext | bool
    timeout: float | None
    retry_seconds: float
    transport: CallTransport | None


class BaseClient:
    def __init__(
        self,
        url: Urls = None,
        *,
        token: str | None = None,
        verify: ssl.SSLContext | bool = True,
        timeout: float | None = None,
        retry_seconds: float = RETRY_SECONDS,
        transport: CallTransport | None = None,
    ) -> None:
        urls = urls_in(url) if isinstance(url, str | None) else url
        self._servers = Servers([Server(each, token, verify, timeout) for each in urls])
        self._retry_seconds, self._target = retry_seconds, self._make_target()
        self._runner = Runner(self._servers, self._target, transport, retry_seconds)
        self._arguments: dict[str, Any] = {"token": token, "verify": verify, "timeout": timeout}
        self._arguments |= {"retry_seconds": retry_seconds, "transport": transport}
        # It also runs at exit, before CUDA is torn down under the slots.
        weakref.finalize(self, self._runner.close)

    @property
    def transport(self) -> CallTransport | None:
        """How the latest batch of inputs went."""
        return self._runner.transport

    def __reduce__(self) -> tuple[Any, ...]:
        """For spawned workers. A token from the environment stays out of the pickle."""
        return functools.partial(type(self), **self._arguments), ([each.named for each in self._servers.each],)

    def _make_target(self) -> Target:
        return Target()

    def _tries(self, request: Request) -> Tries:
        return Tries(self._servers, self._retry_seconds if request.waits else 0, is_repeatable=request.is_repeatable)

    def _call_of_map(self, pipeline: PipelineLike, inputs: Inputs, options: RunOptions, index: int) -> Call:
        """Its arrays are copied before the next batch is asked for, since a source may fill one buffer again."""
        own = copy.copy(options)
        own.seed = None if options.seed is None else options.seed + index
        call = self._runner.prepare(pipeline, inputs, own, copies="all")
        call.checks_spec, call.outlasts_outage, call.cancel = False, True, Cancel()
        return call

    def _outcome_of_map(
        self, ended: "Future[Batch] | asyncio.Task[Batch]", index: int, on_failure: OnFailure
    ) -> Iterator[Batch]:
        """The batch, or nothing if `on_failure` has taken its error."""
        try:
            batch = ended.result()
        except HeadraceError as error:
            if not is_of_batch(error):
                raise
            error.id = str(index)
            if on_failure is None:
                raise
            on_failure(error)
        else:
            batch.id = str(index)
            yield self._handed_over(batch)

    def _live(
        self,
        pipeline: PipelineLike,
        media: Media,
        late: Late | None,
        parameters: Parameters,
        on_failure: OnFailure,
        opened: Callable[[LiveStream], None],
    ) -> Generator[Batch, None, None]:
        """Bytes that were sent cannot be sent again, so only a source outlasts a lost connection."""
        is_source = isinstance(media, str)
        if isinstance(media, str) and "://" not in media:
            raise ValueError("Text is the URL of a source, such as rtsp://10.0.0.7/live. Give a file as a Path.")
        query = {f"p.{key}": json.dumps(value) for key, value in RunOptions(None, parameters).parameters.items()}
        query["late"] = late or ("drop" if is_source else "wait")
        new_tries = functools.partial(Tries, self._servers, self._retry_seconds, outlasts_outage=is_source)
        tries = new_tries()
        while True:
            stream, server = None, tries.next_server()
            try:
                # At each connection, since another spec may have taken a `Pipeline`'s name meanwhile.
                name = _calls.perform(_calls.stored(pipeline), server.send)["name"]
                opened(stream := LiveStream(server, name, query, self._target))
                for batch in stream.batches(media, on_failure):
                    (tries := new_tries()).next_server(server)
                    yield batch
                return
            except HeadraceError as error:
                if stream and (stream.is_interrupted or not is_source or error.code != "unreachable"):
                    raise
                time.sleep(tries.pause_after(error))

    def _threads(self, count: int) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(count, "headrace-call", self._target.enter_thread)

    def _handed_over(self, batch: Batch) -> Batch:
        self._target.hand_over(batch)
        return batch

    @contextmanager
    def _informing(self, other: Server) -> Iterator[None]:
        """A replica that has missed a change gets no calls for a while."""
        try:
            yield
        except HeadraceError as error:
            if error.code != "pipeline_not_found":
                log.warning("A replica did not take the change: %s", error)
                self._servers.leave(other)
