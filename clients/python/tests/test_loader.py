import asyncio
import gc
import io
import itertools
import json
import multiprocessing
import pickle
import shutil
import tarfile
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import SAMPLES, numbers, numbers_in, until

from headrace import Client, HeadraceError, Loader, Pipeline, _counting, fn
from headrace._driver import CudaError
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
    assert all(array.flags.writeable for array in first[0].values())


@both_transports
def test_memory_is_used_again_only_once_its_last_view_is_gone(transport):
    views, addresses = {}, []
    with Loader(numbers(width=100_000), transport=transport, prefetch=1) as loader:
        for step, batch in enumerate(loader):
            addresses.append(batch["x"].ctypes.data)
            if step < 3:
                views[int(batch.sample_keys[1][:2])] = batch["x"][1].view(np.uint32)[::2]
    assert all((view == number).all() for number, view in views.items())
    assert len(set(addresses[:4])) == 4 and len(set(addresses)) <= 7


@pytest.mark.parametrize("refuses", [False, True])
def test_shared_slots_are_pinned_while_they_are_open(refuses):
    pinned, calls = {}, []

    def register(address, length):
        calls.append(length)
        if refuses:
            raise CudaError("cuMemHostRegister_v2 failed")
        pinned[address] = length

    def keep(array, is_borrowed):
        inside = [start <= array.ctypes.data <= start + length - array.nbytes for start, length in pinned.items()]
        assert sum(inside) == (0 if refuses else 1)
        return array.copy()

    with Loader(numbers(width=100_000), transport="shared", prefetch=2) as loader:
        loader._route.target.gpu = SimpleNamespace(register=register, unregister=pinned.pop)
        loader._route.target.keep = keep
        assert sorted(numbers_in(loader)) == ALL
    assert len(calls) == 4 and not pinned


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
def test_ranks_take_as_many_steps_with_a_repeat_only_where_no_batch_can_be_split(transport):
    def lasts(batch_size):
        x = fn.readers.numpy(file_root="numbers")
        pipeline = Pipeline({"x": x, "list": x.ragged()}, batch_size=batch_size)
        epochs = [list(Loader(pipeline, shard_id=rank, num_shards=3, transport=transport)) for rank in range(3)]
        assert len(set(map(len, epochs))) == 1 and numbers_in(itertools.chain(*epochs)) == ALL
        return [(len(epoch[-1]["x"]), len(epoch[-1]["list"]), epoch[-1].padded) for epoch in epochs]

    assert lasts(4) == [(2, 2, 0), (1, 1, 0), (1, 1, 0)]
    assert lasts(1) == [(1, 1, 1), (1, 1, 0), (1, 1, 0)]


def test_ranks_may_have_a_seed_each():
    loaders = [Loader(numbers(seed=12 + rank), shard_id=rank, num_shards=2) for rank in range(2)]
    assert sorted(numbers_in(itertools.chain(*loaders))) == ALL


def test_readers_may_have_a_seed_each():
    def rank(number, count=2, seed=12):
        x = fn.readers.numpy(file_root="numbers", random_shuffle=True, seed=seed + number)
        return Loader(Pipeline({"x": x}, batch_size=4), shard_id=number, num_shards=count)

    assert sorted(numbers_in(itertools.chain(rank(0), rank(1)))) == ALL
    ranks = [rank(0), rank(1)]
    seen = numbers_in(batch for loader in ranks for batch in take(loader, 2))
    for count in (1, 2, 3):
        resumed = [rank(number, count) for number in range(count)]
        for loader in resumed:
            loader.load_state_dict(ranks[0].state_dict())
        assert sorted(seen + numbers_in(itertools.chain(*resumed))) == ALL
    with pytest.raises(ValueError, match="ordered by seed 13, and this loader's are by seed 21"):
        rank(1, 2, 20).load_state_dict(ranks[0].state_dict())
    rank(1, 5)
    take(first := rank(0, 5), 2)
    with pytest.raises(ValueError, match="does not know them all"):
        rank(0).load_state_dict(first.state_dict())


@pytest.mark.parametrize("sets_epoch", [False, True])
def test_one_rank_may_look_at_a_batch_while_files_are_added(data, sets_epoch):
    folder = shutil.copytree(data / "numbers", data / f"looked-{sets_epoch}")
    ranks = [Loader(numbers(folder.name, seed=rank), shard_id=rank, num_shards=2) for rank in range(2)]
    for epoch in range(2):
        take(ranks[0], 1 + epoch)
        np.save(folder / f"{SAMPLES + epoch}.npy", np.array([SAMPLES + epoch], np.int32))
        for loader in ranks if sets_epoch else ():
            loader.set_epoch(epoch)
        batches = [*ranks[0], *ranks[1]]
        assert sorted(numbers_in(batches)) == ALL and {batch.epoch for batch in batches} == {epoch}


def test_a_shard_that_only_ever_looks_still_moves_on():
    loader = Loader(numbers(), shard_id=0, num_shards=2)
    assert [next(iter(loader)).epoch for _ in range(6)] == [0, 0, 0, 0, 1, 2]


@pytest.mark.parametrize("jobs", [[(2, 4), (3, 4)], [(1, 4), (4, 2), (2, 5), (2, 5)], [(3, 2), (3, 4), (1, 8)]])
def test_other_ranks_finish_an_epoch(jobs):
    seen, state = [], None
    for index, (ranks, batch_size) in enumerate(jobs):
        loaders = [
            Loader(numbers(batch_size=batch_size, seed=5 + k), shard_id=k, num_shards=ranks) for k in range(ranks)
        ]
        for loader in loaders if state else ():
            loader.load_state_dict(state)
        taken = [take(loader, 2 if index < len(jobs) - 1 else None) for loader in loaders]
        assert len(set(map(len, taken))) == 1
        seen += numbers_in(itertools.chain(*taken))
        state = json.loads(json.dumps(loaders[-1].state_dict()))
    assert sorted(seen) == ALL == sorted(numbers_in(itertools.chain(*loaders)))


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


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_state_still_resumes(version):
    fixture = json.loads(Path(__file__).with_name(f"state-version-{version}.json").read_text())
    loader, again = (Loader(numbers(), shard_id=1, num_shards=2) for _ in range(2))
    loader.load_state_dict(fixture["state"])
    again.load_state_dict(loader.state_dict())
    assert numbers_in(loader) == numbers_in(again) == fixture["rest"]


def test_a_state_that_does_not_fit_is_refused():
    loader = Loader(numbers())
    take(loader, 1)
    with pytest.raises(ValueError, match="version"):
        loader.load_state_dict({**loader.state_dict(), "version": 3})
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


def test_a_loader_never_reads_another_spec_of_its_name(server):
    train, validation = (Loader(numbers(name="twice", width=width)) for width in (2, 3))
    assert take(validation, 1)[0]["x"].shape == (4, 3)
    assert take(train, 1)[0]["x"].shape == (4, 2)
    late = Loader(numbers(name="twice", width=2))
    by_name = Loader("twice")
    server.client.put(numbers(name="twice", width=3))
    for loader in (late, by_name):
        with pytest.raises(HeadraceError, match="replaced pipeline 'twice'"):
            take(loader, 1)


def test_new_files_count_once_it_is_closed(data):
    folder = shutil.copytree(data / "numbers", data / "added")
    loader = Loader(numbers("added"))
    assert len(loader) == len(list(loader)) == 13
    for number in range(SAMPLES, SAMPLES + 4):
        np.save(folder / f"{number}.npy", np.array([number], np.int32))
    assert len(loader) == len(list(loader)) == 13
    loader.close()
    assert len(loader) == len(list(loader)) == 14


def test_it_follows_ranks_that_came_after_it(monkeypatch):
    early, whole = Loader(numbers()), Loader(numbers(), num_shards=1)
    take(early, 1)
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert numbers_in(early) == numbers_in(Loader(numbers())) and (early.shard_id, len(early)) == (1, 7)
    assert len(numbers_in(whole)) == SAMPLES


@both_transports
def test_text_comes_as_strings_and_a_class_as_a_number(data, transport):
    with tarfile.open(data / "text.tar", "w") as tar:
        for name, text in enumerate([("café", "7"), ("", "12\n"), ("a dog", "dog"), ("x", "-1")]):
            for extension, content in zip(("txt", "cls"), map(str.encode, text), strict=True):
                member = tarfile.TarInfo(f"{name}.{extension}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    caption, label = fn.readers.webdataset(paths="text.tar", ext=["txt", "cls"])
    [batch] = Loader(Pipeline({"caption": caption, "label": label}, batch_size=4, on_error="skip"), transport=transport)
    assert batch["caption"] == ["café", "", "x"] and batch["label"].tolist() == [7, 12, -1]
    assert [error.key for error in batch.errors] == ["text.tar#2"]
    [batch] = Loader(Pipeline(label.ragged(), batch_size=4), transport=transport, text=False)
    assert [sample.tobytes() for sample in batch["out"]] == [b"7", b"12\n", b"dog", b"-1"]


@both_transports
def test_a_batch_with_nothing_left_does_not_end_the_loop(data, transport):
    names = [f"{'a-long-name-' * 20}{number}.npy" for number in range(256)] + ["numbers/07.npy"]
    pipeline = Pipeline({"x": fn.readers.numpy(files=names)}, batch_size=256, on_error="skip")
    batches = list(Loader(pipeline, transport=transport))
    assert [len(batch.errors) for batch in batches] == [256, 0] and numbers_in(batches[1:]) == [7]


def test_only_its_length_waits_for_the_count_and_shows_progress(monkeypatch, caplog):
    shown = threading.Event()
    index = Client.index
    monkeypatch.setattr(Client, "index", lambda *args, **query: shown.wait() and index(*args, **query))
    monkeypatch.setattr(_counting, "_FIRST_REPORT_SECONDS", 0.01)
    monkeypatch.setattr(_counting, "_REPORT_SECONDS", 0.01)
    loader = Loader(numbers(), shard_id=0, num_shards=2)
    assert loader and next(iter(loader))
    with ThreadPoolExecutor() as pool:
        length = pool.submit(len, loader)
        until(lambda: "files are left" in caplog.text)
        shown.set()
        assert length.result() == 7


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
        (numbers(), {"sockets": 0}, "from 1 to 16"),
        (numbers(), {"transport": "cuda"}, "'shared'"),
        (numbers(), {"server": "127.0.0.1:1"}, "unreachable"),
    ],
)
def test_mistakes_are_refused_at_once(pipeline, options, words):
    with pytest.raises((ValueError, TypeError, HeadraceError), match=words):
        Loader(pipeline, **options)
