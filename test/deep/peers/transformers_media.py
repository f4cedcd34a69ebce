"""Imported configs of video processors, audio feature extractors and timm models, against those libraries.

`--rounds 1 --fixtures test/fixtures/imports` rewrites what test/importers/ replays.
"""

import copy
import io
import json
from fractions import Fraction

import numpy as np
import timm
import torch
import transformers
from harness import Case, main, photos
from media_files import clip_file, frames_of, speech_of, wav_file
from PIL import Image

transformers.logging.set_verbosity_error()

PLAIN = [
    "InstructBlipVideo",
    "InternVL",
    "LlavaNextVideo",
    "LlavaOnevision",
    "PerceptionLM",
    "Timesformer",
    "VideoLlava",
    "VideoMAE",
    "Videomt",
    "Vivit",
    "VJEPA2",
]


def one_of(rng, *choices):
    return choices[rng.integers(len(choices))]


def some_of(rng, **settings):
    return {name: value for name, value in settings.items() if rng.integers(2)}


def as_samples(files):
    return [np.frombuffer(file, np.uint8) for file in files]


def video_case(rng, stem, settings_for):
    """Draws again where the library fails, as for a clip that is too short."""
    kind = getattr(transformers, f"{stem}VideoProcessor")
    while True:
        shared = some_of(rng, resample=one_of(rng, 0, 2, 3), image_mean=rng.random(3).tolist(), do_normalize=False)
        config = {"video_processor_type": kind.__name__, **shared, **settings_for(rng)}
        # Qwen2-VL's constructor writes into its class's size.
        processor = type(kind.__name__, (kind,), {"size": dict(kind.size)}).from_dict(copy.deepcopy(config))
        rate = one_of(rng, 24, 30, 5, Fraction(30000, 1001))
        clips = [frames_of(rng, int(rng.integers(2, 50)), *rng.integers(12, 90, 2).tolist()) for _ in range(2)]
        try:
            results = [
                processor(
                    [torch.from_numpy(clip)], video_metadata=[{"total_num_frames": len(clip), "fps": float(rate)}]
                )
                for clip in clips
            ]
        except (ValueError, ZeroDivisionError, IndexError):
            continue
        is_rows = "video_grid_thw" in results[0]
        wanted = [
            [np.asarray(each[name] if is_rows and name.startswith("pixel") else each[name][0]) for each in results]
            for name in results[0]
        ]
        files = [clip_file(clip, rate, one_of(rng, "mp4", "matroska")) for clip in clips]
        body = json.dumps(config) if rng.integers(2) else processor.to_json_string()
        return Case(
            body.encode(), {"videos": as_samples(files)}, wanted, 1e-6, query="ragged=pixel_values_videos" * is_rows
        )


def sampling(rng):
    by_count = {"num_frames": int(rng.integers(1, 20)), "fps": None}
    return one_of(
        rng, {}, *({"do_sample_frames": True, **each} for each in (by_count, {"fps": rng.uniform(1, 9)}, {"fps": 4}))
    )


def plain_video(rng):
    def settings(rng):
        height, width, crop = rng.integers(8, 70, 3).tolist()
        size = one_of(rng, {"height": height, "width": width}, {"shortest_edge": height})
        cropping = {"do_center_crop": bool(rng.integers(2)), "crop_size": {"height": crop, "width": crop + 3}}
        return {"size": size, **cropping, **sampling(rng)}

    return video_case(rng, PLAIN[rng.bit_generator.seed_seq.entropy % len(PLAIN)], settings)


def qwen_settings(rng):
    least = int(rng.integers(500, 9000))
    return {
        "size": {"shortest_edge": least, "longest_edge": least + int(rng.integers(60000))},
        **sampling(rng),
        **some_of(
            rng, patch_size=one_of(rng, 4, 7), merge_size=one_of(rng, 1, 3), temporal_patch_size=one_of(rng, 1, 3)
        ),
        **some_of(rng, min_frames=int(rng.integers(1, 9)), max_frames=int(rng.integers(9, 20))),
        **some_of(rng, cap_pixels_per_frame=True, max_video_tokens=int(rng.integers(2, 60))),
    }


def qwen2_vl_video(rng):
    return video_case(rng, "Qwen2VL", lambda rng: qwen_settings(rng) | some_of(rng, max_pixels=12000))


def qwen3_vl_video(rng):
    stem = one_of(rng, "Qwen3VL", "Qwen3VL", "CohereCompass")
    return video_case(rng, stem, lambda rng: qwen_settings(rng) | one_of(rng, {}, {}, {}, {"fps": None}))


def minimax_video(rng):
    def settings(rng):
        least = int(rng.integers(500, 9000))
        budget = {"min_pixels": least, "max_pixels": least + int(rng.integers(9000))}
        return budget | sampling(rng) | some_of(rng, patch_size=7, merge_size=3, temporal_patch_size=3)

    return video_case(rng, "MiniMaxM3VL", settings)


def audio_case(rng, extractor, call, lengths):
    """The settings of a call may stand in the config."""
    sounds = [speech_of(rng, int(length)) for length in lengths]
    results = extractor(sounds, sampling_rate=extractor.sampling_rate, **call)
    wanted = [list(results[name]) for name in (extractor.model_input_names[0], "attention_mask") if name in results]
    files = [wav_file(sound, extractor.sampling_rate) for sound in sounds]
    body = json.dumps(json.loads(extractor.to_json_string()) | call)
    return Case(body.encode(), {"audio": as_samples(files)}, wanted, 1e-3)


def whisper(rng):
    shape = some_of(
        rng, feature_size=one_of(rng, 128, 40), hop_length=one_of(rng, 100, 256), n_fft=one_of(rng, 512, 322)
    )
    rest = some_of(rng, return_attention_mask=True, sampling_rate=one_of(rng, 16000, 24000))
    extractor = transformers.WhisperFeatureExtractor(
        chunk_length=1, **shape, **rest, padding_value=one_of(rng, 0.0, 0.0, 0.25)
    )
    call = one_of(
        rng,
        {},
        {},
        {"max_length": int(rng.integers(600, 20000)), **some_of(rng, pad_to_multiple_of=512)},
        {"padding": "longest", **some_of(rng, truncation=False, pad_to_multiple_of=512)},
    )
    # One ends within a window of the chunk's end.
    return audio_case(rng, extractor, call, [rng.integers(600, 20000), extractor.n_samples + rng.integers(-450, 50)])


def whisper_defaults(rng):
    seconds = 0.4 if rng.bit_generator.seed_seq.entropy == 0 else rng.uniform(0, 40)
    return audio_case(rng, transformers.WhisperFeatureExtractor(), {}, [16000 * seconds, 0, 1])


def wav2vec2(rng):
    settings = some_of(rng, do_normalize=False, return_attention_mask=True, padding_value=0.5, sampling_rate=8000)
    limit = {"max_length": int(rng.integers(100, 9000)), "truncation": True}
    call = one_of(
        rng,
        {},
        limit,
        {"padding": True},
        {"padding": True, "pad_to_multiple_of": 64},
        {"padding": "max_length", **limit},
    )
    return audio_case(rng, transformers.Wav2Vec2FeatureExtractor(**settings), call, rng.integers(1, 9000, 2))


def timm_case(rng, config):
    transform = timm.data.create_transform(**timm.data.resolve_data_config(pretrained_cfg=config))
    files = photos(rng)
    wanted = [[transform(Image.open(io.BytesIO(file))).numpy() for file in files]]
    return Case(json.dumps({"architecture": "any", "pretrained_cfg": config}).encode(), {"images": files}, wanted, 1e-6)


def timm_published(rng):
    return timm_case(rng, timm.get_pretrained_cfg(one_of(rng, *timm.list_pretrained())).to_dict())


def timm_settings(rng):
    height, width = rng.integers(8, 200, 2).tolist()
    config = {
        "input_size": [3, height, one_of(rng, height, width)],
        "crop_mode": one_of(rng, "center", "squash", "border", None),
        **some_of(
            rng, crop_pct=one_of(rng, 1.0, rng.uniform(0.7, 1.15)), mean=rng.random(3).tolist(), std=[0.5, 0.2, 1]
        ),
        **some_of(rng, interpolation=one_of(rng, "nearest", "bilinear", "bicubic", "box", "hamming", "lanczos")),
    }
    return timm_case(rng, config)


main(
    plain_video,
    qwen2_vl_video,
    qwen3_vl_video,
    minimax_video,
    whisper,
    whisper_defaults,
    wav2vec2,
    timm_published,
    timm_settings,
)
