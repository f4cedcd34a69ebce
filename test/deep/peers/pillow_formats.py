"""Images as people have them, against Pillow, to the bit."""

import io
import itertools
import struct
import warnings
import zlib

import image_files
import numpy as np
from harness import Case, main, spec_of
from PIL import Image, ImageFile, ImageOps

KINDS = {
    "JPEG": ["L", "RGB", "CMYK"],
    "PNG": ["1", "L", "LA", "P", "RGB", "RGBA"],
    "WEBP": ["RGB", "RGBA"],
    "TIFF": ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK"],
    "BMP": ["1", "L", "P", "RGB"],
    "GIF": ["L", "P"],
}
BOTH = [False, True]


def size_of(rng):
    return rng.integers(20, 60, 2).tolist()


def picture(rng, mode, size=None):
    shapes = Image.fromarray(rng.integers(0, 256, (7, 7, 4), np.uint8)).resize(size or size_of(rng))
    if mode == "CMYK":
        return Image.frombytes(mode, shapes.size, shapes.tobytes())
    return (shapes if "A" in mode else shapes.convert("RGB")).convert(mode)


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def turned(orientation):
    exif = Image.Exif()
    exif[274] = int(orientation)
    return exif


def opened(file):
    return ImageOps.exif_transpose(Image.open(io.BytesIO(file)))


def everyday(rng, kinds=KINDS, **options):
    return [saved(picture(rng, mode), kind, **options) for kind in kinds for mode in KINDS[kind]]


def decodes(rng, files, wanted, **args):
    """Whole, or a random window."""
    wanted = [np.atleast_3d(each) for each in wanted]
    op = "decoders.image"
    if rng.integers(2):
        height, width, x, y = *rng.integers(1, 20, 2).tolist(), *(rng.integers(0, 9, 2) / 8)
        op, args = "decoders.image_crop", args | {"crop": [height, width], "crop_pos_x": x, "crop_pos_y": y}
        args["rounding"] = "truncate"
        wanted = [
            each[int(y * (each.shape[0] - height)) :, int(x * (each.shape[1] - width)) :][:height, :width]
            for each in wanted
        ]
    spec, fed = spec_of(op, [[np.frombuffer(file, np.uint8) for file in files]], args)
    return Case(spec, fed, [wanted], tolerance=0)


def like_pillow(rng, files, references=None, **args):
    """In colour, in grey, or over a background."""
    images = [opened(file) for file in references or files]
    if rng.integers(2):
        args["background"] = rng.integers(0, 256, 3).tolist()
        under = [Image.new("RGBA", image.size, tuple(args["background"])) for image in images]
        images = [Image.alpha_composite(*pair) for pair in zip(under, (i.convert("RGBA") for i in images), strict=True)]
    images = [image.convert("RGB") for image in images]
    if rng.integers(3) == 0:
        args |= {"output_type": "GRAY", "compat": "torchvision", "adjust_orientation": True}
        images = [image.convert("L") for image in images]
    return decodes(rng, files, images, **args)


def jpeg(rng):
    files = []
    for mode, progressive, subsampling in itertools.product(KINDS["JPEG"], BOTH, range(3)):
        files.append(saved(picture(rng, mode), "JPEG", progressive=progressive, subsampling=subsampling))
        if mode == "CMYK":
            # Adobe's transform 2 makes the same scans YCCK.
            at = files[-1].index(b"Adobe") + 11
            files.append(files[-1][:at] + b"\2" + files[-1][at + 1 :])
    return like_pillow(rng, [*files, saved(picture(rng, "RGB"), "JPEG", keep_rgb=True)])


def png(rng):
    files = [
        image_files.png(rng.integers(0, 2**bits, (*size_of(rng), channels)), bits, interlaced)
        for bits, channels in [(1, 1), (2, 1), (4, 1), (8, 2), (8, 3), (16, 2), (16, 3), (16, 4)]
        for interlaced in BOTH
    ]
    files += [saved(picture(rng, "RGB").quantize(2**bits), "PNG", transparency=rng.bytes(2)) for bits in (1, 2, 4, 8)]
    files += [
        saved(each, "PNG", transparency=each.getpixel((3, 3))) for each in (picture(rng, "L"), picture(rng, "RGB"))
    ]
    files.append(
        saved(picture(rng, "RGB", (30, 30)), "PNG", save_all=True, append_images=[picture(rng, "RGB", (30, 30))])
    )
    return like_pillow(rng, files + everyday(rng, ["PNG"]))


def webp(rng):
    files = []
    for mode, lossless in itertools.product(KINDS["WEBP"], BOTH):
        image, later = picture(rng, mode), picture(rng, mode, (60, 60))
        inset = Image.new("RGBA", later.size)
        inset.paste(image, (6, 4))
        files += [
            saved(image, "WEBP", lossless=lossless, method=0),
            saved(image, "WEBP", lossless=lossless, method=0, xmp=b"<x/> ", icc_profile=b"odd"),
            saved(inset, "WEBP", lossless=lossless, method=0, save_all=True, append_images=[later]),
        ]
    return like_pillow(rng, files)


def tiff(rng):
    files = everyday(rng, ["TIFF"], big_tiff=True)
    for compression in ["raw", "tiff_lzw", "packbits", "tiff_adobe_deflate"]:
        files += everyday(rng, ["TIFF"], compression=compression, strip_size=500)
    files += [saved(picture(rng, "1"), "TIFF", compression=name) for name in ("group3", "group4")]
    files += [saved(picture(rng, mode), "TIFF", compression="jpeg") for mode in ("L", "RGB", "YCbCr")]
    files.append(saved(picture(rng, "YCbCr"), "TIFF", compression="tiff_lzw", exif=turned(rng.integers(1, 9))))
    files.append(image_files.subsampled_tiff((33, 27), saved(picture(rng, "RGB", (33, 27)), "JPEG"), 7))
    files.append(image_files.subsampled_tiff((32, 26), zlib.compress(rng.bytes(16 * 13 * 6)), 8))
    files.append(saved(picture(rng, "RGB"), "TIFF", save_all=True, append_images=[picture(rng, "L")]))
    return like_pillow(rng, files)


def tiff_layouts(rng):
    files, plain = [], []
    grey = [(bits, 1, model, None) for bits in (1, 2, 4, 8) for model in (0, 1)]
    colour = [(8, 3, 2, None), (16, 3, 2, None), (8, 4, 5, None), (16, 4, 5, None), (8, 2, 1, 2), (16, 4, 2, 1)]
    for bits, channels, model, extra in grey + colour + [(8, 4, 2, extra) for extra in (None, 0, 1, 2)]:
        samples = rng.integers(0, 2**bits, (*size_of(rng), channels))
        layout = rng.choice(["<", ">"]), *rng.integers(0, 2, 3).tolist()
        files.append(image_files.tiff(samples, bits, model, *layout, extra=extra))
        plain.append(image_files.tiff(samples, bits, model, extra=extra))
    # Pillow misreads some planar files.
    return like_pillow(rng, files, plain)


def bmp(rng):
    files, size = everyday(rng, ["BMP"]), size_of(rng)

    def add(bits, **options):
        rows = rng.integers(0, 256, (size[1], (size[0] * bits + 7) // 8), np.uint8)
        files.append(image_files.bmp(size, bits, image_files.bmp_rows(rows), **options))

    for bits in (1, 4, 8, 16, 24, 32):
        colours = 2**bits * (bits <= 8)
        add(bits, tables=rng.bytes(3 * colours), header=12)
        add(bits, tables=rng.bytes(4 * colours), top_down=True)
    add(16, compression=3, tables=struct.pack("<3I", 0xF800, 0x7E0, 0x1F))
    add(32, compression=3, tables=struct.pack("<3I", 0xFF000000, 0xFF0000, 0xFF00))
    add(32, compression=3, tables=struct.pack("<4I", 0xFF0000, 0xFF00, 0xFF, 0xFF000000), header=124)
    for bits, compression in [(8, 1), (4, 2)]:
        files.append(
            image_files.bmp(size, bits, image_files.bmp_runs(rng, size, bits), compression, rng.bytes(4 << bits))
        )
    return like_pillow(rng, files)


def gif(rng):
    files = []
    for mode, interlace, clear in itertools.product(KINDS["GIF"], BOTH, BOTH):
        image = picture(rng, mode)
        options = {"interlace": interlace, "comment": "x"} | ({"transparency": image.getpixel((3, 3))} if clear else {})
        file = saved(image, "GIF", **options)
        larger_screen = file[:6] + struct.pack("<HH", 70, 64) + file[10:]
        files += [file, larger_screen, saved(image, "GIF", save_all=True, append_images=[image.rotate(90)], **options)]
    return like_pillow(rng, files)


def orientations(rng):
    files = []
    for kind, orientation in itertools.product(["JPEG", "PNG", "WEBP", "TIFF"], range(1, 9)):
        lzw = {"compression": "tiff_lzw"} if kind == "TIFF" else {}
        files.append(saved(picture(rng, rng.choice(KINDS[kind])), kind, exif=turned(orientation), **lzw))
    return like_pillow(rng, files)


def orientations_in_xmp(rng):
    xmp = [f'<a tiff:Orientation="{orientation}"/>'.encode() for orientation in rng.integers(1, 9, 4)]
    return like_pillow(rng, [saved(picture(rng, "RGB"), kind, xmp=each) for kind in ("JPEG", "WEBP") for each in xmp])


def rarer_formats(rng):
    modes = {"JPEG2000": "L LA RGB RGBA", "PPM": "1 L RGB", "TGA": "L LA P RGB RGBA"}
    files = [saved(picture(rng, mode), kind) for kind in modes for mode in modes[kind].split()]
    files.append(saved(picture(rng, "RGB"), "JPEG2000", tile_size=(32, 32), irreversible=True))
    files.append(saved(picture(rng, "P"), "TGA", compression="tga_rle", orientation=1))
    return like_pillow(rng, files)


def masks(rng):
    files = [saved(picture(rng, mode), kind) for kind in ("PNG", "TIFF", "BMP", "GIF", "TGA") for mode in "LP"]
    return decodes(rng, files, [np.asarray(opened(file)) for file in files], output_type="index")


def broken_metadata_and_trailing_bytes(rng):
    sound, broken = [], []
    for kind, exif in itertools.product(["JPEG", "PNG", "WEBP"], [b"", b"II*\0\xff\xff\xff\x7f", rng.bytes(40)]):
        image = picture(rng, "RGB")
        sound.append(saved(image, kind))
        broken.append(saved(image, kind, exif=b"Exif\0\0" + exif, icc_profile=rng.bytes(50)))
    file = saved(picture(rng, "RGB"), "PNG")
    for chunk in [image_files.png_chunk(b"tEXt", b"a\0b")[:-1] + b"?", image_files.png_chunk(b"zTXt", rng.bytes(9))]:
        sound.append(file)
        broken.append(file[:33] + chunk + file[33:])
    file = saved(picture(rng, "RGB"), "TIFF", exif=turned(1), software="a program's name")
    # An orientation of 99, and text that lies beyond the end.
    at = file.index(struct.pack("<HH", 305, 2)) + 8
    sound += [file, file]
    broken += [file.replace(struct.pack("<HHII", 274, 3, 1, 1), struct.pack("<HHII", 274, 3, 1, 99))]
    broken += [file[:at] + b"\xff\xff\xff\x7f" + file[at + 4 :]]
    trailed = everyday(rng)
    return like_pillow(rng, broken + [file + rng.bytes(99) for file in trailed], sound + trailed)


def alpha(rng):
    files = [saved(picture(rng, "RGBA"), kind) for kind in ("PNG", "WEBP", "TIFF")]
    files.append(saved(picture(rng, "P"), "GIF", transparency=0, optimize=False))
    wanted = [opened(file).convert("RGBA") for file in files]
    files += [saved(picture(rng, "LA"), kind) for kind in ("PNG", "TIFF")] + [saved(picture(rng, "L"), "BMP")]
    return decodes(rng, files, wanted + [opened(file) for file in files[4:]], output_type="ANY_DATA")


def dtypes(rng):
    """Pillow clips 16-bit grey and drops the low byte of colour, so the samples themselves are the reference."""
    deep = [rng.integers(0, 65536, (*size_of(rng), channels), np.uint16) for channels in (1, 2, 3, 4)]
    files = [image_files.png(each, 16, rng.integers(2)) for each in deep]
    for each, model in zip(deep, (1, 1, 2, 2), strict=True):
        files.append(image_files.tiff(each, 16, model, rng.choice(["<", ">"]), *rng.integers(0, 2, 3).tolist()))
    twelve = rng.integers(0, 4096, (*size_of(rng), 1))
    shallow = [saved(picture(rng, "RGB"), kind) for kind in ("JPEG", "PNG", "WEBP", "TIFF", "BMP")]
    files += [image_files.tiff(twelve, 12, 1), *shallow]
    wanted = [*deep, *deep, (twelve * 65535 // 4095).astype(np.uint16)]
    wanted += [np.asarray(opened(file)) * np.uint16(257) for file in shallow]
    dtype = str(rng.choice(["uint8", "uint16", "float32"]))
    scale = {"uint8": lambda x: x >> 8, "uint16": lambda x: x, "float32": lambda x: x / np.float32(65535)}[dtype]
    wanted = [scale(each).astype(dtype) for each in wanted]
    if rng.integers(2):
        return decodes(rng, files, wanted, dtype=dtype, output_type="ANY_DATA")
    reversed_colours = [each[..., [2, 1, 0] if each.shape[2] > 2 else [0, 0, 0]] for each in wanted]
    return decodes(rng, files, reversed_colours, dtype=dtype, output_type="BGR")


def truncated(rng):
    files = [saved(picture(rng, "RGB"), kind) for kind in ("JPEG", "PNG", "BMP")]
    files.append(saved(picture(rng, "RGB"), "JPEG", restart_marker_blocks=1))
    files.append(image_files.png(rng.integers(0, 256, (*size_of(rng), 3)), 8, interlaced=True))
    cut = [file[: rng.integers(700, len(file))] for file in files]
    ImageFile.LOAD_TRUNCATED_IMAGES = True
    try:
        return like_pillow(rng, cut + everyday(rng), accept_truncated=True)
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = False


def peek_image_shape(rng):
    files = [saved(picture(rng, "RGB"), kind, exif=turned(rng.integers(1, 9))) for kind in KINDS]
    spec, fed = spec_of("peek_image_shape", [[np.frombuffer(file, np.uint8) for file in files]])
    return Case(spec, fed, [[np.array([*opened(file).size[::-1], 3]) for file in files]], tolerance=0)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Palette images with Transparency")
    main(
        *(jpeg, png, webp, tiff, tiff_layouts, bmp, gif, orientations, broken_metadata_and_trailing_bytes),
        *(orientations_in_xmp, rarer_formats, masks, alpha, dtypes, truncated, peek_image_shape),
    )
