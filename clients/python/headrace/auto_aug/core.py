"""Augmentations with a magnitude, and the choice among them for each sample."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import fn
from .._graph import Node, constant
from .._rewriting import with_conditionals

__all__ = ["Policy", "augmentation", "select", "signed_bin"]

Magnitudes: TypeAlias = "tuple[float, float] | NDArray[Any] | None"


def own_seed(seed: int | None, draw: int) -> int | None:
    """Operators with the same seed would draw the same numbers."""
    return None if seed is None or seed < 0 else (seed * 8 + draw) % 2**53


def draw_below(count: int, seed: int | None, shape: Sequence[int] | None = None) -> Node:
    return fn.random.uniform(values=list(range(count)), dtype="int32", seed=seed, shape=shape)


@dataclass(frozen=True, eq=False)
class SignedBin:
    """A magnitude's bin, with 1 for the samples whose magnitude is negated and 0 for the others."""

    bin: int | Node
    random_sign: Node

    def __getitem__(self, index: int) -> SignedBin:
        return SignedBin(self.bin[index] if isinstance(self.bin, Node) else self.bin, self.random_sign[index])

    @functools.cached_property
    def signed_magnitude_idx(self) -> Node:
        return 2 * self.bin + self.random_sign


def signed_bin(
    magnitude_bin: int | Node,
    random_sign: Node | None = None,
    seed: int | None = None,
    shape: Sequence[int] | None = None,
) -> SignedBin:
    """Draws a sign for each sample, which the augmentations that have `randomly_negate` then share."""
    return SignedBin(magnitude_bin, draw_below(2, seed, shape) if random_sign is None else random_sign)


@dataclass(frozen=True, eq=False)
class Augmentation:
    """A function of the data and one parameter, which follows from a magnitude's bin."""

    op: Callable[..., Node]
    #: The ends of evenly spaced magnitudes, or an array of all of them.
    mag_range: Magnitudes = None
    randomly_negate: bool | None = None
    mag_to_param: Callable[[Any], ArrayLike] | None = None
    #: For DALI's sake. The server's planner chooses devices.
    param_device: str | None = None
    name: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self.op.__name__)

    def augmentation(self, *values: Any, **changes: Any) -> Augmentation:
        """The same with other settings, which come in the decorator's order."""
        settings = ("mag_range", "randomly_negate", "mag_to_param", "param_device", "name")
        return replace(self, **dict(zip(settings, values, strict=False)), **changes)

    def takes(self, keyword: str) -> bool:
        _, _, *others = inspect.signature(self.op).parameters.values()
        return any(each.name == keyword or each.kind == each.VAR_KEYWORD for each in others)

    def __call__(
        self,
        data: Node,
        *,
        magnitude_bin: int | Node | SignedBin | None = None,
        num_magnitude_bins: int | None = None,
        **keywords: Any,
    ) -> Node:
        """It passes on those `keywords` that the function takes."""
        taken = {key: value for key, value in keywords.items() if self.takes(key)}
        result: Node = with_conditionals(self.op)(data, self._parameter(magnitude_bin, num_magnitude_bins), **taken)
        return result

    def _parameter(self, given: int | Node | SignedBin | None, bins: int | None) -> Node | None:
        if self.mag_range is None:
            return None
        if isinstance(self.mag_range, np.ndarray):
            magnitudes = self.mag_range
        else:
            magnitudes = np.linspace(*self.mag_range, bins or 0, dtype=np.float32)
        if given is None or len(magnitudes) == 0 or bins not in (None, len(magnitudes)):
            raise ValueError(f"{self.name} needs `magnitude_bin`, and a `num_magnitude_bins` that fits its range.")

        def table(values: Iterable[Any]) -> NDArray[Any]:
            return np.array([self.mag_to_param(each) if self.mag_to_param else each for each in values])

        index = given.bin if isinstance(given, SignedBin) else given
        if not self.randomly_negate:
            return constant(table(magnitudes))[index] if isinstance(index, Node) else constant(table(magnitudes)[index])
        signed = given if isinstance(given, SignedBin) else signed_bin(given)
        if not isinstance(index, Node):
            return constant(table([magnitudes[index], -magnitudes[index]]))[signed.random_sign]
        return constant(np.stack([table([each, -each]) for each in magnitudes]))[index, signed.random_sign]


_Augmentation = Augmentation


@overload
def augmentation(function: Callable[..., Node], /, **settings: Any) -> Augmentation: ...
@overload
def augmentation(**settings: Any) -> Callable[[Callable[..., Node]], Augmentation]: ...
def augmentation(function: Callable[..., Node] | None = None, /, **settings: Any) -> Any:
    """Makes an `Augmentation` of a function. The settings are its other fields."""
    return functools.partial(Augmentation, **settings) if function is None else Augmentation(function, **settings)


def select(ops: Sequence[Callable[..., Any]], selected_op_idx: Node, *op_args: Any, **op_kwargs: Any) -> Any:
    """Gives each sample the result, or the tuple of results, of one of `ops`. The others are not computed for it."""
    results = [with_conditionals(op)(*op_args, **op_kwargs) for op in ops]
    if not results:
        raise ValueError("There must be at least one augmentation to choose from.")
    if isinstance(results[0], list | tuple):
        return tuple(fn.select(selected_op_idx, *each) for each in zip(*results, strict=True))
    return fn.select(selected_op_idx, *results)


def check_keywords(augmentations: Iterable[Augmentation], keywords: Iterable[str]) -> None:
    unused = [key for key in keywords if not any(each.takes(key) for each in augmentations)]
    if unused:
        raise TypeError(f"None of the augmentations takes {' or '.join(unused)}.")


def without(augmentations: Sequence[Augmentation], excluded: Sequence[str] | None) -> list[Augmentation]:
    names = [each.name for each in augmentations]
    for name in excluded or ():
        if name not in names:
            raise ValueError(f"`excluded` has {name!r}, but the augmentations are {', '.join(names)}.")
    return [each for each in augmentations if each.name not in (excluded or ())]


@dataclass(frozen=True)
class Policy:
    """Each sample gets one sub-policy: a sequence of an augmentation, its probability and its magnitude's bin."""

    name: str
    num_magnitude_bins: int
    sub_policies: Sequence[Sequence[tuple[Augmentation, float, int | None]]]

    def __post_init__(self) -> None:
        for step, probability, magnitude in (each for steps in self.sub_policies for each in steps):
            if not isinstance(step, Augmentation):
                raise TypeError(f"A policy takes functions under `@augmentation`, not {step!r}.")
            if not 0 <= probability <= 1:
                raise ValueError(f"The probability of {step.name} must be from 0 to 1, not {probability}.")
            if step.mag_range is not None and magnitude not in range(self.num_magnitude_bins):
                raise ValueError(f"The bin of {step.name} must be below {self.num_magnitude_bins}, not {magnitude}.")

    @property
    def augmentations(self) -> dict[str, Augmentation]:
        return {step.name: step for steps in self.sub_policies for step, _, _ in steps}
