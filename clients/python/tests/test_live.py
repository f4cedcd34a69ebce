import asyncio
import io
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from conftest import Server, until

import headrace
from headrace import fn
from headrace._live import LiveStream

RATE = 8000
SOUND = (np.arange(40 * RATE) % 3000).astype("<i2")


@headrace.pipeline_def(batch_size=4)
def microphone():
    sound, seconds = fn.inputs.audio(pcm_dtype="int16", pcm_rate=RATE, downmix=True)
    return {"sound": sound, "seconds": seconds}


class Radio(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("content-length", str(SOUND.nbytes))
        self.end_headers()
        self.wfile.write(SOUND.tobytes())


@pytest.fixture(scope="module")
def radio():
    with HTTPServer(("127.0.0.1", 0), Radio) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


@pytest.fixture(scope="module")
def client(tmp_path_factory, radio):
    server = Server(tmp_path_factory.mktemp("live"), radio)
    yield server.client
    server.kill()


def assert_whole(batches):
    assert (np.concatenate([batch["sound"] for batch in batches]).ravel() * 32768 == SOUND).all()
    assert np.concatenate([batch["seconds"] for batch in batches]).tolist() == list(range(40))


def test_media_in_every_form_comes_back_whole(client, radio, tmp_path):
    data, path = SOUND.tobytes(), tmp_path / "sound"
    path.write_bytes(data)
    for media in (data, SOUND, path, io.BytesIO(data), [data[:1], b"", data[1:]], np.split(SOUND, 5), f"{radio}/a"):
        assert_whole(list(client.live(microphone(), media, late="wait")))


def test_a_stream_sets_parameters(client):
    nodes = [
        {"id": "mic", "op": "inputs.audio", "args": {"pcm_dtype": "int16", "pcm_rate": RATE}},
        {"id": "less", "op": "audio_resample", "inputs": ["mic"], "args": {"out_length": {"parameter": "length"}}},
    ]
    spec = {"batch_size": 1, "parameters": {"length": {"default": 9}}, "nodes": nodes}
    client.put({**spec, "name": "sized", "outputs": [{"name": "out", "from": "less"}]})
    assert next(client.live("sized", SOUND, parameters={"length": 5}))["out"].shape == (1, 5, 1)


def test_a_slow_loop_gets_the_newest(client):
    batches = []
    for batch in client.live(microphone(), SOUND, late="drop"):
        batches.append(batch)
        time.sleep(0.5 if len(batches) == 1 else 0)
    assert batches[-1]["seconds"][-1] == 39
    assert 0 < sum(batch.dropped for batch in batches) == 40 - sum(len(batch["sound"]) for batch in batches)


def test_faults_reach_the_loop_without_the_password(client, radio, caplog):
    def broken():
        yield SOUND
        raise OSError("unplugged")

    with pytest.raises(OSError, match="unplugged"):
        list(client.live(microphone(), broken()))
    with pytest.raises(ValueError, match="Path"):
        list(client.live(microphone(), "clip.mp4"))
    with caplog.at_level("DEBUG"), pytest.raises(headrace.HeadraceError, match="outside") as refusal:
        list(client.live(microphone(), radio.replace("http://", "rtsp://admin:hunter2@")))
    assert "hunter2" not in caplog.text + str(refusal.value)


def test_a_loop_that_leaves_ends_its_stream(client):
    async def pieces():
        for piece in np.split(SOUND, 4):
            yield piece

    async def listen():
        async with headrace.AsyncClient(str(client._http.base_url)) as own:
            assert_whole([batch async for batch in own.live(microphone(), pieces())])
            async for _ in own.live(microphone(), iter(lambda: SOUND.tobytes(), None)):
                break

    asyncio.run(listen())
    for _ in client.live(microphone(), iter(lambda: SOUND.tobytes(), None)):
        break
    until(lambda: not any(thread.name == "headrace-live" for thread in threading.enumerate()))
    until(lambda: not any(owner["purpose"].startswith("live") for owner in client.memory()["owners"]))


def test_a_reconnect_keeps_to_its_pipeline_when_another_spec_takes_the_name(client, radio, monkeypatch):
    batches = LiveStream.batches

    def cut_once(stream, *args):
        monkeypatch.undo()
        client.put({**microphone(name="taken").spec, "outputs": microphone().spec["outputs"][:1]})
        with closing(batches(stream, *args)) as first:
            next(first)
        raise headrace.HeadraceError({"code": "unreachable", "detail": "Cut."})

    monkeypatch.setattr(LiveStream, "batches", cut_once)
    assert_whole(list(client.live(microphone(name="taken"), f"{radio}/a", late="wait")))
