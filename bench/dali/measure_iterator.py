"""As measure_reader.py, with each pipeline's batches taken as PyTorch tensors from a DALIGenericIterator.

Usage: python measure_iterator.py JOB.json
"""

from types import SimpleNamespace
from typing import Any

from measure_reader import report, tune
from nvidia.dali.plugin.pytorch import DALIGenericIterator


def through_iterator(pipeline: Any) -> SimpleNamespace:
    """Without `reader_name` it never stops for an epoch, and on the dynamic executor it copies nothing."""
    iterator = DALIGenericIterator([pipeline], ["out", "label"])
    return SimpleNamespace(run=lambda: [next(iterator)[0]["out"]])


if __name__ == "__main__":
    report(lambda job: tune(job, through_iterator))
