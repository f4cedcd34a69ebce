"""Writes the kinds of BMP, PNG and TIFF that Pillow reads but cannot write."""

import struct
import zlib

import numpy as np

TIFF_PIXELS_AT = 1024


def packed(samples, bits, order=">"):
    """Rows of samples, each row padded to a byte."""
    rows = samples.reshape(len(samples), -1)
    if bits == 16:
        return rows.astype(f"{order}u2").view(np.uint8)
    spread = rows[..., None] >> np.arange(bits - 1, -1, -1) & 1
    return np.packbits(spread.reshape(len(rows), -1).astype(np.uint8), axis=1)


def bmp(size, bits, pixels, compression=0, tables=b"", header=40, top_down=False):
    """`tables` are the masks or the palette. A header of 12 bytes is OS/2's."""
    width, height = size
    if header == 12:
        info = struct.pack("<IHHHH", 12, width, height, 1, bits)
    else:
        info = struct.pack("<IiiHHI20x", header, width, -height if top_down else height, 1, bits, compression)
    start = (info + tables).ljust(header, b"\0")
    return b"BM" + struct.pack("<I4xI", 14 + len(start) + len(pixels), 14 + len(start)) + start + pixels


def bmp_rows(rows):
    return np.pad(rows, [(0, 0), (0, -rows.shape[1] % 4)]).tobytes()


def bmp_runs(rng, size, bits):
    """Random runs, literals, moves and early ends of lines."""
    data, x, y = b"", 0, 0
    while y < size[1]:
        kind, count = rng.integers(8), int(rng.integers(1, 12))
        if x + count >= size[0] + (kind > 1) or (kind == 0 and x > 0):
            data, x, y = data + (b"\0\0" if x else b"\1\1\0\0"), 0, y + 1
            continue
        if kind == 1 and y + 2 < size[1]:
            data, y = data + bytes([0, 2, count, 1]), y + 1
        # Pillow drops the last pixel of an odd literal of 4 bits.
        elif kind < 5 and count > 2 and count * bits % 8 == 0:
            length = count * bits // 8
            data += bytes([0, count]) + rng.bytes(length) + bytes(length % 2)
        else:
            data += bytes([count]) + rng.bytes(1)
        x += count
    return data + b"\0\1"


def png_chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png(samples, bits, interlaced=False):
    height, width, channels = samples.shape
    adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    passes = [samples[y::down, x::across] for y, x, down, across in adam7] if interlaced else [samples]
    rows = b"".join(np.pad(packed(each, bits), [(0, 0), (1, 0)]).tobytes() for each in passes if each.size)
    header = struct.pack(">IIBB2xB", width, height, bits, [0, 4, 2, 6][channels - 1], interlaced)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def tiff_of(tags, pixels, order="<"):
    directory, lists = struct.pack(f"{order}HIH", 42, 8, len(tags)), b""
    for tag, values in sorted(tags.items()):
        data = struct.pack(f"{order}{len(values)}I", *values)
        if len(values) > 1:
            data, lists = struct.pack(f"{order}I", 14 + 12 * len(tags) + len(lists)), lists + data
        directory += struct.pack(f"{order}HHI", tag, 4, len(values)) + data
    start = (b"II" if order == "<" else b"MM") + directory + bytes(4) + lists
    return start.ljust(TIFF_PIXELS_AT, b"\0") + pixels


def subsampled_tiff(size, strip, compression):
    """YCbCr at 4:2:0."""
    tags = {256: [size[0]], 257: [size[1]], 258: [8] * 3, 259: [compression], 262: [6], 277: [3], 530: [2, 2]}
    return tiff_of(tags | {273: [TIFF_PIXELS_AT], 279: [len(strip)]}, strip)


def tiff(samples, bits, model, order="<", planar=False, tiled=False, deflate=False, extra=None):
    """Strips or tiles of 16 rows, after the directory. `extra` is the kind of the last sample."""
    height, width, channels = samples.shape
    across = 16 if tiled else width
    if tiled:
        samples = np.pad(samples, [(0, -height % 16), (0, -width % 16), (0, 0)])
    blocks = [
        packed(plane[y : y + 16, x : x + across], bits, order).tobytes()
        for plane in (np.moveaxis(samples, 2, 0) if planar else [samples])
        for y in range(0, height, 16)
        for x in range(0, width, across)
    ]
    blocks = [zlib.compress(block) for block in blocks] if deflate else blocks
    lengths = [len(block) for block in blocks]
    offsets = (TIFF_PIXELS_AT + np.cumsum([0, *lengths[:-1]])).tolist()
    tags = {256: [width], 257: [height], 258: [bits] * channels, 259: [8 if deflate else 1], 262: [model]}
    tags |= {277: [channels], 284: [1 + planar]} | ({} if extra is None else {338: [extra]})
    tags |= {322: [16], 323: [16], 324: offsets, 325: lengths} if tiled else {273: offsets, 278: [16], 279: lengths}
    return tiff_of(tags, b"".join(blocks), order)
