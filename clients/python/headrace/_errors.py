import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx

log = logging.getLogger("headrace")

#: The same call may succeed later. 502 and 504 are a proxy's words for a server that is away.
PASSING_STATUSES = (429, 502, 503, 504)
_OF_EVERY_BATCH = {
    "unauthorized",
    "forbidden",
    "pipeline_not_found",
    "no_gpu",
    "bad_response",
    "unreachable",
    "transport_unavailable",
}


class HeadraceError(Exception):
    """A refusal by the server, or with the code `unreachable`, no answer from it."""

    #: The seconds that the server asked for before another try.
    retry_after = 0
    #: Of a batch that failed in `map`: its place in the source.
    id: str | None = None

    def __init__(self, problem: Mapping[str, Any]) -> None:
        super().__init__(dict(problem))
        #: All that the server said, such as `pointer` for a spec and `errors` for bad samples.
        self.problem: dict[str, Any] = dict(problem)
        self.code: str = problem["code"]
        self.detail: str = problem.get("detail", "")
        #: Of an HTTP answer.
        self.status: int | None = problem.get("status")

    def __str__(self) -> str:
        place = f" at {self.problem['pointer']}" if self.problem.get("pointer") else ""
        return f"{self.detail} ({self.code}{place})"


def is_of_batch(error: HeadraceError) -> bool:
    """Whether it is about one batch, where any other error would meet every batch."""
    is_passing = error.status in PASSING_STATUSES and error.code != "deadline_exceeded"
    return not is_passing and error.code not in _OF_EVERY_BATCH


@contextmanager
def reaching(url: httpx.URL) -> Iterator[None]:
    try:
        yield
    except (httpx.TransportError, OSError) as error:
        cause = (str(error) or type(error).__name__).rstrip(".")
        shown = url.copy_with(userinfo=b"")
        lost = f"Lost the server at {shown}: {cause}."
        detail = (
            lost if isinstance(error, OSError) else f"No answer from {shown}: {cause}. Is `headrace serve` running?"
        )
        raise HeadraceError({"code": "unreachable", "detail": detail}) from None


def refusal(response: httpx.Response) -> HeadraceError:
    """A proxy or another program may have answered in the server's place."""
    try:
        error = HeadraceError({**response.json(), "status": response.status_code})
    except (ValueError, TypeError, KeyError):
        url = response.url.copy_with(userinfo=b"")
        detail = f"{url} answered {response.status_code} {response.reason_phrase}, not as Headrace does."
        error = HeadraceError({"code": "bad_response", "status": response.status_code, "detail": detail})
    asked = response.headers.get("retry-after", "")
    error.retry_after = int(asked) if asked.isdecimal() else 0
    return error
