"""Each REST call, once for both clients: it yields requests, and is sent their answers or thrown their refusals."""

import json
import math
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar, cast
from urllib.parse import quote

import httpx

from . import _frames
from ._errors import HeadraceError
from ._frames import Samples
from ._lists import uploads_in
from ._spec import plain
from .pipeline import Pipeline, PipelineLike, named_spec, renamed_aside


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: bytes | None = None
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    #: Whether to try again while the server is overloaded.
    waits: bool = True
    #: Whether a sound server answers at once, however busy its engine is.
    is_quick: bool = False
    #: Whether it does no harm if a replica that gave no answer has done the work.
    is_repeatable: bool = True
    #: When to stop waiting for the answer, by `time.monotonic`.
    deadline: float = math.inf
    #: What the other replicas are sent once it has succeeded, since the next call may go to any of them.
    for_others: "Request | None" = None
    #: Whether that has a spec, which must get the seed of the response. A replica with a store of its own would draw
    #: another, and so have another revision.
    passes_seed: bool = False

    def to_others(self, response: httpx.Response) -> "Request":
        request = replace(cast(Request, self.for_others), is_quick=True)
        if not self.passes_seed:
            return request
        spec = json.loads(cast(bytes, request.body)) | {"seed": response.json()["seed"]}
        return replace(request, body=json.dumps(spec).encode())


class RunOptions:
    """What a call brings beside its inputs."""

    #: A number for each sample, on which its random results depend in place of its position.
    sample_ids: Sequence[int] | None = None

    def __init__(
        self,
        seed: int | None = None,
        parameters: Mapping[str, Any] | None = None,
        timeout_seconds: float | None = None,
        traceparent: str | None = None,
    ) -> None:
        if timeout_seconds is not None and not 0 < timeout_seconds < math.inf:
            raise ValueError(f"timeout_seconds must be a number above 0, or None, not {timeout_seconds!r}.")
        self.seed, self.timeout_seconds = seed, timeout_seconds
        #: As a header, and as a frame's metadata.
        self.trace = {"traceparent": traceparent} if traceparent else {}
        self.parameters: dict[str, Any] = plain(parameters) if parameters else {}


def milliseconds(seconds: float) -> str:
    return f"{max(seconds * 1000, 0.001):.3f}"


T = TypeVar("T")
Json: TypeAlias = dict[str, Any]
Steps: TypeAlias = Generator[Request, httpx.Response, T]
#: By the inputs' names, or bare where there is one input.
Inputs: TypeAlias = Mapping[str, Samples] | Samples

_JSON = {"content-type": "application/json"}
_FRAME = {"content-type": "application/x-safetensors"}
#: They bear on no result.
_NOT_COMPARED = ("labels", "description", "ttl_seconds", "revision")
_DEFAULTS = {
    "device": "auto",
    "on_error": "fail",
    "compat": "dali",
    "num_threads": None,
    "prefetch_queue_depth": None,
    "parameters": None,
}


def path_of(name: str, *rest: str) -> str:
    # Dots too, since a URL's `..` would lead elsewhere.
    return "/".join(["/v1/pipelines", *(quote(part, safe="").replace(".", "%2E") for part in (name, *rest))])


def perform(steps: Steps[T], send: Callable[[Request], httpx.Response]) -> T:
    try:
        request = next(steps)
        while True:
            try:
                response = send(request)
            except HeadraceError as error:
                request = steps.throw(error)
            else:
                request = steps.send(response)
    except StopIteration as end:
        return cast(T, end.value)


def _json(request: Request) -> Steps[Json]:
    answer: Json = (yield request).json()
    return answer


def _put(spec: Json, conditions: Mapping[str, str]) -> Request:
    return Request("PUT", path_of(spec["name"]), json.dumps(spec).encode(), headers={**_JSON, **conditions})


def uploaded(spec: Mapping[str, Any], *, to_others: bool = False) -> Steps[None]:
    """Sends the spec's long lists, unless the server has them."""
    for upload in uploads_in(spec):
        try:
            yield Request("GET", upload.path, is_quick=True)
        except HeadraceError as error:
            if error.code != "list_not_found":
                raise
            request = Request("PUT", upload.path, upload.lines)
            yield replace(request, for_others=request if to_others else None)


def put(pipeline: Pipeline | Mapping[str, Any], *, promote: bool = True) -> Steps[Json]:
    """Creates or replaces a pipeline, and builds it. Gives what `get` does.

    With `promote=False`, it stores a revision and leaves the current one.
    """
    spec = named_spec(pipeline)
    yield from uploaded(spec, to_others=True)
    request = replace(_put(spec, {}), query={} if promote else {"promote": "false"})
    return (yield from _json(replace(request, for_others=request, passes_seed=True)))


def create(pipeline: Pipeline | Mapping[str, Any]) -> Steps[Json]:
    """Stores a pipeline, unless its name is taken."""
    spec = named_spec(pipeline)
    yield from uploaded(spec, to_others=True)
    put = _put(spec, {})
    request = replace(put, method="POST", path="/v1/pipelines", is_repeatable=False)
    return (yield from _json(replace(request, for_others=put, passes_seed=True)))


def rehearsed(spec: Mapping[str, Any]) -> Steps[Json]:
    """Checks a named spec and its readers' files as `put` would. Nothing is stored."""
    return _json(replace(_put(dict(spec), {}), query={"dry_run": "true"}))


def imported(config: Mapping[str, Any], query: Mapping[str, Any]) -> Steps[Json]:
    """The spec that a processor's config becomes. Nothing is stored."""
    body = json.dumps(config).encode()
    view = yield from _json(Request("PUT", path_of("imported"), body, {**query, "dry_run": "true"}, _JSON))
    # The seed is drawn anew each time. With it, every process would store a pipeline of its own, and leave it behind.
    return {
        key: value for key, value in view.items() if key not in ("name", "revision", "state", "inputs", "plan", "seed")
    }


def get(name: str) -> Steps[Json]:
    """The spec, with `state`, `inputs` and `plan`."""
    return _json(Request("GET", path_of(name), is_quick=True))


def stored(pipeline: PipelineLike) -> Steps[Json]:
    """Stores a spec unless it is there already, and never replaces one. The view's `name` is the one to call."""
    if isinstance(pipeline, str):
        # The name may ask for a revision.
        return {**(yield from get(pipeline)), "name": pipeline}
    spec = named_spec(pipeline)
    yield from uploaded(spec)
    view, is_new = yield from _found_or_created(spec)
    given = {key: value for key, value in spec.items() if value is not None and (key, value) != ("seed", -1)}
    wanted = {key: value for key, value in (_DEFAULTS | given).items() if key not in _NOT_COMPARED}
    if view and (is_new or all(view.get(key) == value for key, value in wanted.items())):
        return view
    aside = renamed_aside(spec)
    view, _ = yield from _found_or_created(aside)
    return view or (yield from _json(_put(aside, {})))


def _found_or_created(spec: Json) -> Steps[tuple[Json | None, bool]]:
    """The view, or None if what has the name does not load, and whether it is new. Of racing ranks, one creates it."""
    for _ in range(2):
        try:
            return (yield from get(spec["name"])), False
        except HeadraceError as error:
            if error.code != "pipeline_not_found":
                raise
        try:
            return (yield from _json(_put(spec, {"if-none-match": "*"}))), True
        except HeadraceError as error:
            if error.code != "precondition_failed":
                raise
    return None, False


def pipelines(label: str | list[str] | None = None) -> Steps[Json]:
    """The `pipelines`, each as `get` gives it, and under `unloaded` any that the server could not load.

    A `label` is `key=value`, or `key` for any value. Several must all match.
    """
    return _json(Request("GET", "/v1/pipelines", query={} if label is None else {"label": label}))


def revisions(name: str) -> Steps[Json]:
    """The `revisions`, the newest first. To use one, give `NAME@REVISION` as a pipeline's name."""
    return _json(Request("GET", path_of(name, "revisions")))


def promote(name: str, revision: str) -> Steps[Json]:
    """Makes a revision the current one, for a roll-out or a rollback."""
    request = Request("POST", path_of(name, "revisions", revision, "promote"))
    return _json(replace(request, for_others=request))


def delete(name: str) -> Steps[None]:
    """Closes a pipeline's streams, and frees all that it held."""
    request = Request("DELETE", path_of(name), is_repeatable=False)
    yield replace(request, for_others=request)


def build(name: str) -> Steps[Json]:
    """Readies a pipeline's device, and lists its readers' files."""
    return _json(Request("POST", path_of(name, "build")))


def index(name: str, **stream: int | str | None) -> Steps[Json]:
    """Counts the readers' `files` and `samples`, and the `batches` of a stream with this query."""
    return _json(Request("POST", path_of(name, "index"), query=stream))


def stats(name: str) -> Steps[Json]:
    """Time and queue depth by stage, and the bottleneck."""
    return _json(Request("GET", path_of(name, "stats")))


def feed(name: str, input: str, samples: Samples) -> Steps[Json]:
    """Queues one batch at an input, for a `run` without inputs."""
    body = _frames.Frame({input: _frames.arrays_of(f"Input {input!r}", samples)}, {}).joined()
    return _json(Request("POST", path_of(name, "inputs", input), body, headers=_FRAME, is_repeatable=False))


def run_request(name: str, frame: bytes) -> Request:
    return Request("POST", path_of(name, "run"), frame, headers=_FRAME)


def draw(pipeline: PipelineLike, options: RunOptions) -> Steps[bytes]:
    """A run without inputs. It is not tried again, since the server drops a fed batch that it has refused thrice."""
    name = pipeline if isinstance(pipeline, str) else (yield from stored(pipeline))["name"]
    query = {"seed": options.seed, **{f"p.{key}": json.dumps(each) for key, each in options.parameters.items()}}
    headers = {} if options.timeout_seconds is None else {"headrace-timeout": milliseconds(options.timeout_seconds)}
    headers |= options.trace
    return (yield Request("POST", path_of(name, "run"), None, query, headers, waits=False, is_repeatable=False)).content


def operators() -> Steps[Json]:
    """The server's `operators` and their arguments."""
    return _json(Request("GET", "/v1/operators"))


def ready() -> Steps[Json]:
    """The server's version and hardware. It raises unless the server takes calls."""
    return _json(Request("GET", "/readyz", waits=False))


def memory() -> Steps[Json]:
    """Memory by pool and owner. Like `release` and `leaks`, it needs an admin token where the server has any."""
    return _json(Request("GET", "/v1/admin/memory"))


def release() -> Steps[Json]:
    """Returns unused memory to the system."""
    return _json(Request("POST", "/v1/admin/memory/release"))


def leaks() -> Steps[Json]:
    """The leak report."""
    return _json(Request("GET", "/v1/admin/leaks"))
