"""AutoAugment, RandAugment and TrivialAugment, with the names, arguments and policies of DALI's `auto_aug`."""

from . import augmentations, auto_augment, core, rand_augment, trivial_augment

__all__ = ["augmentations", "auto_augment", "core", "rand_augment", "trivial_augment"]
