"""Pipelines in Ray Data. The workers of a node share one server, or one for each GPU that Ray gives them."""

from ._preprocess import Preprocess
from ._reader import ReaderDatasource

__all__ = ["Preprocess", "ReaderDatasource"]
