"""Against the mock Hub that transformers.test.ts serves."""

import os

import huggingface_hub.constants
import numpy as np
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError, RepositoryNotFoundError, RevisionNotFoundError
from media_files import clip_file, wav_file

from headrace import Client, HeadraceError, Pipeline

assert huggingface_hub.constants.ENDPOINT.startswith("http://127.0.0.1:")

PIXELS = np.zeros((30, 40, 3), np.uint8)


def shape_from(model, sample=PIXELS, **options):
    pipeline = Pipeline.from_pretrained(model, takes="files" if isinstance(sample, bytes) else "arrays", **options)
    with Client() as client:
        return next(iter(client.run(pipeline, [sample]).values()))[0].shape


def test_a_name_leads_to_the_right_config():
    assert shape_from("org/ViT_Base") == (3, 24, 24)
    assert shape_from("hf://org/ViT_Base@refs/pr/1") == shape_from("org/ViT_Base", revision="refs/pr/1") == (3, 16, 16)
    assert shape_from("org/nested") == (3, 20, 20)
    assert shape_from("org/nested", clip_file(np.stack([PIXELS] * 5)), modality="video") == (5, 3, 12, 12)
    assert shape_from("org/omni", wav_file(np.zeros(99)), modality="audio") == (8, 100)
    assert shape_from("timm/resnet") == (3, 18, 18)


def test_a_model_that_cannot_be_had_says_why():
    with pytest.raises(RepositoryNotFoundError):
        Pipeline.from_pretrained("private/whisper")
    assert shape_from("private/whisper", np.zeros(9, np.float32), token=os.environ["MOCK_HUB_TOKEN"]) == (8, 100)
    with pytest.raises(RevisionNotFoundError):
        Pipeline.from_pretrained("org/qwen", revision="nowhere")
    with pytest.raises(HeadraceError, match="no processor"):
        Pipeline.from_pretrained("org/text")


def test_offline_the_cache_serves(monkeypatch):
    online = Pipeline.from_pretrained("org/qwen").spec
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert Pipeline.from_pretrained("org/qwen").spec == online
    with pytest.raises(LocalEntryNotFoundError):
        Pipeline.from_pretrained("org/videomae")
