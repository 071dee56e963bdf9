"""A span's score for a label is the probability that it is a thing, times that it is such a one."""

import math
from collections.abc import Mapping
from typing import ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from nner_jax.batching import Batch, Targets
from nner_jax.config.schema import NamedConfig
from nner_jax.nn.heads.base import Head
from nner_jax.nn.heads.named.vectors import LabelVectors, LabelWeights, SpanVectors
from nner_jax.nn.heads.spans import (
    ChosenSpans,
    ScoredSpans,
    entity_table,
    label_targets,
    legal_spans,
    look_up,
    top_spans,
    unmarked_chances,
)

NAMES = "constants/names"  # The vector of each label's name; zeros pad them.
SHARES = "constants/shares"  # Of the training spans that have each label.
TYPED_SPANS_PER_WORD = 0.75  # In training.
# An unmarked span may be a thing of a label that no source has, so it counts for less.
UNMARKED_WEIGHT = 0.2
BREADTH_WEIGHT = 0.02
# Of two labels that fit, the narrower wins: scores are compared after a division by this power of
# the label's share, taken within these bounds.
NARROWNESS = 0.3
SHARE_BOUNDS = (0.003, 0.3)


class NamedHead(Head):
    """With `fixed_labels`, each label also learns weights of its own."""

    config: NamedConfig
    name_size: int = 0  # Needed only to draw the variables.

    label_axes: ClassVar[Mapping[str, tuple[int, ...]]] = {"params/offsets": (0,)}

    def setup(self) -> None:
        self.span_vectors = SpanVectors(self.config)
        self.label_vectors = LabelVectors(self.config)
        self.is_thing = nn.Dense(1, bias_init=nn.initializers.constant(-4.0))
        self.names = self.variable(
            "constants", "names", jnp.zeros, (self.label_count, self.name_size)
        )
        self.shares = self.variable("constants", "shares", jnp.ones, self.label_count)
        if self.config.fixed_labels:
            shape = self.label_count + 1, self.config.hidden_size + 1
            self.offsets = self.param("offsets", nn.initializers.zeros, shape)

    @property
    def max_span_length(self) -> int:
        return self.config.max_span_length

    def loss(self, vectors: Float[Array, "R W D"], batch: Batch) -> Float[Array, ""]:
        targets = batch.targets
        hidden = self.span_vectors(vectors, batch, training=True)
        things = self.is_thing(hidden)[..., 0]
        _, width, lengths = things.shape
        legal = legal_spans(batch.segments, lengths)
        marked = jnp.minimum(entity_table(targets, width, lengths), 1) * legal
        thing_losses = marked * nn.softplus(-things)
        thing_losses += UNMARKED_WEIGHT * (1 - marked) * nn.softplus(things) * legal
        priority = jnp.where(legal, 2 * marked + jax.lax.stop_gradient(nn.sigmoid(things)), 0)
        spans = top_spans(priority, math.ceil(TYPED_SPANS_PER_WORD * width))
        assert targets.row_labels
        weights = self._weights(targets.row_labels.ids, vectors.shape[-1], training=True)
        logits = _label_logits(hidden, vectors, spans, weights)
        label_losses = _label_losses(
            logits, look_up(things, spans), look_up(marked, spans), spans, targets
        )
        loss = thing_losses.sum() + jnp.where(spans.priority > 0, label_losses, 0).sum()
        if self.config.fixed_labels:
            return loss
        errors = (weights.breadth - _log_share(self.shares.value[targets.row_labels.ids])) ** 2
        return (
            loss + BREADTH_WEIGHT * (errors.mean(axis=1) * (batch.segments > 0).sum(axis=1)).sum()
        )

    def spans(
        self,
        vectors: Float[Array, "R W D"],
        batch: Batch,
        threshold: Float[Array, ""],
        capacity: int,
    ) -> ScoredSpans:
        """Each span has a score for its likeliest label, and for a narrower one that fits."""
        hidden = self.span_vectors(vectors, batch, training=False)
        things = nn.sigmoid(self.is_thing(hidden)[..., 0])
        passing = legal_spans(batch.segments, things.shape[2]) & (things > threshold)
        spans = top_spans(jnp.where(passing, things, 0), capacity)
        ids = jnp.arange(len(self.names.value))
        weights = self._weights(ids[None], vectors.shape[-1], training=False)
        is_label = self.names.value.any(axis=-1)
        scores = nn.sigmoid(_label_logits(hidden, vectors, spans, weights)) * is_label
        scores *= spans.priority[..., None]
        is_chosen = scores.argmax(axis=-1, keepdims=True) == ids
        if not self.config.fixed_labels:
            narrowness = jnp.exp(-NARROWNESS * _log_share(jnp.exp(weights.breadth)))
            is_chosen |= (scores * narrowness[:, None]).argmax(axis=-1, keepdims=True) == ids
        best = jnp.where(is_chosen, scores, 0)
        return ScoredSpans(spans.first, spans.last, best, passing.sum(axis=(1, 2)))

    def _weights(self, ids: Array, state_size: int, training: bool) -> LabelWeights:
        weights = self.label_vectors(self.names.value[ids], state_size, training)
        if not self.config.fixed_labels:
            return weights
        offsets = self.offsets[1 + ids]
        return weights._replace(
            of_hidden=weights.of_hidden + offsets[..., 1:], bias=weights.bias + offsets[..., 0]
        )


def _log_share(shares: Float[Array, "#R L"]) -> Float[Array, "#R L"]:
    return jnp.log(jnp.clip(shares, *SHARE_BOUNDS))


def _label_logits(
    hidden: Float[Array, "R W S H"],
    vectors: Float[Array, "R W D"],
    spans: ChosenSpans,
    weights: LabelWeights,
) -> Float[Array, "R K L"]:
    slots = jnp.arange(vectors.shape[1])
    members = (spans.first[..., None] <= slots) & (slots <= spans.last[..., None])
    means = members / members.sum(axis=-1, keepdims=True) @ vectors
    of_spans = jnp.concatenate([look_up(hidden, spans), means], axis=-1)
    of_labels = jnp.concatenate([weights.of_hidden, weights.of_states], axis=-1)
    return of_spans @ of_labels.swapaxes(1, 2) + weights.bias[:, None]


def _label_losses(
    logits: Float[Array, "R K L"],
    things: Float[Array, "R K"],
    marked: Float[Array, "R K"],
    spans: ChosenSpans,
    targets: Targets,
) -> Float[Array, "R K"]:
    """A marked span has its labels, and lacks the others as far as its source tells.

    Any other span lacks them too, or is no thing.
    """
    wanted = label_targets(targets, spans, logits.shape[-1])[..., 1:]
    has = nn.log_sigmoid(logits)
    lacks = nn.log_sigmoid(-logits)
    if targets.unmarked is not None:
        chances = unmarked_chances(targets, spans.last[..., None], spans.first)[:, :, 0, 1:]
        lacks = jnp.logaddexp(lacks, has + chances)
    assert targets.row_labels
    is_known = ~_left_open(wanted > 0, targets.row_labels.is_under)
    as_marked = wanted * has + jnp.maximum(marked[..., None] - wanted, 0) * is_known * lacks
    things = things[..., None]
    as_unmarked = jnp.logaddexp(nn.log_sigmoid(-things), nn.log_sigmoid(things) + lacks)
    return -(as_marked + (1 - marked[..., None]) * as_unmarked).sum(axis=-1)


def _left_open(has: Bool[Array, "R K L"], is_under: Bool[Array, "R L L"]) -> Bool[Array, "R K L"]:
    """A span that is only marked as a person may be a writer, and a writer is a person."""

    def reached(labels: Array, relation: Array) -> Array:
        return labels.astype(jnp.float32) @ relation.astype(jnp.float32) > 0

    is_over = is_under.swapaxes(1, 2)
    narrowest = has & ~reached(has, is_under & ~is_over)
    return reached(has, is_under) | reached(narrowest, is_over)
