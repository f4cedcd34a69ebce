import asyncio
import gc
import itertools
import json
import multiprocessing
import pickle
import shutil
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLES, numbers, numbers_in, until

from headrace import HeadraceError, Loader, Pipeline, fn
from headrace._receiver import Receiver

ALL = list(range(SAMPLES))
both_transports = pytest.mark.parametrize("transport", ["shared", "socket"])


def take(loader, count):
    return list(itertools.islice(loader, count))


@both_transports
def test_each_loop_is_an_epoch_and_held_batches_never_change(transport):
    with Loader(numbers(width=300_000), transport=transport, prefetch=2) as loader:
        assert len(loader) == 13
        first, second = list(loader), list(loader)
    assert (loader.epoch, {batch.epoch for batch in second}, loader.transport) == (2, {1}, transport)
    assert sorted(numbers_in(first)) == sorted(numbers_in(second)) == ALL
    assert numbers_in(first) != numbers_in(second)
    assert all(array.base is None and array.flags.writeable for array in first[0].values())


def test_slots_grow_with_the_batches(server):
    pipeline = Pipeline(fn.readers.numpy(file_root="growing").ragged(), batch_size=4)
    with Loader(pipeline) as loader:
        samples = [sample for batch in loader for sample in batch["out"]]
        assert loader.transport == "shared" and server.bytes_for("output slot") > 4 * 2**21
    assert [(sample.min(), sample.max(), len(sample)) for sample in samples] == [(n, n, 1 + 4000 * n) for n in ALL]
    until(lambda: server.bytes_for("output slot") == 0)


@pytest.mark.parametrize(
    ("policy", "lengths"), [(None, [5] * 3), ("fill", [5] * 3), ("drop", [4] * 3), ("partial", [4, 5, 5])]
)
def test_ranks_share_an_epoch(monkeypatch, policy, lengths):
    loaders = []
    for rank in range(3):
        monkeypatch.setenv("RANK", str(rank))
        monkeypatch.setenv("WORLD_SIZE", "3")
        loaders.append(Loader(numbers(), last_batch=policy))
    assert len({loader.name for loader in loaders}) == 1
    for _ in range(2):
        assert sorted(map(len, loaders)) == lengths
        promised, epochs = [len(loader) for loader in loaders], [list(loader) for loader in loaders]
        assert promised == list(map(len, epochs))
        seen = numbers_in(itertools.chain(*epochs))
        assert len(set(seen)) == len(seen) == (48 if policy == "drop" else SAMPLES)


@both_transports
def test_ranks_take_as_many_steps_with_a_repeat_only_where_a_batch_would_be_empty(transport):
    x = fn.readers.numpy(file_root="numbers")
    pipeline = Pipeline({"x": x, "list": x.ragged()}, batch_size=4)
    lasts = [list(Loader(pipeline, shard_id=rank, num_shards=3, transport=transport))[4] for rank in range(3)]
    assert [(len(last["x"]), len(last["list"]), last.padded) for last in lasts] == [(1, 1, 1), (1, 1, 0), (1, 1, 0)]
    assert numbers_in(lasts) == [32, 49]


def test_ranks_may_have_a_seed_each():
    loaders = [Loader(numbers(seed=12 + rank), shard_id=rank, num_shards=2) for rank in range(2)]
    assert sorted(numbers_in(itertools.chain(*loaders))) == ALL


def test_shards_and_seeds_as_dalis_users_write_them():
    loaders = [Loader(numbers(shard_id=rank, num_shards=2, seed=12 + rank)) for rank in range(2)]
    assert sorted(numbers_in(itertools.chain(*loaders))) == ALL


@pytest.mark.parametrize("taken", [0, 5, 13])
def test_a_state_resumes_exactly(taken):
    def described(batches):
        return [(batch.epoch, batch.sample_keys, batch["dice"].tolist()) for batch in batches]

    whole, stopped, resumed = (Loader(numbers()) for _ in range(3))
    before = take(stopped, taken)
    resumed.load_state_dict(json.loads(json.dumps(stopped.state_dict())))
    resumed.set_epoch(0)
    assert described([*before, *resumed, *resumed]) == described([*whole, *whole])


@pytest.mark.parametrize("taken", [3, 7])
def test_one_ranks_state_resumes_another(taken):
    first, whole, resumed, again = (Loader(numbers(), shard_id=min(each, 1), num_shards=2) for each in range(4))
    take(first, taken)
    resumed.load_state_dict(first.state_dict())
    again.load_state_dict(resumed.state_dict())
    expected = [numbers_in(list(whole)[taken:]), numbers_in(whole)]
    for loader in (resumed, again):
        assert [numbers_in(loader), numbers_in(loader)] == expected


def test_a_state_of_version_1_still_resumes():
    fixture = json.loads(Path(__file__).with_name("state-version-1.json").read_text())
    loader = Loader(numbers(), shard_id=1, num_shards=2)
    loader.load_state_dict(fixture["state"])
    assert loader.state_dict() == fixture["state"] and numbers_in(loader) == fixture["rest"]


def test_a_state_that_does_not_fit_is_refused():
    loader = Loader(numbers())
    take(loader, 1)
    with pytest.raises(ValueError, match="of 1 shards, and now there are 2"):
        Loader(numbers(), shard_id=1, num_shards=2).load_state_dict(loader.state_dict())
    with pytest.raises(ValueError, match="version"):
        loader.load_state_dict({**loader.state_dict(), "version": 2})
    other = Loader(numbers(width=4))
    other.load_state_dict(loader.state_dict())
    with pytest.raises(HeadraceError, match="the spec has changed"):
        list(other)


def test_leaving_a_loop_and_setting_the_epoch():
    whole, loader = Loader(numbers()), Loader(numbers())
    epochs = [numbers_in(whole) for _ in range(4)]
    take(loader, 2)
    assert numbers_in(take(loader, 13)) == epochs[1]
    assert numbers_in(loader) == epochs[2]
    loader.set_epoch(1)
    take(loader, 1)
    loader.set_epoch(1)
    assert numbers_in(loader) == epochs[1]


@both_transports
def test_a_bad_sample_raises_once_or_is_listed(data, transport):
    (data / "bad").mkdir(exist_ok=True)
    for number in range(12):
        np.save(data / f"bad/{number:02}.npy", np.array([number], np.int32))
    (data / "bad/05.npy").write_text("junk")
    loader = Loader(numbers("bad", random_shuffle=False), transport=transport)
    with pytest.raises(HeadraceError, match=r"05\.npy"):
        list(loader)
    assert numbers_in(loader) == [8, 9, 10, 11]
    batches = list(Loader(numbers("bad", on_error="skip"), transport=transport))
    assert len(numbers_in(batches)) == 11 and [e.key for batch in batches for e in batch.errors] == ["05.npy"]
    with pytest.raises(KeyError, match=r"skipped.*05\.npy"):
        [batch["x"] for batch in Loader(numbers("bad", on_error="skip", batch_size=1), transport=transport)]


def test_it_receives_ahead_within_its_bound_and_lets_go(server):
    loader = Loader(numbers(), prefetch=3, transport="socket")
    array = weakref.ref(take(loader, 1)[0]["x"])
    received = loader._receiver._items
    until(lambda: len(received) == 3 and array() is None)
    del loader
    gc.collect()
    assert "headrace-loader" not in [thread.name for thread in threading.enumerate()]


def test_a_loop_inside_another_is_refused():
    loader = Loader(numbers())
    next(outer := iter(loader))
    assert sorted(numbers_in(loader)) == ALL
    with pytest.raises(RuntimeError, match="two loaders"):
        next(outer)


def test_threads_share_a_loop(monkeypatch):
    pop = Receiver.pop
    monkeypatch.setattr(Receiver, "pop", lambda receiver: time.sleep(0.002) or pop(receiver))
    loop = iter(Loader(numbers()))
    with ThreadPoolExecutor(3) as pool:
        assert sorted(numbers_in(itertools.chain(*pool.map(list, [loop] * 3)))) == ALL


@pytest.mark.filterwarnings("ignore:.*fork")
def test_workers_may_share_a_client_but_not_a_loader(server):
    client, echo, loader = server.client, Pipeline(fn.external_source(), batch_size=1), Loader(numbers())

    def port():
        return client._http.get("/healthz").extensions["network_stream"].get_extra_info("client_addr")[1]

    def work(parents_port):
        assert port() != parents_port and client.run(echo, [[1]])["out"] == 1
        with pytest.raises(RuntimeError, match="no DataLoader"):
            iter(loader)

    worker = multiprocessing.get_context("fork").Process(target=work, args=[port()])
    worker.start()
    worker.join()
    assert worker.exitcode == 0 and pickle.loads(pickle.dumps(client)).run(echo, [[2]])["out"] == 2
    with pytest.raises(TypeError, match="state_dict"):
        pickle.dumps(loader)


def test_a_loader_never_reads_another_spec_of_its_name():
    train, validation = (Loader(numbers(name="twice", width=width)) for width in (2, 3))
    assert take(validation, 1)[0]["x"].shape == (4, 3)
    with pytest.raises(HeadraceError, match="replaced pipeline 'twice'"):
        take(train, 1)


def test_new_files_count_once_it_is_closed(data):
    folder = shutil.copytree(data / "numbers", data / "added")
    loader = Loader(numbers("added"))
    assert len(loader) == len(list(loader)) == 13
    for number in range(SAMPLES, SAMPLES + 4):
        np.save(folder / f"{number}.npy", np.array([number], np.int32))
    assert len(loader) == len(list(loader)) == 13
    loader.close()
    assert len(loader) == len(list(loader)) == 14


def test_it_warns_if_the_ranks_came_after_it(monkeypatch, caplog):
    early, whole = Loader(numbers()), Loader(numbers(), num_shards=1)
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert take(whole, 1) and not caplog.text
    assert take(early, 1) and "Every rank reads all" in caplog.text


def test_a_state_is_plain_data_whatever_gave_the_shard():
    state = Loader(numbers(), shard_id=np.int64(1), num_shards=np.int64(2)).state_dict()
    assert json.loads(json.dumps(state)) == state


def test_async_loops_and_cancelling_loses_nothing():
    async def epoch(loader):
        waiting = asyncio.ensure_future(anext(aiter(loader)))
        await asyncio.sleep(0)
        waiting.cancel()
        [first] = await asyncio.gather(waiting, return_exceptions=True)
        assert isinstance(first, asyncio.CancelledError)
        return [batch async for batch in loader]

    assert sorted(numbers_in(asyncio.run(epoch(Loader(numbers()))))) == ALL


def test_a_shard_without_batches_is_empty(caplog):
    assert list(Loader(numbers(batch_size=64), last_batch="drop")) == []
    assert "no batch in any epoch" in caplog.text


@pytest.mark.parametrize(
    ("pipeline", "options", "words"),
    [
        ("classify", {}, "no reader"),
        ("absent", {}, "pipeline_not_found"),
        (numbers, {}, "Call it first"),
        (numbers("nowhere"), {}, "nowhere"),
        (numbers(), {"shard_id": 2, "num_shards": 2}, "below"),
        (numbers(), {"shard_id": "0", "num_shards": "2"}, "whole numbers"),
        (numbers(), {"prefetch": 0}, "from 1 to 64"),
        (numbers(), {"last_batch": "pad"}, "'fill'"),
        (numbers(), {"transport": "cuda"}, "'shared'"),
        (numbers(), {"server": "127.0.0.1:1"}, "unreachable"),
    ],
)
def test_mistakes_are_refused_at_once(pipeline, options, words):
    with pytest.raises((ValueError, TypeError, HeadraceError), match=words):
        Loader(pipeline, **options)
