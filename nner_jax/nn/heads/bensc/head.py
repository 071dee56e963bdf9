"""BENSC's head: word classifiers find boundaries, and a span classifier judges what they bound."""

import math
from typing import ClassVar, cast

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from nner_jax.batching import Batch, Targets
from nner_jax.config import BenscConfig
from nner_jax.nn.heads.base import Head
from nner_jax.nn.heads.bensc import candidates
from nner_jax.nn.heads.bensc.span_vectors import BlockClassifier, PoolingClassifier
from nner_jax.nn.heads.spans import (
    ChosenSpans,
    ScoredSpans,
    WordBoundaries,
    at_last_word,
    entity_table,
    label_targets,
    legal_spans,
    top_spans,
    unmarked_chances,
)

_LABELS = "params/classifier/labels"
WORDS_PER_CANDIDATE = 3  # Sets k when predicting. It changes the speed and never the result.


class BenscHead(Head):
    config: BenscConfig

    label_axes: ClassVar = {f"{_LABELS}/kernel": (1,), f"{_LABELS}/bias": (0,)}

    def setup(self) -> None:
        self.start = WordClassifier(self.config)
        self.end = WordClassifier(self.config)
        self.inside = WordClassifier(self.config)
        kind = BlockClassifier if self.config.span_vector == "block" else PoolingClassifier
        self.classifier = kind(self.config, self.label_count)

    def loss(self, vectors: Float[Array, "R W D"], batch: Batch) -> Float[Array, ""]:
        """The joint loss, Eq. 16."""
        config = self.config
        width = vectors.shape[1]
        legal = legal_spans(batch.segments, width)
        if config.tasks == "spans":
            span_loss, _ = self._span_loss(vectors, batch, legal, jnp.zeros(legal.shape))
            return span_loss
        classifiers = [self.start, self.end]
        if config.prune_gaps:
            classifiers.append(self.inside)
        logits = jnp.stack([classifier(vectors, training=True) for classifier in classifiers])
        wanted = candidates.word_targets(batch.targets, width)
        if config.tasks == "boundaries":
            return _boundary_loss(logits, wanted, batch)
        starts, ends = jax.lax.stop_gradient(jax.nn.sigmoid(logits[:2]))
        span_loss, unmarked = self._span_loss(vectors, batch, legal, _boundary_scores(starts, ends))
        # Boundaries know no labels, so only the classifier can tell an unmarked entity's.
        if unmarked:
            wanted = jnp.minimum(wanted + candidates.word_targets(unmarked, width), 1)
        boundary_loss = _boundary_loss(logits, wanted, batch)
        return config.boundary_weight * boundary_loss + (1 - config.boundary_weight) * span_loss

    def spans(
        self,
        vectors: Float[Array, "R W D"],
        batch: Batch,
        threshold: Float[Array, ""],
        capacity: int,
    ) -> ScoredSpans:
        rows, width, _ = vectors.shape
        nothing = candidates.no_spans(rows, capacity, self.label_count)
        if self.config.tasks == "boundaries":  # Nothing can give a span its label.
            return nothing
        priority = self._priority(vectors, batch, threshold)
        words = self.classifier.prepare(vectors)
        classifier, variables = self.classifier.unbind()  # A loop needs a pure function.

        def classify(spans: ChosenSpans) -> Float[Array, "R K L"]:
            logits = cast(Array, classifier.apply(variables, words, spans, False))
            return jax.nn.softmax(logits)[..., 1:]

        per_round = math.ceil(width / WORDS_PER_CANDIDATE)
        return candidates.classify_candidates(priority, classify, per_round, threshold, nothing)

    def boundaries(
        self, vectors: Float[Array, "R W D"], batch: Batch, threshold: Float[Array, ""]
    ) -> WordBoundaries | None:
        """The compiler shares this work with `spans`."""
        if self.config.tasks == "spans":
            return None
        counts = (self._priority(vectors, batch, threshold) > 0).sum(axis=2)
        return WordBoundaries(*self._starts_and_ends(vectors), counts)

    def _starts_and_ends(
        self, vectors: Float[Array, "R W D"]
    ) -> tuple[Float[Array, "R W"], Float[Array, "R W"]]:
        """Ps and Pe, Eqs. 6 and 7."""
        starts = jax.nn.sigmoid(self.start(vectors, training=False))
        ends = jax.nn.sigmoid(self.end(vectors, training=False))
        return starts, ends

    def _priority(
        self, vectors: Float[Array, "R W D"], batch: Batch, threshold: Float[Array, ""]
    ) -> Float[Array, "R W S"]:
        """The factor of each candidate's score, and 0 for a span that is no candidate."""
        config = self.config
        segments = batch.segments
        if config.tasks == "spans":
            return legal_spans(segments, vectors.shape[1]).astype(jnp.float32)
        if config.prune_gaps:
            inside = jax.nn.sigmoid(self.inside(vectors, training=False))
            segments = candidates.between_gaps(segments, inside < config.gap_probability)
        legal = legal_spans(segments, vectors.shape[1])
        boundaries = _boundary_scores(*self._starts_and_ends(vectors))
        if config.score == "product":
            return jnp.where(legal & (boundaries > threshold), boundaries, 0)
        # The classifier alone judges the spans that it was trained to judge.
        return (legal & (boundaries > config.candidate_threshold)).astype(jnp.float32)

    def _span_loss(
        self,
        vectors: Float[Array, "R W D"],
        batch: Batch,
        legal: Bool[Array, "R W S"],
        boundaries: Float[Array, "R W S"],
    ) -> tuple[Float[Array, ""], Targets | None]:
        """The span classifier's cross-entropy, in place of Eq. 15.

        If the targets are partial, also the spans that it was taken over, each weighted by the
        probability that it is an entity with no mark.
        """
        spans = self._training_spans(batch.targets, legal, boundaries)
        logits = self.classifier(self.classifier.prepare(vectors), spans, True)
        wanted = label_targets(batch.targets, spans, self.label_count)
        likelihoods = jax.nn.log_softmax(logits)
        unmarked = None
        if batch.targets.unmarked is not None:
            chances = unmarked_chances(batch.targets, spans.last[..., None], spans.first)[:, :, 0]
            unlisted = jax.nn.logsumexp(likelihoods + chances, axis=-1)
            missed = wanted[..., 0] * (1 - jnp.exp(likelihoods[..., 0] - unlisted))
            missed = jax.lax.stop_gradient(jnp.where(spans.priority > 0, missed, 0))
            unmarked = batch.targets._replace(first=spans.first, last=spans.last, weight=missed)
            likelihoods = likelihoods.at[..., 0].set(unlisted)
        losses = -(wanted * likelihoods).sum(axis=-1)
        return jnp.where(spans.priority > 0, losses, 0).sum(), unmarked

    def _training_spans(
        self, targets: Targets, legal: Bool[Array, "R W S"], boundaries: Float[Array, "R W S"]
    ) -> ChosenSpans:
        """The entities first, then wrong candidates, and then sampled negatives."""
        config = self.config
        width = legal.shape[1]
        _, _, inside = candidates.word_targets(targets, width)
        draw = jax.random.uniform(self.make_rng("dropout"), legal.shape, minval=0.01)
        priority = jnp.where(candidates.paper_negatives(inside > 0), draw, 0)
        if config.negatives == "candidates" and config.tasks == "spans":
            priority = jnp.maximum(priority, draw**4)  # Every span is a candidate.
        elif config.negatives == "candidates":
            priority = jnp.where(boundaries > config.candidate_threshold, 1 + boundaries, priority)
        if targets.unmarked is not None:  # Spare places go to the likeliest of the rest.
            priority = jnp.maximum(priority, boundaries**0.25)
        priority = jnp.where(entity_table(targets, width, width) > 0, 2 + draw, priority)
        return top_spans(jnp.where(legal, priority, 0), math.ceil(config.spans_per_word * width))


class WordClassifier(nn.Module):
    """The logit that a word starts an entity, ends one (Eqs. 6 and 7) or lies in one."""

    config: BenscConfig

    @nn.compact
    def __call__(self, vectors: Float[Array, "R W D"], training: bool) -> Float[Array, "R W"]:
        hidden = nn.relu(nn.Dense(self.config.hidden_size, name="hidden")(vectors))
        dropout = nn.Dropout(self.config.dropout, broadcast_dims=(1,), deterministic=not training)
        few_are_true = nn.initializers.constant(-2.0)
        return nn.Dense(1, bias_init=few_are_true, name="logit")(dropout(hidden))[..., 0]


def _boundary_scores(
    starts: Float[Array, "R W"], ends: Float[Array, "R W"]
) -> Float[Array, "R W S"]:
    """Ps * Pe of every span."""
    return starts[..., None] * at_last_word(ends, ends.shape[1])


def _boundary_loss(
    logits: Float[Array, "classifiers R W"], wanted: Float[Array, "3 R W"], batch: Batch
) -> Float[Array, ""]:
    """The word classifiers' summed cross-entropy, Eqs. 8 to 10."""
    errors = nn.softplus(logits) - logits * wanted[: len(logits)]
    return jnp.where(batch.segments > 0, errors, 0).sum()
