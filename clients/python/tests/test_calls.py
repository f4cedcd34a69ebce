"""How `run` and `map` reach a server: by streams, slots and replicas."""

import asyncio
import gc
import multiprocessing
import pickle
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest
from conftest import png, until

from headrace import AsyncClient, Client, HeadraceError, Pipeline, _channels, _socket, fn, parameter, types
from headrace._calls import RunOptions

each_transport = pytest.mark.parametrize("transport", ["shared", "socket", "http"])


def times(factor, input="x", **options):
    return Pipeline(fn.external_source(name=input) * factor, batch_size=4, **options)


def filled(number, length=100_000):
    return np.full((1, length), number, np.int32)


def value_of(batch):
    [value] = np.unique(batch["out"])
    return value


@each_transport
def test_held_results_never_change_while_calls_grow_and_shrink(transport):
    grows = Pipeline(fn.cast(fn.external_source(), dtype=np.float64), batch_size=1)
    lengths = [1, 1, 50_000, 50_000, 200_000, 200_000, 900_000, 900_000, 0, 50_000, 50_000]
    with Client(transport=transport) as client:
        held = [client.run(grows, filled(number, length))["out"] for number, length in enumerate(lengths)]
        assert client.transport == transport
        held += [batch["out"] for batch in client.map(grows, map(filled, range(11, 22), lengths))]
    for number, (array, length) in enumerate(zip(held, lengths * 2, strict=True)):
        assert np.array_equal(array, filled(number, length))


@each_transport
def test_errors_and_seeds_are_the_same_by_every_transport(transport, monkeypatch):
    monkeypatch.setattr(_channels, "_POLL_SECONDS", 0.05)
    dice = Pipeline(fn.external_source() * fn.random.uniform(), batch_size=1)
    with Client(transport=transport) as client:
        for _ in range(2):
            client.run("classify", png(8, 8, 1))
            for inputs, code in [(b"junk", "bad_samples"), ({"other": b"junk"}, "invalid_input")]:
                with pytest.raises(HeadraceError) as refusal:
                    client.run("classify", inputs)
                assert (refusal.value.code, refusal.value.status) == (code, 422)
        ran = [client.run(dice, [1], seed=seed)["out"].item() for seed in (5, 5, 6, 7)]
        assert [batch["out"].item() for batch in client.map(dice, [[1]] * 3, seed=5)] == ran[1:]
        assert ran[0] == ran[1] != ran[2]


@each_transport
def test_parameters_and_timeouts_hold_for_one_call(transport):
    gain = parameter("gain", 2, minimum=0, maximum=9)
    padded = fn.pad(fn.external_source(), shape=parameter("length", [1]))
    pipeline = Pipeline({"out": padded * gain, "gain": gain}, batch_size=1)
    slow = fn.external_source(layout="HWC")
    for _ in range(20):
        slow = fn.gaussian_blur(slow, sigma=60)
    slow = Pipeline(slow, batch_size=1, device="cpu")
    with Client(transport=transport) as client:
        for _ in range(2):
            assert client.run(pipeline, [[3]], parameters={"gain": np.int64(5), "length": (2,)})["out"].tolist() == [
                [15, 0]
            ]
            assert client.run(pipeline, [[3]], timeout_seconds=60)["out"].tolist() == [[6]]
            with pytest.raises(HeadraceError, match='"gain" must be a number from 0 up to 9') as refusal:
                client.run(pipeline, [[3]], parameters={"gain": 10})
            assert refusal.value.status == 422
        assert [each["gain"].item() for each in client.map(pipeline, [[[1]]] * 2, parameters={"gain": 7})] == [7, 7]
        client.feed(client._runner.prepare(pipeline, [], RunOptions()).name, "input", [[1]])
        assert client.run(pipeline, parameters={"gain": 4}, timeout_seconds=60)["gain"].item() == 4
        client.run(slow, np.zeros((1, 1, 1, 1), np.uint8))
        with pytest.raises(HeadraceError, match="deadline_exceeded"):
            client.run(slow, np.zeros((1, 512, 512, 3), np.uint8), timeout_seconds=0.02)
    with pytest.raises(ValueError, match="Two parameters"):
        Pipeline(gain + parameter("gain", 3), batch_size=1)


@each_transport
def test_bfloat16_comes_as_float32_and_concat_with_its_counts(transport):
    pipeline = Pipeline(fn.cast(fn.external_source(), dtype=types.BFLOAT16).concat(), batch_size=12)
    with Client(transport=transport) as client:
        for _ in range(2):
            batch = client.run(pipeline, [[257.0, -2.5], [], *[[259.0]] * 10])
            assert batch["out"].dtype == np.float32 and batch["out"].tolist() == [256, -2.5, *[260] * 10]
            assert batch["out.counts"].tolist() == [2, 0, *[1] * 10]


def test_a_message_of_more_pieces_than_one_system_call_takes():
    pipeline = Pipeline(fn.external_source(), batch_size=1500)
    samples = [np.full(3000, number, np.int16) for number in range(1500)]
    with Client(transport="socket") as client:
        assert all(np.array_equal(client.run(pipeline, samples)["out"], samples) for _ in range(2))
        assert client.transport == "socket"


def test_calls_follow_a_pipeline_that_others_replace_or_delete(server):
    with Client() as client:
        for factor, input in [(2, "x"), (3, "x"), (4, "renamed")]:
            server.client.put(times(factor, input, name="moving"))
            assert [value_of(client.run("moving", filled(1))) for _ in range(3)] == [factor] * 3
        for own in (times(5, name="moving"), times(5)):
            for disturb in (server.client.delete, lambda name: server.client.put(times(9, name="moving"))):
                assert [value_of(client.run(own, filled(1))) for _ in range(3)] == [5] * 3
                disturb(client._runner.prepare(own, [], RunOptions()).name)
            assert value_of(client.run(own, filled(1))) == 5
        client.run("moving", filled(1))
        server.client.delete("moving")
        with pytest.raises(HeadraceError, match="pipeline_not_found"):
            client.run("moving", filled(1))


def test_idle_streams_and_oversized_slots_are_given_back(start_server, monkeypatch):
    server = start_server()
    client = Client(server.url)
    for length in (2**21, 2**21, 1):
        client.run(times(2), filled(1, length))
    assert server.bytes_for("input slot") > 2**23
    monkeypatch.setattr(_channels, "IDLE_SECONDS", 1)
    until(lambda: client.run(times(2), [1]) and 0 < server.bytes_for("input slot") < 2**21)
    until(lambda: server.bytes_for("input slot") + server.bytes_for("output slot") == 0)
    monkeypatch.undo()

    for end in (Client.release, Client.close, id):
        client = Client(server.url)
        assert [client.run(times(2), [1]) and client.transport for _ in range(2)] == ["http", "shared"]
        end(client)
        if end is id:
            del client
            gc.collect()
        monkeypatch.setattr(_channels, "IDLE_SECONDS", 1000)
        until(lambda: server.bytes_for("input slot") == 0)


def test_an_input_buffer_is_read_in_place_and_outlives_its_server(start_server, monkeypatch):
    server, copied, concatenate = start_server(), [], np.concatenate
    monkeypatch.setattr(np, "concatenate", lambda pieces, out: copied.append(len(concatenate(pieces, out=out))))
    with Client(server.url) as client:
        buffer = client.input_buffer(times(2), (2, 300_000), np.int32)
        assert not buffer.any()
        held = []
        for number, given in enumerate([buffer, {"x": buffer}, [buffer[0]], buffer[:1]]):
            buffer[:] = number
            held.append(client.run(times(2), given))
        assert [value_of(batch) for batch in held] == [0, 2, 4, 6] and len(copied) == 4 and max(copied) < 200
        buffer[1] = 7
        assert value_of(client.run(times(2), buffer[1:])) == 14

        client.release()
        spare = client.input_buffer(times(2), (1, 10**6), np.int32)[0]
        until(lambda: 6 * 10**6 < server.bytes_for("input slot") < 7 * 10**6)
        del spare
        until(lambda: server.bytes_for("input slot") < 3 * 10**6)

        for end in (lambda: server.client.delete(server.client.list()["pipelines"][-1]["name"]), server.kill):
            end()
            buffer[:] = 8
        server.start()
        assert value_of(client.run(times(2), buffer)) == 16


def test_where_slots_or_streams_cannot_be_had(server, start_balancer, start_server, monkeypatch):
    def transports_of(client):
        buffer = client.input_buffer(times(2), (1, 4), np.int32)
        buffer[:] = 3
        return [value_of(client.run(times(2), buffer)) == 6 and client.transport for _ in range(2)]

    closed = start_server("--shared-memory=off", "--api-tokens=secret")
    assert transports_of(Client(closed.url, token="secret")) == ["socket"] * 2
    with pytest.raises(HeadraceError, match="transport_unavailable"):
        transports_of(Client(closed.url, token="secret", transport="shared"))
    proxy = start_balancer(lambda request: closed.port if b"/stream" in request else server.port)
    a_connection_each = httpx.Limits(max_keepalive_connections=0)
    monkeypatch.setattr(httpx, "Limits", lambda **_: a_connection_each)
    assert transports_of(Client(proxy.url)) == ["http"] * 2
    assert sum(b"/stream" in link.request for link in proxy.links) == 1
    monkeypatch.setattr("headrace._slots.Path", lambda path: Path(f"{path}-elsewhere"))
    assert transports_of(Client()) == ["socket"] * 2


def test_a_refused_stream_does_not_spoil_the_next_request(server):
    with Client() as client:
        for _ in range(50):
            with pytest.raises(HeadraceError, match="pipeline_not_found"):
                _socket.WebSocket(client._http, "/v1/pipelines/absent/stream", {})
            assert client.ready()["status"] == "ready"


def test_replicas_share_the_calls_and_take_over(start_server, server, monkeypatch):
    monkeypatch.setattr(_socket, "PING_SECONDS", 0.5)
    other = start_server()
    client = pickle.loads(pickle.dumps(Client([other.url, server.url])))
    client.put(times(2, name="spread"))
    assert [value_of(client.run("spread", filled(number))) for number in range(10)] == list(range(0, 20, 2))
    assert [each.client.stats("spread")["calls"] for each in (other, server)] == [5, 5]
    server.client.put(times(3, name="lone"))
    assert [value_of(client.run("lone", filled(1))) for _ in range(3)] == [3] * 3

    other.process.send_signal(signal.SIGSTOP)
    assert [value_of(client.run("spread", filled(1))) for _ in range(4)] == [2] * 4
    other.kill()
    assert Client([other.url, server.url]).get("spread")["name"] == "spread"
    with pytest.raises(HeadraceError, match="unreachable"):
        Client([other.url, server.url]).feed("spread", "x", [1])


def test_map_outlasts_a_restart_and_a_timeout_ends_a_call(start_server):
    server = start_server()
    client, values = Client(server.url), []
    for batch in client.map(times(2), map(filled, range(30)), in_flight=3):
        values.append(value_of(batch))
        if len(values) == 10:
            server.kill()
            server.start(state="empty")
    assert values == list(range(0, 60, 2))

    hasty = Client(server.url, timeout=2)
    assert [hasty.run(times(2), [1]) and hasty.transport for _ in range(2)] == ["http", "shared"]
    server.process.send_signal(signal.SIGSTOP)
    with pytest.raises(HeadraceError, match="timed out"):
        hasty.run(times(2), [1])
    for each in (client, Client(server.url)):
        with pytest.raises(HeadraceError, match="deadline_exceeded"):
            each.run(times(2), [1], timeout_seconds=0.1)


@pytest.mark.parametrize("is_async", [False, True])
def test_map_gives_results_and_failures_in_their_turn(server, is_async):
    def source():
        yield from (png(2, 2, 0), b"no image", png(3, 3, 0))
        raise KeyError("the source")

    decode = Pipeline(fn.decoders.image(fn.external_source()), batch_size=1)
    seen = []

    async def asynchronously(**options):
        async with AsyncClient(server.url) as client:
            async for batch in client.map(decode, source(), **options):
                seen.append(batch.id)

    def loop(**options):
        if is_async:
            return asyncio.run(asynchronously(**options))
        with Client(server.url) as client:
            for batch in client.map(decode, source(), **options):
                seen.append(batch.id)

    for in_flight in (1, 8):
        with pytest.raises(KeyError, match="the source"):
            loop(in_flight=in_flight, on_failure=lambda error: seen.append((error.id, error.code)))
    assert seen == ["0", ("1", "bad_samples"), "2"] * 2
    with pytest.raises(HeadraceError) as raised:
        loop()
    assert raised.value.id == "1"
    with pytest.raises(ValueError, match="in_flight"):
        loop(in_flight=0)


def test_an_async_map_does_not_wait_for_its_source_and_a_client_outlasts_its_loop(server):
    client = AsyncClient(server.url)

    async def converse():
        questions, answers = asyncio.Queue(), []

        async def source():
            while (number := await questions.get()) < 8:
                yield filled(number)

        questions.put_nowait(1)
        async for batch in client.map(times(2), source()):
            answers.append(value_of(batch))
            questions.put_nowait(answers[-1])
        return answers

    for _ in range(2):
        assert asyncio.run(asyncio.wait_for(converse(), 60)) == [2, 4, 8]
    asyncio.run(client.close())


def test_a_cancelled_call_leaves_no_answer_for_the_next(start_server):
    server = start_server()

    async def main():
        async with AsyncClient(server.url) as client:
            buffer = await client.input_buffer(times(2), (1, 4), np.int32)
            assert [value_of(await client.run(times(2), each)) for each in (buffer, filled(1))] == [0, 2]
            server.process.send_signal(signal.SIGSTOP)
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(client.run(times(2), filled(2)), 0.2)
            server.process.send_signal(signal.SIGCONT)
            assert value_of(await client.run(times(2), filled(3))) == 6

    asyncio.run(main())


def test_threads_and_forked_workers_share_a_client():
    client = Client()

    def work(first):
        assert [value_of(client.run(times(2), filled(first + step))) - 2 * step for step in range(20)] == [
            2 * first
        ] * 20

    work(0)
    children = [multiprocessing.get_context("fork").Process(target=work, args=[first]) for first in (100, 200)]
    for child in children:
        child.start()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, (300, 400, 500, 600)))
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0] and client.transport == "shared"


@pytest.mark.parametrize("transport", ["shared", "socket"])
def test_calls_leave_nothing_behind(transport):
    with Client(transport=transport) as client:
        client.put(times(2, name="flat"))

        def traced_after(calls):
            assert all(client.run("flat", [1]) for _ in range(calls))
            gc.collect()
            return tracemalloc.get_traced_memory()[0], threading.active_count()

        # Python 3.10 gives each function a cache at its 1,024th call.
        traced_after(1100)
        tracemalloc.start()
        (before, threads), (after, later_threads) = traced_after(100), traced_after(1000)
        tracemalloc.stop()
    assert after - before < 16 * 1000 and later_threads <= threads


@each_transport
def test_a_map_keeps_to_its_pipeline_when_another_spec_takes_the_name(server, transport):
    name, values = f"taken-{transport}", []
    with Client(transport=transport) as client:
        for batch in client.map(times(2, name=name), (filled(number, 1) for number in range(6)), in_flight=1):
            values.append(value_of(batch))
            if len(values) == 3:
                server.client.put(times(5, name=name))
        assert values == [0, 2, 4, 6, 8, 10] and value_of(client.run(name, filled(1, 1))) == 5
