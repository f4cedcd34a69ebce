import http.server
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import numpy as np
import pytest
from conftest import ROOT, until

import headrace
from headrace import HeadraceError, _private

RANK = """
import sys
import headrace
from headrace import fn

def first_number(name):
    return int(headrace.Pipeline(fn.readers.numpy(files=[name]), batch_size=1).run()[0].at(0)[0])

client = headrace.Client()
for name in sys.stdin:
    print(first_number(name.strip()), client._http.base_url, flush=True)
"""


@pytest.fixture
def command(monkeypatch, tmp_path):
    """Makes `headrace` a script that notes each start, and the default address a port that is ours and closed."""

    def install(body):
        script = tmp_path / "bin/headrace"
        script.parent.mkdir()
        script.write_text(f"#!/bin/sh\necho $$ >> {tmp_path}/starts\n{body}\n")
        script.chmod(0o755)

    (tmp_path / "tmp").mkdir()
    monkeypatch.delenv("HEADRACE_URL")
    monkeypatch.setattr(_private, "_found", {})
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "tmp"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variables = {"HEADRACE_PORT": closed.getsockname()[1], "HEADRACE_STATE_DIR": tmp_path / "state"}
        variables |= {"TMPDIR": tmp_path / "tmp", "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        yield install


@pytest.fixture
def web(data):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=data)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_ranks_share_one_which_returns_after_a_crash_and_ends_with_the_last(command, tmp_path, data, web):
    command(f'exec node {ROOT}/scripts/image/headrace.js "$@"')
    np.save(tmp_path / "here.npy", [77])
    options = {"cwd": tmp_path, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    environment = {**os.environ, "PYTHONPATH": str(Path(headrace.__file__).parents[1])}
    first, second = ranks = [subprocess.Popen([sys.executable, "-c", RANK], env=environment, **options) for _ in "12"]

    def starts():
        return [int(line) for line in (tmp_path / "starts").read_text().split()]

    def read(rank, name):
        print(name, file=rank.stdin)
        return rank.stdout.readline().split()

    try:
        print("here.npy", file=second.stdin)
        number, url = read(first, data / "numbers/05.npy")
        assert (number, second.stdout.readline().split(), len(starts())) == ("5", ["77", url], 1)
        assert httpx.get(f"{url}/v1/pipelines", trust_env=False).status_code == 401

        os.kill(starts()[0], 9)
        until(lambda: not Path(f"/proc/{starts()[0]}").exists())
        number, url = read(first, f"http://127.0.0.1:{web}/numbers/06.npy")
        assert (number, read(second, "here.npy"), len(starts())) == ("6", ["77", url], 2)

        # The one that started it goes first.
        first.kill()
        first.wait()
        assert read(second, "here.npy") == ["77", url]
        left_by_crash = len(list(tmp_path.glob("tmp/headrace-*/pipelines"))) - 1
        second.stdin.close()
        until(lambda: len(list(tmp_path.glob("tmp/headrace-*/pipelines"))) == left_by_crash)
        until(lambda: not is_running(starts()[1]))
    finally:
        for rank in ranks:
            rank.kill()
            rank.wait()


def is_running(process):
    try:
        return ") Z " not in Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return False


def test_a_server_at_the_default_address_is_used(command, monkeypatch, server, tmp_path):
    command("exit 1")
    monkeypatch.setenv("HEADRACE_PORT", server.port)
    with headrace.Client() as client:
        assert client.get("classify")["name"] == "classify"
    assert not (tmp_path / "starts").exists()


def test_another_program_there_is_passed_over_and_a_failed_start_says_why(command, monkeypatch, web, tmp_path):
    command("echo The engine is missing. >&2; exit 1")
    monkeypatch.setenv("HEADRACE_PORT", str(web))
    headrace.Client().close()
    assert not (tmp_path / "starts").exists()
    with pytest.raises(HeadraceError, match=r"could not start\. The engine is missing"):
        headrace.Client().list()


def test_a_named_server_is_never_replaced(command, tmp_path):
    command("exit 1")
    with pytest.raises(HeadraceError, match="No answer"):
        headrace.Client(_private.default_url()).list()
    assert not (tmp_path / "starts").exists()


def test_a_folder_that_others_can_enter_is_refused(command, tmp_path):
    command("exit 1")
    (folder := tmp_path / f"tmp/headrace-{os.getuid()}").mkdir()
    folder.chmod(0o777)
    with pytest.raises(HeadraceError, match="Other users"):
        headrace.Client().list()
