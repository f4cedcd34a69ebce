"""Models in folders. The Hub and the stand-ins need large libraries, and are tested in test/deep/transformers/."""

import json

import numpy as np
import pytest
from conftest import png

from headrace import Client, HeadraceError, Pipeline


@pytest.fixture
def model(tmp_path):
    config = {"size": 8, "image_mean": 0.5, "image_std": 0.25}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config), encoding="utf-8-sig")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "vit", "id2label": ["cat"] * 500_000}))
    return tmp_path


def test_a_folder_gives_its_processor(model):
    pixels = Client().run(Pipeline.from_pretrained(model), png(20, 10, 255))["pixel_values"]
    assert pixels.shape == (1, 3, 8, 8) and (pixels == 2).all()


def test_keywords_change_the_import_and_the_settings(model, server):
    before = server.client.list()
    pipeline = Pipeline.from_pretrained(str(model), client=server.client, dtype=np.uint8, takes="arrays", size=4)
    assert server.client.list() == before
    pixels = Client().run(pipeline, [np.full((5, 6, 3), 7, np.uint8)])["pixel_values"]
    assert (pixels.shape, pixels.dtype) == ((1, 3, 4, 4), np.uint8) and (pixels == 7).all()


def test_each_import_of_a_model_shares_one_stored_pipeline(model, server):
    counts = []
    for _ in range(2):
        Client().run(Pipeline.from_pretrained(model), png(20, 10, 255))
        counts.append(len(server.client.list()["pipelines"]))
    assert counts[0] == counts[1]


def test_mistakes_are_named(model):
    with pytest.raises(HeadraceError, match='would ignore "max_pixels"'):
        Pipeline.from_pretrained(model, max_pixels=99)
    with pytest.raises(HeadraceError, match="no audio processor"):
        Pipeline.from_pretrained(model, modality="audio")
    with pytest.raises(NotADirectoryError, match="missing"):
        Pipeline.from_pretrained(model / "missing")
    (model / "processor_config.json").write_text("{")
    with pytest.raises(ValueError, match=r"processor_config\.json is not JSON"):
        Pipeline.from_pretrained(model)
