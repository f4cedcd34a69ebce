"""Runs the same scripts with DALI and with the Python client, and compares all that they return."""

import os
import sys
import wave
from pathlib import Path

import numpy as np
import nvidia.dali
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[3] / "clients/python"))
os.environ["HEADRACE_URL"] = sys.argv[1]

import headrace

ROOT = Path(os.environ["HEADRACE_DATA_ROOTS"], "scripts")
OPTIONS = {"num_threads": 1, "device_id": None}
COUNT = 7


def write_inputs():
    rng = np.random.default_rng(1)
    for index in range(COUNT):
        for folder in (f"photos/{index % 2}", "volumes", "masks", "speech"):
            (ROOT / folder).mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (30 + index, 40, 3), np.uint8)).save(
            ROOT / f"photos/{index % 2}/{index}.png"
        )
        np.save(ROOT / f"volumes/{index}_x.npy", rng.random((2, 6, 7, 8), np.float32))
        np.save(ROOT / f"masks/{index}_y.npy", rng.integers(0, 3, (1, 6, 7, 8), np.uint8))
        with wave.open(str(ROOT / f"speech/{index}.wav"), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes(np.pad(rng.integers(-9000, 9000, 3000 + 300 * index, np.int16), 3000).tobytes())
    (ROOT / "speech.txt").write_text("".join(f"{index}.wav {index}\n" for index in range(COUNT)))


def seen(outputs):
    return [[each.layout(), each.shape(), [np.array(sample) for sample in each.as_cpu()]] for each in outputs]


def steps(pipe, count):
    """Goes on through the ends of sources."""
    results = []
    for _ in range(count):
        try:
            results.append(seen(pipe.run()))
        except StopIteration:
            results.append("the end")
            pipe.reset()
    return results


def classes_with_deprecated_names(dali):
    class Photos(dali.pipeline.Pipeline):
        def __init__(self, shard_id, padded):
            super().__init__(2, 1, None, 12)
            self.read = dali.ops.FileReader(
                file_root=str(ROOT / "photos"), shard_id=shard_id, num_shards=2, pad_last_batch=padded
            )
            self.decode = dali.ops.Compose([dali.ops.ImageDecoder(output_type=dali.types.BGR), dali.ops.Flip()])
            self.cut = dali.ops.CropMirrorNormalize(
                crop=(8, 9), output_dtype=dali.types.FLOAT16, image_type=dali.types.RGB, output_layout=dali.types.NCHW
            )

        def define_graph(self):
            files, labels = self.read(name="Reader")
            images = self.decode(files)
            return [images, self.cut(images, mirror=labels), labels]

    pipes = [Photos(shard_id, padded) for shard_id in range(2) for padded in (False, True)]
    return [[pipe.epoch_size(), sorted(pipe.reader_meta("Reader").items()), steps(pipe, 6)] for pipe in pipes]


def speech_with_masks_from_python(dali):
    def masks():
        for start in (1, 5):
            yield np.float32([[start, 0]] * 2), np.float32([[3, 1000]] * 2)

    @dali.pipeline_def(batch_size=2, **OPTIONS)
    def features():
        fn = dali.fn
        files, labels = fn.readers.file(file_root=str(ROOT / "speech"), file_list=str(ROOT / "speech.txt"))
        audio, _ = fn.audio_decoder(files, dtype=dali.types.FLOAT, downmix=True)
        audio = fn.slice(audio, *fn.nonsilent_region(audio), axes=[0])
        spectra = fn.spectrogram(audio, nfft=512, window_length=0.02 * 16000, window_step=0.01 * 16000)
        mel = fn.normalize(fn.to_decibels(fn.mel_filter_bank(spectra, sample_rate=16000, nfilter=20)), axes=[1])
        anchor, shape = fn.external_source(masks, 2, cycle=True)
        padded = fn.pad(fn.erase(mel, anchor=anchor, shape=shape, axes=[0, 1]), align=8, axes=[1])
        # DALI has lost the layout by here, and Headrace has not.
        return fn.reshape(padded, layout="ft"), mel.shape(), labels

    return steps(features(), 5)


def volumes_in_pairs(dali):
    fn, pipe = dali.fn, dali.Pipeline(2, 1, None)
    with pipe:
        files = [sorted(map(str, (ROOT / folder).iterdir())) for folder in ("volumes", "masks")]
        pair = [fn.reshape(dali.ops.readers.Numpy(files=each, pad_last_batch=True)(), layout="CDHW") for each in files]
        anchor = fn.slice(dali.types.Constant([0, 1, 2, 3], dtype=dali.types.INT64), 1, 3, axes=[0])
        size = dali.types.Constant(np.array([4, 4, 8]), dtype=dali.types.INT64)
        image, mask = fn.slice(pair, anchor, size, axis_names="DHW", out_of_bounds_policy="pad")
        keeps = fn.cast(fn.random.coin_flip(probability=1), dtype=dali.types.DALIDataType.BOOL)
        scaled = dali.math.clamp(image * 1.5, fn.reductions.min(image), fn.reductions.max(image))
        more = mask[dali.newaxis("F"), :, 0] * dali.types.Constant(2).uint8()
        pipe.set_outputs(keeps * scaled + (keeps ^ True) * image, more)
    return steps(pipe, 5)


def an_iterator_that_begins_itself_again(dali):
    class Files:
        def __iter__(self):
            self.left = sorted((ROOT / "photos").glob("*/*.png"))
            return self

        def __next__(self):
            if not self.left:
                iter(self)
                raise StopIteration
            now, self.left = self.left[:3], self.left[3:]
            return [np.fromfile(path, np.uint8) for path in now], [np.uint8([path.stem]) for path in now]

    @dali.pipeline_def(batch_size=3, **OPTIONS)
    def decoded():
        files, labels = dali.fn.external_source(source=Files(), num_outputs=2, dtype=dali.types.UINT8)
        return dali.fn.decoders.image(files), labels

    return steps(decoded(), 9)


def sizes_before_a_resize(dali):
    @dali.pipeline_def(batch_size=2, **OPTIONS)
    def sizes():
        images = dali.fn.decoders.image(dali.fn.readers.file(file_root=str(ROOT / "photos"))[0])
        forms = [
            images,
            dali.fn.transpose(images, perm=[2, 0, 1]),
            images[dali.newaxis("D")],
            images[dali.newaxis("F")],
        ]
        return *(dali.fn.resize(each, size=8, save_attrs=True)[1] for each in forms), images.property("layout")

    return steps(sizes(), 2)


def sample_of(info):
    if info.idx_in_epoch >= 5:
        raise StopIteration
    return np.int32([info.idx_in_epoch, info.idx_in_batch, info.iteration, info.epoch_idx])


def samples_by_their_place(dali):
    def source(parallel):
        return dali.fn.external_source(sample_of, batch=False, parallel=parallel) * 2

    return [
        steps(dali.pipeline_def(source, batch_size=2, py_num_workers=2, **OPTIONS)(each), 7) for each in (False, True)
    ]


def functions_at_both_ends(dali):
    @dali.pipeline_def(batch_size=2, exec_async=False, exec_pipelined=False, **OPTIONS)
    def edited():
        ramp = dali.fn.python_function(
            function=lambda: np.arange(12, dtype=np.uint8).reshape(2, 2, 3), output_layouts="HWC"
        )
        return tuple(
            dali.fn.python_function(dali.fn.flip(ramp), function=lambda x: (x[0].copy(), x * 2), num_outputs=2)
        )

    return steps(edited(), 2)


def differences(ours, theirs, place):
    if isinstance(theirs, np.ndarray):
        is_alike = (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape) and np.allclose(ours, theirs, atol=2e-3)
        return (
            [] if is_alike else [f"{place}: {ours.dtype} {ours.ravel()[:6]}, not {theirs.dtype} {theirs.ravel()[:6]}"]
        )
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        pairs = enumerate(zip(ours, theirs, strict=True))
        return [each for index, pair in pairs for each in differences(*pair, f"{place}[{index}]")]
    return [] if type(ours) is type(theirs) and ours == theirs else [f"{place}: {ours!s:.200}, not {theirs!s:.200}"]


SCRIPTS = (
    samples_by_their_place,
    classes_with_deprecated_names,
    speech_with_masks_from_python,
    volumes_in_pairs,
    an_iterator_that_begins_itself_again,
    functions_at_both_ends,
    sizes_before_a_resize,
)
write_inputs()
found = [each for script in SCRIPTS for each in differences(script(headrace), script(nvidia.dali), script.__name__)]
print("\n".join(found[:40]) or f"All {len(SCRIPTS)} scripts agree.")
sys.exit(bool(found))
