from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NoReturn


@dataclass(frozen=True)
class SampleError:
    """A sample that was left out. `index` counts the samples that were sent or read."""

    index: int
    code: str
    detail: str
    key: str | None = None


class Batch(dict[str, Any]):
    """The outputs by name: an array whose first axis is the batch, or for a ragged output a list of arrays.

    A loader gives text as a list of `str`.

    The arrays are the holder's own, and nothing else ever writes to them. There are none if every sample was skipped.
    """

    errors: Sequence[SampleError] = ()
    #: From `map`: its place in the source, from "0".
    id: str | None = None
    #: That of the spec which made it.
    revision: str | None = None
    #: Of the outputs that have one: a letter for each axis of a sample.
    layouts: Mapping[str, str] = MappingProxyType({})
    #: From readers: where each sample came from.
    sample_keys: Sequence[str] = ()
    epoch: int = 0
    #: How many samples at the end are repeats.
    padded: int = 0
    checkpoint: str | None = None
    #: A hash of the list of files that it came from.
    listing: str | None = None
    #: A hash of the number of samples in each shard file, once they are counted.
    counts: int | None = None
    #: From `live`, since the last batch: samples that made way for newer ones.
    dropped: int = 0
    #: Likewise: frames that were damaged, came before a key frame, or were passed over to catch up.
    skipped: int = 0
    #: Likewise: connections made again to the source.
    reconnects: int = 0

    def __missing__(self, name: str) -> NoReturn:
        if not self and self.errors:
            raise KeyError(f"All of this batch was skipped, so test `if batch:` first. {self.errors[0].detail}")
        raise KeyError(f"{name!r} is not among the outputs {list(self)}.")

    def to(self, *args: Any, **options: Any) -> "Batch":
        """PyTorch's `to` on each tensor. Trainers that find it keep the fields above when they move a batch."""

        def moved(output: Any) -> Any:
            if isinstance(output, list):
                return [moved(sample) for sample in output]
            return output.to(*args, **options) if hasattr(output, "to") else output

        return with_outputs(self, {name: moved(output) for name, output in self.items()})


def with_outputs(batch: Batch, outputs: Mapping[str, Any]) -> Batch:
    changed = Batch(outputs)
    vars(changed).update(vars(batch))
    return changed


def assemble(tensors: Mapping[str, Any], about: Mapping[str, Any]) -> Batch:
    """From a frame's tensors, where sample 3 of a ragged output is `name/3`."""
    batch = Batch()
    for name, tensor in tensors.items():
        output, is_ragged, _ = name.partition("/")
        if not is_ragged:
            batch[output] = tensor
        else:
            samples = batch.setdefault(output, [])
            samples.append(tensors[f"{output}/{len(samples)}"])
    batch.errors = [SampleError(e["index"], e["code"], e["detail"], e.get("key")) for e in about.get("errors", ())]
    batch.sample_keys, batch.layouts = about.get("keys", []), about.get("layouts", {})
    batch.epoch, batch.padded = int(about.get("epoch", 0)), int(about.get("padded", 0))
    batch.checkpoint, batch.listing = about.get("checkpoint"), about.get("listing")
    batch.revision = about.get("revision")
    batch.counts = int(about["counts"]) if "counts" in about else None
    if "dropped" in about:
        batch.dropped, batch.skipped, batch.reconnects = (int(about[n]) for n in ("dropped", "skipped", "reconnects"))
    return batch
