"""Writes src/importers/transformers/classes.ts: every processor of the installed transformers, with its defaults."""

import json
import re
from pathlib import Path
from typing import Any

import transformers
from transformers.image_processing_backends import TorchvisionBackend
from transformers.models.auto.feature_extraction_auto import FEATURE_EXTRACTOR_MAPPING_NAMES
from transformers.models.auto.image_processing_auto import IMAGE_PROCESSOR_MAPPING_NAMES
from transformers.models.auto.video_processing_auto import VIDEO_PROCESSOR_MAPPING_NAMES

KINDS = {"ImageProcessor": "image", "VideoProcessor": "video", "FeatureExtractor": "audio"}
NO_SETTINGS = {"image_processor_type", "video_processor_type", "feature_extractor_type"}
HEADER = """// Written by scripts/transformers-classes.py.
/* eslint-disable no-loss-of-precision -- Python prints these so that they read back exactly. */

export interface ClassFacts {
  kind: 'image' | 'video' | 'audio';
  /** The default first. An audio class has none. */
  backends: ('torchvision' | 'pil')[];
  /** The `model_type`s whose configs get this class if they name none. */
  models: string[];
  defaults: Record<string, unknown>;
}
"""


def defaults_of(kind: type) -> dict[str, Any]:
    try:
        processor = kind()
        config = json.loads(processor.to_json_string())
    except (ImportError, TypeError, ValueError):
        # It needs a library or a file that is not installed, or has settings without a default.
        return {}
    config.setdefault("default_to_square", getattr(processor, "default_to_square", None))
    return {key: value for key, value in config.items() if key not in NO_SETTINGS and value is not None}


def backends_of(name: str) -> list[str]:
    kinds = [getattr(transformers, each) for each in (name, f"{name}Pil") if each in transformers.__all__]
    return ["torchvision" if issubclass(kind, TorchvisionBackend) else "pil" for kind in kinds]


def models_of(name: str) -> list[str]:
    mappings = IMAGE_PROCESSOR_MAPPING_NAMES, VIDEO_PROCESSOR_MAPPING_NAMES, FEATURE_EXTRACTOR_MAPPING_NAMES
    return sorted(
        model
        for mapping in mappings
        for model, classes in mapping.items()
        if name in (classes.values() if isinstance(classes, dict) else [classes])
    )


def main() -> None:
    transformers.logging.set_verbosity_error()
    lines = []
    for name in sorted(set(transformers.__all__), key=str.lower):
        match = re.fullmatch(rf"(?!Auto|Base|Sequence)\w+?({'|'.join(KINDS)})", name)
        # GlmImageProcessor, for one, is the whole processor of a model called GlmImage.
        if not match or issubclass(getattr(transformers, name), transformers.ProcessorMixin):
            continue
        kind = KINDS[match[1]]
        backends = [] if kind == "audio" else backends_of(name)
        defaults = defaults_of(getattr(transformers, name))
        facts = {"kind": kind, "backends": backends, "models": models_of(name), "defaults": defaults}
        lines.append(f"  {name}: {json.dumps(facts)},\n")
    path = Path(__file__).parent.parent / "src/importers/transformers/classes.ts"
    path.write_text(
        f"{HEADER}\nexport const TRANSFORMERS_VERSION = '{transformers.__version__}';\n\n"
        f"export const CLASSES: Record<string, ClassFacts> = {{\n{''.join(lines)}}};\n"
    )


main()
