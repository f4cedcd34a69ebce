"""Where a server is and how to address it, for both clients."""

import os
import random
import ssl
import time
from typing import Any

import httpx

from ._calls import Request
from ._errors import refusal

_DEFAULT_URL = "http://127.0.0.1:8000"
_CONNECT_SECONDS = 10
_QUICK_SECONDS = 30.0
#: Refusals that pass by themselves. Only after the last may the change have been made all the same.
_PASSING = {"overloaded", "out_of_memory", "too_many_connections", "shutting_down", "store_unavailable"}

#: Its own, so that a retry never shifts the user's seeded `random`.
jitter = random.Random()


def urls_in(text: str | None) -> list[str]:
    """Commas part the URLs of replicas."""
    urls = [each.strip() for each in (text or os.environ.get("HEADRACE_URL", "")).split(",")]
    return [each for each in urls if each] or [_DEFAULT_URL]


def http_options(url: str | None, token: str | None, verify: ssl.SSLContext | bool, timeout: float | None) -> Any:
    url = urls_in(url)[0]
    try:
        base = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL as error:
        raise ValueError(f"{url!r} is not a server's URL, such as {_DEFAULT_URL}: {error}") from None
    if base.scheme not in ("http", "https") or not base.host:
        raise ValueError(f"{url!r} is not a server's URL, such as {_DEFAULT_URL}.")
    token = (token or os.environ.get("HEADRACE_TOKEN", "")).strip()
    is_loopback = base.host in ("localhost", "::1") or base.host.startswith("127.")
    return {
        "base_url": base,
        "headers": {"authorization": f"Bearer {token}"} if token else {},
        "verify": verify,
        "timeout": httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
        # A cluster's HTTP_PROXY would take calls to this host elsewhere.
        "trust_env": not is_loopback or base.scheme == "https",
    }


def http_request(http: httpx.Client | httpx.AsyncClient, request: Request, **options: Any) -> httpx.Request:
    query = {key: value for key, value in request.query.items() if value is not None}
    if request.is_quick and http.timeout.read is None:
        options["timeout"] = httpx.Timeout(_QUICK_SECONDS, connect=_CONNECT_SECONDS)
    return http.build_request(
        request.method, request.path, content=request.body, params=query, headers=request.headers, **options
    )


def pause_before_retry(request: Request, response: httpx.Response, deadline: float) -> float:
    """Raises the refusal where it will not pass in time."""
    error = refusal(response)
    asked = response.headers.get("retry-after", "")
    pause = (int(asked) if asked.isdecimal() else 1) * jitter.uniform(1, 1.25)
    if not request.waits or error.code not in _PASSING or time.monotonic() + pause > deadline:
        raise error
    return pause
