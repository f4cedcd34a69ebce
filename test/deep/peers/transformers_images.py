"""Every supported image processor over seeded random sizes and settings, against transformers with both backends.

Where transformers fails, so must the server. A GPU must give the CPU's bytes.
`--rounds 3 --fixture test/fixtures/processors.json` rewrites what test/importers/image-processors.test.ts replays.
"""

import argparse
import base64
import copy
import io
import itertools
import json
import re
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import torch
import transformers
from harness import frame_of, request
from PIL import Image
from safetensors.numpy import load

TOLERANCE = 1e-6
LANCZOS = json.dumps(transformers.utils.is_torchvision_greater_or_equal("0.27"))
PAGE = Path(__file__).parent / "../../../docs/transformers-processors.md"
# These take a list of prompts, each a list of images. A sample of ours is a prompt with one image.
NESTED = ("Idefics3", "SmolVLM", "LlavaOnevision")
EXTREME_SIZES = [(1, 1), (1, 90), (90, 1), (2, 3), (3, 700), (700, 3), (5, 1200), (31, 900), (64, 64)]


def one_of(rng, *choices):
    return choices[rng.integers(len(choices))]


def side(rng):
    return int(rng.integers(24, 160))


def size_like(rng, default):
    """Another size of the same form."""
    first = side(rng)
    if default.get("longest_edge", 0) > 10_000:
        return {"shortest_edge": first * 40, "longest_edge": first * 40 + side(rng) * 200}
    if set(default) == {"shortest_edge", "longest_edge"}:
        return {"shortest_edge": first, "longest_edge": first + side(rng)}
    return {key: one_of(rng, first, first, side(rng)) for key in default}


def any_size(rng):
    forms = ["height width", "shortest_edge", "shortest_edge longest_edge", "max_height max_width"]
    return one_of(rng, side(rng), *(size_like(rng, dict.fromkeys(form.split(), 1)) for form in forms))


def random_settings(rng, stem, defaults):
    """The sizes are small. Of the other settings that the class has, each is left to it half of the time."""
    flip = lambda: one_of(rng, True, False)  # noqa: E731
    mostly = lambda: one_of(rng, True, True, True, False, None)  # noqa: E731
    choices = {
        "resample": int(rng.integers(4)),
        "do_resize": mostly(),
        "do_rescale": mostly(),
        "do_normalize": mostly(),
        "rescale_factor": one_of(rng, 1 / 255, 1 / 127.5),
        "image_mean": rng.random(3).tolist(),
        "image_std": rng.uniform(0.2, 1, 3).tolist(),
        "crop_pct": rng.uniform(0.6, 1.1),
        "size_divisor": one_of(rng, 7, 16, 32),
        "ensure_multiple_of": one_of(rng, 1, 14, 32),
        "min_size": int(rng.integers(1, 20)),
        "patch_size": one_of(rng, 5, 14, 16),
        "merge_size": one_of(rng, 1, 2, 3),
        "temporal_patch_size": one_of(rng, 1, 2, 3),
        "max_num_patches": int(rng.integers(1, 200)),
        "pooling_kernel_size": one_of(rng, 1, 2, 3),
        "min_patches": one_of(rng, 1, 2),
        "max_patches": int(rng.integers(2, 17)),
    }
    flags = "do_pad do_center_crop keep_aspect_ratio rescale_offset include_top do_flip_channel_order"
    flags += " crop_to_patches resize_to_max_canvas do_image_splitting return_row_col_info"
    choices |= {name: flip() for name in flags.split()}
    settings = {name: value for name, value in choices.items() if name in defaults and flip()}
    for name in ("size", "crop_size", "max_image_size"):
        if name in defaults:
            settings[name] = size_like(rng, defaults[name])
    if "size" in defaults and rng.integers(4) == 0:
        settings["size"] = any_size(rng)
    if "pad_size" in defaults or (stem.endswith("Detr") and flip()):
        settings["pad_size"] = {"height": 140 + side(rng), "width": 140 + side(rng)}
    if "max_soft_tokens" in defaults:
        settings |= {"max_soft_tokens": one_of(rng, 70, 140), "patch_size": one_of(rng, 3, 4)}
    if "image_grid_pinpoints" in defaults:
        tile = side(rng)
        unit = one_of(rng, tile, tile, side(rng))
        sizes = {name: dict.fromkeys(defaults[name], tile) for name in ("size", "crop_size") if name in defaults}
        settings |= sizes | {"image_grid_pinpoints": (rng.integers(1, 5, (6, 2)) * unit).tolist()}
    if stem == "Gemma3" and rng.integers(4):
        settings |= {
            "do_pan_and_scan": True,
            "pan_and_scan_min_crop_size": int(rng.integers(8, 100)),
            "pan_and_scan_max_num_crops": int(rng.integers(1, 6)),
            "pan_and_scan_min_ratio_to_activate": rng.uniform(1, 1.6),
        }
    if stem == "Llama4" and "size" in settings and rng.integers(4):
        settings["size"] = side(rng)
    if stem in ("Cohere2Vision", "Cosmos3Edge"):
        # Only their defaults are supported.
        settings = {
            name: value for name, value in settings.items() if name not in ("min_patches", "temporal_patch_size")
        }
    if stem == "Emu3":
        # Its `size` only repeats these.
        settings |= {"size": None, "min_pixels": side(rng) * 20, "max_pixels": 3200 + side(rng) * 99}
    if stem == "DPT" and settings.get("do_pad"):
        settings["size_divisor"] = choices["size_divisor"]
    return settings


def image_file(rng, height, width):
    blotches = Image.fromarray(rng.integers(0, 256, (9, 9, 3), np.uint8)).resize((width, height), Image.NEAREST)
    blotches.save(file := io.BytesIO(), "JPEG", quality=50, optimize=True)
    return file.getvalue()


def in_library(kind, stem, settings, files):
    """The outputs by name, or None where it fails."""
    images = [Image.open(io.BytesIO(file)) for file in files]
    # Some constructors write into the size that they are given, which may be their class's.
    fresh = type(kind.__name__, (kind,), {"size": copy.deepcopy(getattr(kind, "size", None))})
    try:
        processor = fresh.from_dict(copy.deepcopy(settings))
        results = processor([[image] for image in images] if stem in NESTED else images, return_tensors="pt")
    except Exception:
        return None
    tensors = {name: torch.as_tensor(value) for name, value in results.items()}
    # The server gives bfloat16 values in float32, unless it is asked otherwise.
    return {name: (each.float() if each.dtype == torch.bfloat16 else each).numpy() for name, each in tensors.items()}


def joined(frame, name):
    tensors = load(frame)
    if name in tensors:
        return tensors[name]
    samples = [tensors[f"{name}/{at}"] for at in range(sum(key.startswith(f"{name}/") for key in tensors))]
    assert samples, f"there is no output {name}"
    return np.concatenate(samples) if samples[0].ndim == 2 else np.stack(samples)


def in_server(url, config, backend, device, files):
    """A frame, or else "refused" for the config and "failed" for the call."""
    try:
        request("PUT", f"{url}?backend={backend}&lanczos={LANCZOS}&device={device}", json.dumps(config).encode())
    except AssertionError as error:
        assert re.match(r'422 .*"pointer":"/(?!nodes|outputs)', str(error)), error
        return "refused"
    try:
        return request("POST", f"{url}/run", frame_of({"images": [np.frombuffer(file, np.uint8) for file in files]}))
    except AssertionError as error:
        assert str(error).startswith("422"), error
        return "failed"


def compare(frame, wanted):
    worst = 0.0
    for name, right in wanted.items():
        got = joined(frame, name)
        form = lambda tensor: (tensor.dtype, tensor.squeeze().shape)  # noqa: E731
        assert form(got) == form(right), f"{name} is {got.dtype}{got.shape}, not {right.dtype}{right.shape}"
        # Unscaled values are large, and their last bit is too.
        off = np.abs(got.ravel().astype(np.float64) - right.ravel()) / max(1, np.abs(right).max() / 4)
        assert off.max() <= TOLERANCE, f"{name}: {(off > TOLERANCE).sum()} of {off.size} off, by {off.max():.3g}"
        worst = max(worst, off.max())
    return worst


def excerpt(tensor):
    step = tensor.size // 12 | 1
    values = [float(f"{value:.8g}") for value in tensor.ravel()[::step].tolist()]
    return {"dtype": str(tensor.dtype), "count": tensor.size, "step": step, "values": values}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("origin")
    parser.add_argument("--rounds", type=int, default=20, help="the first has the class's defaults")
    parser.add_argument("--only", default="", help="a pattern for the classes' names")
    parser.add_argument("--pipeline", default="peer")
    parser.add_argument("--page", type=Path, default=PAGE)
    parser.add_argument("--fixture", type=Path)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    warnings.simplefilter("ignore")
    url = f"{options.origin}/v1/pipelines/{options.pipeline}"
    devices = ["cpu", "gpu"] if json.loads(request("GET", f"{options.origin}/readyz"))["gpus"] else ["cpu"]
    # transformers_media.py has timm.
    supported = re.findall(r"^\| `(?!Timm)(\w+)ImageProcessor` \| ([\w, ]+) \|", options.page.read_text(), re.M)
    usual = [image_file(np.random.default_rng(0), *size) for size in ((150, 333), (217, 160))]
    tally, worst, recorded = Counter(), 0.0, []

    for stem, backends in supported:
        for backend in backends.split(", ") if re.search(options.only, stem) else []:
            name = f"{stem}ImageProcessor"
            kind = getattr(transformers, name + "Pil" * (backend == "pil" and "," in backends))
            defaults = {key: value for key, value in json.loads(kind().to_json_string()).items() if value is not None}
            agreed = []
            for seed in range(options.rounds):
                rng = np.random.default_rng([seed, *stem.encode()])
                settings = (random_settings(rng, stem, defaults) if seed else {}) | {"apply_ocr": False}
                sizes = [one_of(rng, *EXTREME_SIZES)] if seed % 4 == 3 else rng.integers(20, 500, (2, 2)).tolist()
                if stem in ("VideoLlava", "Emu3"):
                    # These take a height of 1 or 3 for the channels.
                    sizes = [(height + 3, width) for height, width in sizes]
                files = usual if options.fixture else [image_file(rng, *size) for size in sizes]
                # Images of several shapes make one tensor only where the class pads or joins them.
                wanted = in_library(kind, stem, settings, files)
                if wanted is None:
                    wanted = in_library(kind, stem, settings, files := files[:1])
                config = {"image_processor_type": name, **settings}
                try:
                    frame, *others = (in_server(url, config, backend, device, files) for device in devices)
                    if wanted is None or frame == "refused":
                        assert isinstance(frame, str), "transformers fails, but the server does not"
                        tally["fail in both" if wanted is None else "settings refused"] += 1
                        continue
                    assert frame != "failed", "the call fails"
                    worst = max(worst, compare(frame, wanted))
                    for other, key in itertools.product(others, wanted):
                        assert joined(other, key).tobytes() == joined(frame, key).tobytes(), f"the GPU's {key} differs"
                except AssertionError as error:
                    tally["FAILED"] += 1
                    print(f"FAIL {stem} {backend} {seed} {sizes[: len(files)]}: {error} {json.dumps(settings)}"[:700])
                    continue
                tally["agree"] += 1
                outputs = {key: excerpt(tensor) for key, tensor in wanted.items()}
                agreed.append(
                    {"config": config, "backend": backend, "lanczos": LANCZOS, "files": len(files), "outputs": outputs}
                )
            if 4 * len(agreed) < options.rounds:
                tally["FAILED"] += 1
                print(f"FAIL {stem} {backend}: only {len(agreed)} cases could be compared")
            recorded += agreed[-1:]

    if options.fixture:
        files = json.dumps([base64.b64encode(file).decode() for file in usual])
        cases = ",\n".join(json.dumps(case, separators=(",", ":")) for case in recorded)
        options.fixture.write_text(f'{{"files":{files},"cases":[\n{cases}\n]}}\n')
    print(f"{dict(tally)} on {' and '.join(devices)}; largest difference {worst:.3g}")
    raise SystemExit(1 if tally["FAILED"] or not tally["agree"] else 0)


main()
