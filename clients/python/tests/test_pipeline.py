"""DALI's interface, in the forms that its scripts use."""

import gc
import itertools
import json
import os
import pickle
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLES, numbers, until

import headrace
import headrace.ops as ops
from headrace import HeadraceError, Loader, Pipeline, fn, newaxis, pipeline_def, types
from headrace.pipeline.experimental import pipeline_def as experimental_def

IMAGE = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)
PAIRS = [[np.int32([first]), np.int32([first + 1])] for first in (0, 2, 4)]


def flat(output):
    return output.as_cpu().as_array().ravel().tolist()


def epoch_of(pipe):
    batches = []
    with pytest.raises(StopIteration):
        while True:
            batches.append(flat(pipe.run()[0]))
    return batches


def labels(count, **reader):
    return fn.readers.file(files=["numbers/00.npy"] * count, name="Reader", **reader)[1]


def test_a_script_for_a_gpu_runs_anywhere_and_gives_tensor_lists():
    @experimental_def(batch_size=3, num_threads=2, device_id=0, prefetch_queue_depth={"cpu_size": 2, "gpu_size": 3})
    def photos():
        files, classes = fn.file_reader(file_root="train")
        images = fn.decoders.image(files, device="mixed", split_stages=True)
        assert (files.device, (images + 1).device, Pipeline.current().max_batch_size) == ("cpu", "gpu", 3)
        planes = fn.crop_mirror_normalize(images, device="gpu", output_dtype=types.FLOAT16, output_layout=types.NCHW)
        return files, planes, classes.gpu(), images[newaxis("F"), :, 0], 7

    files, planes, classes, named, seven = photos().run()
    assert (planes.shape(), planes.layout(), planes.dtype) == ([(3, 30, 40)] * 3, "CHW", types.FLOAT16)
    assert (planes.as_tensor().shape(), planes.as_tensor().layout()) == ([3, 3, 30, 40], "NCHW")
    assert [each.source_info()[-6:] for each in planes] == ["/0.png", "12.png", "15.png"]
    assert [np.array(each).max() for each in planes] == [0, 12, 15] and np.from_dlpack(planes[1]).min() == 12
    assert (flat(classes), flat(seven), named.layout(), named.at(0).shape) == ([0] * 3, [7] * 3, "FHC", (1, 30, 3))
    assert not files.is_dense_tensor()
    with pytest.raises(RuntimeError, match="make no array"):
        files.as_array()


def test_a_subclass_with_ops_is_fed_by_iter_setup():
    class Mirrored(Pipeline):
        def __init__(self, batches):
            super().__init__(2, 1, 0, seed=12, exec_async=False, exec_pipelined=False)
            self.batches, self.label, self.spec = iter(batches), ops.ExternalSource(), ops.ExternalSource()
            self.steps = ops.Compose([ops.Flip(device="gpu"), ops.Cast(dtype=types.INT16)])

        def define_graph(self):
            self.images, self.labels = self.spec(), self.label()
            return [self.steps(self.images.gpu()), self.labels]

        def iter_setup(self):
            number = next(self.batches)
            self.feed_input(self.images, [IMAGE + number], layout="HWC")
            self.feed_input(self.labels, np.int64([[number]]))

    pipe = Mirrored(range(3))
    pipe.build()
    for number in range(3):
        pipe.schedule_run()
        images, given = pipe.share_outputs()
        assert np.array_equal(images.at(0), IMAGE[:, ::-1] + number) and images.dtype == types.INT16
        assert (flat(given), images.layout()) == ([number], "HWC")
    assert pipe.empty() and epoch_of(pipe) == []


def test_ops_has_dalis_names():
    for each in (ops.readers.TFRecord, ops.COCOReader, ops.BBoxPaste, ops.BbFlip, ops.experimental.decoders.Image):
        assert issubclass(each, ops.Operator)
    assert ops.CoinFlip(probability=0.2)(seed=3).operation.args == {"probability": 0.2, "seed": 3}
    assert not hasattr(ops, "Resiz") and not hasattr(ops.readers, "file")


def test_families_of_operators_are_modules():
    import headrace.fn.experimental.decoders as decoders
    from headrace.fn.transforms import rotation
    from headrace.ops.readers import File

    assert (decoders.image, rotation, File) == (
        fn.experimental.decoders.image,
        fn.transforms.rotation,
        ops.readers.File,
    )


@pytest.mark.parametrize(("layout", "size"), [("HWC", [4, 6]), ("CHW", [6, 3]), ("DHW", [4, 6, 3]), (None, [4, 6])])
def test_resize_saves_the_size_of_its_input(layout, size):
    @pipeline_def(batch_size=1)
    def there_and_back():
        image = fn.external_source(lambda: [IMAGE], layout=layout)
        small, before = fn.resize(image, size=2, save_attrs=True)
        return before, fn.resize(small, size=before).shape(), image.property("layout"), image.source_info()

    before, back, letters, key = (each.at(0) for each in there_and_back().run())
    assert (before.tolist(), before.dtype, back.tolist()) == (size, np.int32, [4, 6, 3])
    assert (bytes(letters).decode(), key.size) == (layout or "", 0)


def test_objects_that_a_coco_file_loses_are_logged(data, caplog):
    objects = [{"id": id, "image_id": 1, "category_id": 1, "bbox": [5, 5, side, 2]} for id, side in ((7, 2), (8, -2))]
    images = [{"id": 1, "file_name": "numbers/00.npy"}]
    (data / "lossy.json").write_text(json.dumps({"images": images, "annotations": objects, "categories": [{"id": 1}]}))
    [boxes] = Pipeline(fn.readers.coco(annotations_file="lossy.json")[1], batch_size=1).run()
    assert flat(boxes) == [5, 5, 2, 2]
    assert "is negative or under 0.1 pixels: id 8." in caplog.text


def test_fed_batches_are_copied_queued_and_repeated():
    pipe = Pipeline(batch_size=2, num_threads=1, device_id=None)
    with pipe:
        x, gain = fn.external_source(name="x", dtype=types.INT32), fn.external_source(name="gain", repeat_last=True)
        pipe.set_outputs(x * gain)
    buffer = np.zeros((2, 1), np.int32)
    for number in (1, 2):
        buffer[:] = number
        pipe.feed_input("x", buffer)
    assert flat(pipe.run(gain=[np.int32(10)])[0]) == [10, 10]
    (second,) = pipe.run()
    assert flat(second) == [20, 20] and flat(pipe.run(x=second, gain=np.int32([1, 2]))[0]) == [20, 40]
    for inputs, words in [
        ({}, r"No batch was fed to \['x'\]"),
        ({"y": buffer}, "cannot be fed"),
        ({"x": np.zeros((3, 1), np.int32)}, "1 to 2 samples"),
        ({"x": np.zeros((2, 1))}, "declared int32"),
    ]:
        with pytest.raises((ValueError, RuntimeError), match=words):
            pipe.run(**inputs)
    assert flat(pipe.run(x=buffer)[0]) == [2, 4]


def test_run_goes_on_into_the_next_epoch_and_from_a_checkpoint():
    make = pipeline_def(lambda **reader: labels(6, **reader), batch_size=4)
    pipe = make()
    assert [flat(pipe.run()[0]) for _ in range(2)] == [[0, 1, 2, 3], [4, 5, 0, 1]]
    resumed = make(checkpoint=pipe.checkpoint())
    assert flat(resumed.run()[0]) == flat(pipe.run()[0]) == [2, 3, 4, 5]
    assert flat(pickle.loads(pickle.dumps(pipe)).run()[0]) == [0, 1, 2, 3]
    assert flat(make(batch_size=8).run()[0]) == [0, 1, 2, 3, 4, 5, 0, 1]

    shard = make(shard_id=3, num_shards=4, pad_last_batch=True)
    assert (shard.epoch_size(), shard.reader_meta("Reader")["epoch_size"]) == ({"Reader": 8}, 6)
    assert flat(shard.run()[0]) == [4, 5, 5, 5]
    with pytest.raises(ValueError, match="no reader named"):
        shard.epoch_size("reader")


def test_batches_that_pad_makes_even_are_not_joined():
    pipe = Pipeline(fn.pad(fn.readers.numpy(file_root="growing", files=["00.npy", "01.npy", "02.npy"])), batch_size=2)
    assert [pipe.run()[0].as_array().shape for _ in range(3)] == [(2, 4001), (2, 8001), (2, 4001)]


def test_build_checks_the_graph_and_the_files(data):
    with pytest.raises(HeadraceError, match="interp_type"):
        Pipeline(fn.resize(fn.external_source(PAIRS), interp_type="blurry"), batch_size=2).build()
    (data / "passing").mkdir()
    np.save(data / "passing/0.npy", [0])
    numbers("passing").build()
    shutil.rmtree(data / "passing")
    with pytest.raises(HeadraceError, match="passing"):
        numbers("passing").build()
    with pytest.raises(TypeError, match="no outputs"):
        Pipeline(1).build()


def test_declared_outputs_are_checked():
    make = pipeline_def(lambda: fn.external_source(lambda: [IMAGE], layout="HWC") + 1, batch_size=1)
    make(output_dtype=[types.INT32], output_ndim=3, output_layout="HWC").run()
    for wrong in ({"output_dtype": types.FLOAT}, {"output_ndim": 2}, {"output_layout": "CHW"}):
        with pytest.raises(RuntimeError, match="Output 0 is declared"):
            make(**wrong).run()
    with pytest.raises(TypeError, match="former name"):
        fn.crop(IMAGE, dtype=types.FLOAT, output_dtype=types.UINT8)


def generate():
    yield from PAIRS


def by_number(number):
    if number == 3:
        raise StopIteration
    return PAIRS[number]


def by_sample(info):
    return by_number(info.iteration)[info.idx_in_batch] * 0 + info.idx_in_epoch + 10 * info.epoch_idx


FIRST, LATER = [[0, 1], [2, 3], [4, 5]], [[10, 11], [12, 13], [14, 15]]


@pytest.mark.parametrize(
    ("options", "second_epoch"),
    [
        ({"source": PAIRS}, []),
        ({"source": generate, "cycle": "raise"}, FIRST),
        ({"source": by_number}, FIRST),
        ({"source": lambda info: np.array(by_number(info.iteration)) + 10 * info.epoch_idx, "batch_info": True}, LATER),
        ({"source": by_sample, "batch": False}, LATER),
        ({"source": by_sample, "batch": False, "parallel": True, "prefetch_queue_depth": 2}, LATER),
    ],
)
def test_each_kind_of_source_has_its_epochs(options, second_epoch):
    pipe = Pipeline(fn.copy(fn.external_source(**options)), batch_size=2, py_num_workers=2)
    assert (epoch_of(pipe), epoch_of(pipe)) == (FIRST, [])
    pipe.reset()
    assert epoch_of(pipe) == second_epoch


def test_a_parallel_source_runs_in_other_processes():
    ids = ops.ExternalSource(lambda info: np.int64(os.getpid()), parallel=True)()
    assert os.getpid() not in flat(Pipeline(ids, batch_size=2).run()[0])


def test_a_source_with_several_outputs_may_reuse_its_buffer():
    buffer = np.zeros(1, np.int32)

    def source():
        buffer[:] += 1
        return buffer, buffer * 2

    one, two = fn.external_source(source, 2, batch=False, dtype=[types.INT32])
    assert [flat(each) for each in Pipeline((one, one + two), batch_size=2).run()] == [[1, 2], [3, 6]]


def test_a_seed_repeats_a_pipeline_and_a_checkpoint_goes_on():
    make = pipeline_def(lambda: fn.external_source(by_number) + fn.random.uniform(), batch_size=2, seed=5)
    pipe, whole = make(), epoch_of(make())
    assert flat(pipe.run()[0]) == whole[0] and len({round(each[0] % 1, 5) for each in whole}) == 3
    assert epoch_of(make(checkpoint=pipe.checkpoint())) == whole[1:] != epoch_of(make(seed=6))[1:]


def test_a_checkpoint_of_version_1_opens():
    saved = (Path(__file__).parent / "pipeline-checkpoint-version-1.json").read_bytes()
    added = labels(5) + fn.external_source(lambda info: np.int32(100 * info.idx_in_epoch), batch=False)
    assert flat(Pipeline(added, batch_size=2, checkpoint=saved).run()[0]) == [601, 702]
    newer = json.loads(saved)
    newer["python"]["version"] += 1
    with pytest.raises(ValueError, match="newer client"):
        Pipeline(added, batch_size=2, checkpoint=json.dumps(newer).encode()).run()
    with pytest.raises(ValueError, match="DALI's own cannot be read"):
        Pipeline(added, batch_size=2, checkpoint=b"\x0a\xff").run()


def test_python_runs_at_both_ends():
    seen = []

    @pipeline_def(batch_size=2)
    def both():
        x = fn.python_function(fn.external_source(PAIRS, cycle=True), 10, function=np.add)
        ones = fn.python_function(function=lambda: np.int32(1))
        fn.python_function(x, function=lambda sample: seen.append(int(sample[0])), num_outputs=0)
        low, high = fn.python_function(x + ones, x, function=lambda a, b: (a - b, a), num_outputs=2)
        return low, fn.python_function(high, function=lambda batch: batch[::-1], batch_processing=True)

    pipe = both()
    assert [[flat(each) for each in pipe.run()] for _ in range(4)][2:] == [[[1, 1], [16, 15]], [[1, 1], [12, 11]]]
    assert seen[:8] == [10, 11, 12, 13, 14, 15, 10, 11]
    with pytest.raises(TypeError, match="holds no code"):
        headrace.Client().put(pipe)


def test_python_in_the_middle_is_refused():
    with pytest.raises(TypeError, match=r"'square' is in the middle.* math\.add reads"):
        Pipeline(fn.python_function(labels(2), function=np.square) + 1, batch_size=1)


def test_a_function_runs_while_the_caller_does_not_wait_and_its_error_keeps_its_place():
    threads = []

    def halve(label):
        threads.append(threading.current_thread())
        return np.int32(6 // (int(label[0]) - 2))

    pipe = Pipeline(fn.python_function(labels(4), function=halve), batch_size=1, prefetch_queue_depth=3)
    assert flat(pipe.run()[0]) == [-3]
    until(lambda: len(threads) == 3)
    assert threading.current_thread() not in threads and flat(pipe.run()[0]) == [-6]
    with pytest.raises(ZeroDivisionError):
        pipe.run()
    assert flat(pipe.run()[0]) == [6]


def test_a_source_feeds_operators_beside_a_reader():
    counter, read = itertools.count(100, 100), labels(3)
    added = read + fn.external_source(lambda: np.int32(next(counter)), batch=False)
    pipe = Pipeline((added, read), batch_size=2)
    assert [[flat(each) for each in pipe.run()] for _ in range(2)] == [[[100, 201], [0, 1]], [[302, 400], [2, 0]]]


def test_a_skipped_sample_leaves_every_output(data):
    good = (data / "train/1/1.png").read_bytes()
    files, names = fn.external_source([([b"junk", good], np.int32([7, 8]))], 2)
    images, kept = Pipeline((fn.decoders.image(files), names), batch_size=2, on_error="skip").run()
    assert (len(images), flat(kept)) == (1, [8])


def test_a_dropped_pipeline_closes_its_stream(server):
    pipe = Pipeline(labels(2).ragged(), batch_size=1, name="dropped")
    pipe.run()
    assert server.client.stats("dropped")["streams"] == 1
    # Storing it met a 404, whose traceback holds the callers until the collector runs.
    gc.collect()
    gc.disable()
    try:
        del pipe
        until(lambda: server.client.stats("dropped")["streams"] == 0)
    finally:
        gc.enable()


def test_a_list_of_files_may_be_longer_than_a_spec(server):
    count = 9000
    names = [f"{'./' * 60}numbers/{index % SAMPLES:02}.npy" for index in range(count)]
    pipe = Pipeline(fn.readers.file(files=names, labels=np.arange(count)[::-1], name="Reader"), batch_size=2)
    assert pipe.epoch_size("Reader") == count and flat(pipe.run()[1]) == [count - 1, count - 2]
    assert len(str(pipe.spec)) < 1000
    node = {"id": "x", "op": "readers.numpy", "args": {"files": names}}
    with Loader({"batch_size": 2, "nodes": [node], "outputs": [{"name": "x", "from": "x"}]}) as loader:
        assert next(iter(loader))["x"].tolist() == [[0], [1]]
