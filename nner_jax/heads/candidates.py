"""BENSC's candidate search: masked top-k over tables of spans, with static shapes."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from nner_jax.heads.spans import at_last_word

PAPER_NEGATIVE_LENGTH = 5


class Candidates(NamedTuple):
    first: Int[Array, "R K"]
    last: Int[Array, "R K"]
    priority: Float[Array, "R K"]  # 0 in the places that a row could not fill.


def top_spans(priority: Float[Array, "R W S"], capacity: int) -> Candidates:
    """Each row's spans of highest priority. Masked spans have priority 0."""
    rows, width, lengths = priority.shape
    best, index = jax.lax.top_k(priority.reshape(rows, -1), min(capacity, width * lengths))
    first = index // lengths
    return Candidates(first, jnp.where(best > 0, first + index % lengths, first), best)


def classify_candidates(
    priority: Float[Array, "R W S"],
    classify: Callable[[Candidates], Float[Array, "R K L"]],
    capacity: int,
) -> tuple[Float[Array, "R W S"], Int[Array, "R W S"]]:
    """The best label of every span with a priority above 0, and its probability times that.

    `capacity` is no filter: while any row overflows, the next top k are taken. This happens on the
    device, so it needs no new compilation, and all hosts agree on the number of rounds.
    """

    def one_round(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        waiting, scores, labels = state
        chosen = top_spans(waiting, capacity)
        probabilities = classify(chosen)
        # Unfilled places add zero, so they may share a cell with a real candidate.
        label = jnp.where(chosen.priority > 0, probabilities.argmax(axis=-1), 0)
        return (
            _add(waiting, chosen, -chosen.priority),
            _add(scores, chosen, chosen.priority * probabilities.max(axis=-1)),
            _add(labels, chosen, label),
        )

    start = (priority, jnp.zeros_like(priority), jnp.zeros(priority.shape, jnp.int32))
    _, scores, labels = jax.lax.while_loop(lambda state: (state[0] > 0).any(), one_round, start)
    return scores, labels


def look_up(table: Array, chosen: Candidates) -> Array:
    """The cells of `chosen`. Row by row, so that rows on different devices stay apart."""
    return jax.vmap(lambda row, first, last: row[first, last - first])(table, *chosen[:2])


def _add(table: Array, chosen: Candidates, values: Array) -> Array:
    def add_row(row: Array, first: Array, last: Array, value: Array) -> Array:
        return row.at[first, last - first].add(value)

    return jax.vmap(add_row)(table, chosen.first, chosen.last, values)


def gold_boundaries(gold: Int[Array, "R W S"]) -> tuple[Bool[Array, "R W"], Bool[Array, "R W"]]:
    """The words that start an entity, and those that end one."""
    rows, width, lengths = gold.shape
    # One more column moves each row of the table one place right: from lengths to last words.
    padded = jnp.pad(gold > 0, ((0, 0), (0, 0), (0, width + 1))).reshape(rows, -1)
    by_last_word = padded[:, : width * (width + lengths)].reshape(rows, width, -1)
    return (gold > 0).any(axis=2), by_last_word[..., :width].any(axis=1)


def in_entity(gold: Int[Array, "R W S"]) -> Bool[Array, "R W"]:
    """The words that lie in an entity."""
    words = jnp.arange(gold.shape[1])
    reach = jnp.where(gold > 0, words[:, None] + jnp.arange(gold.shape[2]), -1).max(axis=2)
    return jax.lax.cummax(reach, axis=1) >= words


def between_gaps(segments: Int[Array, "R W"], gaps: Bool[Array, "R W"]) -> Int[Array, "R W"]:
    """New segments: the stretches of a passage that hold no gap."""
    return jnp.where(gaps | (segments == 0), 0, segments + jnp.cumsum(gaps, axis=1))


def paper_negatives(gold: Int[Array, "R W S"]) -> Bool[Array, "R W S"]:
    """The spans that are shorter than 6 words and overlap an entity."""
    lengths = gold.shape[2]
    short = min(PAPER_NEGATIVE_LENGTH, lengths)
    overlapping = jnp.cumsum(at_last_word(in_entity(gold), short), axis=2) > 0
    return jnp.pad(overlapping, ((0, 0), (0, 0), (0, lengths - short)))
