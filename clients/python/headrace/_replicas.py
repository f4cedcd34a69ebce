"""The servers that a loader may use, and its patience while none answers."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from . import _calls
from ._base_client import RETRY_SECONDS
from ._client import Client
from ._endpoint import jitter, urls_in
from ._errors import PASSING_STATUSES, HeadraceError, log, reaching

T = TypeVar("T")
Servers: TypeAlias = Client | str | Sequence[Client | str] | None

_PAUSE_SECONDS = (0.1, 3.0)


class Replicas:
    #: Stored on any server that lacks it, such as a replacement with an empty state folder.
    spec: Mapping[str, Any] | None = None

    def __init__(self, servers: Servers, retry_seconds: float) -> None:
        listed = urls_in(servers) if isinstance(servers, str | None) else servers
        given = [listed] if isinstance(listed, Client) else listed
        if not given:
            raise ValueError("The list of servers is empty.")
        # Where there is another server to turn to, a client should not wait for its own.
        seconds = min(retry_seconds, RETRY_SECONDS) if len(given) == 1 else 0
        clients = [each if isinstance(each, Client) else Client(each, retry_seconds=seconds) for each in given]
        self._clients = [one for client in clients for one in client._for_each_server()]
        self._turn = 0

    def persist(self, work: Callable[[Client], T], patience: "Patience") -> T:
        """Does `work`, on one server after another, for as long as its failures may pass."""
        while True:
            turn = self._turn
            client = self._clients[turn % len(self._clients)]
            try:
                return self._attempt(work, client)
            except HeadraceError as error:
                if error.code != "unreachable" and error.status not in PASSING_STATUSES:
                    raise
                self._turn = turn + 1
                patience.wait_after(error, len(self._clients))

    def _attempt(self, work: Callable[[Client], T], client: Client) -> T:
        with reaching(client._http.base_url):
            try:
                # Replicas may share their specs, but each keeps its own lists.
                client._perform(_calls.uploaded(self.spec or {}))
                return work(client)
            except HeadraceError as error:
                if error.code != "pipeline_not_found" or self.spec is None:
                    raise
            client._perform(_calls.stored(self.spec))
            return work(client)


class Patience:
    """Lasts `seconds` from the first failure, and at least until each server has been tried."""

    def __init__(self, seconds: float, stop: threading.Event | None = None) -> None:
        self._seconds, self._stop = seconds, stop or threading.Event()
        self.renew()

    def renew(self) -> None:
        self._failures, self._deadline = 0, 0.0

    def wait_after(self, error: HeadraceError, servers: int) -> None:
        if self._failures == 0:
            self._deadline = time.monotonic() + self._seconds
            if self._seconds > 0 and not self._stop.is_set():
                log.warning("%s Trying again for up to %g s.", error, self._seconds)
        self._failures += 1
        rounds, position = divmod(self._failures, servers)
        if position > 0:
            return
        least, most = _PAUSE_SECONDS
        pause = min(most, least * 2 ** min(rounds - 1, 16)) * jitter.uniform(0.5, 1)
        if time.monotonic() + pause > self._deadline or self._stop.wait(pause):
            raise error
