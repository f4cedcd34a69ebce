import itertools
import time
from collections import deque
from collections.abc import (
    Callable,
    Iterable,
    Iterator,
    Sequence,
)
from concurrent.futures import Future
from contextlib import closing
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
from ._live import Late, Media
from ._runner import Call
from .pipeline import PipelineLike


def _blocking(call: Callable[P, Steps[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return client._perform(call(*args, **kwargs))

    describe(method, call)
    return method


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
        in_flight: int = IN_FLIGHT,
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
        check_map(batches, in_flight)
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
        with closing(self._live(pipeline, media, late, parameters, on_failure, lambda _: None)) as batches:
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
