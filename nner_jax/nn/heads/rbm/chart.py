"""RBM's recursion over sub-spans, and the known entities that guide it.

Equation numbers are those of Li et al. 2020. Here L includes None.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, UInt32

from nner_jax.batching import Targets
from nner_jax.nn.heads.spans import at_last_word, shift
from nner_jax.text import Words

_TINY = 1e-12
_Carry = tuple[list[Array], Array, Array, Array]
_MULTIPLIER = np.uint32(2654435761)  # Part of the model format.


def fill_chart(
    words: Float[Array, "L R W"],
    modification: Float[Array, "L L"] | None,
    known: Bool[Array, "S R W"],
) -> Float[Array, "S L R W"]:
    """The label distribution of every span, M of Eq. 11.

    `chart[s, :, r, w]` covers the words w to w + s.

    `words` are the one-word distributions, `modification[a, b]` is the probability that label a
    modifies label b (without it both parts weigh the same), and `known` marks the known entities,
    which attract splits. Cells that reach past a passage are finite and mean nothing.

    For the spans of one length, split k has the left part `chart[k]` and the right part
    `rights[k]`. One word later, the same right parts serve the next length, so each step only
    shifts them and nothing is gathered. A cell is multiplied by the matrix once, when it first
    becomes a left part, so the cost is O(S^2 L + S L^2) a word.
    """
    lengths = len(known)
    if lengths == 1:
        return words[None]
    splits = jnp.arange(lengths - 1)[:, None, None]
    appeal = jnp.exp(known.astype(words.dtype))
    matrices = () if modification is None else (modification.T, modification)

    def grow(carry: _Carry, now: tuple[Array, Array]) -> tuple[_Carry, Array]:
        tables, rights, right_appeal, shorter = carry
        newest, shorter_appeal = now
        products = [jnp.tensordot(matrix, shorter, 1) for matrix in matrices]
        rows = zip(tables, [shorter, *products], strict=True)
        tables = [table.at[newest].set(row) for table, row in rows]
        lefts, *modified = tables
        rights = shift(jnp.concatenate([shorter[None], rights[:-1]]))
        right_appeal = shift(jnp.concatenate([shorter_appeal[None], right_appeal[:-1]]))

        # Eq. 8: the probability of each split.
        tau = jnp.where(splits <= newest, appeal[:-1] * right_appeal, 0)
        tau /= tau.sum(axis=0)
        # Eq. 10: the span takes the distribution of its head, summed over heads and splits.
        to_right = tau * _right_share(modified, rights)
        cells = ((tau - to_right)[:, None] * lefts + to_right[:, None] * rights).sum(axis=0)
        return (tables, rights, right_appeal, cells), cells

    unused = jnp.full((lengths - 1, *words.shape), 1 / len(words), words.dtype)
    start = ([unused] * (1 + len(matrices)), unused, appeal[:-1], words)
    _, longer = jax.lax.scan(grow, start, (jnp.arange(lengths - 1), appeal[:-1]))
    return jnp.concatenate([words[None], longer])


def right_share(
    modification: Float[Array, "L L"] | None,
    lefts: Float[Array, "K L R W"],
    rights: Float[Array, "K L R W"],
) -> Float[Array, "K R W"]:
    """The probability that the right part is the head, as `fill_chart` has it."""
    matrices = () if modification is None else (modification.T, modification)
    modified = [jnp.einsum("ab,kbrw->karw", matrix, lefts) for matrix in matrices]
    return jnp.broadcast_to(_right_share(modified, rights), lefts[:, 0].shape)


def _right_share(
    modified: list[Float[Array, "K L R W"]], rights: Float[Array, "K L R W"]
) -> Float[Array, "K R W"] | float:
    """The probability that the right part is the head, Eqs. 5 to 7 and 9.

    That is l'Ar over l'Ar + r'Al, computed from A'l and Al.
    """
    if not modified:
        return 0.5
    right, left = ((product * rights).sum(axis=1) + _TINY for product in modified)
    return right / (right + left)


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
    """Which spans are training entities: the indicator in the score of Eq. 8."""
    # The multiplier is odd, so it has an inverse, and the recursion becomes a running sum.
    up = np.array([pow(int(_MULTIPLIER), power, 2**32) for power in range(lengths)], np.uint32)
    down = np.array([pow(int(_MULTIPLIER), -power, 2**32) for power in range(lengths)], np.uint32)
    hashes = (up * jnp.cumsum(down * at_last_word(words, lengths), axis=-1)).transpose(2, 0, 1)
    if not len(known):
        return jnp.zeros(hashes.shape, bool)
    places = jnp.searchsorted(known, hashes, method="scan_unrolled")
    return known[jnp.minimum(places, len(known) - 1)] == hashes
