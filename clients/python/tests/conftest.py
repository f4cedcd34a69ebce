import os
import re
import socket
import struct
import subprocess
import threading
import time
import zlib
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import headrace
from headrace import fn

ROOT = Path(os.environ.get("HEADRACE_CHECKOUT") or Path(__file__).parents[3])
SAMPLES = 50


class Server:
    """The checkout's server, which can be killed and started again on its port."""

    def __init__(self, folder, data, *flags):
        self.folder, self.flags, self.port = folder, [f"--data-roots={data}", *flags], 0
        self.start()

    def start(self, state="state"):
        script = "import('#src/cli.js').then(({ main }) => main(process.argv.slice(1)))"
        flags = [f"--port={self.port}", f"--state-dir={self.folder / state}", *self.flags]
        log = self.folder / "log"
        with log.open("w") as output:
            self.process = subprocess.Popen(["node", "-e", script, "serve", *flags], cwd=ROOT, stdout=output)
        until(lambda: self.process.poll() is not None or "serving http" in log.read_text())
        self.url, self.port = re.search(r"serving (https?://[\d.]+:(\d+))", log.read_text()).groups()
        self.client = headrace.Client(self.url)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def bytes_for(self, purpose):
        return sum(owner["bytes"] for owner in self.client.memory()["owners"] if owner["purpose"] == purpose)


class Balancer:
    """Passes each connection to the port that `choose` gives for its first bytes."""

    def __init__(self, choose):
        self.listener, self.choose, self.links = socket.create_server(("127.0.0.1", 0)), choose, []
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self.link, args=self.listener.accept()[:1], daemon=True).start()

    def link(self, near):
        with near, suppress(OSError):
            request = near.recv(65536)
            with socket.create_connection(("127.0.0.1", int(self.choose(request)))) as far:
                link = SimpleNamespace(request=request, carried=0, cut=lambda: near.shutdown(socket.SHUT_RDWR))
                self.links.append(link)
                far.sendall(request)
                threading.Thread(target=self.carry, args=(near, far, SimpleNamespace(carried=0)), daemon=True).start()
                self.carry(far, near, link)

    def carry(self, source, sink, link):
        with suppress(OSError):
            while piece := source.recv(2**20):
                link.carried += len(piece)
                sink.sendall(piece)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def png_of(pixels):
    """Grey or RGB."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width, *colours = pixels.shape
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2 if colours else 0, 0, 0, 0)
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")


def png(width, height, level):
    return png_of(np.full((height, width, 3), level, np.uint8))


@headrace.pipeline_def(batch_size=4)
def numbers(folder="numbers", width=3, **reader):
    """Each sample is `width` times the number in its file's name."""
    number = fn.readers.numpy(file_root=folder, **{"random_shuffle": True, **reader})
    return {"x": fn.pad(number * 0, shape=[width]) + number, "dice": fn.random.uniform()}


def numbers_in(batches):
    """Of the samples that are not repeats. Every value must be what its key says."""
    found = []
    for batch in batches:
        named = [int(Path(key).stem) for key in batch.sample_keys]
        values = batch["x"].cpu().numpy() if hasattr(batch["x"], "cpu") else batch["x"]
        assert values.shape[0] == len(named) and (values == np.array(named)[:, None]).all()
        found += named[: len(named) - batch.padded]
    return found


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for number in range(SAMPLES):
        for folder in ("numbers", "growing", f"train/{number % 3}"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        np.save(root / f"numbers/{number:02}.npy", np.array([number], np.int32))
        np.save(root / f"growing/{number:02}.npy", np.full(1 + 4000 * number, number, np.int32))
        (root / f"train/{number % 3}/{number}.png").write_bytes(png(40, 30, number))
    return root


@pytest.fixture(scope="session")
def server(tmp_path_factory, data):
    shared = Server(tmp_path_factory.mktemp("server"), data)
    yield shared
    shared.kill()


@pytest.fixture
def start_server(tmp_path_factory, data):
    started = []
    yield lambda *flags: started.append(Server(tmp_path_factory.mktemp("server"), data, *flags)) or started[-1]
    for each in started:
        each.kill()


@pytest.fixture
def start_balancer():
    started = []
    yield lambda choose: started.append(Balancer(choose)) or started[-1]
    for each in started:
        each.listener.shutdown(socket.SHUT_RDWR)
        each.listener.close()


@pytest.fixture(autouse=True)
def _environment(monkeypatch, server):
    monkeypatch.setenv("HEADRACE_URL", server.url)
    for name in ("HEADRACE_TOKEN", "RANK", "WORLD_SIZE"):
        monkeypatch.delenv(name, raising=False)
