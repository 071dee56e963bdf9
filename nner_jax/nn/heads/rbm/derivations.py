"""The best derivation of every span: a binary tree, in each node of which one part is the head."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from nner_jax.nn.heads.spans import Derivations

RightShare = Callable[[Float[Array, "K C R W"], Float[Array, "K C R W"]], Float[Array, "K R W"]]


def best_derivations(
    cells: Float[Array, "S C R W"], right_share: RightShare, bonus: Float[Array, "S R W"]
) -> Derivations:
    """Viterbi's recursion, at O(S^2) a word.

    A derivation scores the log-probabilities of its choices of head, and the `bonus` of each of its
    nodes. `right_share` is the probability that the right one of two `cells` is the head.
    """
    extras = jnp.arange(len(cells))

    def grow(carry: tuple[Array, Array], extra: Array) -> tuple[tuple[Array, Array], Array]:
        scores, heads = carry

        def rights(table: Array) -> Array:
            """For each split, the cell of the right part."""
            left_sizes = extras + 1
            return jax.vmap(lambda size: jnp.roll(table[extra - size], -size, axis=-1))(left_sizes)

        share = right_share(cells, rights(cells))
        splits = extras[:, None, None]
        totals = scores + rights(scores) + jnp.log(jnp.maximum(share, 1 - share))
        totals = jnp.where(splits < extra, totals, -1e9)
        best = totals.argmax(axis=0)
        head = jnp.where(share >= 0.5, splits + 1 + rights(heads), heads)
        head = jnp.take_along_axis(head, best[None], axis=0)[0]
        return (scores.at[extra].add(totals.max(axis=0)), heads.at[extra].set(head)), best

    words = jnp.zeros(bonus.shape, jnp.int32)
    (_, heads), splits = jax.lax.scan(grow, (bonus, words), extras[1:])
    splits = jnp.concatenate([words[:1], splits])
    return Derivations(splits.transpose(1, 2, 0), heads.transpose(1, 2, 0))
