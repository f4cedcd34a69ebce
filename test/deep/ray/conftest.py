"""A Ray cluster of two nodes on loopback. Each node has its own temporary folder, as two hosts would."""

import os
import shutil
import socket
import struct
import tempfile
import time
import zlib
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

# Ray reads these when it is imported. The second keeps it to 127.0.0.1.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

import numpy as np
import psutil
import pytest
import ray
from ray.cluster_utils import Cluster

from headrace import _private

ROOT = Path(__file__).parents[3]
PHOTOS = 96


def until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def png(level):
    """Its size follows from its level."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width = 6 + level % 3, 8
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    rows = (b"\0" + np.full(3 * width, level, np.uint8).tobytes()) * height
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    for number in range(PHOTOS):
        (root / str(number % 2)).mkdir(exist_ok=True)
        (root / f"{number % 2}/{number}.png").write_bytes(png(number))
    return root


@pytest.fixture(scope="session", autouse=True)
def cluster():
    # A short path, since Ray keeps sockets in it.
    home = Path(tempfile.mkdtemp(prefix="ray"))
    command, starts = home / "bin/headrace", home / "starts"
    command.parent.mkdir()
    starts.touch()
    note = f'echo "$$ $(basename "${{TMPDIR:-driver}}") ${{CUDA_VISIBLE_DEVICES:-none}}" >> {starts}'
    command.write_text(f'#!/bin/sh\n{note}\nexec node {ROOT}/scripts/image/headrace.js "$@"\n')
    command.chmod(0o755)

    def servers():
        """All that were started, with the node and the GPUs of each."""
        lines = map(str.split, starts.read_text().splitlines())
        return [SimpleNamespace(pid=int(pid), node=node, gpus=gpus) for pid, node, gpus in lines]

    def running():
        return [each for each in servers() if psutil.pid_exists(each.pid) and not has_ended(each.pid)]

    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.delenv("HEADRACE_URL", raising=False)
        patch.setenv("HEADRACE_PORT", str(closed.getsockname()[1]))
        patch.setenv("HEADRACE_STATE_DIR", str(home / "state"))
        patch.setenv("HEADRACE_DEVICE", "cpu")
        patch.setenv("RAY_TMPDIR", str(home))
        # Ray lowers its workers' priority, and on a busy machine they would hardly run.
        patch.setenv("RAY_worker_niceness", "0")
        patch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        patch.setenv("PATH", f"{command.parent}:{os.environ['PATH']}")
        patch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}:{Path(__file__).parent}")
        nodes = Cluster()
        # Even with the dashboard and the statistics off, this process would ask the clouds' metadata addresses.
        with mock.patch("ray._private.node.Node.start_api_server"):
            for name, gpus in (("first", 0), ("second", 2)):
                (home / name).mkdir()
                with mock.patch.dict(os.environ, TMPDIR=str(home / name)):
                    nodes.add_node(
                        node_ip_address="127.0.0.1",
                        include_dashboard=False,
                        include_log_monitor=False,
                        no_monitor=True,
                        num_cpus=2,
                        num_gpus=gpus,
                    )
        try:
            ray.init(address=nodes.address, _node_ip_address="127.0.0.1")
            context = ray.data.DataContext.get_current()
            # Ray sets room aside for a task's blocks, and the object stores are small.
            context.enable_progress_bars, context.target_max_block_size = False, 2**20
            # They would wait for the dashboard.
            context.issue_detectors_config.detectors = []
            yield SimpleNamespace(servers=servers, running=running)
        finally:
            ray.shutdown()
            nodes.shutdown()
            # The tests that run in this process have a server too.
            for found in _private._found.values():
                found.hold.close()
            until(lambda: not running())
            shutil.rmtree(home, ignore_errors=True)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
