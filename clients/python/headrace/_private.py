"""Finds a server where none is named: the one at the default address, or else a private one.

Each process that uses a private server holds a connection to its Unix socket, and the server ends by itself when the
last of those closes. So nothing here ever signals a process.
"""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import httpx

from ._errors import HeadraceError, log

_PROBE_SECONDS = 10
_REPORT_SECONDS = 15
_LOG_TAIL = 2000
#: Processes that differ in these need servers of their own. Slurm ends a server with the job that started it.
_DECIDING = ("HEADRACE_", "AWS_", "CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID")
#: A Ray worker kills its children when it ends, while other workers may still use the server. The shell takes the
#: listening socket as its input, and leaves it to the server as descriptor 3.
_AS_GRANDCHILD = 'exec 3<&0 </dev/null; "$@" & exec 3<&-; wait'
_IN_WHEEL = Path(__file__).resolve().parents[1] / "headrace_server/bin/headrace"
_IN_CHECKOUT = Path(__file__).resolve().parent / "../../../bin/headrace.js"


@dataclass(frozen=True)
class _Launch:
    folder: str
    environment: Mapping[str, str]

    @property
    def key(self) -> str:
        deciding = sorted(item for item in self.environment.items() if item[0].startswith(_DECIDING))
        return hashlib.sha256(json.dumps([socket.gethostname(), self.folder, deciding]).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Found:
    url: str
    #: These three are a private server's.
    token: str | None = None
    launch: _Launch | None = None
    hold: socket.socket | None = None

    def is_gone(self) -> bool:
        if self.hold is None:
            return False
        try:
            return not self.hold.recv(1)
        except OSError as error:
            return not isinstance(error, BlockingIOError)


#: By default address or by key. A process keeps to what it has found, since another server would read other files.
_found: dict[str, Found] = {}


def default_url() -> str:
    """Where `headrace serve` would listen. Kubernetes sets this variable to a URL for a service named headrace."""
    port = os.environ.get("HEADRACE_PORT", "").strip()
    return f"http://127.0.0.1:{port if port.isdecimal() and 0 < int(port) < 2**16 else 8000}"


def find(gone: Found | None = None) -> Found:
    """Also replaces a private server that has `gone`."""
    url, launch = default_url(), (gone and gone.launch) or _Launch(str(Path.cwd()), dict(os.environ))
    if launch.key not in _found and (url in _found or _is_headrace(url)):
        return _found.setdefault(url, Found(url))
    if launch.key not in _found or _found[launch.key].is_gone():
        _found[launch.key] = _join(launch)
    return _found[launch.key]


def _is_headrace(url: str) -> bool:
    """Many programs listen on port 8000."""
    try:
        answer = httpx.get(f"{url}/readyz", timeout=_PROBE_SECONDS, trust_env=False).json()
        return "simd" in answer or answer["code"] in ("shutting_down", "unhealthy", "too_many_connections")
    except httpx.TimeoutException:
        # It may be ours, and busy.
        return True
    except (httpx.HTTPError, ValueError, TypeError, KeyError):
        return False


def _failure(why: str) -> HeadraceError:
    detail = f"No server is named in HEADRACE_URL or runs at {default_url()}, and a private one could not start. {why}"
    return HeadraceError({"code": "unreachable", "detail": detail})


def _command(launch: _Launch) -> list[str]:
    # It is of this client's version, and is found also where the environment was not activated.
    if _IN_WHEEL.exists():
        return [str(_IN_WHEEL)]
    path = launch.environment.get("PATH")
    if installed := shutil.which("headrace", path=path):
        return [installed]
    if _IN_CHECKOUT.exists() and (node := shutil.which("node", path=path)):
        return [node, str(_IN_CHECKOUT.resolve())]
    raise _failure("The `headrace` command is not on the PATH. Install the prebuilt wheel, or name a server.")


@contextmanager
def _meeting_place() -> Iterator[tuple[Path, str]]:
    """A folder that only this user can enter, locked against the other ranks. Also a path to it that suits a socket."""
    import fcntl

    folder = Path(tempfile.gettempdir(), f"headrace-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        status = os.fstat(descriptor)
        if status.st_uid != os.getuid() or status.st_mode & 0o077:
            raise _failure(f"Other users can enter {folder}. Remove it, or set TMPDIR.")
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield folder, f"/proc/self/fd/{descriptor}"
    finally:
        # A process that another thread has forked meanwhile would keep the lock.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def _start(launch: _Launch, command: list[str], address: str, hold: socket.socket, output: IO[bytes]) -> None:
    """The socket listens before the server runs, so other ranks just connect and wait, and learn of a failure too."""
    Path(address).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        hold.connect(address)
        # In a session of its own, since Ctrl-C or a launcher may end this rank while others go on.
        process = subprocess.Popen(
            ["/bin/sh", "-c", _AS_GRANDCHILD, "sh", *command, "private-server", "3"],
            cwd=launch.folder,
            env=launch.environment,
            stdin=listener.fileno(),
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    threading.Thread(target=process.wait, name="headrace-server", daemon=True).start()


def _greeting(hold: socket.socket, log_path: Path) -> bytes | None:
    """None if the server ended first."""
    hold.settimeout(_REPORT_SECONDS)
    line = b""
    while not line.endswith(b"\n"):
        try:
            piece = hold.recv(4096)
        except TimeoutError:
            log.warning("Waiting for a private server. From source, its first start compiles: see %s.", log_path)
            hold.settimeout(4 * _REPORT_SECONDS)
            continue
        except ConnectionError:
            return None
        if not piece:
            return None
        line += piece
    hold.setblocking(False)
    return line


def _join(launch: _Launch) -> Found:
    command = _command(launch)
    while True:
        with ExitStack() as stack:
            output = None
            try:
                hold = stack.enter_context(socket.socket(socket.AF_UNIX))
                with _meeting_place() as (folder, short_path):
                    address, log_path = f"{short_path}/{launch.key}", folder / f"{launch.key}.log"
                    if hold.connect_ex(address):
                        # A new file, since a rank whose server failed may still be reading the old one.
                        log_path.unlink(missing_ok=True)
                        output = stack.enter_context(log_path.open("a+b"))
                        _start(launch, command, address, hold, output)
            except OSError as error:
                raise _failure(f"{error}.") from None
            if greeting := _greeting(hold, log_path):
                told = json.loads(greeting)
                log.info("Using a private server at %s, whose log is %s.", told["url"], log_path)
                return Found(told["url"], told["token"], launch, hold.dup())
            # Another's server may just have been ending, so only the process that started this one gives up.
            if output:
                output.seek(0)
                with suppress(OSError):
                    log_path.unlink()
                raise _failure(output.read()[-_LOG_TAIL:].decode(errors="replace").strip() or "It left no message.")
