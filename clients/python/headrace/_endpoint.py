"""A client's replicas: where each is, which one gets a call, and which failures are tried again."""

import asyncio
import math
import os
import random
import ssl
import time
from collections.abc import Collection, Sequence
from typing import Any

import httpx

from . import _private
from ._calls import Request
from ._errors import HeadraceError, reaching, refusal

_EXAMPLE_URL = "http://127.0.0.1:8000"
_CONNECT_SECONDS = 10
_QUICK_SECONDS = 30.0
#: How long a replica that has failed gets no calls, unless all have failed.
_REST_SECONDS = 30.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2.0

#: Its own, so that a retry never shifts the user's seeded `random`.
jitter = random.Random()


def urls_in(text: str | None) -> Sequence[str | None]:
    """Commas part the URLs of replicas. None stands for a server that is yet to be found."""
    urls = [each.strip() for each in (text or os.environ.get("HEADRACE_URL", "")).split(",")]
    return [each for each in urls if each] or [None]


def _base_of(url: str) -> httpx.URL:
    try:
        base = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL as error:
        raise ValueError(f"{url!r} is not a server's URL, such as {_EXAMPLE_URL}: {error}") from None
    if base.scheme not in ("http", "https") or not base.host:
        raise ValueError(f"{url!r} is not a server's URL, such as {_EXAMPLE_URL}.")
    return base


def http_request(http: httpx.Client | httpx.AsyncClient, request: Request, **options: Any) -> httpx.Request:
    query = {key: value for key, value in request.query.items() if value is not None}
    if request.is_quick and http.timeout.read is None:
        options["timeout"] = httpx.Timeout(_QUICK_SECONDS, connect=_CONNECT_SECONDS)
    if request.deadline < math.inf:
        left = max(request.deadline - time.monotonic(), 0.001)
        options["timeout"] = httpx.Timeout(min(left, http.timeout.read or left), connect=min(left, _CONNECT_SECONDS))
    return http.build_request(
        request.method, request.path, content=request.body, params=query, headers=request.headers, **options
    )


def _accepted(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        raise refusal(response)
    return response


class Server:
    """One replica, over HTTP. Without a URL it is found at its first use, and again if it was private and has ended."""

    def __init__(
        self, url: str | None, token: str | None, verify: ssl.SSLContext | bool, timeout: float | None
    ) -> None:
        self.named = url
        self._token = (token or os.environ.get("HEADRACE_TOKEN", "")).strip()
        self._verify, self._timeout = verify, timeout
        self._found: _private.Found | None = None
        self._pool: tuple[int, httpx.Client] | None = None
        self._async_pools: dict[asyncio.AbstractEventLoop, httpx.AsyncClient] = {}
        self.rests_until = 0.0
        #: A token for each call that is under way. A set's `add` and `discard` need no lock.
        self.calls: set[object] = set()
        if url is not None:
            self._point_at(url, self._token)

    def _point_at(self, url: str, token: str) -> None:
        base = _base_of(url)
        is_loopback = base.host in ("localhost", "::1") or base.host.startswith("127.")
        self._options: Any = {
            "base_url": base,
            "headers": {"authorization": f"Bearer {token}"} if token else {},
            "verify": self._verify,
            "timeout": httpx.Timeout(self._timeout, connect=_CONNECT_SECONDS),
            # Open streams count as connections, so under a limit idle ones would hold up calls.
            "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),
            # A cluster's HTTP_PROXY would take calls to this host elsewhere.
            "trust_env": not is_loopback or base.scheme == "https",
        }
        self._pool, self._async_pools = (os.getpid(), httpx.Client(**self._options)), {}

    def _is_lost(self) -> bool:
        return self.named is None and (self._found is None or self._found.is_gone())

    def _find(self) -> None:
        if self._is_lost():
            found = _private.find(self._found)
            self._point_at(found.url, found.token or self._token)
            self._found = found

    @property
    def url(self) -> httpx.URL:
        self._find()
        base: httpx.URL = self._options["base_url"]
        return base

    @property
    def http(self) -> httpx.Client:
        """On the connections that a fork inherits, processes would take each other's answers."""
        self._find()
        if self._pool is None or self._pool[0] != os.getpid():
            self._pool = os.getpid(), httpx.Client(**self._options)
        return self._pool[1]

    @property
    def async_http(self) -> httpx.AsyncClient:
        """Connections belong to one event loop, and each `asyncio.run` has its own."""
        loop, pools = asyncio.get_running_loop(), self._async_pools
        if loop not in pools:
            pools = {each: pool for each, pool in pools.items() if not each.is_closed()}
            self._async_pools = pools = pools | {loop: httpx.AsyncClient(**self._options)}
        return pools[loop]

    def send(self, request: Request) -> httpx.Response:
        """One try."""
        with reaching(self.url):
            return _accepted(self.http.send(http_request(self.http, request)))

    async def send_async(self, request: Request) -> httpx.Response:
        if self._is_lost():
            await asyncio.to_thread(self._find)
        with reaching(self.url):
            return _accepted(await self.async_http.send(http_request(self.async_http, request)))

    def close(self) -> None:
        if self._pool and self._pool[0] == os.getpid():
            self._pool[1].close()

    async def close_async(self) -> None:
        self.close()
        if pool := self._async_pools.get(asyncio.get_running_loop()):
            await pool.aclose()


class Servers:
    """Calls with inputs go to the least busy replica. All others keep to one until it fails, since fed batches do."""

    def __init__(self, each: Sequence[Server]) -> None:
        if not each:
            raise ValueError("The list of servers is empty.")
        self.each, self.current = each, each[0]
        self._turn = 0

    def least_busy(self, tried: Collection[Server]) -> Server:
        if len(self.each) == 1:
            return self.current
        self._turn, now = self._turn + 1, time.monotonic()
        untried = [server for server in self.each if server not in tried]
        awake = [server for server in untried if server.rests_until <= now] or untried
        start = self._turn % len(awake)
        return min(awake[start:] + awake[:start], key=lambda server: len(server.calls))

    def others_awake(self, server: Server) -> list[Server]:
        return [each for each in self.each if each is not server and each.rests_until <= time.monotonic()]

    def leave(self, server: Server) -> None:
        server.rests_until = time.monotonic() + _REST_SECONDS
        if server is self.current:
            self.current = self.each[(self.each.index(server) + 1) % len(self.each)]


class Tries:
    """The tries of one call. The TypeScript client's `Servers.persist` has the same rules."""

    def __init__(
        self,
        servers: Servers,
        seconds: float,
        *,
        is_repeatable: bool = True,
        spreads: bool = False,
        outlasts_outage: bool = False,
    ) -> None:
        self._servers, self._seconds = servers, seconds
        self._is_repeatable, self._spreads, self._outlasts_outage = is_repeatable, spreads, outlasts_outage
        self._tried: list[Server] = []
        self._deadline: float | None = None
        self._pause = _FIRST_PAUSE_SECONDS

    def next_server(self, chosen: Server | None = None) -> Server:
        server = chosen or (self._servers.least_busy(self._tried) if self._spreads else self._servers.current)
        self._tried.append(server)
        return server

    def pause_after(self, error: HeadraceError) -> float:
        """Raises the error if there is to be no other try."""
        is_away = error.code == "unreachable" or (error.code == "bad_response" and error.status in (502, 504))
        # The first stays until someone deletes a pipeline, and after the second the change may have been made.
        is_final = error.code == "too_many_pipelines" or (error.code == "store_unavailable" and not self._is_repeatable)
        is_busy = error.status in (429, 503) and not is_final
        if is_away or error.status == 503:
            self._servers.leave(self._tried[-1])
        if self._spreads:
            goes_elsewhere = is_away or is_busy or error.code in ("pipeline_not_found", "revision_not_found")
        else:
            goes_elsewhere = (is_away or error.status == 503) and self._is_repeatable
        if goes_elsewhere and len(self._tried) < len(self._servers.each):
            return 0
        now = time.monotonic()
        self._deadline = self._deadline or now + self._seconds
        left = self._deadline - now
        if not (is_busy or (is_away and self._outlasts_outage)) or left <= error.retry_after:
            raise error
        pause = error.retry_after + self._pause * jitter.uniform(0.5, 1)
        self._tried, self._pause = [], min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        return min(pause, left)
