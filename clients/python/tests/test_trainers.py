import itertools
import multiprocessing
import os
from types import SimpleNamespace

import pytest
from conftest import SAMPLES, numbers, numbers_in

torch = pytest.importorskip("torch", reason="needs PyTorch, as in `npm run test:deep`")
lightning = pytest.importorskip("pytorch_lightning", reason="needs Lightning, as in `npm run test:deep`")
accelerate = pytest.importorskip("accelerate", reason="needs Accelerate, as in `npm run test:deep`")

from headrace import HeadraceError, Pipeline, fn  # noqa: E402
from headrace.plugin.pytorch import DALIGenericIterator  # noqa: E402
from headrace.torch import Loader  # noqa: E402

ALL = list(range(SAMPLES))


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight, self.seen, self.validated = torch.nn.Parameter(torch.ones(1)), [], []

    def training_step(self, batch, _):
        self.seen.append(numbers_in([batch]))
        return self.weight.sum()

    def validation_step(self, batch, _):
        self.validated += numbers_in([batch])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


@pytest.mark.parametrize(("when", "limit"), [({}, None), ({"every_n_train_steps": 1}, None), ({}, 3)])
def test_lightning_resumes_exactly(tmp_path, when, limit):
    def fit(callbacks, checkpoint=None):
        quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
        options = {"callbacks": callbacks, "enable_checkpointing": bool(callbacks), "limit_train_batches": limit}
        model, loaders = Model(), [Loader(numbers(batch_size=10), device="cpu") for _ in range(2)]
        lightning.Trainer(max_epochs=3, accelerator="cpu", **options, **quiet).fit(
            model, *loaders, ckpt_path=checkpoint
        )
        return model

    whole = fit([lightning.callbacks.ModelCheckpoint(tmp_path, filename="{step}", save_top_k=-1, **when)])
    assert len({tuple(batch) for batch in whole.seen}) == 3 * (limit or 5)
    assert sorted(whole.validated[-SAMPLES:]) == ALL
    for step in (2, 5, 6, 10) if when else (limit or 5, 2 * (limit or 5)):
        assert fit([], tmp_path / f"step={step}.ckpt").seen == whole.seen[step:], step


def fit_rank(shard, checkpoint=None, callbacks=(), **options):
    """One rank of a job, by itself. It gives the samples of each epoch, and the steps after which it validated."""

    class Noting(Model):
        def training_step(self, batch, index):
            epochs.setdefault(batch.epoch, []).extend(numbers_in([batch]))
            return super().training_step(batch, index)

        def on_validation_start(self):
            validations.append(len(self.seen))

    epochs, validations = {}, []
    loader = Loader(numbers(batch_size=3), shard_id=shard[0], num_shards=shard[1], device="cpu")
    options |= {"logger": False, "enable_progress_bar": False, "enable_model_summary": False, "num_sanity_val_steps": 0}
    options |= {"callbacks": list(callbacks), "enable_checkpointing": bool(callbacks), "limit_val_batches": 1}
    trainer = lightning.Trainer(max_epochs=2, accelerator="cpu", **options)
    trainer.fit(model := Noting(), loader, Loader(numbers(), device="cpu"), ckpt_path=checkpoint)
    return SimpleNamespace(epochs=epochs, validations=validations, steps=model.seen, length=len(loader))


def every_step(folder):
    return [lightning.callbacks.ModelCheckpoint(folder, "{step}", save_top_k=-1, every_n_train_steps=1)]


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("step", [2, 7, 9])
def test_lightning_finishes_and_validates_an_epoch_on_other_ranks(tmp_path, ranks, step):
    before = [fit_rank((rank, 2), callbacks=every_step(tmp_path / str(rank))) for rank in range(2)]
    after = [fit_rank((rank, ranks), tmp_path / f"0/step={step}.ckpt") for rank in range(ranks)]
    taken = [number for rank in before for batch in rank.steps[:step] for number in batch]
    assert sorted(taken + [number for rank in after for number in rank.epochs.get(0, [])]) == ALL
    assert sorted(number for rank in after for number in rank.epochs[1]) == ALL
    for rank in after:
        ends = [len(rank.steps) - rank.length, len(rank.steps)]
        assert rank.validations == (ends if step < before[0].length else ends[1:])


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("at_epoch_end", [False, True])
def test_lightning_begins_the_next_epoch_on_other_ranks(tmp_path, ranks, at_epoch_end):
    saving = lightning.callbacks.ModelCheckpoint(
        tmp_path, "{epoch}", save_top_k=-1, save_on_train_epoch_end=at_epoch_end
    )
    fit_rank((0, 2), callbacks=[saving])
    after = [fit_rank((rank, ranks), tmp_path / "epoch=0.ckpt") for rank in range(ranks)]
    assert sorted(number for rank in after for number in rank.epochs[1]) == ALL
    assert all(list(rank.epochs) == [1] and rank.validations[-1] == rank.length for rank in after)


def test_lightning_resumes_twice_in_one_epoch_and_refuses_what_it_would_miscount(tmp_path):
    before = [fit_rank((rank, 2), callbacks=every_step(tmp_path / f"a{rank}")) for rank in range(2)]
    first = tmp_path / "a0/step=2.ckpt"
    between = [fit_rank((rank, 3), first, every_step(tmp_path / f"b{rank}")) for rank in range(3)]
    last = fit_rank((0, 1), tmp_path / "b0/step=3.ckpt")
    steps = [*(rank.steps[:2] for rank in before), *(rank.steps[:1] for rank in between), [last.epochs[0]]]
    assert sorted(number for each in steps for batch in each for number in batch) == ALL
    with pytest.raises(ValueError, match="another number of ranks"):
        fit_rank((0, 1), first, limit_train_batches=0.5)


def test_lightning_validates_all_of_dalis_iterator_after_its_sanity_check():
    class OfIterator(Model):
        def training_step(self, batches, index):
            return super().training_step(batches[0], index)

        def validation_step(self, batches, index):
            super().validation_step(batches[0], index)

    model, names = OfIterator(), ["x", "dice"]
    iterators = [
        DALIGenericIterator(numbers(batch_size=10), names, reader_name="Reader", device="cpu") for _ in range(2)
    ]
    quiet = {"logger": False, "enable_progress_bar": False, "enable_checkpointing": False}
    lightning.Trainer(max_epochs=1, accelerator="cpu", **quiet).fit(model, *iterators)
    assert sorted(model.validated[20:]) == ALL == sorted(itertools.chain(*model.seen))


def test_lightning_resumes_a_loader_that_it_cycles(tmp_path):
    class Both(Model):
        def training_step(self, batches, index):
            return super().training_step(batches[1], index)

    def fit(callbacks, checkpoint=None):
        model, loaders = Both(), [Loader(numbers(batch_size=size), device="cpu") for size in (10, 25)]
        options = {"callbacks": callbacks, "enable_checkpointing": bool(callbacks), "enable_progress_bar": False}
        lightning.Trainer(max_epochs=2, accelerator="cpu", logger=False, **options).fit(
            model, loaders, ckpt_path=checkpoint
        )
        return model.seen

    whole = fit([lightning.callbacks.ModelCheckpoint(tmp_path, "{step}", save_top_k=-1, every_n_train_steps=3)])
    assert fit([], tmp_path / "step=3.ckpt") == whole[3:]


@pytest.mark.parametrize("is_registered", [False, True])
@pytest.mark.parametrize("steps", [0, 2, 5, 7])
def test_accelerate_resumes_exactly(tmp_path, steps, is_registered):
    def start():
        accelerator = accelerate.Accelerator(cpu=True)
        loader = accelerator.prepare(Loader(numbers(batch_size=10), device="cpu"))
        if is_registered:
            accelerator.register_for_checkpointing(loader)
        return accelerator, loader

    accelerator, loader = start()
    epochs = itertools.chain.from_iterable(itertools.repeat(loader, 3))
    list(itertools.islice(epochs, steps))
    accelerator.save_state(tmp_path)
    expected = numbers_in(epochs)

    accelerator, loader = start()
    accelerator.load_state(tmp_path)
    if not is_registered:
        loader.set_epoch(steps // 5)
    rest = accelerate.skip_first_batches(loader, steps % 5)
    assert len(rest) == 5 - steps % 5
    assert numbers_in(itertools.chain(rest, *[loader] * (2 - steps // 5))) == expected


class InWorkers(torch.utils.data.IterableDataset):
    def __init__(self, options_of):
        self.options_of = options_of

    def __iter__(self):
        return iter(Loader(numbers(), **self.options_of(torch.utils.data.get_worker_info().id)))


@pytest.mark.parametrize(
    ("ranks", "options_of"),
    [
        (1, lambda rank, worker: {}),
        (2, lambda rank, worker: {"shard_id": rank, "num_shards": 2}),
        (1, lambda rank, worker: {"shard_id": worker, "num_shards": 2}),
    ],
)
def test_the_workers_of_a_data_loader_divide_what_they_all_ask_for(ranks, options_of):
    def epoch(rank):
        dataset = InWorkers(lambda worker: options_of(rank, worker))
        return list(
            torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=2, multiprocessing_context="fork")
        )

    epochs = [epoch(rank) for rank in range(ranks)]
    assert sorted(numbers_in(itertools.chain(*epochs))) == ALL and len(set(map(len, epochs))) == 1


class InFiles(torch.utils.data.IterableDataset):
    def __iter__(self):
        worker = torch.utils.data.get_worker_info()
        for folder in ["numbers", "./numbers"][worker.id :: worker.num_workers]:
            yield from Loader(numbers(folder))


def test_workers_that_divide_their_own_files_or_change_their_ways():
    def read(dataset):
        workers = torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=3, multiprocessing_context="fork")
        return sorted(numbers_in(workers))

    def chain(**options):
        by_hand = InWorkers(lambda worker: {"shard_id": worker, "num_shards": 3, **options})
        return torch.utils.data.ChainDataset([InWorkers(lambda _: {}), by_hand])

    assert read(InFiles()) == read(chain(among_workers=False)) == sorted(ALL * 2)
    with pytest.raises(RuntimeError, match="among_workers"):
        read(chain())


def _run_rank(rank, meeting, outcomes):
    def train(loader, collective=torch.distributed.barrier):
        try:
            for _ in loader:
                collective()
        except HeadraceError as error:
            return str(error)
        return "fine"

    def files(order, seed=1):
        x = fn.readers.numpy(files=[f"numbers/{number:02}.npy" for number in order], random_shuffle=True, seed=seed)
        return Loader(Pipeline({"x": x}, batch_size=5), device="cpu")

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group("gloo", init_method=f"file://{meeting}", rank=rank, world_size=2)
    loader = files(ALL, 12 + rank)
    found = {"seeds": train(loader), "apart": [train(loader, lambda: None) for _ in range(3)]}
    found["state"] = loader.state_dict()["seeds"]
    torch.distributed.barrier()
    if rank == 0:
        list(loader)
    found["alone"] = train(loader)
    found["order"] = train(files(ALL[:: 1 - 2 * rank]))
    torch.distributed.barrier()
    outcomes.put((rank, found))


def test_ranks_know_each_others_seeds_and_get_an_error_where_they_cannot_agree(tmp_path):
    context = multiprocessing.get_context("spawn")
    outcomes = context.Queue()
    for rank in range(2):
        context.Process(target=_run_rank, args=(rank, tmp_path / "meeting", outcomes), daemon=True).start()
    found = dict(outcomes.get(timeout=120) for _ in range(2))
    for each in found.values():
        assert (each["seeds"], each["apart"], each["state"]) == ("fine", ["fine"] * 3, [12, 13])
        assert "different lists of files" in each["order"]
    assert "epochs 5 and 4 together" in found[0]["alone"]
