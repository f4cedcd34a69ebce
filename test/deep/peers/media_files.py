"""Clips and sounds in lossless files, so that a comparison does not depend on the decoder."""

import io
import wave
from fractions import Fraction

import av
import numpy as np
from PIL import Image


def frames_of(rng, count, height, width):
    """Blotches that drift, so that no frame is like its neighbours."""
    blotches = Image.fromarray(rng.integers(0, 256, (4, 4 + count // 8, 3), np.uint8))
    wide = np.asarray(blotches.resize((width + count, height), Image.BICUBIC))
    return np.stack([wide[:, index : index + width] for index in range(count)])


def clip_file(frames, rate=24, container="mp4"):
    with av.open(file := io.BytesIO(), "w", container) as output:
        stream = output.add_stream("libx264rgb", Fraction(rate), {"qp": "0", "g": "12", "preset": "veryfast"})
        stream.height, stream.width, stream.pix_fmt = *frames.shape[1:3], "rgb24"
        for frame in frames:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")))
        output.mux(stream.encode())
    return file.getvalue()


def speech_of(rng, length):
    """A gliding tone over noise, as float32 that 16 bits hold exactly."""
    time = np.arange(length) / 16000
    tone = np.sin(2 * np.pi * (rng.uniform(100, 900) + 90 * time) * time) * rng.uniform(100, 20000)
    return (tone + rng.normal(rng.uniform(-99, 99), rng.uniform(3, 300), length)).astype(np.int16) / np.float32(32768)


def wav_file(samples, rate=16000):
    with wave.open(file := io.BytesIO(), "wb") as output:
        output.setparams((1, 2, rate, 0, "NONE", ""))
        output.writeframes((samples * 32768).astype("<i2").tobytes())
    return file.getvalue()
