import types

import numpy as np
import pytest

from headrace import HeadraceError, fn, mixing, pipeline_def
from headrace.auto_aug import augmentations, auto_augment, core, rand_augment, trivial_augment

NUMBERS = np.arange(8, dtype=np.int32)
IMAGE = np.random.default_rng(0).integers(30, 200, (12, 16, 3), np.uint8)


def run(server, function, *batches):
    @pipeline_def(batch_size=len(batches[0]), enable_conditionals=True, seed=1)
    def graph():
        layouts = ["HWC" if np.ndim(each[0]) == 3 else None for each in batches]
        outputs = function(*(fn.external_source(name=f"in{at}", layout=each) for at, each in enumerate(layouts)))
        return [each.ragged() for each in (outputs if isinstance(outputs, tuple) else [outputs])]

    pipeline = graph()
    result = server.client.run(pipeline, {f"in{at}": each for at, each in enumerate(batches)}, seed=1)
    return [result[output["name"]] for output in pipeline.spec["outputs"]]


def chains(k):
    step = 1
    if k == 0:
        y, step = k + 50, 2
    elif k == 1 or (k > 5 and not k % 2):
        y = -k
    else:
        y = k if 2 < k <= 4 else 9
    return y * step


def early_returns(k):
    if k < 2:
        return chains(k)
    for bound in range(3, 9):
        if bound > 5:
            break
        if k > bound:
            k = k + 10
    if k == 3:
        return k * k
    return k


class Holder:
    def __init__(self):
        self.__scale = 3

    def __call__(self, k):
        state, table = types.SimpleNamespace(value=k), {"a": k}
        if k & 2:
            state.value, table["a"] = k * self.__scale, k - 1
        return state.value + table["a"]


@pytest.mark.parametrize("function", [chains, early_returns, Holder()])
def test_conditions_on_nodes_give_what_python_gives_for_numbers(server, function):
    [results] = run(server, function, NUMBERS)
    assert [int(each) for each in results] == [function(int(k)) for k in NUMBERS]


def test_the_branch_not_taken_cannot_fail(server):
    def graph(x):
        return fn.crop(x, crop=[10, 10]) if x.shape()[0] > 10 else x

    assert [each.shape for each in run(server, graph, [IMAGE, IMAGE[:4]])[0]] == [(10, 10, 3), (4, 16, 3)]
    with pytest.raises(HeadraceError, match=r"sample 1: node `crop`"):
        run(server, graph, [IMAGE, IMAGE[:, :4]])


def test_mistakes_in_branches_are_named(server):
    def half_set(k):
        if k:
            y = k
        return k + y

    def leaves_a_loop(k):
        for _ in range(2):
            if k:
                break
        return k

    for function, words in ((half_set, "y is set in only one branch"), (leaves_a_loop, "cannot hold `break`")):
        with pytest.raises(TypeError, match=words):
            run(server, function, NUMBERS)


def test_a_node_leaves_its_branch_only_by_a_choice(server):
    def bump(sample):
        sample["a"] = sample["a"] + 100
        return True

    def in_a_loop(k):
        sample = {"a": k}
        if k > 3:
            for key in sample:
                sample[key] = sample[key] * 10
        return sample["a"]

    def appended(k):
        values = [k]
        if k > 3:
            values += [k * 10]
        return values[-1] + 1

    def in_a_helper(k):
        sample = {"a": k}
        return k > 3 and bump(sample), sample["a"]

    def into_the_other_branch(k):
        sample = {"a": k}
        return k * bump(sample) if k > 3 else sample["a"]

    for function in (in_a_loop, appended, in_a_helper, into_the_other_branch):
        with pytest.raises(TypeError, match="made in a branch"):
            run(server, function, NUMBERS)

    def with_an_effect(k):
        if k > 3:
            fn.python_function(k, function=print, num_outputs=0)
        return k

    with pytest.raises(TypeError, match="would run for every sample"):
        run(server, with_an_effect, NUMBERS)

    def assigned(k):
        sample = {"a": k}
        if k > 3:
            sample = {key: value * 10 for key, value in sample.items()}
        return sample["a"]

    assert [int(each) for each in run(server, assigned, NUMBERS)[0]] == [0, 1, 2, 3, 40, 50, 60, 70]


@pytest.mark.parametrize("mix", [mixing.mixup, mixing.cutmix])
@pytest.mark.parametrize("label", [3, -1])
def test_a_label_outside_the_classes_fails_its_sample(server, mix, label):
    with pytest.raises(HeadraceError, match="sample 1: node `label_from_0_and_below_num_classes`"):
        run(server, lambda x, labels: mix(x, labels, num_classes=3), [IMAGE, IMAGE], np.int32([[2], [label]]))


def test_augmentations_of_levels(server):
    names = ("invert", "solarize", "solarize_add", "posterize", "auto_contrast")

    def graph(x):
        return tuple(getattr(augmentations, name)(x, magnitude_bin=1, num_magnitude_bins=3) for name in names)

    low, high, dark = IMAGE.min((0, 1)), IMAGE.max((0, 1)), IMAGE < 128
    stretched = (IMAGE - low) * (255 / (high - low))
    wanted = [
        255 - IMAGE,
        np.where(dark, IMAGE, 255 - IMAGE),
        np.where(dark, IMAGE + 55, IMAGE),
        IMAGE & 192,
        stretched,
    ]
    for [got], right in zip(run(server, graph, [IMAGE]), wanted, strict=True):
        assert got.dtype == np.uint8 and np.abs(got - right.astype(float)).max() <= 0.501


@pytest.mark.parametrize(
    "augment",
    [
        trivial_augment.trivial_augment_wide,
        lambda x: rand_augment.rand_augment(x, 2, 9, shape=x.shape(), seed=3),
        lambda x: auto_augment.auto_augment(x, "reduced_cifar10", max_translate_abs=5),
    ],
)
def test_policies_vary_by_sample(server, augment):
    [results] = run(server, augment, [IMAGE] * 64)
    assert {(each.shape, each.dtype) for each in results} == {(IMAGE.shape, IMAGE.dtype)}
    assert len({each.tobytes() for each in results}) > 15


def test_a_policy_keeps_to_its_probabilities_magnitudes_and_signs(server):
    add = core.augmentation(lambda data, amount: data + amount, mag_range=(0, 10))
    policy = core.Policy("own", 11, [[(add, 1, 1), (add.augmentation(randomly_negate=True), 0.5, 10)], [(add, 0, 5)]])
    [results] = run(server, lambda x: auto_augment.apply_auto_augment(policy, x), np.zeros(400, np.float32))
    values, counts = np.unique(results, return_counts=True)
    assert values.tolist() == [-9, 0, 1, 11] and np.allclose(counts / 400, [1 / 8, 1 / 2, 1 / 4, 1 / 8], atol=0.08)


@pytest.mark.parametrize("mix", [mixing.mixup, mixing.cutmix])
def test_labels_weigh_what_the_pixels_show(server, mix):
    flat = [np.full((12, 16, 3), 30 * k, np.uint8) for k in NUMBERS]
    images, labels = run(server, lambda x, k: mix(x, k, num_classes=8, alpha=2), flat, NUMBERS)
    assert np.allclose([each.mean() for each in images], np.array(labels) @ (30 * NUMBERS), atol=0.51)
    assert np.allclose(np.sum(labels, 1), 1) and np.count_nonzero(labels) > 13


def test_a_mosaics_boxes_lie_on_their_objects(server):
    images = np.zeros((8, 40, 60, 3), np.uint8)
    images[:, 10:30, 12:48] = (NUMBERS + 1)[:, None, None, None]
    boxes = np.tile(np.float32([0.2, 0.25, 0.8, 0.75]), (8, 1, 1))
    results = run(
        server, lambda *each: mixing.mosaic(*each, size=(40, 60), min_visible=0), images, boxes, NUMBERS[:, None] + 1
    )
    for image, kept, labels in zip(*results, strict=True):
        drawn = np.zeros_like(image)
        for (left, top, right, bottom), label in zip(np.rint(kept * [60, 40, 60, 40]).astype(int), labels, strict=True):
            drawn[top:bottom, left:right] = label
        assert np.array_equal(drawn, image) and len(set(labels)) > 1
