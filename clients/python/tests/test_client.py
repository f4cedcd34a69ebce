import asyncio
import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from conftest import png

from headrace import AsyncClient, Client, HeadraceError, Pipeline, fn


def echo(**options):
    return Pipeline(fn.external_source(name="x").ragged(), batch_size=12, **options)


def test_a_pipelines_life(server):
    client = server.client
    assert client.create(echo(name="life"))["state"] == "created"
    assert client.build("life")["state"] == "ready"
    assert "life" in [each["name"] for each in client.list()["pipelines"]]
    assert client.feed("life", "x", [b"abc"])["batches"] == 1
    assert client.run("life")["out"][0].tobytes() == b"abc"
    assert "bottleneck" in client.stats("life") and "verdict" in client.leaks() and "released_bytes" in client.release()
    client.delete("life")
    for name in ("life", "..", "a/b?c"):
        with pytest.raises(HeadraceError) as refusal:
            client.get(name)
        assert (refusal.value.code, refusal.value.status) == ("pipeline_not_found", 404)
    assert pickle.loads(pickle.dumps(refusal.value)).problem == refusal.value.problem


def test_every_type_and_layout_comes_back(server):
    dtypes = ["?", "u1", "i1", "u2", "i2", "u4", ">i4", "u8", "i8", "f2", "f4", ">f8"]
    for dtype in dtypes:
        stacked = np.arange(24).reshape(2, 4, 3).astype(dtype).transpose(0, 2, 1)
        assert np.array_equal(server.client.run(echo(), stacked)["out"], stacked)
    ragged = [np.ones((length, 2), np.float32) for length in range(12)]
    answer = server.client.run(echo(), {"x": ragged})["out"]
    assert [each.shape for each in answer] == [each.shape for each in ragged]
    assert all(each.flags.writeable and each.flags.aligned for each in answer)
    assert [each.item() for each in server.client.run(echo(), [1, 2])["out"]] == [1, 2]


def test_files_and_bad_samples(server, tmp_path):
    (tmp_path / "a.png").write_bytes(png(4, 2, 7))
    pipeline = Pipeline(fn.decoders.image(fn.external_source()), batch_size=4, on_error="skip")
    batch = server.client.run(pipeline, [tmp_path / "a.png", b"junk", str(tmp_path / "a.png")])
    assert batch["out"].shape == (2, 2, 4, 3) and [error.index for error in batch.errors] == [1]
    assert server.client.run(pipeline, b"junk") == {}
    with pytest.raises(HeadraceError, match="bad_samples"):
        server.client.run("classify", b"junk")
    with pytest.raises(TypeError, match="The input is a dict"):
        server.client.run(pipeline, [{}])
    with pytest.raises(HeadraceError, match="at /nodes/1/args/mode"):
        server.client.put(Pipeline(fn.resize(fn.external_source(), size=2, mode="strech"), batch_size=1))


def test_a_seed_repeats(server):
    pipeline = Pipeline(fn.external_source() * fn.random.uniform(), batch_size=1)
    first, second, other = (server.client.run(pipeline, [1], seed=seed)["out"] for seed in (0, 0, 2))
    assert first == second != other


def test_those_who_store_one_spec_at_once_share_it(server):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: server.client.run(echo(name="raced"), [1]), range(6)))
    assert server.client.stats("raced")["calls"] == 6
    server.client.run(echo(name="raced", num_threads=1), [1])
    assert "num_threads" not in server.client.get("raced")
    assert server.client.stats("raced")["calls"] == 6


def test_revisions(server):
    client = server.client

    def scaled(factor):
        return Pipeline(fn.external_source(name="x") * factor, batch_size=1, name="revised")

    def outcome(pipeline):
        batch = client.run(pipeline, np.ones((1, 1), np.int32))
        return next(iter(batch.values())).item(), batch.revision

    first, second = client.put(scaled(2))["revision"], client.put(scaled(3), promote=False)["revision"]
    for _ in range(3):
        assert outcome(scaled(5))[0] == 5
        assert [outcome("revised"), outcome(f"revised@{second}")] == [(2, first), (3, second)]
    client.promote("revised", second)
    assert [outcome("revised"), outcome(f"revised@{first}")] == [(3, second), (2, first)]
    assert [each["revision"] for each in client.revisions("revised")["revisions"]] == [second, first]
    lifetimes = [each.get("ttl_seconds") for each in client.list()["pipelines"] if each["name"].startswith("revised")]
    assert lifetimes == [None, 86400]


def test_map_keeps_order_when_the_source_reuses_its_buffer(server):
    def source():
        buffer = np.zeros((1, 1), np.int64)
        for number in range(20):
            buffer[:] = number
            yield buffer

    async def asynchronously():
        async with AsyncClient() as client:
            answers = await asyncio.gather(*(client.run(echo(), [number]) for number in range(20)))
            return answers, [batch async for batch in client.map(echo(), source())]

    for batches in (server.client.map(echo(), source()), *asyncio.run(asynchronously())):
        assert [batch["out"][0].item() for batch in batches] == list(range(20))


def test_a_proxy_is_not_used_for_this_host(server, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "")
    assert Client(server.url.removeprefix("http://")).ready()["status"] == "ready"


def test_overload_is_waited_out_and_strangers_are_named():
    overloaded = (429, json.dumps({"code": "overloaded", "detail": "Busy."}))
    answers = [overloaded, overloaded, (200, '{"name": "a"}'), (502, "<html>")]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answers.pop(0) if self.path == "/prefix/v1/pipelines/a" else overloaded
            self.send_response(status)
            self.send_header("retry-after", "0")
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        client = Client(f"http://127.0.0.1:{mock.server_port}/prefix/", retry_seconds=5)
        assert client.get("a") == {"name": "a"}
        with pytest.raises(HeadraceError, match="answered 502"):
            client.get("a")
        with pytest.raises(HeadraceError, match="Busy"):
            Client(f"127.0.0.1:{mock.server_port}", retry_seconds=0).get("b")
        mock.shutdown()
    with pytest.raises(HeadraceError, match="headrace serve"):
        client.get("a")
