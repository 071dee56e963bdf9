"""BENSC's candidate search: masked top-k over tables of spans, with static shapes."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from nner_jax.batching import Targets
from nner_jax.nn.heads.spans import (
    ChosenSpans,
    ScoredSpans,
    add_at,
    at_last_word,
    take_in_rows,
    top_spans,
)

PAPER_NEGATIVE_LENGTH = 5


def classify_candidates(
    priority: Float[Array, "R W S"],
    classify: Callable[[ChosenSpans], Float[Array, "R K L"]],
    per_round: int,
    threshold: Float[Array, ""],
    found: ScoredSpans,
) -> ScoredSpans:
    """Scores every span with a priority above 0, as that times its labels' probabilities.

    The best of them take the places of `found`. `per_round` is no filter: while any row has spans
    left, the next are taken. This happens on the device, so it needs no new compilation, and all
    hosts agree on the number of rounds.
    """

    def one_round(state: tuple[Array, ScoredSpans]) -> tuple[Array, ScoredSpans]:
        waiting, found = state
        chosen = top_spans(waiting, per_round)
        scores = chosen.priority[..., None] * classify(chosen)
        passing = scores.sum(axis=-1) > threshold
        scores = jnp.where(passing[..., None], scores, 0)
        first = jnp.concatenate([found.first, chosen.first], axis=1)
        last = jnp.concatenate([found.last, chosen.last], axis=1)
        scores = jnp.concatenate([found.probabilities, scores], axis=1)
        _, best = jax.lax.top_k(scores.sum(axis=-1), found.first.shape[1])
        found = ScoredSpans(
            first=take_in_rows(first, best),
            last=take_in_rows(last, best),
            probabilities=take_in_rows(scores, best),
            passing=found.passing + passing.sum(axis=1),
        )
        return add_at(waiting, chosen, -chosen.priority), found

    def any_waiting(state: tuple[Array, ScoredSpans]) -> Bool[Array, ""]:
        waiting, _ = state
        return (waiting > 0).any()

    _, found = jax.lax.while_loop(any_waiting, one_round, (priority, found))
    return found


def no_spans(rows: int, capacity: int, label_count: int) -> ScoredSpans:
    places = jnp.zeros((rows, capacity), jnp.int32)
    return ScoredSpans(places, places, jnp.zeros((rows, capacity, label_count)), places[:, 0])


def word_targets(targets: Targets, width: int) -> Float[Array, "3 R W"]:
    """The probability that each word starts an entity, that it ends one, and that it is in one."""
    words = jnp.arange(width)[:, None]
    first = targets.first[:, None]
    last = targets.last[:, None]
    roles = jnp.stack([words == first, words == last, (first <= words) & (words <= last)])
    return jnp.minimum((roles * targets.weight[:, None]).sum(axis=-1), 1)


def between_gaps(segments: Int[Array, "R W"], gaps: Bool[Array, "R W"]) -> Int[Array, "R W"]:
    """New segments: the stretches of a passage that hold no gap."""
    return jnp.where(gaps | (segments == 0), 0, segments + jnp.cumsum(gaps, axis=1))


def paper_negatives(in_entity: Bool[Array, "R W"]) -> Bool[Array, "R W W"]:
    """The spans that are shorter than 6 words and overlap an entity."""
    width = in_entity.shape[1]
    short = min(PAPER_NEGATIVE_LENGTH, width)
    overlapping = jnp.cumsum(at_last_word(in_entity, short), axis=2) > 0
    return jnp.pad(overlapping, ((0, 0), (0, 0), (0, width - short)))
