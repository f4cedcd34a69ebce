import asyncio
import itertools
import os
import re
import subprocess
import sys

import pytest
from conftest import ROOT, SAMPLES, numbers, numbers_in, png, until

torch = pytest.importorskip("torch", reason="needs PyTorch, as in `npm run test:deep`")

from headrace import Pipeline, cuda, fn  # noqa: E402
from headrace.plugin.pytorch import DALIClassificationIterator, DALIGenericIterator, LastBatchPolicy  # noqa: E402
from headrace.torch import AsyncClient, Client, Loader  # noqa: E402

ALL = list(range(SAMPLES))
on_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
ROUTES = [("cpu", "shared"), ("cpu", "socket")]
ROUTES += [pytest.param("cuda", transport, marks=on_gpu) for transport in ("cuda", "shared", "socket")]


@pytest.mark.parametrize(("device", "transport"), ROUTES)
def test_held_tensors_never_change(server, device, transport):
    with Loader(numbers(width=300_000), device=device, transport=transport, prefetch=2) as loader:
        held = [*loader, *loader]
    server.client.delete(loader.name)
    assert held[0]["x"].device.type == device and sorted(numbers_in(held)) == sorted(ALL * 2)


@pytest.mark.parametrize(("device", "transport"), ROUTES)
def test_ragged_empty_and_odd_outputs(device, transport):
    x = fn.readers.numpy(file_root="growing")
    outputs = {"flag": x[0] > 3, "all": x.ragged(), "half": fn.cast(x[:1], dtype=torch.float16), "none": x[:0]}
    batches = list(Loader(Pipeline(outputs, batch_size=3), device=device, transport=transport))
    assert torch.cat([batch["flag"] for batch in batches]).tolist() == [number > 3 for number in ALL]
    assert torch.cat([batch["half"] for batch in batches]).flatten().tolist() == ALL
    assert [int(sample.sum()) for batch in batches for sample in batch["all"]] == [n * (1 + 4000 * n) for n in ALL]
    assert batches[0]["none"].shape == (3, 0)
    moved = batches[1].to(torch.float64)
    assert (moved["all"][0].dtype, moved.sample_keys[0]) == (torch.float64, "03.npy")


@pytest.mark.parametrize(("device", "transport"), ROUTES)
def test_bfloat16_goes_both_ways_and_rounds_as_pytorch_does(device, transport):
    x = fn.external_source()
    pipeline = Pipeline(fn.cast(fn.cast(x, dtype=torch.float32) * 3, dtype=torch.bfloat16).concat(), batch_size=2)
    values = torch.randn(2, 1000, generator=torch.Generator().manual_seed(1)).to(device)
    with Client(device=device, transport=transport) as client:
        for given in (values, values, values.bfloat16()):
            batch = client.run(pipeline, given)
            assert batch["out"].dtype == torch.bfloat16 and batch["out.counts"].tolist() == [1000, 1000]
            assert torch.equal(batch["out"], (given.float() * 3).bfloat16().flatten())


@pytest.mark.parametrize(("device", "transport"), ROUTES)
def test_calls_take_and_give_tensors(device, transport):
    pipeline = Pipeline(fn.external_source() * 2, batch_size=2)
    sent = [torch.full((2, 50_000 * 2 ** (n // 3)), float(n), device=device, requires_grad=True) for n in range(12)]

    async def asynchronously():
        async with AsyncClient(device=device, transport=transport) as client:
            return await asyncio.gather(*(client.run(pipeline, each) for each in sent))

    with Client(device=device, transport=transport) as client:
        ran = [client.run(pipeline, each) for each in sent]
        assert client.transport == transport
        mapped = list(client.map(pipeline, [list(each) for each in sent], in_flight=3))
    for held in (ran, mapped, asyncio.run(asynchronously())):
        assert all(torch.equal(batch["out"], 2 * each) for batch, each in zip(held, sent, strict=True))


@on_gpu
def test_calls_take_and_give_dlpack_arrays():
    pipeline = Pipeline(fn.external_source() * 2, batch_size=2)
    with cuda.Client() as client:
        held = [client.run(pipeline, torch.ones(2, 1000))["out"]]
        for _ in range(3):
            held.append(client.run(pipeline, held[-1])["out"])
        assert client.transport == "cuda"
    assert [torch.from_dlpack(each).unique().tolist() for each in held] == [[2], [4], [8], [16]]


@on_gpu
def test_a_dropped_tensor_is_not_reused_under_queued_kernels():
    loader, sums, expected = Loader(numbers(width=300_000), prefetch=2), [], []
    for batch in loader:
        torch.cuda._sleep(100_000_000)
        sums.append(batch["x"].sum(1))
        expected += [300_000 * int(key[:2]) for key in batch.sample_keys]
    assert loader.transport == "cuda" and torch.cat(sums).tolist() == expected


@on_gpu
def test_gpu_batches_outlive_deleted_pipelines_and_a_killed_server(start_server):
    server = start_server()
    loader, held = Loader(numbers(width=3_000_000), server=server.url), []
    for batch in loader:
        held.append(batch)
        if len(held) in (2, 4, 9):
            until(lambda: loader.name in [each["name"] for each in server.client.list()["pipelines"]])
            server.client.delete(loader.name)
        if len(held) == 6:
            server.kill()
            server.start()
    assert loader.transport == "cuda" and sorted(numbers_in(held)) == ALL


@on_gpu
def test_a_server_without_the_gpu_gives_shared_memory(start_server):
    loader = Loader(numbers(), server=start_server("--device=cpu").url)
    assert sorted(numbers_in(loader)) == ALL and (loader.transport, loader.device.type) == ("shared", "cuda")


@on_gpu
@pytest.mark.parametrize("transport", ["cuda", "shared", "socket"])
def test_dlpack_arrays_live_as_long_as_their_tensors(transport):
    with cuda.Loader(numbers(width=3_000_000), transport=transport) as loader:
        held = list(loader)
    for batch in held:
        batch["x"] = torch.from_dlpack(batch["x"])
    assert held[0]["x"].is_cuda and sorted(numbers_in(held)) == ALL
    torch.cuda.synchronize()
    free = torch.cuda.mem_get_info()[0]
    held.clear()
    assert torch.cuda.mem_get_info()[0] - free >= 40 * 3_000_000 * 4


@pytest.mark.parametrize(
    ("policy", "sizes", "size"),
    [
        (LastBatchPolicy.FILL, [4] * 7, 28),
        (LastBatchPolicy.DROP, [4] * 6, 25),
        (LastBatchPolicy.PARTIAL, [4] * 6 + [1], 28),
    ],
)
def test_dalis_iterator(policy, sizes, size):
    pipelines = [numbers(shard_id=rank, num_shards=2) for rank in range(2)]
    iterator = DALIGenericIterator(pipelines, ["x", "y"], reader_name="Reader", last_batch_policy=policy)
    assert (len(iterator), iterator.size) == (len(sizes), size)
    for _ in range(2):
        steps = list(iterator)
        assert [[len(batch["y"]) for batch in step] for step in steps] == [[each, each] for each in sizes]
        seen = numbers_in(itertools.chain(*steps))
        assert len(set(seen)) == len(seen) == (48 if policy is LastBatchPolicy.DROP else SAMPLES)
        assert next(iterator, None) is None
        iterator.reset()


@pytest.mark.parametrize(("device", "transport"), ROUTES)
def test_only_dalis_iterator_ignores_the_rank(monkeypatch, device, transport):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    batches = list(Loader(numbers(), device=device, transport=transport))
    assert [len(batch["x"]) for batch in batches] == [4] * 6 + [1] and len(set(numbers_in(batches))) == 25
    assert len(DALIClassificationIterator(numbers(), reader_name="Reader")) == 13


def test_dalis_iterator_goes_on_after_a_break_and_from_a_state():
    first, second = (DALIClassificationIterator(numbers(), reader_name="Reader", auto_reset=True) for _ in range(2))
    assert list(next(first)[0]) == ["data", "label"]
    second.load_state_dict(first.state_dict())
    assert [batch.sample_keys for [batch] in first] == [batch.sample_keys for [batch] in second]
    assert next(first)[0].epoch == 1
    endless = DALIClassificationIterator(numbers())
    assert [next(endless)[0].epoch for _ in range(14)] == [0] * 13 + [1]
    with pytest.raises(ValueError, match="each of 2 outputs"):
        DALIGenericIterator(numbers(), ["x"])


def test_dalis_iterator_resumes_after_its_last_batch_with_the_next_epoch():
    first, second = (DALIClassificationIterator(numbers(), reader_name="Reader") for _ in range(2))
    for _ in range(len(first)):
        next(first)
    second.load_state_dict(first.state_dict())
    assert [batch.epoch for [batch] in second] == [batch.epoch for [batch] in first] == [1] * 13


def test_dalis_iterator_begins_anew_after_its_last_batch():
    first, second = (DALIClassificationIterator(numbers(pad_last_batch=True), reader_name="Reader") for _ in range(2))
    assert first._size == first.size == SAMPLES
    for epoch in range(3):
        assert [batch.epoch for _, [batch] in zip(first, second, strict=False)] == [epoch] * 13
    second.reset()
    assert next(second)[0].epoch == 3


def test_two_ranks_see_each_sample_once_though_their_server_is_killed(start_server, data):
    for number in range(601):
        (data / f"many/{number % 5}").mkdir(parents=True, exist_ok=True)
        (data / f"many/{number % 5}/{number}.png").write_bytes(png(40, 30, number % 256))
    server = start_server()
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    command = [*launch, ROOT / "examples/train_ddp.py", "many", "--batch-size=4"]
    environment = {**os.environ, "HEADRACE_URL": server.url, "GLOO_SOCKET_IFNAME": "lo"}
    lines = []
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as job:
        for line in job.stdout:
            lines.append(line)
            if line.startswith("epoch 0, step 10 "):
                server.kill()
                server.start()
    output = "".join(lines)
    assert job.returncode == 0, output
    # Each rank lost the server before the first epoch had ended.
    assert output[: output.index("epoch 0:")].count("Trying again") == 2, output
    transport = "cuda" if torch.cuda.is_available() else "shared"
    assert re.findall(r"epoch \d: (.*)", output) == [f"601 samples, 601 different, by {transport}"] * 2
