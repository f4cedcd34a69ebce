"""A stand-in gives what the object that it replaces gives: the same keys, containers, types and values."""

import copy
import io
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from harness import photos
from media_files import clip_file, frames_of, speech_of, wav_file
from PIL import Image

from headrace import Client, HeadraceError
from headrace.transformers import stand_in

RNG = np.random.default_rng(0)
FILES = [file.tobytes() for file in photos(RNG, 3)]
CLIPS = [frames_of(RNG, 30, 48, 64), frames_of(RNG, 30, 48, 64)]
METADATA = [{"total_num_frames": 30, "fps": 6.0}] * 2
SOUNDS = [speech_of(RNG, 9000), speech_of(RNG, 20001)]
PAGE = Path(__file__).parents[3] / "docs/transformers-processors.md"
IMAGE_CLASSES = re.findall(r"^\| `(?!Timm)(\w+)ImageProcessor` \|", PAGE.read_text(), re.MULTILINE)


def opened(file):
    return Image.open(io.BytesIO(file))


def pictures():
    return [opened(file).convert("RGB") for file in FILES]


def byte_tokenizer(marks):
    words = [*marks, "<|endoftext|>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    return transformers.Qwen2Tokenizer({word: at for at, word in enumerate(words)}, [], extra_special_tokens=marks)


def assert_same(got, wanted, tolerance=1e-6, place=""):
    assert type(got) is type(wanted) or (isinstance(wanted, tuple) and isinstance(got, tuple)), place
    if isinstance(wanted, transformers.BatchFeature):
        assert got.keys() == wanted.keys()
        for key in wanted:
            assert_same(got[key], wanted[key], tolerance, key)
    elif isinstance(wanted, list | tuple):
        assert len(got) == len(wanted), place
        for one, other in zip(got, wanted, strict=True):
            assert_same(one, other, tolerance, place)
    else:
        # PyTorch takes no array with a negative stride.
        wanted = wanted.copy() if isinstance(wanted, np.ndarray) else wanted
        torch.testing.assert_close(got, wanted, atol=tolerance, rtol=0, msg=lambda text: f"{place}: {text}")


@pytest.fixture(autouse=True)
def _on_the_server(caplog):
    """A call that the library handled would be equal too."""
    yield
    assert [record.message for record in caplog.get_records("call") if record.name == "headrace"] == []


@pytest.mark.parametrize("backend", ["", "Pil"])
@pytest.mark.parametrize("name", IMAGE_CLASSES)
def test_an_image_processor(name, backend):
    theirs = getattr(transformers, f"{name}ImageProcessor{backend}", None)
    if theirs is None:
        pytest.skip("the library has no such class")
    theirs = theirs(apply_ocr=False) if name.startswith("LayoutLM") else theirs()
    ours = stand_in(theirs)
    try:
        wanted = theirs(pictures()[:2], return_tensors="pt")
    except (ValueError, RuntimeError):
        # Images of two shapes make no tensor.
        with pytest.raises(ValueError, match="differ in shape"):
            ours(FILES[:2], return_tensors="pt")
    else:
        assert_same(ours(FILES[:2], return_tensors="pt"), wanted)
    assert_same(ours(pictures()[0]), theirs(pictures()[0]))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (
            "Gemma3",
            {
                "do_pan_and_scan": True,
                "pan_and_scan_min_crop_size": 16,
                "pan_and_scan_max_num_crops": 4,
                "pan_and_scan_min_ratio_to_activate": 1.1,
                "size": {"height": 32, "width": 32},
            },
        ),
        ("GotOcr2", {"crop_to_patches": True, "size": {"height": 32, "width": 32}}),
        (
            "Idefics3",
            {"return_row_col_info": True, "size": {"longest_edge": 128}, "max_image_size": {"longest_edge": 32}},
        ),
        ("SmolVLM", {"return_row_col_info": True, "do_image_splitting": False}),
        ("Qwen2VL", {"min_pixels": 3136, "max_pixels": 9000}),
        ("Qwen2VL", {"max_pixels": 9000, "do_rescale": False}),
        ("Pixtral", {"patch_size": 28}),
    ],
)
def test_settings_of_a_call_and_images_by_prompt(name, settings):
    theirs = getattr(transformers, f"{name}ImageProcessor")()
    wanted = theirs([pictures()[:1], pictures()[1:]], return_tensors="pt", **settings)
    assert_same(stand_in(theirs)([FILES[:1], FILES[1:]], return_tensors="pt", **settings), wanted)


def test_every_form_of_an_image(tmp_path):
    theirs = transformers.CLIPImageProcessor()
    ours, picture, path = stand_in(theirs), pictures()[0], tmp_path / "a.jpg"
    path.write_bytes(FILES[0])
    array = np.array(picture)
    unread, planes = opened(FILES[0]), torch.from_numpy(array).permute(2, 0, 1)
    for form in (path, str(path), bytearray(FILES[0]), unread, picture, array, array[None], planes, planes.numpy()):
        assert_same(ours(form, return_tensors="np"), theirs(picture, return_tensors="np"))
    assert unread.tile, "the server decoded it"
    assert np.array_equal(unread, array), "and it can still be read"
    assert_same(ours([FILES[0], array, picture.convert("LA")]), theirs([picture, array, picture.convert("LA")]))
    drafted = opened(FILES[0])
    drafted.draft("RGB", (8, 8))
    assert_same(ours(drafted), theirs(drafted))


@pytest.mark.parametrize("backend", ["", "Pil"])
def test_orientation_is_the_librarys(tmp_path, backend):
    (exif := Image.Exif())[0x0112] = 6
    pictures()[0].save(path := str(tmp_path / "turned.jpg"), exif=exif)
    theirs = getattr(transformers, f"ViTImageProcessor{backend}")()
    assert_same(stand_in(theirs)(path), theirs(path))
    assert_same(stand_in(theirs)(Image.open(path)), theirs(Image.open(path)))


def test_timm():
    theirs = transformers.TimmWrapperImageProcessor({"input_size": [3, 32, 32], "crop_pct": 0.9})
    assert_same(stand_in(theirs)(FILES), theirs(pictures()))


def test_what_the_server_lacks_is_refused_at_once_or_left_to_the_library(caplog):
    with pytest.raises(HeadraceError, match="ClapFeatureExtractor"):
        stand_in(transformers.ClapFeatureExtractor())
    theirs = transformers.SegformerImageProcessor()
    real, labels = np.array(pictures()[0]) / 255, pictures()[0].convert("L")
    assert_same(stand_in(theirs)(real, do_rescale=False), theirs(real, do_rescale=False))
    assert_same(stand_in(theirs)(FILES[0], segmentation_maps=labels), theirs(pictures()[0], segmentation_maps=labels))
    theirs = transformers.LlavaOnevisionImageProcessor()
    assert_same(stand_in(theirs)([FILES]), theirs([pictures()]))
    assert caplog.text.count("ran in transformers") == 3
    caplog.clear()


def test_settings_of_the_models_other_processors_are_passed_over():
    shared = {"patch_size": 7, "max_pixels": 9000, "feature_size": 40, "chunk_length": 1, "n_samples": 16000}
    kinds = transformers.Qwen2VLImageProcessor, transformers.WhisperFeatureExtractor
    images, sounds = kinds[0].from_dict(shared | {"size": {"shortest_edge": 99}}), kinds[1].from_dict(shared)
    assert_same(stand_in(images)(FILES[0]), images(pictures()[0]))
    assert_same(stand_in(sounds)(SOUNDS[0]), sounds(SOUNDS[0]), 1e-3)


def test_a_part_that_the_server_lacks_stays_the_librarys(caplog):
    parts = transformers.Glm4vImageProcessor(), byte_tokenizer(["<|image|>"]), transformers.Glm4vVideoProcessor()
    theirs = transformers.Glm4vProcessor(*parts)
    ours = stand_in(theirs)
    assert type(ours.video_processor) is type(parts[2]) and "video_processor runs in transformers" in caplog.text
    caplog.clear()
    call = {"text": "<|image|>", "return_tensors": "pt"}
    assert_same(ours(images=FILES[0], **call), theirs(images=pictures()[0], **call))


def test_a_class_with_code_of_its_own_is_refused():
    class ViTImageProcessor(transformers.ViTImageProcessor):
        def rescale_and_normalize(self, images, *_):
            return images

    with pytest.raises(TypeError, match="not from transformers"):
        stand_in(ViTImageProcessor())


def test_it_is_saved_copied_and_shared_as_the_original(tmp_path):
    theirs = transformers.Qwen2VLImageProcessor()
    ours, wanted = stand_in(theirs), theirs(pictures()[0])
    assert isinstance(ours, type(theirs)) and ours.to_json_string() == theirs.to_json_string()
    for other in (pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours), stand_in(ours)):
        assert_same(other(FILES[0]), wanted)
    with ThreadPoolExecutor(4) as threads:
        for got in threads.map(ours, [FILES[0]] * 8):
            assert_same(got, wanted)
    ours.merge_size = theirs.merge_size = 1
    assert_same(ours(FILES[0]), theirs(pictures()[0]))


def test_settings_that_keep_changing_leave_few_pipelines():
    ours, client = stand_in(transformers.ViTImageProcessor(image_mean=0.125)), Client()
    before = len(client.list()["pipelines"])
    for side in range(1, 41):
        assert ours(FILES[0], size={"height": side, "width": 2})["pixel_values"][0].shape == (3, side, 2)
    assert len(client.list()["pipelines"]) - before == 32


@pytest.mark.parametrize("name", ["Qwen2VL", "Qwen3VL", "VideoMAE", "InternVL", "LlavaOnevision"])
def test_a_video_processor(name, tmp_path):
    theirs = getattr(transformers, f"{name}VideoProcessor")()
    ours, files = stand_in(theirs), [clip_file(clip, 6) for clip in CLIPS]
    (path := tmp_path / "a.mp4").write_bytes(files[1])
    for settings in ({"return_tensors": "pt"}, {"do_sample_frames": True, "fps": 1}):
        wanted = theirs(CLIPS, video_metadata=METADATA, **settings)
        assert_same(ours([files[0], path], **settings), wanted)
        assert_same(ours(CLIPS, video_metadata=METADATA, **settings), wanted)
    frames = [Image.fromarray(frame) for frame in CLIPS[0][:4]]
    assert_same(ours(frames, do_sample_frames=False), theirs(frames, do_sample_frames=False))
    frames[0].save(frame := str(tmp_path / "frame.png"))
    assert_same(ours([[[frame] * 2]], do_sample_frames=False), theirs([[[frame] * 2]], do_sample_frames=False))


@pytest.mark.parametrize("length", [1, 2, 3, 5])
@pytest.mark.parametrize(
    "settings", [{"num_frames": 4, "fps": None}, {"fps": 2}, {"fps": 99}, {"do_sample_frames": False}]
)
@pytest.mark.parametrize("name", ["Qwen2VL", "Qwen3VL", "VideoMAE", "InternVL"])
def test_a_short_clip_gives_the_same_or_fails_in_both(name, settings, length):
    theirs = getattr(transformers, f"{name}VideoProcessor")()
    clip, settings = CLIPS[0][:length], {"do_sample_frames": True, **settings}
    try:
        wanted = theirs([torch.from_numpy(clip)], video_metadata=[{"total_num_frames": length, "fps": 6.0}], **settings)
    except (ValueError, ZeroDivisionError):
        with pytest.raises(ValueError, match="frame"):
            stand_in(theirs)(clip_file(clip, 6), **settings)
    else:
        assert_same(stand_in(theirs)(clip_file(clip, 6), **settings), wanted)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Whisper", {}),
        ("Whisper", {"return_tensors": "pt", "return_attention_mask": True}),
        ("Whisper", {"return_tensors": "pt", "return_attention_mask": True, "padding": "longest", "truncation": False}),
        ("Whisper", {"return_tensors": "np", "do_normalize": True}),
        ("Wav2Vec2", {}),
        ("Wav2Vec2", {"return_tensors": "pt", "padding": True}),
        ("Wav2Vec2", {"padding": True, "return_attention_mask": True}),
    ],
)
def test_a_feature_extractor(name, settings):
    theirs = getattr(transformers, f"{name}FeatureExtractor")()
    ours, settings = stand_in(theirs), {"sampling_rate": 16000, **settings}
    files = [wav_file(sound) for sound in SOUNDS]
    for form in (SOUNDS, files, [files[0], SOUNDS[1].tolist()]):
        assert_same(ours(form, **settings), theirs(SOUNDS, **settings), 1e-3)
    assert_same(ours(SOUNDS[0].astype(np.float64), **settings), theirs(SOUNDS[0], **settings), 1e-3)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("length", [0, 1, 31 * 16000])
@pytest.mark.parametrize("name", ["Whisper", "Wav2Vec2"])
def test_empty_and_long_sounds(name, length):
    theirs, sound = getattr(transformers, f"{name}FeatureExtractor")(), speech_of(RNG, length)
    for form in (sound, wav_file(sound)):
        assert_same(stand_in(theirs)(form, sampling_rate=16000), theirs(sound, sampling_rate=16000), 1e-3)
    with pytest.raises(ValueError, match="16000 Hz"):
        stand_in(theirs)(sound, sampling_rate=8000)


def test_a_vision_language_model_gives_the_same_logits(tmp_path):
    tokenizer = byte_tokenizer(["<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"])
    parts = transformers.Qwen3VLVideoProcessor(), transformers.Qwen2VLImageProcessor(patch_size=16)
    transformers.Qwen3VLProcessor(parts[1], tokenizer, parts[0]).save_pretrained(tmp_path)
    sizes = {"hidden_size": 32, "intermediate_size": 32}
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 16}
    config = transformers.Qwen3VLConfig(
        text_config={**sizes, **heads, "vocab_size": 300, "num_hidden_layers": 2, "rope_parameters": rope},
        vision_config={**sizes, "depth": 2, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        **{f"{name}_token_id": at for at, name in enumerate(["image", "video", "vision_start", "vision_end"])},
    )
    torch.manual_seed(0)
    model = transformers.Qwen3VLForConditionalGeneration(config).eval()
    theirs = transformers.AutoProcessor.from_pretrained(tmp_path)
    ours = pickle.loads(pickle.dumps(stand_in(theirs)))
    text = "<|vision_start|><|image_pad|><|vision_end|> and <|vision_start|><|video_pad|><|vision_end|> show"

    def logits(processor, image, clip, **more):
        with torch.no_grad():
            return model(**processor(text=text, images=image, videos=clip, return_tensors="pt", **more)).logits

    wanted = logits(theirs, pictures()[0], CLIPS[0], video_metadata=METADATA[:1])
    assert torch.equal(logits(ours, FILES[0], clip_file(CLIPS[0], 6)), wanted)
    assert torch.equal(logits(ours, pictures()[0], CLIPS[0], video_metadata=METADATA[:1]), wanted)
    assert not torch.allclose(logits(ours, FILES[0], clip_file(CLIPS[1], 6)), wanted, atol=1e-3)
    ours.save_pretrained(tmp_path / "again")
    assert (tmp_path / "again/processor_config.json").read_text() == (tmp_path / "processor_config.json").read_text()


def test_a_speech_model_gives_the_same_logits():
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 32))
    }
    torch.manual_seed(0)
    model = transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(d_model=32, init_std=0.2, **sizes))
    theirs = transformers.WhisperProcessor(transformers.WhisperFeatureExtractor(), transformers.WhisperTokenizer())

    def logits(processor, sound):
        with torch.no_grad():
            features = processor(audio=sound, sampling_rate=16000, return_tensors="pt")
            return model.eval()(**features, decoder_input_ids=torch.tensor([[1, 2]])).logits

    wanted = logits(theirs, SOUNDS[1])
    torch.testing.assert_close(logits(stand_in(theirs), wav_file(SOUNDS[1])), wanted, atol=1e-4, rtol=0)
    assert not torch.allclose(logits(stand_in(theirs), SOUNDS[0]), wanted, atol=1e-3)
