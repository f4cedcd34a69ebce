"""What DALI's iterators share."""

from enum import Enum

__all__ = ["LastBatchPolicy"]


class LastBatchPolicy(Enum):
    FILL = 0
    DROP = 1
    PARTIAL = 2
