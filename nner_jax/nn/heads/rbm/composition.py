"""The recursion of RBM's composed form, in which a cell carries a vector and a head word.

Tables are indexed by length, row and first word. C is the width of a cell.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

Cell = tuple[Array, Array]


def fill_heads(
    strengths: Float[Array, "R W"],
    values: Float[Array, "R W V"],
    lengths: int,
    in_turn: bool = True,
) -> tuple[Float[Array, "S R W"], Float[Array, "S R W V"]]:
    """Each span's strength, and the expected value of its head word.

    Of two parts, each is the head in proportion to the exponential of its strength, and the whole
    is as strong as both. Every split then gives the same cell, so one stands for them all, and
    the words need not be joined `in_turn`.
    """

    def join(left: Cell, right: Cell) -> Cell:
        share = jax.nn.sigmoid(right[0] - left[0])[..., None]
        return jnp.logaddexp(left[0], right[0]), left[1] + share * (right[1] - left[1])

    def word(extra: Array) -> Cell:
        return jnp.roll(strengths, -extra, axis=1), jnp.roll(values, -extra, axis=1)

    extras = jnp.arange(lengths)
    if not in_turn:
        return jax.lax.associative_scan(join, jax.vmap(word)(extras))

    def grow(cell: Cell, extra: Array) -> tuple[Cell, Cell]:
        longer = join(cell, word(extra))
        return longer, longer

    nothing = jnp.full_like(strengths, -1e9), jnp.zeros_like(values)
    _, cells = jax.lax.scan(grow, nothing, extras)
    return cells


def pass_cells(
    evidence: Float[Array, "S R W C"],
    kernel: Float[Array, "both C"],
    legal: Bool[Array, "S R W"],
    upward: bool,
) -> Float[Array, "S R W C"]:
    """Each cell from its own evidence and two others: upward, the spans that lack its last word
    and its first; downward, those that add the next word and the one before.

    Through these it hears of every span inside it, or around it. Illegal spans are zero.
    """
    padding = ((0, 0), (0, 1) if upward else (1, 0), (0, 0))

    def step(cells: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        of_span, is_legal = now
        shifted = jnp.pad(cells[:, 1:] if upward else cells[:, :-1], padding)
        mixed = of_span + jnp.concatenate([cells, shifted], axis=-1) @ kernel
        cells = jnp.where(is_legal[..., None], jax.nn.relu(mixed), 0)
        return cells, cells

    nothing = jnp.zeros_like(evidence[0])
    _, cells = jax.lax.scan(step, nothing, (evidence, legal), reverse=not upward)
    return cells
