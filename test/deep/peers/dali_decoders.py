"""The decoders of a window, and `peek_image_shape`, against DALI."""

import image_files
import numpy as np
from harness import like_dali, main


def files(rng):
    def noise(channels):
        return rng.integers(0, 256, (*rng.integers(20, 50, 2), channels))

    rows = noise(3).astype(np.uint8)
    bmp = image_files.bmp(rows.shape[1::-1], 24, image_files.bmp_rows(rows.reshape(len(rows), -1)))
    written = [image_files.png(noise(3), 8), image_files.png(noise(1), 8), image_files.tiff(noise(3), 8, 2), bmp]
    return [np.frombuffer(file, np.uint8) for file in written]


def each(values, dtype):
    return [np.array(value, dtype) for value in values]


def image(rng):
    return like_dali("decoders.image", [files(rng)], {"output_type": str(rng.choice(["RGB", "BGR", "GRAY", "YCbCr"]))})


def image_crop(rng):
    args = {"crop_pos_x": each(rng.random(4), np.float32), "crop_pos_y": rng.random()}
    args["rounding"] = str(rng.choice(["round", "truncate"]))
    sizes = [
        {"crop": rng.integers(1, 21, 2).tolist()},
        {"crop_h": each(rng.uniform(1, 20, 4), np.float32), "crop_w": 9},
    ]
    return like_dali("decoders.image_crop", [files(rng)], args | sizes[rng.integers(2)], tolerance=0)


def image_slice(rng):
    def whole():
        return each(rng.integers(1, 10, (4, 2)), np.int32)

    def share():
        return each(rng.uniform(0.1, 0.45, (4, 2)), np.float32)

    inputs, args = [
        ([share(), share()], {}),
        ([whole(), whole()], {"axis_names": "HW"}),
        ([each(whole(), np.float32), share()], {"normalized_anchor": False}),
        ([], {"start": whole(), "end": [12, 19]}),
        ([], {"rel_start": share(), "rel_shape": share(), "axes": [0, 1]}),
        ([], {"rel_start": [0.25, 0.1], "shape": whole()}),
        ([], {"start": [3], "rel_end": [0.9], "axes": [1]}),
    ][rng.integers(7)]
    return like_dali("decoders.image_slice", [files(rng), *inputs], args, tolerance=0)


def peek_image_shape(rng):
    args = {"dtype": str(rng.choice(["INT32", "UINT32", "INT64", "UINT64", "FLOAT", "FLOAT64"]))}
    return like_dali("peek_image_shape", [files(rng)], args, tolerance=0)


if __name__ == "__main__":
    main(image, image_crop, image_slice, peek_image_shape)
