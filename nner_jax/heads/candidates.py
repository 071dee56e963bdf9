"""BENSC's candidate search: masked top-k over tables of spans, with static shapes."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from nner_jax.batching import Targets
from nner_jax.heads.spans import Candidates, ScoredSpans, add_at, at_last_word, top_spans

PAPER_NEGATIVE_LENGTH = 5


def classify_candidates(
    priority: Float[Array, "R W S"],
    classify: Callable[[Candidates], Float[Array, "R K L"]],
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
        new = chosen.first, chosen.last, jnp.where(passing[..., None], scores, 0)
        joined = [jnp.concatenate(pair, axis=1) for pair in zip(found[:3], new, strict=True)]
        _, best = jax.lax.top_k(joined[2].sum(axis=-1), found.first.shape[1])
        first, last, scores = (jax.vmap(lambda row, at: row[at])(x, best) for x in joined)
        found = ScoredSpans(first, last, scores, found.passing + passing.sum(axis=1))
        return add_at(waiting, chosen, -chosen.priority), found

    return jax.lax.while_loop(lambda state: (state[0] > 0).any(), one_round, (priority, found))[1]


def no_spans(rows: int, capacity: int, label_count: int) -> ScoredSpans:
    places = jnp.zeros((rows, capacity), jnp.int32)
    return ScoredSpans(places, places, jnp.zeros((rows, capacity, label_count)), places[:, 0])


def word_targets(targets: Targets, width: int) -> Float[Array, "3 R W"]:
    """The probability that each word starts an entity, that it ends one, and that it is in one."""
    words, first, last = jnp.arange(width)[:, None], targets.first[:, None], targets.last[:, None]
    roles = jnp.stack([words == first, words == last, (first <= words) & (words <= last)])
    return jnp.minimum((roles * targets.weight[:, None]).sum(axis=-1), 1)


def label_targets(targets: Targets, spans: Candidates, label_count: int) -> Float[Array, "R K Y"]:
    """The wanted distribution of each of `spans`, with no entity first."""
    same = spans.first[..., None] == targets.first[:, None]
    same &= spans.last[..., None] == targets.last[:, None]
    weights = jax.nn.one_hot(targets.label - 1, label_count) * targets.weight[..., None]
    # Rounded weights could add up to more than 1, and then the loss has no bound.
    labels = jnp.matmul(same.astype(weights.dtype), weights, precision="highest")
    return jnp.concatenate([1 - labels.sum(axis=-1, keepdims=True), labels], axis=-1)


def between_gaps(segments: Int[Array, "R W"], gaps: Bool[Array, "R W"]) -> Int[Array, "R W"]:
    """New segments: the stretches of a passage that hold no gap."""
    return jnp.where(gaps | (segments == 0), 0, segments + jnp.cumsum(gaps, axis=1))


def paper_negatives(in_entity: Bool[Array, "R W"]) -> Bool[Array, "R W W"]:
    """The spans that are shorter than 6 words and overlap an entity."""
    width = in_entity.shape[1]
    short = min(PAPER_NEGATIVE_LENGTH, width)
    overlapping = jnp.cumsum(at_last_word(in_entity, short), axis=2) > 0
    return jnp.pad(overlapping, ((0, 0), (0, 0), (0, width - short)))
