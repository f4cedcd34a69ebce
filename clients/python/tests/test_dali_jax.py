import os

import numpy as np
import pytest

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
jax = pytest.importorskip("jax")

from headrace import Pipeline, fn  # noqa: E402
from headrace.plugin.jax import DALIGenericIterator, data_iterator  # noqa: E402


def labels(**shard):
    return fn.readers.file(files=["numbers/00.npy"] * 8, name="Reader", stick_to_shard=True, **shard)[1][0]


def test_one_pipeline_gives_arrays_on_its_device():
    iterator = DALIGenericIterator(Pipeline(labels(), batch_size=4, device_id=1), ["x"], reader_name="Reader")
    batches = [batch["x"] for batch in iterator]
    assert np.array_equal(batches, [[0, 1, 2, 3], [4, 5, 6, 7]]) and batches[0].devices() == {jax.devices()[1]}


def test_devices_give_an_axis_for_pmap_and_go_on_from_checkpoints():
    make = data_iterator(labels, ["x"], reader_name="Reader", devices=jax.devices())
    iterator = make(batch_size=4)
    assert jax.pmap(lambda x: x * 2)(next(iterator)["x"]).tolist() == [[0, 2], [8, 10]]
    assert [batch["x"].tolist() for batch in make(batch_size=4, checkpoints=iterator.checkpoints())] == [
        [[2, 3], [6, 7]]
    ]


def test_sharding_gives_one_array_over_the_devices():
    sharding = jax.sharding.NamedSharding(
        jax.sharding.Mesh(jax.devices(), "batch"), jax.sharding.PartitionSpec("batch")
    )
    batch = next(data_iterator(output_map=["x"], reader_name="Reader", sharding=sharding)(labels)(batch_size=4))["x"]
    assert [each.data.tolist() for each in batch.addressable_shards] == [[0, 1], [4, 5]] and batch.sharding == sharding
