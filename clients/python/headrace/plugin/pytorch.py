"""DALI's plug-in for PyTorch."""

from collections.abc import Callable, Collection, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from .. import _enums, ops
from .._batch import Batch, with_outputs
from .._graph import Input
from .._python import python_function
from .._target import Target
from ..pipeline import Pipeline, device_id_of
from ..tensors import TensorCPU, TensorListCPU
from ..torch import _device_of, _target_on
from .base_iterator import BaseIterator, LastBatchPolicy, Pipelines

__all__ = [
    "DALIClassificationIterator",
    "DALIGenericIterator",
    "DALIRaggedIterator",
    "LastBatchPolicy",
    "TorchPythonFunction",
    "feed_ndarray",
    "fn",
    "to_torch_type",
]

to_torch_type: dict[str, torch.dtype] = {
    name: getattr(torch, name)
    for name in vars(_enums).values()
    if isinstance(name, str) and isinstance(getattr(torch, name, None), torch.dtype)
}


def _tensors(output: Any) -> Any:
    if isinstance(output, list):
        return [_tensors(sample) for sample in output]
    return torch.from_numpy(output) if isinstance(output, np.ndarray) else output


class DALIGenericIterator(BaseIterator):
    """Gives a list with a dict for each pipeline, whose outputs are named by `output_map`.

    Further options are those of `headrace.torch.Loader`.
    """

    _ragged: Collection[str] = ()

    def __init__(
        self,
        pipelines: Pipelines,
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
        **options: Any,
    ) -> None:
        self.__device = options.pop("device", None)
        super().__init__(
            pipelines,
            output_map,
            size=size,
            reader_name=reader_name,
            auto_reset=auto_reset,
            fill_last_batch=fill_last_batch,
            last_batch_padded=last_batch_padded,
            last_batch_policy=last_batch_policy,
            ragged=self._ragged,
            options=options,
        )

    def _target_for(self, pipeline: Pipeline) -> Target:
        target = _target_on(_device_of(self.__device, device_id_of(pipeline)))
        target.on_host = pipeline._definition().on_cpu if self.__device is None else ()
        return target

    def __next__(self) -> list[Batch]:
        batches = super().__next__()
        return [with_outputs(batch, {name: _tensors(output) for name, output in batch.items()}) for batch in batches]


class DALIClassificationIterator(DALIGenericIterator):
    """For pipelines whose outputs are `data` and `label`."""

    def __init__(self, pipelines: Pipelines, *args: Any, **options: Any) -> None:
        super().__init__(pipelines, ["data", "label"], *args, **options)


class DALIRaggedIterator(DALIGenericIterator):
    """`output_types` has a tag for each output: one tensor, a list of samples, or a sparse tensor."""

    DENSE_TAG, SPARSE_LIST_TAG, SPARSE_COO_TAG = "dense", "sparse_list", "sparse_coo"

    def __init__(
        self,
        pipelines: Pipelines,
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        output_types: Sequence[str] | None = None,
        *args: Any,
        **options: Any,
    ) -> None:
        tags = output_types or [self.DENSE_TAG] * len(output_map)
        if len(tags) != len(output_map) or set(tags) - {self.DENSE_TAG, self.SPARSE_LIST_TAG, self.SPARSE_COO_TAG}:
            raise ValueError(f"output_types must have one of this class's tags for each of {output_map}, not {tags}.")
        self._tags = dict(zip(output_map, tags, strict=True))
        self._ragged = [name for name, tag in self._tags.items() if tag != self.DENSE_TAG]
        super().__init__(pipelines, output_map, size, reader_name, *args, **options)

    def __next__(self) -> list[Batch]:
        batches = super().__next__()
        for batch in batches:
            for name in [name for name in batch if self._tags.get(name) == self.SPARSE_COO_TAG]:
                rows, values = batch[name], torch.cat(batch[name])
                places = [(row, column) for row, sample in enumerate(rows) for column in range(len(sample))]
                indices = torch.tensor(places, dtype=torch.int64, device=values.device).reshape(-1, 2).T
                shape = (len(rows), max(map(len, rows)), *values.shape[1:])
                batch[name] = torch.sparse_coo_tensor(indices, values, shape, check_invariants=False)
        return batches


def feed_ndarray(dali_tensor: TensorCPU | TensorListCPU, arr: torch.Tensor, cuda_stream: object = None) -> torch.Tensor:
    """Copies an output of `Pipeline.run` into `arr`, on any device. The copy has ended when this returns."""
    source = torch.from_numpy(
        dali_tensor.as_array() if isinstance(dali_tensor, TensorListCPU) else np.asarray(dali_tensor)
    )
    if (source.dtype, source.shape) != (arr.dtype, arr.shape):
        raise ValueError(
            f"The output is {source.dtype} {list(source.shape)}, but `arr` is {arr.dtype} {list(arr.shape)}."
        )
    return arr.copy_(source)


def torch_python_function(*inputs: Input, function: Callable[..., Any], **options: Any) -> Any:
    """`fn.python_function` for a function of tensors. With `device="gpu"` they are on the GPU, if there is one."""
    pipeline = Pipeline.current()
    device_id = device_id_of(pipeline) if pipeline else None

    def on_tensors(*arrays: Any) -> Any:
        device = _device_of(None, device_id) if options.get("device") == "gpu" else "cpu"
        return function(*Batch(enumerate(map(_tensors, arrays))).to(device).values())  # type: ignore[arg-type]

    on_tensors.__name__ = getattr(function, "__name__", "function")
    return python_function(*inputs, function=on_tensors, **options)


fn = SimpleNamespace(torch_python_function=torch_python_function)
TorchPythonFunction = ops.class_of("TorchPythonFunction", torch_python_function)
