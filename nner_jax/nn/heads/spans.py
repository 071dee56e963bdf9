"""Tables of spans, indexed by first word and length, and short lists of their cells."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, Shaped

from nner_jax.batching import Targets

_NEVER = 1e-30


class ChosenSpans(NamedTuple):
    """A fixed number of spans from each row."""

    first: Int[Array, "R K"]
    last: Int[Array, "R K"]
    priority: Float[Array, "R K"]  # 0 in the places that a row could not fill.


class WordBoundaries(NamedTuple):
    """The probability that each word starts an entity, and that it ends one."""

    starts: Float[Array, "R W"]
    ends: Float[Array, "R W"]
    candidates: Int[Array, "R W"]  # How many spans from each word go on to the span classifier.


class Derivations(NamedTuple):
    """The parse of every span, by row, first word and length. Both count from the span's first."""

    splits: Int[Array, "R W S"]  # The last word of the left part.
    heads: Int[Array, "R W S"]


class ScoredSpans(NamedTuple):
    """The spans of each row that are likeliest to be entities."""

    first: Int[Array, "R K"]
    last: Int[Array, "R K"]
    probabilities: Float[Array, "R K L"]  # All 0 in the places that a row did not fill.
    # How many spans pass the threshold. If that is more than K, the caller asks for more places.
    passing: Int[Array, " R"]
    # The network adds these, from the head's methods of the same names.
    boundaries: WordBoundaries | None = None
    derivations: Derivations | None = None


def at_last_word(values: Shaped[Array, "R W"], lengths: int) -> Shaped[Array, "R W S"]:
    """The value at the last word of each span; zero where that lies past the row."""
    last = jnp.arange(values.shape[1])[:, None] + jnp.arange(lengths)
    return jnp.pad(values, ((0, 0), (0, lengths)))[:, last]


def legal_spans(segments: Int[Array, "R W"], lengths: int) -> Bool[Array, "R W S"]:
    """The spans that lie within one passage."""
    first = segments[..., None]
    return (first > 0) & (first == at_last_word(segments, lengths))


def shift(values: Array) -> Array:
    """Gives each word the value of the next. What wraps around reaches only illegal spans."""
    return jnp.roll(values, -1, axis=-1)


def top_spans(priority: Float[Array, "R W S"], capacity: int) -> ChosenSpans:
    """Each row's spans of highest priority. Masked spans have priority 0."""
    rows, width, lengths = priority.shape
    best, index = jax.lax.top_k(priority.reshape(rows, -1), min(capacity, width * lengths))
    first = index // lengths
    return ChosenSpans(first, jnp.where(best > 0, first + index % lengths, first), best)


def best_spans(
    probabilities: Float[Array, "R W S L"],
    segments: Int[Array, "R W"],
    threshold: Float[Array, ""],
    capacity: int,
) -> ScoredSpans:
    """What `Head.spans` returns, from the probabilities of every span's labels."""
    total = probabilities.sum(axis=-1)
    passing = legal_spans(segments, total.shape[2]) & (total > threshold)
    chosen = top_spans(jnp.where(passing, total, 0), capacity)
    kept = jnp.where(chosen.priority[..., None] > 0, look_up(probabilities, chosen), 0)
    return ScoredSpans(chosen.first, chosen.last, kept, passing.sum(axis=(1, 2)))


def span_loss(
    log_probabilities: Float[Array, "R W S Y"], targets: Targets, counted: Bool[Array, "R W S"]
) -> Float[Array, ""]:
    """The summed cross-entropy of the `counted` spans. Label 0 is no entity."""
    of_targets = look_up(log_probabilities, targets)
    right = jnp.take_along_axis(of_targets, targets.label[..., None], axis=-1)[..., 0]
    reached = (targets.last - targets.first < counted.shape[2]) & look_up(counted, targets)
    unlisted = log_probabilities[..., 0]
    targets_unlisted = of_targets[..., 0]
    if targets.unmarked is not None:
        first = jnp.arange(counted.shape[1])[None, :, None]
        chances = unmarked_chances(targets, first + jnp.arange(counted.shape[2]))
        unlisted = jax.nn.logsumexp(log_probabilities + chances, axis=-1)
        targets_unlisted = look_up(unlisted, targets)
    # Every span is first charged as unlisted, and the targets then correct their own.
    corrections = jnp.where(reached, targets.weight * (right - targets_unlisted), 0)
    return -jnp.where(counted, unlisted, 0).sum() - corrections.sum()


def unmarked_chances(
    targets: Targets, last: Int[Array, "#R K S"], first: Int[Array, "R K"] | None = None
) -> Float[Array, "R K S Y"]:
    """The log-probability that a span is not listed, if it is of each class; no entity is first.

    The spans start at `first`, or else at each slot in turn.
    """
    unmarked = targets.unmarked
    assert unmarked is not None
    # For each slot: the farthest last word of the targets that start there or before.
    begun = targets.first[:, None] <= jnp.arange(unmarked.shape[1])[:, None]
    reach = jnp.where(begun & (targets.weight[:, None] > 0), targets.last[:, None], -1).max(axis=2)
    chances = jnp.pad(jnp.log(unmarked + _NEVER), ((0, 0), (0, 0), (0, 0), (1, 0)))
    if first is not None:
        reach = take_in_rows(reach, first)
        chances = take_in_rows(chances, first)
    is_inside = last <= reach[..., None]
    return jnp.where(is_inside[..., None], chances[:, :, 1:], chances[:, :, :1])


def take_in_rows(values: Shaped[Array, "R places ..."], chosen: Int[Array, "R K"]) -> Array:
    """From each row of `values`, the places that the same row of `chosen` names."""
    return jax.vmap(lambda row, places: row[places])(values, chosen)


def look_up(table: Shaped[Array, "R W S ..."], spans: ChosenSpans | Targets) -> Array:
    """The cells of `spans`. Row by row, so that rows on different devices stay apart."""

    def cells(row: Array, first: Array, last: Array) -> Array:
        return row.at[first, last - first].get(mode="clip")

    return jax.vmap(cells)(table, spans.first, spans.last)


def add_at(
    table: Float[Array, "R W S"], spans: ChosenSpans | Targets, values: Float[Array, "R K"]
) -> Float[Array, "R W S"]:
    """Spans that are too long for the table add nothing."""

    def add(row: Array, first: Array, last: Array, value: Array) -> Array:
        return row.at[first, last - first].add(value, mode="drop")

    return jax.vmap(add)(table, spans.first, spans.last, values)


def entity_table(targets: Targets, width: int, lengths: int) -> Float[Array, "R W S"]:
    """The probability that each span is an entity."""
    return add_at(jnp.zeros((len(targets.first), width, lengths)), targets, targets.weight)


def label_targets(targets: Targets, spans: ChosenSpans, label_count: int) -> Float[Array, "R K Y"]:
    """The wanted distribution of each of `spans`, with no entity first."""
    same = spans.first[..., None] == targets.first[:, None]
    same &= spans.last[..., None] == targets.last[:, None]
    weights = jax.nn.one_hot(targets.label - 1, label_count) * targets.weight[..., None]
    # Rounded weights could add up to more than 1, and then the loss has no bound.
    labels = jnp.matmul(same.astype(weights.dtype), weights, precision="highest")
    return jnp.concatenate([1 - labels.sum(axis=-1, keepdims=True), labels], axis=-1)
