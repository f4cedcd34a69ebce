import functools
import inspect
import json
import zlib

import numpy as np
import pytest
from conftest import png

import headrace
from headrace import Pipeline, fn, math, pipeline_def, tfrecord, types

X = np.arange(24, dtype=np.int32).reshape(1, 2, 3, 4)


def run(server, function, samples=X):
    return server.client.run(Pipeline(function(fn.external_source()), batch_size=2), samples)["out"]


def test_every_operator_of_the_server_has_a_function_with_its_arguments(server):
    for operator in server.client.operators()["operators"]:
        words = operator["name"].split(".")
        function = functools.reduce(getattr, words, headrace if words[0] == "math" else fn)
        assert {each["name"] for each in operator["args"]} <= set(inspect.signature(function).parameters)


def test_dalis_own_style_gives_the_classify_example(server):
    @pipeline_def(num_threads=2, exec_dynamic=True)
    def classify(size):
        images = fn.decoders.image(fn.external_source(name="images"), output_type=types.RGB, hw_decoder_load=0.7)
        images = fn.resize(images.gpu(), resize_shorter=256, interp_type=types.DALIInterpType.INTERP_LINEAR)
        mean, std = np.array([123.675, 116.28, 103.53]), (58.395, 57.12, 57.375)
        return fn.crop_mirror_normalize(images, crop=(size, size), mean=mean, std=std, dtype=types.FLOAT16)

    pipeline = classify(224, batch_size=2, device_id=0)
    pipeline.build()
    photo = png(300, 200, 90)
    ours, example = server.client.run(pipeline, photo)["out"], server.client.run("classify", photo)["out"]
    assert ours.shape == (1, 3, 224, 224) and ours.dtype == np.float16 and np.array_equal(ours, example)
    ids = [node["id"] for node in pipeline.spec["nodes"]]
    assert ids == ["images", "decoders_image", "resize", "crop_mirror_normalize"]


@pytest.mark.parametrize(("device", "options"), [(None, {}), ("mixed", {"device_id": 0})])
def test_photos_are_upright_whatever_the_device(server, device, options):
    @pipeline_def(batch_size=1, **options)
    def decoded():
        files = fn.external_source(name="files")
        return {"image": fn.decoders.image(files, device=device), "shape": fn.peek_image_shape(files)}

    exif = b"eXIf" + bytes.fromhex("4d4d002a00000008 0001 0112 0003 00000001 00060000")
    plain = png(4, 2, 90)
    photo = plain[:33] + (len(exif) - 4).to_bytes(4, "big") + exif + zlib.crc32(exif).to_bytes(4, "big") + plain[33:]
    batch = server.client.run(decoded(), photo)
    assert list(batch["image"].shape[1:]) == batch["shape"][0].tolist() == [4, 2, 3]


def test_a_coco_reader_is_told_what_its_decoder_does():
    files = fn.readers.coco(annotations_file="all.json")[0]
    nodes = headrace.Pipeline(fn.decoders.image(files, adjust_orientation=False), batch_size=1).spec["nodes"]
    assert [node["args"]["adjust_orientation"] for node in nodes] == [False, False]


@pytest.mark.parametrize(
    "expression",
    [
        lambda x: (2 + x) * 3 - x // 2 + 7 % (x + 1) + x**2,
        lambda x: 10 - (x & 5 | 2 ^ x) + abs(-x),
        lambda x: np.arange(4) * x,
        lambda x: (x > 3) & (x != 7) | (x <= 1),
    ],
)
def test_arithmetic_is_numpys(server, expression):
    assert np.array_equal(run(server, expression), expression(X))


def test_a_whole_float_stays_a_float(server):
    assert run(server, lambda x: x * 2.0).dtype == np.float32
    assert run(server, lambda x: fn.cast(x, dtype=np.uint8) + types.Constant(1, types.UINT8)).dtype == np.uint8
    assert np.array_equal(run(server, lambda x: math.clamp(x, 2, 5)), X.clip(2, 5))


@pytest.mark.parametrize("key", [np.s_[1], np.s_[:, 1:, ::-2], np.s_[:], np.s_[None], np.s_[0, None, :2, None]])
def test_indexing_is_numpys(server, key):
    assert np.array_equal(run(server, lambda x: x[key])[0], X[0][key])


def test_nodes_and_constants_as_arguments(server):
    image = X.astype(np.uint8)
    flipped = run(server, lambda x: fn.flip(fn.reshape(x, layout="HWC"), horizontal=x[0, 0, 1] + 0), image)
    assert np.array_equal(flipped, image[:, :, ::-1])
    assert np.array_equal(run(server, lambda x: x[types.Constant(1)]), X[:, 1])
    assert np.array_equal(run(server, lambda x: fn.stack(x, x, x)), np.stack([X] * 3, 1))
    assert np.array_equal(run(server, lambda x: types.Constant(5, shape=[2]) + x[0, 0, 0]), [[5, 5]])


def test_outputs_come_in_dalis_form():
    assert len(fn.readers.file(file_root="a")) == 2
    assert isinstance(fn.readers.video(filenames=["a"], sequence_length=2), headrace.Node)
    assert len(fn.readers.video(file_root="a", sequence_length=2, enable_timestamps=True)) == 3
    assert len(fn.readers.webdataset(paths="a", ext=["jpg", "cls"])) == 2
    assert isinstance(fn.readers.parquet(paths="a", columns="text"), headrace.Node)
    features = {"a": tfrecord.FixedLenFeature((), tfrecord.string, ""), "b": tfrecord.VarLenFeature(tfrecord.int64, 0)}
    record = fn.readers.tfrecord(path="a", features=features)
    spec = Pipeline((record["b"].ragged(), record["a"]), batch_size=1).spec
    assert [(each["from"], "ragged" in each) for each in spec["outputs"]] == [
        ("readers_tfrecord:1", True),
        ("readers_tfrecord", False),
    ]
    listed = [{"name": name, **fields} for name, fields in features.items()]
    assert spec["nodes"][0]["args"]["features"] == listed
    assert fn.readers.tfrecord(path="a", features=listed)["b"].index == 1


def test_a_functions_own_parameters_reach_it():
    @pipeline_def
    def sized(batch_size, device):
        return types.Constant([batch_size, len(device)])

    spec = sized(batch_size=3, device="mixed").spec
    assert (spec["batch_size"], spec["nodes"][0]["args"]["idata"], "device" in spec) == (3, [3, 5], False)


def test_numbers_that_json_lacks():
    x = fn.external_source()
    assert '"batch_size": 2, "seed": 3' in json.dumps(Pipeline(x, batch_size=np.int32(2), seed=np.int64(3)).spec)
    for node in (x + np.inf, fn.pad(x, fill_value=np.float32("nan")), fn.normalize(x, mean=np.array([-np.inf]))):
        with pytest.raises(ValueError, match="Use a finite number"):
            Pipeline(node, batch_size=1)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda x: fn.resize(x, resize_shortr=3), "resize_shortr"),
        (lambda x: x if x > 1 else -x, "no value until"),
        (lambda x: [*x], "cannot be unpacked"),
        (lambda x: x[..., 0], "in place of"),
        (lambda x: x + "a", "not 'a'"),
        (lambda x: fn.resize(x, size=[x, x]), "fn.stack"),
        (lambda x: fn.external_source(source=3), "an iterable"),
        (lambda x: (x, None), "Return a node"),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises(TypeError, match=words):
        Pipeline(mistake(fn.external_source()), batch_size=1)


def test_an_operator_given_a_list_of_inputs_draws_once_for_all(server):
    image = fn.reshape(fn.external_source(), shape=[32, 32, 1], layout="HWC")
    both = fn.random_resized_crop([image, image + 1], size=[4, 4], interp_type="nearest", name="cut")
    samples = np.arange(8 * 1024, dtype=np.int32).reshape(8, 1024) % 1024
    out = server.client.run(Pipeline({"image": both[0], "mask": both[1]}, batch_size=8), samples)
    assert np.array_equal(out["image"] + 1, out["mask"]) and len(np.unique(out["image"][:, 0, 0])) > 1


def test_lists_of_inputs_go_in_step_as_in_dali():
    x, y = fn.external_source(name="x"), fn.external_source(name="y")
    a, b = fn.cat([x, y], x, (y, x))
    nodes = Pipeline({"a": a, "b": b}, batch_size=1).spec["nodes"]
    assert [node["inputs"] for node in nodes[2:]] == [["x", "x", "y"], ["y", "x", "x"]]
    assert fn.flip([x]).operation.inputs == [x]
    with pytest.raises(ValueError, match="one length"):
        fn.cat([x, y], [x])
