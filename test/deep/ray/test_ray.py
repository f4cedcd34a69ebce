import io
import os
import shutil
import signal
import tarfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pytest
import ray
from conftest import PHOTOS, has_ended, png, until
from ray.data import ActorPoolStrategy
from ray.data.block import BlockAccessor

import headrace
from headrace import HeadraceError, fn, pipeline_def, types
from headrace.ray import Preprocess, ReaderDatasource
from headrace.ray._worker import columns_of, key_column_of

EVERY = list(range(PHOTOS))


def outputs_of(files):
    images = fn.decoders.image(files)
    small = fn.resize(images, size=[4, 4])
    return {"small": small, "whole": images.ragged(), "dice": fn.random.uniform(range=[0, 1])}


@pipeline_def(batch_size=4)
def thumbnails():
    return outputs_of(fn.external_source(name="images"))


@pipeline_def(batch_size=4)
def folders(root):
    files, labels = fn.readers.file(file_root=root, random_shuffle=True)
    return {**outputs_of(files), "label": labels}


def numbers_in(rows, name="path"):
    """Every output must be that of the file that its row names."""
    numbers = [int(Path(row[name]).stem) for row in rows]
    for number, row in zip(numbers, rows, strict=True):
        assert row["small"].shape == (4, 4, 3) and row["whole"].shape == (6 + number % 3, 8, 3)
        assert (row["small"] == number).all() and (row["whole"] == number).all()
    return sorted(numbers)


def dice_of(rows, name="path"):
    return {row[name]: float(row["dice"]) for row in rows}


def rows_of(tables):
    return [row for table in tables for row in BlockAccessor.for_block(table).iter_rows(public_row_format=True)]


def is_first(marker):
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


@pytest.fixture
def files(photos):
    return ray.data.read_binary_files(str(photos), include_paths=True, override_num_blocks=8)


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a task has handed blocks over by the time it is killed."""
    monkeypatch.setattr(ray.data.DataContext.get_current(), "target_max_block_size", 512)


def test_tasks_share_one_server_on_each_node(cluster, files):
    def slowly(batch):
        time.sleep(0.3)
        return {**batch, "node": [Path(os.environ["TMPDIR"]).name] * len(batch["path"])}

    rows = files.map_batches(Preprocess(thumbnails())).map_batches(slowly).take_all()
    assert numbers_in(rows) == EVERY
    assert set(rows[0]) == {"path", "small", "whole", "dice", "node"}
    assert {row["node"] for row in rows} == {"first", "second"}
    assert sorted(each.node for each in cluster.servers()) == ["first", "second"]


def test_a_killed_task_gives_every_sample_once_and_the_same_random_results(files, small_blocks, tmp_path):
    def record_or_die(batch):
        with (tmp_path / "seen").open("a") as seen:
            seen.writelines(f"{path} {float(dice)}\n" for path, dice in zip(batch["path"], batch["dice"], strict=True))
        if (tmp_path / "seen").read_text().count("\n") > PHOTOS // 2 and is_first(tmp_path / "killed"):
            os.kill(os.getpid(), signal.SIGKILL)
        return batch

    rows = files.map_batches(Preprocess(thumbnails())).map_batches(record_or_die).take_all()
    assert numbers_in(rows) == EVERY
    seen = (tmp_path / "seen").read_text().splitlines()
    assert len(seen) > PHOTOS, "some rows were made twice"
    assert set(seen) == {f"{path} {dice}" for path, dice in dice_of(rows).items()}
    assert len(set(dice_of(rows).values())) == PHOTOS


def test_killed_actors_and_servers_lose_no_sample(cluster, files, small_blocks, tmp_path):
    servers = cluster.servers

    class Unlucky(Preprocess):
        def __call__(self, batch):
            for index, table in enumerate(super().__call__(batch)):
                yield table
                if index == 1 and is_first(tmp_path / "actor"):
                    os.kill(os.getpid(), signal.SIGKILL)
                if index == 1 and is_first(tmp_path / "server"):
                    own = [each for each in servers() if os.environ["TMPDIR"].endswith(each.node)]
                    os.kill(own[-1].pid, signal.SIGKILL)

    before = len(servers())
    options = {"fn_constructor_args": [thumbnails()], "compute": ActorPoolStrategy(size=2), "batch_size": 12}
    assert numbers_in(files.map_batches(Unlucky, **options).take_all()) == EVERY
    assert (tmp_path / "actor").exists() and (tmp_path / "server").exists() and len(servers()) > before


def test_each_gpu_has_a_server_which_outlasts_the_worker_that_started_it(cluster):
    @ray.remote(num_gpus=0.5, num_cpus=0)
    class Worker:
        def run(self):
            assert list(Preprocess(thumbnails())({"bytes": [png(1)]}))
            return os.environ["CUDA_VISIBLE_DEVICES"], os.getpid()

    def on_gpus(servers):
        return {each.gpus: each.pid for each in servers if each.gpus != "none"}

    workers = [Worker.remote() for _ in range(4)]
    places = [ray.get(worker.run.remote()) for worker in workers]
    assert sorted(gpu for gpu, _ in places) == ["0", "0", "1", "1"]
    assert sorted(each.gpus for each in cluster.servers() if each.gpus != "none") == ["0", "1"]
    started = on_gpus(cluster.servers())

    workers[0].__ray_terminate__.remote()
    until(lambda: has_ended(places[0][1]))
    ray.get([worker.run.remote() for worker in workers[1:]])
    assert on_gpus(cluster.running()) == started
    for worker in workers[1:]:
        ray.kill(worker)
    until(lambda: not on_gpus(cluster.running()))


def test_each_pass_draws_afresh_unless_there_is_a_seed(photos):
    paths = ray.data.from_arrow(pa.table({"path": [str(photos / "0/0.png"), str(photos / "1/1.png")]}))
    for seed in (None, 7):
        made = paths.map_batches(Preprocess(thumbnails(), "path", seed=seed))
        first, second = (dice_of(made.iter_rows()) for _ in range(2))
        assert (first == second) == (seed is not None)


def test_a_rows_random_results_do_not_depend_on_its_batch():
    def dice(numbers):
        batch = {"bytes": [png(number) for number in numbers]}
        return [float(row["dice"]) for row in rows_of(Preprocess(thumbnails(), seed=1)(batch))]

    assert dice(range(6)) == dice(range(5, -1, -1))[::-1] == [dice([number])[0] for number in range(6)]
    assert len(set(dice([1] * 6))) == 6


def test_an_encoders_output_is_a_column_of_files():
    files = fn.encoders.png(fn.decoders.image(fn.external_source()))
    [table] = Preprocess(headrace.Pipeline({"bytes": files.ragged()}, batch_size=2))({"bytes": [png(3), png(4)]})
    assert table.schema.types == [pa.binary()]
    assert [row["small"].max() for row in rows_of(Preprocess(thumbnails())(table))] == [3, 4]


def test_ragged_outputs_go_to_parquet_and_back(files, tmp_path):
    files.map_batches(Preprocess(thumbnails()), batch_size=1).write_parquet(str(tmp_path))
    assert numbers_in(ray.data.read_parquet(str(tmp_path)).take_all()) == EVERY


def test_a_bad_row_fails_the_job_by_its_path():
    rows = ray.data.from_items([{"path": "a.png", "bytes": png(1)}, {"path": "b.png", "bytes": b"text"}])
    with pytest.raises(Exception, match=r"'b\.png' is bad"):
        rows.map_batches(Preprocess(thumbnails())).take_all()


def test_a_reader_gives_every_sample_once_though_a_task_is_killed(photos, small_blocks, tmp_path):
    def die_once(batch):
        with (tmp_path / f"calls-{os.getpid()}").open("a") as calls:
            calls.write(".")
            if calls.tell() == 4 and is_first(tmp_path / "killed"):
                os.kill(os.getpid(), signal.SIGKILL)
        return batch

    source = ReaderDatasource(folders(photos))
    rows = ray.data.read_datasource(source, override_num_blocks=4).map_batches(die_once).take_all()
    assert numbers_in(rows, "key") == EVERY and (tmp_path / "killed").exists()
    assert all(row["label"].item() == int(Path(row["key"]).parent.name) for row in rows)
    assert dice_of(ray.data.read_datasource(source).take_all(), "key") == dice_of(rows, "key")
    later = ray.data.read_datasource(ReaderDatasource(folders(photos), epoch=1), override_num_blocks=3).take_all()
    assert numbers_in(later, "key") == EVERY and dice_of(later, "key") != dice_of(rows, "key")


def read_here(source, tasks):
    return rows_of(table for task in source.get_read_tasks(tasks) for table in task())


def test_a_reader_of_shard_files_gives_text_and_reports_bad_samples(tmp_path):
    with tarfile.open(tmp_path / "shard.tar", "w") as tar:
        for number in range(5):
            for extension, content in {
                "png": png(number) if number != 3 else b"bad",
                "txt": b"n" * (1 + number),
            }.items():
                member = tarfile.TarInfo(f"{number}.{extension}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    files, text = fn.readers.webdataset(paths=[str(tmp_path / "shard.tar")], ext=["png", "txt"])
    pipeline = headrace.Pipeline({**outputs_of(files), "text": text}, batch_size=2, on_error="skip")
    skipped = []
    rows = read_here(ReaderDatasource(pipeline, on_skip=lambda row, error: skipped.append(row["key"][-2:])), 8)
    found = [(row["key"][-2:], row["text"], row["small"].max()) for row in rows]
    assert found == [(f"#{number}", "n" * (1 + number), number) for number in (0, 1, 2, 4)]
    assert skipped == ["#3"]


def test_keys_that_are_not_utf8_are_escaped():
    keys = [os.fsdecode(b"caf\xe9.png"), "caf\\xe9.png", "café.png"]
    assert key_column_of(keys).to_pylist() == ["caf\\xe9.png", "caf\\x5cxe9.png", "café.png"]


@pytest.mark.parametrize("source", ["file", "file:0"])
def test_an_encoder_gives_bytes(source):
    view = {"nodes": [{"id": "file", "op": "encoders.png"}], "outputs": [{"name": "png", "from": source}]}
    assert columns_of({"png": [np.frombuffer(png(1), np.uint8)]}, view)["png"].to_pylist() == [png(1)]


def test_a_reader_refuses_a_node_with_other_files(photos, tmp_path):
    root = shutil.copytree(photos, tmp_path / "photos")
    source = ReaderDatasource(folders(root))
    (root / "0/0.png").unlink()
    with pytest.raises(HeadraceError, match="lists other files"):
        read_here(source, 2)


def test_a_stored_reader_keeps_its_revision(photos):
    client = headrace.Client()
    client.put(folders(photos, name="stored"))
    source = ReaderDatasource("stored", url=str(client._http.base_url), token=client._servers.current._found.token)
    client.put({**folders(photos, name="stored").spec, "batch_size": 2, "outputs": [{"name": "x", "from": "resize"}]})
    assert numbers_in(read_here(source, 2), "key") == EVERY


@pytest.mark.parametrize("in_actors", [False, True])
def test_a_pass_keeps_to_one_revision_of_a_stored_pipeline(in_actors):
    def times(factor):
        return headrace.Pipeline(fn.external_source(name="id") * factor, batch_size=4, name="moving").spec

    client, tripling = headrace.Client(), times(3)
    client.put(times(2))
    server = {"url": str(client._http.base_url), "token": client._servers.current._found.token}

    class Replacing(Preprocess):
        """For each batch it builds another, as a worker that joins late would."""

        def __call__(self, batch):
            yield from Preprocess("moving", keep_inputs=True, **server)(batch)
            headrace.Client(**server).put(tripling)

    numbers = ray.data.range(16, override_num_blocks=4)
    if in_actors:
        mapped = numbers.map_batches(Replacing, fn_constructor_args=["moving"], compute=ActorPoolStrategy(size=1))
    else:
        mapped = numbers.map_batches(Replacing("moving"))
    for factor in (2, 3):
        assert sorted((row["id"], row["out"]) for row in mapped.take_all()) == [(n, factor * n) for n in range(16)]


def test_a_pipeline_of_the_wrong_kind_is_refused(photos):
    with pytest.raises(ValueError, match="has no reader"):
        ReaderDatasource(thumbnails())
    with pytest.raises(ValueError, match="another `key_column`"):
        ReaderDatasource(folders(photos), key_column="label")
    with pytest.raises(ValueError, match="no `shard_id`"):
        ReaderDatasource(headrace.Pipeline(fn.readers.file(file_root=photos, num_shards=2), batch_size=1))
    with pytest.raises(ValueError, match="has a reader"):
        list(Preprocess(folders(photos))({"bytes": [png(1)]}))
    with pytest.raises(ValueError, match=r"no column 'images'.*\['jpg'\]"):
        list(Preprocess(thumbnails())({"jpg": [png(1)]}))
    with pytest.raises(ValueError, match="no input 'image'"):
        list(Preprocess(thumbnails(), {"image": "jpg"})({"jpg": [png(1)]}))


@pytest.mark.parametrize("batch_format", ["numpy", "pandas", "pyarrow"])
def test_bad_rows_are_left_out_with_their_other_columns(photos, batch_format):
    good = [str(photos / f"{number % 2}/{number}.png") for number in range(3)]
    bad = [None, str(photos / "0/gone.png"), __file__, "", str(photos)]
    paths = [good[0], *bad[:3], *[bad[1]] * 4, *[__file__] * 4, bad[3], good[1], bad[4], good[2]]
    table = pa.table({"id": range(len(paths)), "path": paths, "tags": [["a"] * n for n in range(len(paths))]})
    skipped = {}
    preprocess = Preprocess(
        thumbnails(on_error="skip"), "path", on_skip=lambda row, error: skipped.update({row["id"]: error.code})
    )
    rows = rows_of(preprocess(BlockAccessor.for_block(table).to_batch_format(batch_format)))
    assert numbers_in(rows) == [0, 1, 2]
    assert [(row["id"], len(row["tags"])) for row in rows] == [(0, 0), (13, 13), (15, 15)]
    assert sorted(skipped) == [*range(1, 13), 14]
    assert (skipped[1], skipped[2]) == ("invalid_sample", "file_not_found")


def test_files_that_a_node_lacks_are_not_skipped(tmp_path):
    with pytest.raises(HeadraceError, match="Every node needs the files"):
        list(Preprocess(thumbnails(on_error="skip"), "path")({"path": [str(tmp_path / "1.png")]}))


def test_urls_and_hugging_face_columns(photos):
    urls = ["s3://data/photos/100% café #7.png", "s3://data/photos/gone.png", f"file://{photos}/0/2.png"]
    rows = rows_of(Preprocess(thumbnails(on_error="skip"), "url")({"url": urls}))
    assert [(row["url"], row["small"].max()) for row in rows] == [(urls[0], 7), (urls[2], 2)]
    with pytest.raises(ValueError, match="PyArrow cannot read"):
        list(Preprocess(thumbnails(), "url")({"url": ["unknown://127.0.0.1/a.png"]}))
    table = pa.table({"images": [{"bytes": png(4), "path": "4.png"}, {"bytes": None, "path": str(photos / "1/5.png")}]})
    assert [row["small"].max() for row in rows_of(Preprocess(thumbnails())(table))] == [4, 5]


def test_arrays_several_inputs_parameters_and_every_form_of_output():
    a, b = fn.external_source(name="a"), fn.external_source(name="b")
    total = a * headrace.parameter("gain", 1) + b
    half = fn.cast(total, dtype=types.FLOAT16)
    outputs = {"b": b, "joined": total.concat(), "half": half.ragged(), "is_large": (total > 3).ragged()}
    pipeline = headrace.Pipeline(outputs, batch_size=2)
    batch = {"x": [np.arange(n, dtype=np.int32) for n in (1, 3, 3)], "b": np.array([1, 2, 3], np.int32)}
    tables = list(Preprocess(pipeline, {"a": "x"}, keep_inputs=True, parameters={"gain": 2})(batch))
    assert tables[0].schema == tables[1].schema and tables[0].column_names == ["x", *outputs]
    rows = rows_of(tables)
    for name in ("joined", "half"):
        assert [row[name].tolist() for row in rows] == [[1], [2, 4, 6], [3, 5, 7]]
    assert [(row["b"], row["is_large"].sum()) for row in rows] == [(1, 0), (2, 2), (3, 2)]


def test_large_rows_go_in_several_requests():
    sizes = headrace.Pipeline(fn.shapes(fn.external_source()), batch_size=8, on_error="skip")
    skipped = []
    preprocess = Preprocess(sizes, on_skip=lambda row, error: skipped.append((error.index, error.code)))
    tables = list(preprocess({"bytes": [bytes(40 * 2**20), bytes(40 * 2**20), bytes(257 * 2**20), b"1"]}))
    assert [row["out"].item() for row in rows_of(tables)] == [40 * 2**20, 40 * 2**20, 1] and len(tables) == 3
    assert skipped == [(2, "too_large")]


def test_the_cluster_listens_on_loopback_alone():
    sockets = [each for process in psutil.Process().children(recursive=True) for each in listening(process)]
    assert sockets and {each.laddr.ip.removeprefix("::ffff:") for each in sockets} <= {"127.0.0.1", "::1"}


def listening(process):
    try:
        return [each for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
    except psutil.NoSuchProcess:
        return []


def test_the_servers_end_with_the_job(cluster):
    """It must come last. The nodes go on."""
    ray.data.from_items([{"bytes": png(1)}]).map_batches(Preprocess(thumbnails())).take_all()
    assert [each for each in cluster.running() if each.node in ("first", "second")]
    ray.shutdown()
    until(lambda: not [each for each in cluster.running() if each.node in ("first", "second")])
