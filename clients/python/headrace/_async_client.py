import asyncio
import itertools
import os
from collections import deque
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Sequence,
)
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, cast

import httpx
import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _calls
from ._base_client import IN_FLIGHT, BaseClient, OnFailure, P, Parameters, Self, T, check_map, describe
from ._batch import Batch
from ._calls import Inputs, Json, Request, RunOptions, Steps
from ._channels import Cancel
from ._errors import HeadraceError
from ._live import Late, LiveStream, Media
from ._runner import Call
from .pipeline import PipelineLike

#: Further calls of an `AsyncClient` wait for their turn.
_ASYNC_THREADS = 64


def _awaited(call: Callable[P, Steps[T]]) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await client._perform(call(*args, **kwargs))

    describe(method, call)
    return method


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
        in_flight: int = IN_FLIGHT,
        seed: int | None = None,
        parameters: Parameters = None,
        timeout_seconds: float | None = None,
        traceparent: str | None = None,
        on_failure: OnFailure = None,
    ) -> AsyncIterator[Batch]:
        """As `Client.map`. An asynchronous source that waits for its next item holds back no result."""
        check_map(batches, in_flight)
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
        loop, latest, has_ended = asyncio.get_running_loop(), deque[LiveStream](maxlen=1), False

        def opened(stream: LiveStream) -> None:
            latest.append(stream)
            if has_ended:
                stream.interrupt()

        pieces = _blocking_items(media, loop) if isinstance(media, AsyncIterable) else media
        batches = self._live(pipeline, pieces, late, parameters, on_failure, opened)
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
