"""DALI's name for a `Node`."""

from ._graph import Node as DataNode

__all__ = ["DataNode"]
