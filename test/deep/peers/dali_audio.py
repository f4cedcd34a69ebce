"""Audio decoding and speech features, against DALI. FFmpeg's program makes the files."""

import functools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import like_dali, main, pick

# A codec, an ending, channels and a rate.
FORMATS = [
    ("pcm_s16le", "wav", 1, 16000),
    ("flac", "flac", 2, 44100),
    ("libvorbis", "ogg", 2, 22050),
    ("pcm_s24le", "wav", 3, 8000),
    ("libopus", "ogg", 1, 48000),
    ("pcm_f32le", "wav", 2, 16000),
    ("pcm_u8", "wav", 2, 11025),
    ("pcm_mulaw", "wav", 1, 8000),
]
TYPES = {"FLOAT": np.float32, "INT16": np.int16, "UINT8": np.uint8, "INT8": np.int8}
TYPES |= {"UINT16": np.uint16, "INT32": np.int32, "UINT32": np.uint32}


def each(rng, low, high, dtype=np.float32):
    return [np.array(rng.uniform(low, high), dtype) for _ in range(3)]


def signals(rng, dtype=np.float32, least=1, most=3000, channels=()):
    shapes = [(rng.integers(least, least + most), *channels) for _ in range(3)]
    if dtype == np.float32:
        return [rng.uniform(-1, 1, shape).astype(dtype) for shape in shapes]
    return [rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True) for shape in shapes]


def of_full_scale(dtype, share):
    return share if dtype == "FLOAT" else max(1, share * np.iinfo(TYPES[dtype]).max)


def of_largest(case, share, least=0):
    case.tolerance = max(least, share * max(np.abs(sample.astype(float)).max() for sample in case.wanted[0]))
    return case


def unfiltered(case):
    case.spec["nodes"][-1]["args"]["antialias"] = False
    return case


@functools.cache
def sound_files():
    sound = np.random.default_rng(0).uniform(-0.4, 0.4, (2000, 3)).astype(np.float32)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{codec}.{ending}") for codec, ending, *_ in FORMATS]
        command = ["ffmpeg", "-v", "error", "-f", "f32le", "-ar", "16000", "-ac", "3", "-i", "-"]
        for (codec, _, channels, rate), path in zip(FORMATS, paths, strict=True):
            command += ["-c:a", codec, "-ac", str(channels), "-ar", str(rate), str(path)]
        subprocess.run(command, input=sound.tobytes(), check=True)
        return {path.stem: np.fromfile(path, np.uint8) for path in paths}


def decoders_audio(rng):
    dtype = pick(rng, ["FLOAT", "INT16", "INT32"])
    # DALI does not scale floating-point files to integers.
    files = [file for codec, file in sound_files().items() if dtype == "FLOAT" or codec != "pcm_f32le"]
    rates = [np.array(rng.uniform(4000, 50000), np.float32) for _ in files]
    args = {"dtype": dtype, "downmix": bool(rng.integers(2)), "quality": rng.uniform(0, 100)}
    args |= pick(rng, [{}, {"sample_rate": 16000.0}, {"sample_rate": rates}])
    return unfiltered(like_dali("decoders.audio", [files], args, outputs=2, tolerance=of_full_scale(dtype, 1e-4)))


def audio_resample(rng):
    source, target = (pick(rng, ["FLOAT", "FLOAT", *TYPES]) for _ in range(2))
    rates = {"in_rate": each(rng, 8000, 48000), "out_rate": 16000.0}
    args = pick(rng, [rates, {"scale": rng.uniform(0.1, 3)}, {"out_length": each(rng, 1, 4000, np.int64)}])
    args |= {"quality": rng.uniform(0, 100), **({} if source == target else {"dtype": target})}
    batch = signals(rng, TYPES[source], channels=pick(rng, [(), (), (1,), (3,)]))
    return unfiltered(like_dali("audio_resample", [batch], args, tolerance=of_full_scale(target, 1e-4)))


def preemphasis_filter(rng):
    source, target = (pick(rng, ["FLOAT", "FLOAT", *TYPES]) for _ in range(2))
    args = {"preemph_coeff": each(rng, 0, 1), "border": pick(rng, ["zero", "clamp", "reflect"]), "dtype": target}
    batch = signals(rng, TYPES[source], least=2, channels=pick(rng, [(), (1,)]))
    return of_largest(like_dali("preemphasis_filter", [batch], args), 1e-6, least=target != "FLOAT")


def spectrogram(rng):
    nfft = pick(rng, [512, 400, 96, 2048, 882, 257, int(rng.integers(4, 700))])
    length = pick(rng, [nfft, int(rng.integers(2, nfft))])
    args = {
        "window_length": length,
        "window_step": int(rng.integers(1, pick(rng, [30, 300]))),
        "power": int(rng.integers(1, 3)),
        "center_windows": bool(rng.integers(3)),
        "reflect_padding": bool(rng.integers(2)),
        "layout": pick(rng, ["ft", "tf"]),
        **({} if length == nfft else {"nfft": nfft}),
        **pick(rng, [{}, {"window_fn": rng.random(length).tolist()}]),
    }
    batch = signals(rng, least=2 if args["center_windows"] else length, channels=pick(rng, [(), (1,)]))
    if args["center_windows"] and rng.integers(3) == 0:
        batch = [signal[:20] for signal in batch]
    return of_largest(like_dali("spectrogram", [batch], args), 1e-5)


def mel_filter_bank(rng):
    rate, bins = pick(rng, [8000.0, 16000.0, 44100.0]), pick(rng, [65, 201, 257, 1025])
    args = {
        "sample_rate": rate,
        "nfilter": int(rng.integers(1, 129)),
        "normalize": bool(rng.integers(2)),
        "mel_formula": pick(rng, ["slaney", "htk"]),
        **pick(rng, [{}, {"freq_low": rng.uniform(0, 1500), "freq_high": rng.uniform(2000, rate / 2)}]),
    }
    layout = pick(rng, ["ft", "tf", "", "Cft", "f"])
    shapes = [[{"f": bins, "C": 2}.get(axis, length) for axis in layout or "ft"] for length in (1, 7, 300)]
    batch = [rng.random(shape, np.float32) for shape in shapes]
    return of_largest(like_dali("mel_filter_bank", [batch], args, [layout]), 1e-4)


def to_decibels(rng):
    args = {"multiplier": pick(rng, [10.0, 20.0]), "cutoff_db": rng.uniform(-200, -20)}
    args |= pick(rng, [{}, {"reference": rng.uniform(0.1, 10)}])
    batch = [np.exp(rng.normal(0, 8, (rows, rng.integers(1, 200)))).astype(np.float32) for rows in (1, 3, 80)]
    return like_dali("to_decibels", [[*batch, np.zeros((2, 2), np.float32)]], args, tolerance=1e-4)


main(decoders_audio, audio_resample, preemphasis_filter, spectrogram, mel_filter_bank, to_decibels)
