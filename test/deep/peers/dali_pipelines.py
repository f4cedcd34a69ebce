"""Whole pipelines, written and serialized in DALI, against its results.

`--rounds 1 --fixtures test/fixtures/imports` rewrites what test/importers/ replays.
"""

import io
import sys
import warnings
import wave
from pathlib import Path

import numpy as np
from harness import Case, main, photos
from nvidia.dali import Pipeline, fn, math, newaxis, ops, tfrecord, types
from nvidia.dali._utils import dali_trace
from PIL import Image

IMAGENET = {"mean": [0.485 * 255, 0.456 * 255, 0.406 * 255], "std": [0.229 * 255, 0.224 * 255, 0.225 * 255]}
IMAGENET_LEVEL = 1.001 / min(IMAGENET["std"])
ORIENTATION = 0x0112


def built(graph, *arguments):
    with Pipeline(4, 2, None, seed=7, prefetch_queue_depth=1) as pipeline:
        pipeline.set_outputs(*graph(*arguments))
    return pipeline


def imported(graph, samples, tolerance, query=""):
    """Sends the pipeline as written for a GPU, and compares with DALI's CPU operators."""

    def on(device):
        return built(lambda: graph(fn.external_source(name="DALI_INPUT_0"), device))

    fed = {"DALI_INPUT_0": samples}
    wanted = [[np.array(sample) for sample in batch] for batch in on("cpu").run(**fed)]
    headers = {"Content-Type": "application/x-dali"}
    return Case(on("mixed").serialize(), fed, wanted, tolerance, headers=headers, query=query)


def resnet50(rng):
    def graph(files, device):
        images = fn.decoders.image(files, device=device, output_type=types.RGB, hw_decoder_load=0.7)
        images = fn.resize(images, resize_shorter=256, interp_type=types.INTERP_TRIANGULAR)
        return [fn.crop_mirror_normalize(images, dtype=types.FLOAT, output_layout="CHW", crop=(224, 224), **IMAGENET)]

    return imported(graph, photos(rng), IMAGENET_LEVEL)


def efficientnet(rng):
    """TensorFlow's recipe: a central square, whose side follows from the file's header."""

    def graph(files, device):
        shape = fn.peek_image_shape(files)
        side = fn.cast(math.floor(math.min(shape[0], shape[1]) * (224 / 256)), dtype=types.FLOAT)
        images = fn.crop(fn.decoders.image(files, device=device), crop_h=side, crop_w=side)
        images = fn.resize(images, size=[224, 224], interp_type=types.INTERP_CUBIC, antialias=False)
        statistics = {name: np.array(values, np.float32) for name, values in IMAGENET.items()}
        return [fn.crop_mirror_normalize(images, output_layout=types.NHWC, **statistics)]

    return imported(graph, photos(rng), IMAGENET_LEVEL)


def inception(rng):
    def graph(files, device):
        images = fn.resize(fn.decoders.image(files, device=device), resize_x=299, resize_y=299)
        return [(images / 255 - 0.5) * 2]

    return imported(graph, photos(rng), 2.001 / 255)


def speech(rng, rates):
    rate, file = int(rng.choice(rates)), io.BytesIO()
    time = np.arange(rng.integers(1500, 3000)) / rate
    sound = np.sin(2 * np.pi * rng.uniform(200, 900) * time * (1 + 5 * time)) / 2 + rng.normal(0, 0.05, time.size)
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes((sound * 32767).astype("<i2").tobytes())
    return np.frombuffer(file.getvalue(), np.uint8)


def log_mel(rng, rates=(16000, 22050), tolerance=1e-3):
    def graph(files, device):
        audio, _ = fn.decoders.audio(files, dtype=types.FLOAT, downmix=True, sample_rate=16000)
        audio = fn.preemphasis_filter(audio if device == "cpu" else audio.gpu(), preemph_coeff=0.97)
        power = fn.spectrogram(audio, nfft=512, window_length=320, window_step=160)
        mel = fn.mel_filter_bank(power, sample_rate=16000, nfilter=80, normalize=True)
        logs = fn.to_decibels(mel, multiplier=np.log(10), reference=1.0, cutoff_db=np.log(1e-20))
        features = fn.normalize(logs, axes=[1], epsilon=1e-5)
        return fn.pad(features, axes=[1], align=16), fn.shapes(features, dtype=types.INT32)[1]

    return imported(graph, [speech(rng, rates), speech(rng, rates)], tolerance)


def log_mel_upsampled(rng):
    """The bands above 4 kHz are all but empty, and the logarithm magnifies their rounding errors."""
    return log_mel(rng, [8000], 0.05)


def expressions(rng):
    scale, limit = rng.uniform(0.5, 3), int(rng.integers(50, 200))

    def graph(x, device):
        x = fn.copy(x if device == "cpu" else x.gpu())
        return (
            -(x // 7) + math.abs(3 - x) ** 2,
            x * np.array([[[1.5, 2, scale]]], np.float32) / types.Constant(4, types.UINT8),
            (x > limit) & (x != 255) | (x <= 3) ^ True,
            math.clamp(+x, 10, limit) * types.Constant(scale, types.FLOAT64),
            math.sqrt(x)[1:, ::-2, newaxis, 0] + types.Constant(0.25, shape=[1, 1], device="cpu"),
            fn.cat(x[:], x, axis=1).shape(),
            fn.reshape(x, [-1, 3]),
            types.Constant(2.5, shape=[2, 2], layout="AB", device="cpu"),
            types.Constant(np.array([1, 2], np.uint8)),
        )

    samples = [rng.integers(0, 256, (*rng.integers(2, 5, 2), 3), np.uint8) for _ in range(3)]
    return imported(graph, samples, 1e-5, "ragged=*")


def deprecated_decoder(rng):
    """Of a file that lies on its side."""

    def graph(files, device):
        return ops.ImageDecoder(device=device, output_type=types.BGR)(files), fn.peek_image_shape(files)

    exif, file = Image.Exif(), io.BytesIO()
    exif[ORIENTATION] = 6
    Image.fromarray(rng.integers(0, 256, (16, 24, 3), np.uint8)).save(file, "JPEG", exif=exif, subsampling=0)
    return imported(graph, [np.frombuffer(file.getvalue(), np.uint8)], 0)


def training():
    features = {
        "image": tfrecord.FixedLenFeature((), tfrecord.string, ""),
        "label": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
        "boxes": tfrecord.VarLenFeature(tfrecord.float32, 0.0),
    }
    record = fn.readers.tfrecord(path="a.tfrecord", index_path="a.idx", features=features, name="Reader")
    images = fn.decoders.image_random_crop(record["image"], device="mixed", seed=2**62 + 5)
    images = fn.resize(images, size=[4, 4])
    return fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip()), record["label"].gpu(), record["boxes"]


def pairs():
    both = [fn.external_source(name=name, layout="HWC") for name in ("image", "mask")]
    alone = fn.random_resized_crop(both[0], size=[4, 4], interp_type=types.INTERP_NN)
    return *fn.random_resized_crop(both, size=[4, 4], interp_type=types.INTERP_NN), alone


def unsupported():
    images = fn.dump_image(fn.dump_image(fn.external_source(name="images", repeat_last=True)))
    return [fn.resize(fn.flip(images), size=8, save_attrs=True)[0] * float("inf"), *fn.readers.caffe(path="lmdb")]


warnings.showwarning = lambda *_: None
if "--fixtures" in sys.argv:
    # Or each operator would hold the path of this file.
    dali_trace.set_tracing(enabled=False)
    for each in training, pairs, unsupported:
        Path(sys.argv[sys.argv.index("--fixtures") + 1], f"{each.__name__}.body").write_bytes(built(each).serialize())
main(resnet50, efficientnet, inception, log_mel, log_mel_upsampled, expressions, deprecated_decoder)
