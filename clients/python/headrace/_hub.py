"""A model's configs, from a folder or from the Hugging Face Hub. The server chooses among them."""

import json
import os
import re
from pathlib import Path
from typing import Any

_PROCESSOR_FILES = ("processor_config.json", "preprocessor_config.json", "video_preprocessor_config.json")
_MODEL_CONFIG = "config.json"
#: The rest of a model's config may be megabytes of labels.
_MODEL_FIELDS = ("model_type", "architecture", "pretrained_cfg")


def _downloaded(model: str, revision: str | None, token: str | None) -> dict[str, Path]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    repository, _, pinned = model.removeprefix("hf://").partition("@")
    paths, not_cached = {}, None
    for name in (*_PROCESSOR_FILES, _MODEL_CONFIG):
        try:
            paths[name] = Path(
                hf_hub_download(repository.rstrip("/"), name, revision=revision or pinned or None, token=token)
            )
        except LocalEntryNotFoundError as error:
            not_cached = error
        except EntryNotFoundError:
            pass
    if not_cached and not paths:
        raise not_cached
    return paths


def _read(name: str, path: Path) -> Any:
    try:
        config = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    return {key: config[key] for key in _MODEL_FIELDS if key in config} if name == _MODEL_CONFIG else config


def model_files(model: str | os.PathLike[str], revision: str | None, token: str | None) -> dict[str, Any]:
    folder = Path(model).expanduser()
    if folder.is_dir():
        paths = {name: folder / name for name in (*_PROCESSOR_FILES, _MODEL_CONFIG) if (folder / name).exists()}
    elif isinstance(model, str) and not re.match(r"[/.~]", model):
        paths = _downloaded(model, revision, token)
    else:
        raise NotADirectoryError(f"{str(model)!r} is not a folder. Name a model's folder, or ORG/MODEL on the Hub.")
    return {name: _read(name, path) for name, path in paths.items()}
