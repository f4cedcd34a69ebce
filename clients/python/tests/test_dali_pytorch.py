"""DALI's plug-in for PyTorch, with Python in the pipeline."""

import ctypes

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import headrace.ops as ops  # noqa: E402
import headrace.types as types  # noqa: E402
from headrace import fn, pipeline_def  # noqa: E402
from headrace.pipeline import Pipeline  # noqa: E402
from headrace.plugin import pytorch  # noqa: E402
from headrace.plugin.pytorch import DALIClassificationIterator, DALIGenericIterator, LastBatchPolicy  # noqa: E402

MULTI_LABELS = np.random.default_rng(1).integers(0, 2, (5, 7)).astype(np.float32)


class Clips(Pipeline):
    def __init__(self, batch_size, num_threads, device_id, filenames, shard_id, num_shards):
        super().__init__(batch_size, num_threads, device_id, seed=12 + shard_id, exec_async=False, exec_pipelined=False)
        self.input = ops.VideoReaderResize(
            device="gpu",
            filenames=filenames,
            labels=list(range(len(filenames))),
            sequence_length=4,
            resize_shorter=24,
            max_size=64,
            shard_id=shard_id,
            num_shards=num_shards,
            random_shuffle=True,
            initial_fill=16,
            stick_to_shard=True,
            pad_last_batch=True,
            skip_vfr_check=True,
            image_type=types.RGB,
            dtype=types.UINT8,
            additional_decode_surfaces=2,
            minibatch_size=8,
            prefetch_queue_depth=4,
        )
        self.to_volume = ops.Reinterpret(device="gpu", layout="DHWC")
        self.to_frames = ops.Reinterpret(device="gpu", layout="FHWC")
        self.rotate = ops.Rotate(device="gpu", axis=(0, 0, 1), keep_size=True, interp_type=types.INTERP_LINEAR)
        self.normalize = ops.CropMirrorNormalize(
            device="gpu", crop=(16, 16), mean=[0] * 3, std=[255] * 3, output_dtype=types.FLOAT, output_layout="FCHW"
        )
        self.angle, self.position = ops.Uniform(range=(-15, 15)), ops.random.Uniform(range=(0, 1))
        self.coin = ops.CoinFlip(probability=0.5)
        self.label = ops.PythonFunction(function=lambda index: MULTI_LABELS[index[0]])

    def define_graph(self):
        clips, indices = self.input(name="Reader")
        clips = self.to_frames(self.rotate(self.to_volume(clips), angle=self.angle()))
        clips = self.normalize(clips, crop_pos_x=self.position(), crop_pos_y=self.position(), mirror=self.coin())
        return clips, self.label(indices.cpu()).gpu()


def test_the_multi_label_video_class(data):
    (data / "clips").mkdir()
    for index in range(5):
        frame = b"FRAME\n" + bytes([16 + 40 * index]) * (48 * 32) + b"\x80" * (48 * 16)
        (data / f"clips/{index}.y4m").write_bytes(b"YUV4MPEG2 W48 H32 F25:1 Ip C420jpeg\n" + frame * 12)
    pipes = [Clips(2, 2, 0, [f"clips/{index}.y4m" for index in range(5)], shard, 2) for shard in range(2)]
    for pipe in pipes:
        pipe.build()
    assert pipes[0].epoch_size("Reader") == 16
    iterator = DALIClassificationIterator(pipes, reader_name="Reader", last_batch_policy=LastBatchPolicy.PARTIAL)
    for _ in range(2):
        seen = []
        for batch in (batch for step in iterator for batch in step):
            assert batch["data"].shape[1:] == (4, 3, 16, 16) and batch["data"].dtype == torch.float32
            files = [round(float(clip.mean()) * 219 / 40) for clip in batch["data"]]
            assert np.array_equal(batch["label"].cpu(), MULTI_LABELS[files])
            seen += batch.sample_keys
        assert len(seen) == len(set(seen)) == 15
        iterator.reset()


@pipeline_def(batch_size=4)
def doubled():
    labels = fn.readers.file(files=["numbers/00.npy"] * 10, name="Reader")[1]
    return fn.cast(labels, dtype=types.INT64, device="gpu"), pytorch.fn.torch_python_function(
        labels, function=torch.neg
    )


def values(iterator, name="data"):
    return [step[0][name].flatten().tolist() for step in iterator]


def test_a_function_after_a_reader_keeps_epochs_and_states():
    first, second = (DALIClassificationIterator(doubled(), reader_name="Reader") for _ in range(2))
    [batch] = next(first)
    assert batch["label"].device.type == "cpu" and batch["data"].is_cuda == torch.cuda.is_available()
    second.load_state_dict(first.state_dict())
    third = DALIClassificationIterator(doubled(checkpoint=first.checkpoints()[0]), reader_name="Reader")
    assert (
        values(first, "label")
        == values(second, "label")
        == values(third, "label")
        == [[-4, -5, -6, -7], [-8] + [-9] * 3]
    )
    assert [next(iter(first))[0].epoch for _ in range(4)] == [1, 1, 1, 2]
    first.sampler.set_epoch(2)
    assert [(batch.epoch, int(batch["data"][0])) for [batch] in first] == [(2, 0), (2, 4), (2, 8)]


@pytest.mark.parametrize(
    ("policy", "epochs"),
    [
        (LastBatchPolicy.FILL, [[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 0, 1]], [[2, 3, 4, 5], [6, 7, 8, 9]]]),
        (LastBatchPolicy.PARTIAL, [[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]], [[2, 3, 4, 5], [6, 7, 8, 9], [0, 1]]]),
        (LastBatchPolicy.DROP, [[[0, 1, 2, 3], [4, 5, 6, 7]], [[2, 3, 4, 5], [6, 7, 8, 9]]]),
    ],
)
def test_size_counts_an_epoch(policy, epochs):
    iterator = DALIClassificationIterator(doubled(), 10, last_batch_policy=policy, auto_reset=True)
    assert len(iterator) == len(epochs[0]) and [values(iterator), values(iterator)] == epochs


def test_a_source_ends_each_epoch_and_may_be_ragged():
    batches = [[np.arange(1, 2), np.arange(1, 3)], [np.arange(1, 4)]]
    rows = fn.external_source(batches, cycle="raise")
    pipe = Pipeline((rows * 2, rows, fn.shapes(rows)), batch_size=2)
    tags = ["sparse_list", "sparse_coo", "dense"]
    iterator = pytorch.DALIRaggedIterator(pipe, ["twice", "rows", "sizes"], output_types=tags)
    for _ in range(2):
        [first], [second] = iterator
        assert [each.tolist() for each in first["twice"]] == [[2], [2, 4]] and second["sizes"].tolist() == [[3]]
        assert first["rows"].to_dense().tolist() == [[1, 0], [1, 2]]
    with pytest.raises(ValueError, match="differ in shape"):
        next(DALIGenericIterator(Pipeline(rows, batch_size=2), ["rows"]))


def test_an_iterator_takes_a_stored_pipeline_and_feed_ndarray_an_output(server):
    pipe = Pipeline(fn.readers.file(files=["numbers/00.npy"] * 3)[1], batch_size=3, name="three")
    pipe.build()
    assert values(DALIGenericIterator("three", ["data"], reader_name="Reader")) == [[0, 1, 2]]
    (output,) = pipe.run()
    into = torch.empty(3, 1, dtype=pytorch.to_torch_type[output.dtype])
    assert pytorch.feed_ndarray(output.as_tensor(), into).tolist() == [[0], [1], [2]]
    for device in ["cpu", "cuda"][: 1 + torch.cuda.is_available()]:
        into = torch.zeros(3, dtype=torch.int32, device=device)
        output.as_tensor().copy_to_external(ctypes.c_void_p(into.data_ptr()))
        assert into.tolist() == [0, 1, 2]
