"""Recognises the spans that were entities in the training data, by hash."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, UInt32

from nner_jax.batching import Targets, Words
from nner_jax.heads.spans import shift

_MULTIPLIER = np.uint32(2654435761)  # Part of the model format.


def hash_entities(corpus: Words, targets: Targets, max_length: int) -> UInt32[np.ndarray, " known"]:
    """The sorted hashes of the entities of up to `max_length` words."""
    short = targets.last - targets.first < max_length
    first, last = targets.first[short], targets.last[short]
    hashes = np.zeros(len(first), np.uint32)
    for offset in range(max_length):
        word = corpus.hashes[corpus.forms[np.minimum(first + offset, last)]]
        hashes = np.where(first + offset <= last, hashes * _MULTIPLIER + word, hashes)
    return np.unique(hashes)


def find_known(
    known: UInt32[Array, " known"], words: UInt32[Array, "R W"], lengths: int
) -> Bool[Array, "S R W"]:
    def grow(carry: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        hashes, last = carry
        hashes = hashes * _MULTIPLIER + last
        return (hashes, shift(last)), hashes

    _, hashes = jax.lax.scan(grow, (jnp.zeros_like(words), words), length=lengths)
    if not len(known):
        return jnp.zeros(hashes.shape, bool)
    return known[jnp.minimum(jnp.searchsorted(known, hashes), len(known) - 1)] == hashes
