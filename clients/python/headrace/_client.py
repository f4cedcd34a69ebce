import asyncio
import functools
import inspect
import os
import ssl
import time
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import httpx

from . import _calls
from ._batch import Batch
from ._calls import Inputs, Request, Steps
from ._endpoint import http_options, http_request, pause_before_retry
from ._errors import HeadraceError, reaching
from .pipeline import PipelineLike

P = ParamSpec("P")
T = TypeVar("T")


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


class Client:
    """A server's calls. `url` and `token` default to HEADRACE_URL and HEADRACE_TOKEN.

    Threads and worker processes may share it. A call that meets overload is tried again for `retry_seconds`.
    `timeout` bounds each wait for the server.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        verify: ssl.SSLContext | bool = True,
        timeout: float | None = None,
        retry_seconds: float = 30,
    ) -> None:
        self._options = http_options(url, token, verify, timeout)
        self._pool = os.getpid(), httpx.Client(**self._options)
        self._token, self._timeout, self._retry_seconds = token, timeout, retry_seconds

    create = _blocking(_calls.create)
    put = _blocking(_calls.put)
    get = _blocking(_calls.get)
    list = _blocking(_calls.pipelines)
    delete = _blocking(_calls.delete)
    build = _blocking(_calls.build)
    index = _blocking(_calls.index)
    stats = _blocking(_calls.stats)
    feed = _blocking(_calls.feed)
    run = _blocking(_calls.run)
    operators = _blocking(_calls.operators)
    ready = _blocking(_calls.ready)
    memory = _blocking(_calls.memory)
    release = _blocking(_calls.release)
    leaks = _blocking(_calls.leaks)

    def map(self, pipeline: PipelineLike, batches: Iterable[Inputs], *, in_flight: int = 4) -> Iterator[Batch]:
        """Runs each of `batches`, several at once, and gives the answers in order."""
        view = self._perform(_calls.stored(pipeline))
        running: deque[Future[Batch]] = deque()
        with ThreadPoolExecutor(in_flight) as pool:
            for inputs in batches:
                # Encoded before the next is asked for, since a source may fill one buffer again.
                request = _calls.run_request(view, inputs)
                running.append(pool.submit(self._perform, _calls.answer(request)))
                if len(running) >= in_flight:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """For spawned workers. A token from the environment stays out of the pickle."""
        options: Any = {"token": self._token, "timeout": self._timeout, "retry_seconds": self._retry_seconds}
        return functools.partial(type(self), verify=self._options["verify"], **options), (str(self._http.base_url),)

    @property
    def _http(self) -> httpx.Client:
        """On the connections that a fork inherits, processes would take each other's answers."""
        if self._pool[0] != os.getpid():
            self._pool = os.getpid(), httpx.Client(**self._options)
        return self._pool[1]

    def _perform(self, steps: Steps[T]) -> T:
        try:
            request = next(steps)
            while True:
                try:
                    response = self._send(request)
                except HeadraceError as error:
                    request = steps.throw(error)
                else:
                    request = steps.send(response)
        except StopIteration as end:
            return cast(T, end.value)

    def _send(self, request: Request) -> httpx.Response:
        deadline = time.monotonic() + self._retry_seconds
        while True:
            with reaching(self._http.base_url):
                response = self._http.send(http_request(self._http, request))
            if response.is_success:
                return response
            time.sleep(pause_before_retry(request, response, deadline))


class AsyncClient:
    """`Client` for asyncio."""

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        verify: ssl.SSLContext | bool = True,
        timeout: float | None = None,
        retry_seconds: float = 30,
    ) -> None:
        self._http = httpx.AsyncClient(**http_options(url, token, verify, timeout))
        self._retry_seconds = retry_seconds

    create = _awaited(_calls.create)
    put = _awaited(_calls.put)
    get = _awaited(_calls.get)
    list = _awaited(_calls.pipelines)
    delete = _awaited(_calls.delete)
    build = _awaited(_calls.build)
    index = _awaited(_calls.index)
    stats = _awaited(_calls.stats)
    feed = _awaited(_calls.feed)
    run = _awaited(_calls.run)
    operators = _awaited(_calls.operators)
    ready = _awaited(_calls.ready)
    memory = _awaited(_calls.memory)
    release = _awaited(_calls.release)
    leaks = _awaited(_calls.leaks)

    async def map(
        self, pipeline: PipelineLike, batches: Iterable[Inputs] | AsyncIterable[Inputs], *, in_flight: int = 4
    ) -> AsyncIterator[Batch]:
        """Runs each of `batches`, several at once, and gives the answers in order."""
        view = await self._perform(_calls.stored(pipeline))
        running: deque[asyncio.Task[Batch]] = deque()
        try:
            async for inputs in batches if isinstance(batches, AsyncIterable) else _each(batches):
                running.append(asyncio.create_task(self._perform(_calls.answer(_calls.run_request(view, inputs)))))
                if len(running) >= in_flight:
                    yield await running.popleft()
            while running:
                yield await running.popleft()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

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
        deadline = time.monotonic() + self._retry_seconds
        while True:
            with reaching(self._http.base_url):
                response = await self._http.send(http_request(self._http, request))
            if response.is_success:
                return response
            await asyncio.sleep(pause_before_retry(request, response, deadline))


async def _each(items: Iterable[T]) -> AsyncIterator[T]:
    for item in items:
        yield item
