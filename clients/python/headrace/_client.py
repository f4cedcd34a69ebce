import asyncio
import copy
import functools
import inspect
import itertools
import json
import os
import ssl
import time
import weakref
from collections import deque
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypedDict, TypeVar, cast

import httpx
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _calls
from ._batch import Batch
from ._calls import Inputs, Json, Request, RunOptions, Steps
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
_IN_FLIGHT = 8
#: Further calls of an `AsyncClient` wait for their turn.
_ASYNC_THREADS = 64


def _describe(method: Any, call: Callable[..., object]) -> None:
    """For `help` and for a notebook's completion."""
    this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__signature__ = inspect.Signature([this, *inspect.signature(call).parameters.values()])
    method.__name__, method.__doc__ = call.__name__, call.__doc__


def _blocking(call: Callable[P, Steps[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return client._perform(call(*args, **kwargs))

    _describe(method, call)
    return method


def _awaited(call: Callable[P, Steps[T]]) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await client._perform(call(*args, **kwargs))

    _describe(method, call)
    return method


def _check_map(batches: object, in_flight: int) -> None:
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
    """What `Client` and `AsyncClient` have in common."""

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
        name: str,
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


class Client(BaseClient):
    """The calls of a server or its replicas. Threads and worker processes may share it.

    Args:
        url: One URL or several. By default HEADRACE_URL, or else the default address, or else a private server.
        token: By default HEADRACE_TOKEN.
        timeout: Bounds each wait for the server.
        retry_seconds: How long a call that meets overload is tried again.
        transport: For batches of inputs, after the first. By default the fastest that works.
    """

    create = _blocking(_calls.create)
    put = _blocking(_calls.put)
    get = _blocking(_calls.get)
    revisions = _blocking(_calls.revisions)
    promote = _blocking(_calls.promote)
    list = _blocking(_calls.pipelines)
    build = _blocking(_calls.build)
    index = _blocking(_calls.index)
    stats = _blocking(_calls.stats)
    feed = _blocking(_calls.feed)
    operators = _blocking(_calls.operators)
    ready = _blocking(_calls.ready)
    memory = _blocking(_calls.memory)
    leaks = _blocking(_calls.leaks)

    def run(
        self,
        pipeline: PipelineLike,
        inputs: Inputs | None = None,
        *,
        seed: int | None = None,
        parameters: Parameters = None,
        timeout_seconds: float | None = None,
        traceparent: str | None = None,
    ) -> Batch:
        """One batch: from `inputs`, or else from what was fed or from the readers. `seed` makes it repeatable."""
        options = RunOptions(seed, parameters, timeout_seconds, traceparent)
        if inputs is None:
            return self._handed_over(self._runner.batch_of(self._perform(_calls.draw(pipeline, options))))
        return self._handed_over(self._runner.run(self._runner.prepare(pipeline, inputs, options)))

    def map(
        self,
        pipeline: PipelineLike,
        batches: Iterable[Inputs],
        *,
        in_flight: int = _IN_FLIGHT,
        seed: int | None = None,
        parameters: Parameters = None,
        timeout_seconds: float | None = None,
        traceparent: str | None = None,
        on_failure: OnFailure = None,
    ) -> Iterator[Batch]:
        """Runs each of `batches`, several at once, and gives the answers in order.

        Args:
            seed: Batch n gets this plus n.
            on_failure: Gets each failed batch's error in its turn, and the loop goes on. Without it, the loop raises.
        """
        _check_map(batches, in_flight)
        options = RunOptions(seed, parameters, timeout_seconds, traceparent)
        self._perform(_calls.stored(pipeline))
        calls = (self._call_of_map(pipeline, inputs, options, index) for index, inputs in enumerate(batches))
        running: deque[tuple[Future[Batch], Call]] = deque()
        indices = itertools.count()

        def take(most_left: int) -> Iterator[Batch]:
            while running and (len(running) > most_left or running[0][0].done()):
                running[0][0].exception()
                yield from self._outcome_of_map(running.popleft()[0], next(indices), on_failure)

        with self._threads(in_flight) as threads:
            try:
                while True:
                    try:
                        call = next(calls, None)
                    except Exception:
                        # A fault of the source comes in its turn too.
                        yield from take(0)
                        raise
                    if call is None:
                        break
                    running.append((threads.submit(self._runner.run, call), call))
                    yield from take(in_flight - 1)
                yield from take(0)
            finally:
                for _, each in running:
                    cast(Cancel, each.cancel).set()

    def live(
        self,
        pipeline: PipelineLike,
        media: Media,
        *,
        late: Late | None = None,
        parameters: Parameters = None,
        on_failure: OnFailure = None,
    ) -> Iterator[Batch]:
        """The batches of a pipeline with a live input, as they come.

        Args:
            media: The URL of a source for the server to fetch; a `Path`, a file or a pipe; or pieces of bytes.
            late: For a loop that falls behind. "wait" holds the media back, and "drop" keeps the newest, which is the
                default for a source.
            on_failure: Gets each failed batch, and the loop goes on. Without it, the loop raises.
        """
        name = self._perform(_calls.stored(pipeline))["name"]
        with closing(self._live(name, media, late, parameters, on_failure, lambda _: None)) as batches:
            yield from map(self._handed_over, batches)

    def input_buffer(self, pipeline: PipelineLike, shape: Sequence[int], dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """An array of zeros for a batch of the pipeline's one input, which `run` passes on without a copy.

        It lies in memory that the server shares, where that can be had, and is an ordinary array otherwise.
        """
        return self._runner.input_buffer(pipeline, shape, np.dtype(dtype))

    def delete(self, name: str) -> None:
        """Closes a pipeline's streams, and frees all that it held."""
        self._runner.forget(name)
        self._perform(_calls.delete(name))

    def release(self) -> Json:
        """Closes this client's idle streams, and has the server return unused memory to the system."""
        self._runner.forget()
        return self._perform(_calls.release())

    def close(self) -> None:
        self._runner.close()
        for server in self._servers.each:
            server.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _http(self) -> httpx.Client:
        return self._servers.current.http

    def _for_each_server(self) -> Sequence["Client"]:
        """For a loader, which chooses among replicas by itself."""
        if len(self._servers.each) == 1:
            return [self]
        options: Any = self._arguments_to_reach() | {"retry_seconds": 0}
        return [Client(each.named, **options) for each in self._servers.each]

    def _arguments_to_reach(self) -> dict[str, Any]:
        return {name: self._arguments[name] for name in ("token", "verify", "timeout", "retry_seconds")}

    def _perform(self, steps: Steps[T]) -> T:
        return _calls.perform(steps, self._send)

    def _send(self, request: Request) -> httpx.Response:
        tries = self._tries(request)
        while True:
            try:
                response = (server := tries.next_server()).send(request)
                break
            except HeadraceError as error:
                time.sleep(tries.pause_after(error))
        if request.for_others:
            for other in self._servers.others_awake(server):
                with self._informing(other):
                    other.send(request.to_others(response))
        return response


class AsyncClient(BaseClient):
    """`Client` for asyncio. Batches of inputs are sent and received on threads, so the event loop does not wait."""

    create = _awaited(_calls.create)
    put = _awaited(_calls.put)
    get = _awaited(_calls.get)
    revisions = _awaited(_calls.revisions)
    promote = _awaited(_calls.promote)
    list = _awaited(_calls.pipelines)
    build = _awaited(_calls.build)
    index = _awaited(_calls.index)
    stats = _awaited(_calls.stats)
    feed = _awaited(_calls.feed)
    operators = _awaited(_calls.operators)
    ready = _awaited(_calls.ready)
    memory = _awaited(_calls.memory)
    leaks = _awaited(_calls.leaks)

    _pool: tuple[int, ThreadPoolExecutor] | None = None

    async def run(
        self,
        pipeline: PipelineLike,
        inputs: Inputs | None = None,
        *,
        seed: int | None = None,
        parameters: Parameters = None,
        timeout_seconds: float | None = None,
        traceparent: str | None = None,
    ) -> Batch:
        """One batch: from `inputs`, or else from what was fed or from the readers. `seed` makes it repeatable."""
        options = RunOptions(seed, parameters, timeout_seconds, traceparent)
        if inputs is None:
            return self._handed_over(self._runner.batch_of(await self._perform(_calls.draw(pipeline, options))))
        return self._handed_over(await self._run(self._runner.prepare(pipeline, inputs, options, copies="unlent")))

    async def map(
        self,
        pipeline: PipelineLike,
        batches: Iterable[Inputs] | AsyncIterable[Inputs],
        *,
        in_flight: int = _IN_FLIGHT,
        seed: int | None = None,
        parameters: Parameters = None,
        timeout_seconds: float | None = None,
        traceparent: str | None = None,
        on_failure: OnFailure = None,
    ) -> AsyncIterator[Batch]:
        """As `Client.map`. An asynchronous source that waits for its next item holds back no result."""
        _check_map(batches, in_flight)
        options = RunOptions(seed, parameters, timeout_seconds, traceparent)
        await self._perform(_calls.stored(pipeline))
        running: deque[asyncio.Task[Batch]] = deque()
        room, started = asyncio.Semaphore(in_flight - 1), asyncio.Semaphore(0)

        async def feed() -> None:
            indices = itertools.count()
            try:
                async for inputs in batches if isinstance(batches, AsyncIterable) else _each(batches):
                    call = self._call_of_map(pipeline, inputs, options, next(indices))
                    running.append(asyncio.create_task(self._run(call)))
                    started.release()
                    await room.acquire()
            finally:
                started.release()

        feeder = asyncio.create_task(feed())
        try:
            for index in itertools.count():
                await started.acquire()
                if not running:
                    break
                await asyncio.wait([running[0]])
                for batch in self._outcome_of_map(running.popleft(), index, on_failure):
                    yield batch
                room.release()
            await feeder
        finally:
            for task in (feeder, *running):
                task.cancel()
            await asyncio.gather(feeder, *running, return_exceptions=True)

    async def live(
        self,
        pipeline: PipelineLike,
        media: Media | AsyncIterable[Any],
        *,
        late: Late | None = None,
        parameters: Parameters = None,
        on_failure: OnFailure = None,
    ) -> AsyncIterator[Batch]:
        """As `Client.live`, and the pieces may also come from an asynchronous iterable."""
        name = (await self._perform(_calls.stored(pipeline)))["name"]
        loop, latest, has_ended = asyncio.get_running_loop(), deque[LiveStream](maxlen=1), False

        def opened(stream: LiveStream) -> None:
            latest.append(stream)
            if has_ended:
                stream.interrupt()

        pieces = _blocking_items(media, loop) if isinstance(media, AsyncIterable) else media
        batches = self._live(name, pieces, late, parameters, on_failure, opened)
        # A thread of its own, since it waits for as long as the stream lasts.
        thread = self._threads(1)
        try:
            while (batch := await loop.run_in_executor(thread, next, batches, None)) is not None:
                yield self._handed_over(batch)
        finally:
            has_ended = True
            for stream in latest.copy():
                stream.interrupt()
            thread.submit(batches.close)
            thread.shutdown(wait=False)

    async def input_buffer(
        self, pipeline: PipelineLike, shape: Sequence[int], dtype: DTypeLike = np.uint8
    ) -> NDArray[Any]:
        """As `Client.input_buffer`. Leave it unchanged until the `run` that takes it has returned."""
        return await self._aside(self._runner.input_buffer, pipeline, shape, np.dtype(dtype))

    async def delete(self, name: str) -> None:
        """Closes a pipeline's streams, and frees all that it held."""
        self._runner.forget(name)
        await self._perform(_calls.delete(name))

    async def release(self) -> Json:
        """Closes this client's idle streams, and has the server return unused memory to the system."""
        self._runner.forget()
        return await self._perform(_calls.release())

    async def close(self) -> None:
        self._runner.close()
        if self._pool:
            self._pool[1].shutdown(wait=False)
        for server in self._servers.each:
            await server.close_async()

    async def __aenter__(self: Self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _aside(self, work: Callable[..., T], *args: Any) -> T:
        if self._pool is None or self._pool[0] != os.getpid():
            self._pool = os.getpid(), self._threads(_ASYNC_THREADS)
        return await asyncio.get_running_loop().run_in_executor(self._pool[1], work, *args)

    async def _run(self, call: Call) -> Batch:
        call.cancel = cancel = call.cancel or Cancel()
        try:
            return await self._aside(self._runner.run, call)
        except asyncio.CancelledError:
            cancel.set()
            raise

    async def _perform(self, steps: Steps[T]) -> T:
        try:
            request = next(steps)
            while True:
                try:
                    response = await self._send(request)
                except HeadraceError as error:
                    request = steps.throw(error)
                else:
                    request = steps.send(response)
        except StopIteration as end:
            return cast(T, end.value)

    async def _send(self, request: Request) -> httpx.Response:
        tries = self._tries(request)
        while True:
            try:
                response = await (server := tries.next_server()).send_async(request)
                break
            except HeadraceError as error:
                await asyncio.sleep(tries.pause_after(error))
        if request.for_others:
            for other in self._servers.others_awake(server):
                with self._informing(other):
                    await other.send_async(request.to_others(response))
        return response


async def _each(items: Iterable[T]) -> AsyncIterator[T]:
    for item in items:
        yield item


def _blocking_items(items: AsyncIterable[T], loop: asyncio.AbstractEventLoop) -> Iterator[T]:
    """For a thread other than the loop's."""
    iterator = aiter(items)

    async def take() -> T | None:
        return await anext(iterator, None)

    while (item := asyncio.run_coroutine_threadsafe(take(), loop).result()) is not None:
        yield item
