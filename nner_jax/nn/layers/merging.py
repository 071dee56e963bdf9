"""The one way by which given arrays replace freshly drawn ones. Arrays are named by path."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from nner_jax.core.errors import InputError

NEW = -1


class Given(NamedTuple):
    """An array to start from, perhaps of a model with other words or labels."""

    values: np.ndarray
    # For each axis that changes: the old place of each new one, or `NEW` to leave it as drawn.
    sources: Mapping[int, Int[np.ndarray, " places"]] = {}
    optional: bool = False  # Whether to pass it over if it does not fit.

    @property
    def shape(self) -> tuple[int, ...]:
        """Its shape in the new network."""
        shape = list(self.values.shape)
        for axis, sources in self.sources.items():
            shape[axis] = len(sources)
        return tuple(shape)

    @property
    def is_unchanged(self) -> bool:
        return all(
            np.array_equal(sources, np.arange(self.values.shape[axis]))
            for axis, sources in self.sources.items()
        )


class Merge(NamedTuple):
    """What takes the place of which drawn array."""

    # The arrays in their new shapes, each with a mask, to be broadcast, of its given cells.
    arrays: dict[str, tuple[np.ndarray, Bool[np.ndarray, "..."]]]
    fates: dict[str, str]  # By path: "kept", "grown", "drawn anew" or "left out".


def places_in(
    old: Sequence[Hashable], new: Sequence[Hashable], absent: int = NEW
) -> Int[np.ndarray, " ids"]:
    """The sources of an axis that has one special place first, and then a place for each name."""
    places = {name: place for place, name in enumerate(old, start=1)}
    return np.array([0, *(places.get(name, absent) for name in new)])


def plan_merge(needed: Mapping[str, jax.ShapeDtypeStruct], given: Mapping[str, Given]) -> Merge:
    """Checks `given` against the shapes and types of the arrays that a network needs."""
    merge = Merge({}, dict.fromkeys(needed, "drawn anew"))
    for path, array in given.items():
        wanted = needed.get(path)
        if wanted is not None and (wanted.shape, wanted.dtype) == (array.shape, array.values.dtype):
            merge.arrays[path] = _rearranged(array)
            merge.fates[path] = "kept" if array.is_unchanged else "grown"
        elif array.optional:
            merge.fates.setdefault(path, "left out")
        else:
            place = "no place for it" if wanted is None else f"{wanted.dtype}{list(wanted.shape)}"
            raise InputError(
                f"the starting weights do not fit: {path} is {array.values.dtype}"
                f"{list(array.shape)}, and the network has {place}."
            )
    return merge


def apply_merge(
    drawn: Mapping[str, Array], arrays: Mapping[str, tuple[Array, Array]]
) -> dict[str, Array]:
    """The drawn arrays, with the given cells of a `Merge`'s in their place."""
    merged = {path: jnp.where(mask, values, drawn[path]) for path, (values, mask) in arrays.items()}
    return {**drawn, **merged}


def _rearranged(array: Given) -> tuple[np.ndarray, Bool[np.ndarray, "..."]]:
    values = array.values
    mask = np.ones((1,) * values.ndim, bool)
    for axis, sources in array.sources.items():
        values = values.take(sources, axis)
        along = [-1 if other == axis else 1 for other in range(values.ndim)]
        mask = mask & (sources != NEW).reshape(along)
    return values, mask
