"""`compat` against Pillow, transformers and OpenCV. torchvision's few lines over Pillow are restated here."""

import io

import cv2
import numpy as np
from harness import Case, main, spec_of
from PIL import Image
from transformers import image_transforms
from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import smart_resize

PILLOW = {
    "nearest": Image.NEAREST,
    "linear": Image.BILINEAR,
    "cubic": Image.BICUBIC,
    "lanczos3": Image.LANCZOS,
    "box": Image.BOX,
    "hamming": Image.HAMMING,
}
OPENCV = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC, "area": cv2.INTER_AREA}


def pick(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def noise(rng, height, width, channels=3):
    """Wider than a byte before it is clipped, so that filters overshoot."""
    return rng.integers(-64, 320, (height, width, channels)).clip(0, 255).astype(np.uint8)


def images(rng, channels=3, most=90):
    return [noise(rng, *rng.integers(1, most, 2), channels) for _ in range(6)]


def sizes(rng, count, most=70):
    return [rng.integers(1, most, 2).astype(np.float32) for _ in range(count)]


def with_pillow(image, size, name, box=None):
    height, width = map(int, size)
    picture = Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)
    return np.asarray(picture.resize((width, height), PILLOW[name], box)).reshape(height, width, -1)


def with_opencv(image, size, name):
    height, width = map(int, size)
    return cv2.resize(image, (width, height), interpolation=OPENCV[name]).reshape(height, width, -1)


def torchvision_size(image, shorter, cap=None):
    least, most = sorted(image.shape[:2])
    short, long = shorter, int(shorter * most / least)
    if cap and long > cap:
        short, long = max(1, int(cap * short / long)), cap
    return (long, short) if image.shape[1] <= image.shape[0] else (short, long)


def torchvision_crop(image, size):
    missing = [max(0, wanted - extent) for wanted, extent in zip(size, image.shape, strict=False)]
    image = np.pad(image, [*((each // 2, (each + 1) // 2) for each in missing), (0, 0)])
    top, left = (round((extent - wanted) / 2) for wanted, extent in zip(size, image.shape, strict=False))
    return image[top : top + size[0], left : left + size[1]]


def transformers_crop(image, size):
    return image_transforms.center_crop(image, size, input_data_format="channels_last")


CROPS = {"torchvision": torchvision_crop, "transformers": transformers_crop}


def case(op, batch, args, wanted, compat="torchvision", layout="HWC", tolerance=0):
    return Case(*spec_of(op, [batch], args, [layout], compat=compat), [wanted], tolerance)


def then(tested, op, args):
    nodes = tested.spec["nodes"]
    nodes.append({"id": f"then{len(nodes)}", "op": op, "inputs": [nodes[-1]["id"]], "args": args})
    tested.spec["outputs"][0]["from"] = nodes[-1]["id"]
    return tested


def filters(rng):
    batch, name = images(rng, pick(rng, [1, 2, 3, 3, 3, 4])), pick(rng, PILLOW)
    batch += [noise(rng, 700, 5, batch[0].shape[2]), noise(rng, 3, 2000, batch[0].shape[2])]
    size = sizes(rng, len(batch))
    size[0][0], size[1][1] = batch[0].shape[0], batch[1].shape[1]
    wanted = [with_pillow(*each, name) for each in zip(batch, size, strict=True)]
    return case("resize", batch, {"size": size, "interp_type": name}, wanted, pick(rng, CROPS))


def nearest_on_edges(rng):
    """Even widths put many positions exactly between two pixels."""
    batch = [noise(rng, 1, 2 * int(rng.integers(1, 9)) * 30, 1) for _ in range(16)]
    size = [np.array([1, 15 * rng.integers(1, 300)], np.float32) for _ in batch]
    compat, peer = pick(rng, [("torchvision", with_pillow), ("opencv", with_opencv)])
    wanted = [peer(*each, "nearest") for each in zip(batch, size, strict=True)]
    return case("resize", batch, {"size": size, "interp_type": "nearest"}, wanted, compat)


def planes_and_types(rng):
    dtype, name, size = pick(rng, [np.uint8, np.float32, np.int32]), pick(rng, PILLOW), sizes(rng, 1)[0].tolist()
    batch = [noise(rng, *rng.integers(1, 60, 2), 6).transpose(2, 0, 1).astype(dtype) for _ in range(3)]
    wanted = [np.stack([with_pillow(plane[..., None], size, name)[..., 0] for plane in each]) for each in batch]
    args = {"size": size, "interp_type": name}
    if rng.integers(3) == 0:
        args["dtype"], wanted = "float32", [each.astype(np.float32) for each in wanted]
    batch, wanted = ([each.reshape(2, 3, *each.shape[1:]) for each in both] for both in (batch, wanted))
    return case("resize", batch, args, wanted, layout="FCHW", tolerance=1e-9)


def regions_and_flips(rng):
    batch, name, size = images(rng), pick(rng, PILLOW), sizes(rng, 1)[0]
    corners = [(np.sort(rng.random((2, 2)), axis=0) * each.shape[:2]).astype(np.float32) for each in batch]
    down, across = rng.choice([1, -1], 2)
    boxes = [tuple(each[:, ::-1].ravel().tolist()) for each in corners]
    wanted = [with_pillow(image, size, name, box)[::down, ::across] for image, box in zip(batch, boxes, strict=True)]
    start, end = ([each[at] for each in corners] for at in (0, 1))
    args = {"size": (size * [down, across]).tolist(), "interp_type": name, "roi_start": start, "roi_end": end}
    return case("resize", batch, args, wanted)


def shorter_side(rng):
    batch, compat, shorter = images(rng, 1, 200), pick(rng, CROPS), int(rng.integers(20, 60))
    cap = pick(rng, [None, shorter + int(rng.integers(1, 40))])

    def size(image):
        if compat == "torchvision":
            return torchvision_size(image, shorter, cap)
        return np.maximum(1, image_transforms.get_size_with_aspect_ratio(image.shape[:2], shorter, cap))

    wanted = [with_pillow(each, size(each), "linear") for each in batch]
    return case("resize", batch, {"resize_shorter": shorter, "max_size": cap}, wanted, compat)


def pixel_budget(rng):
    batch, multiple, least = images(rng, 1, 200), pick(rng, [4, 14, 28]), int(rng.integers(1, 4000))
    most = least + int(rng.integers(6000))
    wanted = [with_pillow(each, smart_resize(*each.shape[:2], multiple, least, most), "cubic") for each in batch]
    args = {"size_multiple": multiple, "min_pixels": least, "max_pixels": most, "interp_type": "cubic"}
    return case("resize", batch, args, wanted, "transformers")


def centre_crops(rng):
    batch, compat, size = images(rng, most=30), pick(rng, CROPS), rng.integers(1, 30, 2).tolist()
    wanted = [CROPS[compat](each, size) for each in batch]
    if rng.integers(2):
        return case("crop", batch, {"crop": size}, wanted, compat)
    mean, std = (rng.uniform(50, 130, pick(rng, [1, 3])) for _ in range(2))
    wanted = [((each - mean) / std).astype(np.float32).transpose(2, 0, 1) for each in wanted]
    args = {"crop": size, "mean": mean.tolist(), "std": std.tolist()}
    return case("crop_mirror_normalize", batch, args, wanted, compat, tolerance=1e-6)


def decode_resize_crop(rng):
    compat, name, shorter, size = pick(rng, CROPS), pick(rng, PILLOW), int(rng.integers(20, 90)), [48, 41]
    files, wanted = [], []
    for _ in range(4):
        buffer = io.BytesIO()
        Image.fromarray(noise(rng, *rng.integers(40, 500, 2))).save(buffer, "JPEG", subsampling=int(rng.integers(3)))
        image = np.asarray(Image.open(buffer))
        files.append(np.frombuffer(buffer.getvalue(), np.uint8))
        wanted.append(CROPS[compat](with_pillow(image, torchvision_size(image, shorter), name), size))
    args = {"resize_shorter": shorter, "interp_type": name}
    if rng.integers(2):
        return then(then(case("decoders.image", files, {}, wanted, compat, ""), "resize", args), "crop", {"crop": size})
    mirror = int(rng.integers(4))
    wanted = [each[:: -1 if mirror & 2 else 1, :: -1 if mirror & 1 else 1] for each in wanted]
    decoded = case("decoders.image", files, {}, wanted, compat, "")
    return then(decoded, "resize_crop_mirror", {**args, "crop": size, "mirror": mirror})


def random_resized_crop(rng):
    """No draw fits, so torchvision takes the centre."""
    batch, name = [noise(rng, 20, int(rng.integers(60, 90))) for _ in range(3)], pick(rng, PILLOW)
    wanted = [with_pillow(each[:, (each.shape[1] - 27) // 2 :][:, :27], [11, 40], name) for each in batch]
    return case("random_resized_crop", batch, {"size": [11, 40], "random_area": [0.9, 1], "interp_type": name}, wanted)


def opencv(rng):
    batch, name = images(rng, pick(rng, [1, 3, 4])), pick(rng, OPENCV)
    batch += [noise(rng, 60, 48, batch[0].shape[2]) for _ in range(4)]
    size = sizes(rng, 6) + [np.array(each, np.float32) for each in ([30, 24], [20, 8], [60, 31], [105, 36])]
    wanted = [with_opencv(*each, name) for each in zip(batch, size, strict=True)]
    return case("resize", batch, {"size": size, "interp_type": name}, wanted, "opencv", tolerance=1)


def any_library(rng):
    if rng.integers(2):
        return "opencv", pick(rng, OPENCV), with_opencv, 1
    return "torchvision", pick(rng, PILLOW), with_pillow, 0


def letterbox(rng):
    compat, name, peer, tolerance = any_library(rng)
    batch, size, upscale = images(rng), rng.integers(8, 70, 2), bool(rng.integers(2))
    wanted = [[], [], []]
    for image in batch:
        scale = min(*(size / image.shape[:2]), np.inf if upscale else 1)
        inner = np.maximum(1, np.round(scale * np.array(image.shape[:2]))).astype(int)
        top, left = (size - inner) // 2
        boxed = np.full((*size, 3), [114, 0, 7], np.uint8)
        boxed[top : top + inner[0], left : left + inner[1]] = peer(image, inner, name)
        results = boxed, (inner / image.shape[:2])[::-1].astype(np.float32), np.array([left, top], np.float32)
        for output, result in zip(wanted, results, strict=True):
            output.append(result)
    args = {"size": size.tolist(), "interp_type": name, "fill_values": [114, 0, 7], "upscale": upscale}
    tested = Case(*spec_of("letterbox", [batch], args, ["HWC"], 3, compat=compat), wanted, tolerance)
    if rng.integers(2):
        return tested
    wanted[0] = [each[:5, :6] for each in wanted[0]]
    return then(tested, "crop", {"crop": [5, 6], "crop_pos_x": 0, "crop_pos_y": 0})


def crop_boxes(rng):
    compat, name, peer, tolerance = any_library(rng)
    batch, size = [noise(rng, 80, 300) for _ in range(3)], rng.integers(1, 30, 2).tolist()
    starts = [rng.uniform(-2, [290, 70], (count, 2)) for count in (0, 3, pick(rng, [1, 5, 300]))]
    boxes = [np.hstack([each, each + rng.uniform(4, 60, each.shape)]).astype(np.float32) for each in starts]

    def crops(image, corners):
        whole = np.round(corners).clip(0).astype(int)
        cut = [peer(image[top:bottom, left:right], size, name) for left, top, right, bottom in whole]
        return np.array(cut, np.uint8).reshape(-1, *size, 3)

    spec, fed = spec_of("crop_boxes", [batch, boxes], {"size": size, "interp_type": name}, ["HWC"], compat=compat)
    return Case(spec, fed, [[crops(*each) for each in zip(batch, boxes, strict=True)]], tolerance)


main(
    filters,
    nearest_on_edges,
    planes_and_types,
    regions_and_flips,
    shorter_side,
    pixel_budget,
    centre_crops,
    decode_resize_crop,
    random_resized_crop,
    opencv,
    letterbox,
    crop_boxes,
)
