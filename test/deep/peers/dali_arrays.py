"""Filled tensors, sequences, spectra, arrays in files and their readers, against DALI."""

import io
import json
import subprocess
import warnings
import wave

import numpy as np
import pyarrow
from harness import Case, data_folder, like_dali, main, of_largest, pick, read_by_dali, spec_of
from PIL import Image

TYPES = [np.uint8, np.int16, np.int32, np.int64, np.float16, np.float32, np.float64, bool]


def arrays(rng, rank, dtype=np.float32, least=1, most=7):
    return [rng.uniform(0, 200, rng.integers(least, most, rank)).astype(dtype) for _ in range(3)]


def as_bytes(content):
    return np.frombuffer(content, np.uint8)


def zeros_and_ones(rng):
    op, batch = pick(rng, ["zeros", "ones"]), arrays(rng, rng.integers(1, 4), pick(rng, TYPES))
    args = pick(rng, [{}, {"dtype": pick(rng, ["UINT8", "FLOAT", "INT64"])}])
    if rng.integers(2):
        return like_dali(f"{op}_like", [batch], args, tolerance=0)
    return like_dali(op, [], args | {"shape": [np.array(each.shape, np.int32) for each in batch]}, tolerance=0)


def full(rng):
    batch, dtype = arrays(rng, 3, pick(rng, TYPES[:-1])), pick(rng, [np.uint8, np.int32, np.float32])
    kept = rng.integers(2, size=3)[rng.integers(4) :]
    fills = [rng.integers(99, size=np.where(kept, each.shape[3 - len(kept) :], 1)).astype(dtype) for each in batch]
    if rng.integers(2):
        return like_dali("full_like", [batch, fills], tolerance=0)
    return like_dali("full", [fills], {"shape": [np.array(each.shape, np.int32) for each in batch]}, tolerance=0)


def get_property(rng):
    layout = pick(rng, ["HWC", "FW", "t"])
    return like_dali("get_property", [arrays(rng, len(layout))], {"key": "layout"}, [layout], tolerance=0)


def element_extract(rng):
    frames = rng.integers(4, size=rng.integers(1, 6)).tolist()
    batch = arrays(rng, rng.integers(2, 5), pick(rng, TYPES), least=4)
    return like_dali("element_extract", [batch], {"element_map": frames}, outputs=len(frames), tolerance=0)


def sequence_rearrange(rng):
    batch = arrays(rng, rng.integers(2, 5), pick(rng, TYPES))
    orders = [rng.integers(len(each), size=rng.integers(1, 9), dtype=np.int32) for each in batch]
    return like_dali("sequence_rearrange", [batch], {"new_order": orders}, tolerance=0)


def normalize_over_batch(rng):
    axes = pick(rng, [[0, 1], [0, 1], [0], [0, 2], [0, 1, 2]])
    shared, dtype = rng.integers(1, 9, 3), pick(rng, [np.uint8, np.int16, np.float32])
    shapes = [[rng.integers(2, 60) if axis in axes else shared[axis] for axis in range(3)] for _ in range(4)]
    batch = [(rng.uniform(0, 100, shape) + 40 * at).astype(dtype) for at, shape in enumerate(shapes)]
    args = pick(rng, [{}, {"mean": 90.5}, {"stddev": 30}, {"ddof": 1}, {"epsilon": 50}, {"shift": 3}])
    return like_dali("normalize", [batch], args | {"batch": True, "axes": axes}, tolerance=1e-4)


def tensor_resize(rng):
    rank = int(rng.integers(1, 6))
    first = int(rng.integers(rank))
    axes = list(range(first, min(rank, first + rng.integers(1, 4))))
    shape = [rng.integers(3, 30) if axis in axes else rng.integers(1, 3) for axis in range(rank)]
    batch = [rng.uniform(0, 255, shape).astype(pick(rng, [np.uint8, np.float32]))]

    def each(low, high):
        return rng.uniform(low, high, len(axes)).astype(np.float32).tolist()

    args = pick(rng, [{"sizes": each(2, 40)}, {"scales": each(0.4, 2)}]) | {"axes": axes}
    args |= {"size_rounding": pick(rng, ["round", "truncate", "ceil"]), "antialias": bool(rng.integers(2))}
    args |= pick(rng, [{}, {"interp_type": "INTERP_CUBIC"}, {"dtype": "FLOAT"}, {"max_size": each(5, 20)}])
    # DALI reads `alignment` as if it were given for all axes.
    args |= pick(rng, [{}, {"subpixel_scale": False}] + [{"alignment": each(0, 1)}] * 4 * (len(axes) == rank > 1))
    args |= pick(rng, [{}, {"roi_start": each(0, 0.3), "roi_end": each(0.6, 1), "roi_relative": True}])
    # DALI interpolates cubic weights from a table of 129, so the next generator holds ours to the formula.
    return of_largest(like_dali("experimental.tensor_resize", [batch], args), 1e-3 if "interp_type" in args else 1e-5)


def tensor_resize_by_the_cubic_formula(rng):
    given = wanted = rng.uniform(0, 255, rng.integers(3, 30, 3)).astype(np.float32)
    sizes, antialias = rng.integers(2, 40, 3).tolist(), bool(rng.integers(2))
    for size in sizes:
        step, taps = len(wanted) / size, np.arange(-40, len(wanted) + 40)
        x = np.abs(taps + 0.5 - (np.arange(size)[:, None] + 0.5) * step) / (max(1, step) if antialias else 1)
        weights = np.select([x < 1, x < 2], [1.5 * x**3 - 2.5 * x**2 + 1, -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2])
        # Each axis goes last once it is resized.
        wanted = np.tensordot(wanted.take(taps, 0, mode="clip"), weights / weights.sum(1, keepdims=True), (0, 1))
    args = {"sizes": sizes, "antialias": antialias, "interp_type": "cubic"}
    return of_largest(Case(*spec_of("experimental.tensor_resize", [[given]], args), [[wanted.astype(np.float32)]]))


def mfcc(rng):
    rank, kind = int(rng.integers(2, 4)), int(rng.integers(1, 5))
    args = {"dct_type": kind, "axis": int(rng.integers(rank)), "n_mfcc": int(rng.integers(1, 40))}
    args |= {"normalize": kind > 1 and bool(rng.integers(2)), "lifter": pick(rng, [0, 22, 3.5])}
    batch = arrays(rng, rank, least=2, most=60)
    # DALI takes one number of coefficients for a batch.
    return of_largest(like_dali("mfcc", [[batch[0] - 100, batch[0][::-1] - 80]], args))


def power_spectrum(rng):
    rank = int(rng.integers(1, 4))
    args = {"axis": int(rng.integers(rank)), "power": int(rng.integers(1, 3))}
    args |= pick(rng, [{}, {"nfft": 64}, {"nfft": 75}]) if rank > 1 else {}
    batch = [each - 100 for each in arrays(rng, rank, least=5, most=60 if rank > 1 else 9000)]
    return of_largest(like_dali("power_spectrum", [batch], args))


def decoders_numpy(rng):
    """DALI's needs a GPU's driver to transpose or convert, so NumPy does that."""
    batch, files = arrays(rng, rng.integers(1, 5), pick(rng, TYPES[:-1])), [io.BytesIO() for _ in range(3)]
    is_plain, dtype = rng.integers(2), pick(rng, [batch[0].dtype.name, "float32"])
    for file, array in zip(files, batch, strict=True):
        stored = np.asarray(array, array.dtype.newbyteorder(pick(rng, "<>")), order=pick(rng, "CF"))
        np.save(file, array if is_plain else stored)
    inputs = [[as_bytes(file.getvalue()) for file in files]]
    if is_plain:
        return like_dali("decoders.numpy", inputs, tolerance=0)
    wanted = [each.astype(dtype) for each in batch]
    return Case(*spec_of("decoders.numpy", inputs, {"dtype": dtype}), [wanted], tolerance=0)


def inflate(rng):
    batch = [each // 50 for each in arrays(rng, 3, pick(rng, [np.uint8, np.int16, np.float32]), most=30)]
    chunks = [[pyarrow.compress(frame.tobytes(), "lz4_raw", asbytes=True) for frame in each] for each in batch]
    sizes = [np.array([len(chunk) for chunk in each], np.int32) for each in chunks]
    by_size, by_offset = {"chunk_sizes": sizes}, {"chunk_offsets": [each.cumsum() - each for each in sizes]}
    args = {"shape": [np.array(each.shape[1:]) for each in batch], "dtype": batch[0].dtype.name}
    args |= pick(rng, [by_size, by_offset, by_size | by_offset])
    spec, fed = spec_of("experimental.inflate", [[as_bytes(b"".join(each)) for each in chunks]], args)
    return Case(spec, fed, [batch], tolerance=0)


def file_read(rng):
    paths = [data_folder(rng) / f"é {at}" for at in range(3)]
    for path in paths:
        path.write_bytes(rng.bytes(rng.integers(1, 9000)))
    return like_dali("io.file.read", [[as_bytes(bytes(path)) for path in paths]], tolerance=0)


def ffmpeg(*words):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, words)], check=True)


def readers_nemo_asr(rng):
    folder, lines = data_folder(rng), []
    for at in range(5):
        path = folder / f"{at}.wav"
        with wave.open(str(path), "w") as sound:
            sound.setparams((int(rng.integers(1, 3)), 2, 8000, 0, "NONE", ""))
            sound.writeframes(rng.integers(-9000, 9000, 24000, np.int16).tobytes())
        if at == 0:
            ffmpeg("-i", path, path := path.with_suffix(".flac"))
        line = {"audio_filepath": str(path), "text": "é" * at, "duration": rng.uniform(0.3, 2) if at < 4 else 0.01}
        lines.append(json.dumps(line | pick(rng, [{}, {"offset": rng.uniform(0, 1.2)}])))
    (folder / "all.json").write_text("\n".join(lines[::-1]))
    args = {flag: bool(rng.integers(2)) for flag in ("downmix", "read_sample_rate", "read_text", "read_idxs")}
    args |= {"manifest_filepaths": [str(folder / "all.json")], "min_duration": 0.1}
    args |= pick(rng, [{}, {"sample_rate": 16000, "read_sample_rate": False}, {"dtype": "INT16"}])
    return read_by_dali("readers.nemo_asr", args, 4, tolerance=1 if "dtype" in args else 1e-4)


def readers_sequence(rng):
    folder, counts = data_folder(rng), rng.integers(7, 12, 2)
    for video, count in enumerate(counts):
        (folder / str(video)).mkdir(exist_ok=True)
        for frame in range(count):
            Image.fromarray(rng.integers(0, 256, (4, 5, 3), np.uint8)).save(folder / str(video) / f"{frame}.png")
    length, stride, step = rng.integers(1, 4, 3).tolist()
    args = {"sequence_length": length, "stride": stride, "step": step, "image_type": pick(rng, ["RGB", "BGR"])}
    count = sum(len(range(0, each - (length - 1) * stride, step)) for each in counts)
    return read_by_dali("readers.sequence", args | {"file_root": str(folder)}, count)


def experimental_readers_video(rng):
    """Each frame is one grey, since the two convert colours differently."""
    folder, length, stride = data_folder(rng), int(rng.integers(2, 5)), int(rng.integers(1, 3))
    ffmpeg("-f", "lavfi", "-i", "color=s=64x48:r=10:d=2.3,geq=30+8*N:128:128", "-qp", 0, folder / "a.mp4")
    args = {"sequence_length": length, "stride": stride, "step": int(rng.integers(1, 5))}
    args |= {"pad_mode": pick(rng, ["none", "constant", "edge", "reflect_101", "reflect_1001"])}
    args |= {"file_list_rounding": pick(rng, ["start_down_end_up", "start_up_end_down", "all_up", "all_down"])}
    args |= {"file_list_format": pick(rng, ["frames", "timestamps"]), "fill_value": [9, 99, 199]}
    ends = [3, -2] if args["file_list_format"] == "frames" else [0.25, 1.85]
    (folder / "list.txt").write_text(f"{folder / 'a.mp4'} 7 {ends[0]} {ends[1]}\n")
    args |= {"file_list": str(folder / "list.txt"), "enable_frame_num": True, "enable_timestamps": True}
    case = read_by_dali("experimental.readers.video", args, 20, tolerance=2)
    # DALI goes on into its next epoch.
    firsts = [each.item() for each in case.wanted[2]]
    case.spec["batch_size"] = count = firsts.index(firsts[0], 1)
    case.wanted = [each[:count] for each in case.wanted]
    if rng.integers(2):
        case.spec["outputs"], case.wanted, case.tolerance = case.spec["outputs"][1:], case.wanted[1:], 1e-6
    return case


warnings.showwarning = lambda *_: None
main(
    zeros_and_ones,
    full,
    get_property,
    element_extract,
    sequence_rearrange,
    normalize_over_batch,
    tensor_resize,
    tensor_resize_by_the_cubic_formula,
    mfcc,
    power_spectrum,
    decoders_numpy,
    inflate,
    file_read,
    readers_nemo_asr,
    readers_sequence,
    experimental_readers_video,
)
