"""DALI had `enable_conditionals` here first."""

from . import pipeline_def

__all__ = ["pipeline_def"]
