"""Runs a batch of inputs on the least busy replica: by a stream that is kept open, or else over HTTP."""

# Or the annotations of inner functions would be evaluated at every call.
from __future__ import annotations

import io
import json
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import httpx
import numpy as np
from numpy.typing import NDArray

from . import _calls, _frames
from ._batch import Batch
from ._calls import Inputs, Request, RunOptions, milliseconds, perform
from ._channels import Cancel, Channels, Known
from ._connection import Transport
from ._endpoint import Server, Servers, Tries
from ._errors import HeadraceError, reaching
from ._frames import Arrays, Frame
from ._target import Target
from .pipeline import PipelineLike, named_spec, spec_of

CallTransport: TypeAlias = Transport | Literal["http"]

#: The server's own word that a call is late keeps the stream, so the client waits this much longer for it.
_GRACE_SECONDS = 0.1


@dataclass
class Call:
    name: str
    #: To store where it is missing.
    spec: Mapping[str, Any] | None
    inputs: dict[str, Arrays] | Arrays
    options: RunOptions
    #: By `time.monotonic`.
    deadline: float = math.inf
    #: Another spec may have taken a name that the user chose, which only asking the server tells.
    checks_spec: bool = False
    outlasts_outage: bool = False
    cancel: Cancel | None = None

    def frame(self, input_names: Sequence[str]) -> Frame:
        inputs = self.inputs
        if not isinstance(inputs, dict):
            if len(input_names) != 1:
                names = list(input_names)
                raise TypeError(f"Pipeline {self.name!r} has the inputs {names}. Give a dict with a batch for each.")
            inputs = {input_names[0]: inputs}
        metadata = {} if self.options.seed is None else {"seed": str(self.options.seed)}
        if self.options.sample_ids:
            metadata["sample_ids"] = json.dumps(self.options.sample_ids)
        if self.options.parameters:
            metadata["parameters"] = json.dumps(self.options.parameters)
        if self.deadline < math.inf:
            metadata["timeout"] = milliseconds(self.deadline - time.monotonic())
        return Frame(inputs, metadata | self.options.trace)

    def sender(self, server: Server) -> Callable[[Request], httpx.Response]:
        return lambda request: server.send(replace(request, deadline=self.deadline + _GRACE_SECONDS))

    def ran_out_of_time(self) -> HeadraceError:
        detail = f"The call did not finish within its timeout of {self.options.timeout_seconds:g} s."
        return HeadraceError({"code": "deadline_exceeded", "status": 504, "detail": detail})


class Runner:
    """Threads and forked processes may share it."""

    def __init__(self, servers: Servers, target: Target, transport: CallTransport | None, retry_seconds: float) -> None:
        usable: list[Transport] = ["cuda", "shared", "socket"] if target.gpu else ["shared", "socket"]
        if transport not in (None, "http", *usable):
            raise ValueError(f"transport must be one of {[None, *usable, 'http']} here, not {transport!r}.")
        self._transports: list[Transport] = [] if transport == "http" else [transport] if transport else usable
        self._servers, self._target, self._retry_seconds = servers, target, retry_seconds
        self._channels = {server: Channels(server, target, self._transports) for server in servers.each}
        self.transport: CallTransport | None = None

    def prepare(
        self, pipeline: PipelineLike, inputs: Inputs, options: RunOptions, copies: Literal["no", "all", "unlent"] = "no"
    ) -> Call:
        """On the caller's thread. A call that runs later copies the arrays that the caller could change meanwhile."""
        spec = None if isinstance(pipeline, str) else named_spec(pipeline)
        name = str(spec["name"] if spec else pipeline)

        def copy(array: NDArray[Any]) -> NDArray[Any]:
            is_lent = copies == "unlent" and any(each.has_lent(name, array) for each in self._channels.values())
            return array if is_lent else self._target.spares.copy_of(array)

        def arrays_of(subject: str, samples: Any) -> Arrays:
            return _frames.arrays_of(subject, samples, None if copies == "no" else copy)

        if not isinstance(inputs, np.ndarray) and isinstance(inputs, Mapping):
            call = Call(name, spec, {key: arrays_of(f"Input {key!r}", each) for key, each in inputs.items()}, options)
        else:
            call = Call(name, spec, arrays_of("The input", inputs), options)
        call.checks_spec = not isinstance(pipeline, str) and "name" in spec_of(pipeline)
        call.deadline = time.monotonic() + (options.timeout_seconds or math.inf)
        return call

    def run(self, call: Call) -> Batch:
        tries = Tries(self._servers, self._retry_seconds, spreads=True, outlasts_outage=call.outlasts_outage)
        home = self._home_of(call) if len(self._channels) > 1 else None
        while True:
            server, home = tries.next_server(home), None
            server.calls.add(tries)
            try:
                return self._run_on(server, call)
            except HeadraceError as error:
                if call.cancel and call.cancel.is_set():
                    raise
                if error.code == "deadline_exceeded" or time.monotonic() >= call.deadline:
                    raise call.ran_out_of_time() from None
                pause = min(tries.pause_after(error), call.deadline - time.monotonic())
                if (call.cancel or Cancel()).wait(pause):
                    raise
                if time.monotonic() >= call.deadline:
                    raise call.ran_out_of_time() from error
            finally:
                server.calls.discard(tries)

    def input_buffer(self, pipeline: PipelineLike, shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any]:
        """A run on zeros tells how large the output slot must be."""
        zeros = np.zeros(shape, dtype)
        call = self.prepare(pipeline, zeros, RunOptions())
        answer_bytes = 0
        try:
            outputs = self.run(call).values()
            answer_bytes = sum(each.nbytes for output in outputs for each in _frames.listed(output))
        except HeadraceError as error:
            if error.code != "bad_samples":
                raise
        for server in sorted(self._servers.each, key=lambda server: server.rests_until):
            channels = self._channels_of(server)
            with suppress(HeadraceError, OSError):
                known = channels.learn(perform(_calls.stored(call.spec or call.name), server.send), call.spec)
                known.answer.fit(answer_bytes, time.monotonic())
                if (lent := channels.lend(known, shape, dtype)) is not None:
                    return lent
        return zeros

    def batch_of(self, body: bytes) -> Batch:
        arrays, about = _frames.decode(io.BytesIO(body).readinto, self._target.empty)
        return self._target.batch_of(arrays, about, is_borrowed=False)

    def forget(self, name: str | None = None) -> None:
        for server in self._servers.each:
            self._channels_of(server).forget(name)
        self._target.free_spares()

    def close(self) -> None:
        for channels in self._channels.values():
            channels.close()
        self._target.free_spares()

    def _channels_of(self, server: Server) -> Channels:
        if self._channels[server].process != os.getpid():
            self._channels[server] = Channels(server, self._target, self._transports)
        return self._channels[server]

    def _home_of(self, call: Call) -> Server | None:
        """The replica whose input buffer it is."""
        inputs = call.inputs.values() if isinstance(call.inputs, dict) else [call.inputs]
        first = next((array for arrays in inputs for array in _frames.listed(arrays)), None)
        homes = (
            server for server, each in self._channels.items() if first is not None and each.has_lent(call.name, first)
        )
        return next(homes, None)

    def _run_on(self, server: Server, call: Call) -> Batch:
        channels = self._channels_of(server)
        if call.checks_spec and call.spec:
            call.name = perform(_calls.stored(call.spec), call.sender(server))["name"]
        known = channels.known(call.name)
        if known and call.spec in (None, known.spec) and (isinstance(call.inputs, dict) or len(known.input_names) == 1):
            began = time.monotonic()
            try:
                frame = call.frame(known.input_names)
                if answer := channels.run(known, frame, call.cancel, call.deadline + _GRACE_SECONDS):
                    batch, self.transport = answer
                else:
                    batch = self._note(known, self._post(server, call, known.input_names))
                if self._is_of_spec(batch, server, call, known):
                    return batch
            except HeadraceError as error:
                # The pipeline may have been replaced or deleted, or the server be a new one.
                if error.code in ("unreachable", "pipeline_not_found"):
                    channels.forget(call.name)
                if error.code not in ("invalid_input", "pipeline_not_found"):
                    raise
            except OSError as error:
                is_cancelled = call.cancel and call.cancel.is_set()
                if not is_cancelled:
                    channels.forget(call.name)
                # A lone server that is silent may only be too busy to read, which the next request tells.
                is_late = time.monotonic() >= min(call.deadline, began + (server.http.timeout.read or math.inf))
                if is_cancelled or is_late or (isinstance(error, TimeoutError) and len(self._channels) > 1):
                    with reaching(server.url):
                        raise
        while True:
            view = perform(_calls.stored(call.spec or call.name), call.sender(server))
            call.name = view["name"]
            body = self._post(server, call, [each["name"] for each in view["inputs"]])
            batch = self._note(known := channels.learn(view, call.spec), body)
            if self._is_of_spec(batch, server, call, known):
                return batch

    def _is_of_spec(self, batch: Batch, server: Server, call: Call, known: Known) -> bool:
        """False if another spec has taken the name. The call then runs again, under a name of its own."""
        if call.spec is None or batch.revision == known.revision:
            return True
        view = perform(_calls.stored(call.spec), call.sender(server))
        if view["name"] != call.name:
            return False
        known.revision = view["revision"]
        return True

    def _post(self, server: Server, call: Call, input_names: Sequence[str]) -> bytes:
        return call.sender(server)(_calls.run_request(call.name, call.frame(input_names).joined())).content

    def _note(self, known: Known, body: bytes) -> Batch:
        known.answer.fit(len(body), time.monotonic())
        self.transport = "http"
        return self.batch_of(body)
