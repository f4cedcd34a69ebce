"""`compat: torch` against torchvision's resize of tensors: uint8 to the bit.

Other types are equal too in the builds tried, but depend on where PyTorch's compiler fused a multiplication.
"""

import numpy as np
import torch
from harness import Case, main, spec_of
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional
from transformers.utils import is_torchvision_greater_or_equal

FILTERS = {
    "nearest": InterpolationMode.NEAREST_EXACT,
    "linear": InterpolationMode.BILINEAR,
    "cubic": InterpolationMode.BICUBIC,
    "lanczos3": InterpolationMode.LANCZOS,
}


def extents(rng):
    return [int(rng.integers(1, rng.choice([8, 100, 700]))) for _ in range(2)]


def case_of(rng, images, op="resize", args=None, then=lambda image: image, tolerance=0):
    has_lanczos = images[0].dtype == np.uint8 and is_torchvision_greater_or_equal("0.27")
    name = rng.choice([each for each in FILTERS if has_lanczos or each != "lanczos3"])
    args = args or {"size": extents(rng)}
    size = args.get("size") or [args["resize_shorter"]]

    def in_torch(image):
        planes = torch.from_numpy(image).movedim(-1, -3).contiguous()
        return then(functional.resize(planes, size, FILTERS[name], args.get("max_size"))).movedim(-3, -1).numpy()

    layout = "FHWC"[-images[0].ndim :]
    spec, fed = spec_of(op, [images], {**args, "interp_type": name}, [layout], compat="torch")
    return Case(spec, fed, [[in_torch(image) for image in images]], tolerance)


def noise(rng, *leading, channels=3):
    return [rng.integers(0, 256, (*leading, *extents(rng), channels), np.uint8) for _ in range(6)]


def of_bytes(rng):
    return case_of(rng, noise(rng, channels=rng.integers(1, 6)))


def of_clips(rng):
    return case_of(rng, noise(rng, 3))


def of_floats(rng):
    return case_of(
        rng, [image / np.float32(255) for image in noise(rng, channels=rng.choice([1, 3, 3]))], tolerance=4e-7
    )


def of_other_integers(rng):
    return case_of(rng, [image.astype(np.int16) * 50 for image in noise(rng)], tolerance=1)


def cropped(rng):
    """Only a window is computed, with the weights of the whole."""
    images = [rng.integers(0, 256, (*rng.integers(60, 400, 2), 3), np.uint8) for _ in range(6)]
    shorter, crop = int(rng.integers(30, 200)), rng.integers(10, 120, 2).tolist()
    args = {"resize_shorter": shorter, "max_size": shorter + 40, "crop": crop}
    return case_of(rng, images, "resize_crop_mirror", args, lambda image: functional.center_crop(image, crop))


main(of_bytes, of_clips, of_floats, of_other_integers, cropped)
