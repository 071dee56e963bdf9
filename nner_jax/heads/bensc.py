"""Boundary Enhanced Neural Span Classification (Tan et al. 2020). See docs/models.md."""

import math
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from nner_jax.batching import Batch, Targets
from nner_jax.config import BenscConfig
from nner_jax.heads import candidates
from nner_jax.heads import spans as tables
from nner_jax.heads.base import Head
from nner_jax.heads.span_vectors import BlockClassifier, PoolingClassifier
from nner_jax.heads.spans import Candidates, ScoredSpans, entity_table, legal_spans, top_spans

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
        """Eq. 16."""
        config = self.config
        legal = legal_spans(batch.segments, vectors.shape[1])
        if config.tasks == "spans":
            return self._span_loss(vectors, batch, legal, jnp.zeros(legal.shape))[0]
        logits = [self.start(vectors, training=True), self.end(vectors, training=True)]
        if config.prune_gaps:
            logits.append(self.inside(vectors, training=True))
        wanted, span_loss = candidates.word_targets(batch.targets, vectors.shape[1]), jnp.zeros(())
        if config.tasks == "both":
            starts, ends = jax.lax.stop_gradient(jax.nn.sigmoid(jnp.stack(logits[:2])))
            boundaries = _boundary_scores(starts, ends)
            span_loss, unmarked = self._span_loss(vectors, batch, legal, boundaries)
            # Boundaries know no labels, so only the classifier can tell an unmarked entity's.
            if unmarked:
                wanted = jnp.minimum(wanted + candidates.word_targets(unmarked, wanted.shape[2]), 1)
        stacked = jnp.stack(logits)
        errors = nn.softplus(stacked) - stacked * wanted[: len(logits)]  # Cross-entropy.
        boundary_loss = jnp.where(batch.segments > 0, errors, 0).sum()
        if config.tasks == "boundaries":
            return boundary_loss
        return config.boundary_weight * boundary_loss + (1 - config.boundary_weight) * span_loss

    def spans(
        self,
        vectors: Float[Array, "R W D"],
        batch: Batch,
        threshold: Float[Array, ""],
        capacity: int,
    ) -> ScoredSpans:
        rows, width, _ = vectors.shape
        legal = legal_spans(batch.segments, width)
        if self.config.tasks == "spans":
            starts = ends = None
            priority = legal.astype(jnp.float32)
        else:
            starts = jax.nn.sigmoid(self.start(vectors, training=False))
            ends = jax.nn.sigmoid(self.end(vectors, training=False))
            if self.config.prune_gaps:
                inside = jax.nn.sigmoid(self.inside(vectors, training=False))
                gaps = inside < self.config.gap_probability
                legal = legal_spans(candidates.between_gaps(batch.segments, gaps), width)
            boundaries = _boundary_scores(starts, ends)
            if self.config.score == "product":
                priority = jnp.where(legal & (boundaries > threshold), boundaries, 0)
            else:  # The classifier alone judges the spans that it was trained to judge.
                is_candidate = legal & (boundaries > self.config.candidate_threshold)
                priority = is_candidate.astype(jnp.float32)
        found = candidates.no_spans(rows, capacity, self.label_count)
        by_word: Any = {"starts": starts, "ends": ends, "candidates": (priority > 0).sum(axis=2)}
        if self.config.tasks == "boundaries":  # Nothing can give a span its label.
            return found._replace(**by_word)

        words = self.classifier.prepare(vectors)
        classifier, variables = self.classifier.unbind()  # A loop needs a pure function.

        def classify(spans: Candidates) -> Float[Array, "R K L"]:
            logits: Any = classifier.apply(variables, words, spans, False)
            return jax.nn.softmax(logits)[..., 1:]

        per_round = math.ceil(width / WORDS_PER_CANDIDATE)
        found = candidates.classify_candidates(priority, classify, per_round, threshold, found)
        return found._replace(**by_word)

    def _span_loss(
        self,
        vectors: Float[Array, "R W D"],
        batch: Batch,
        legal: Bool[Array, "R W S"],
        boundaries: Float[Array, "R W S"],
    ) -> tuple[Float[Array, ""], Targets | None]:
        """Cross-entropy over the entities, then wrong candidates, then sampled negatives.

        Also those spans, each weighted by the probability that it is an entity with no mark.
        """
        config, width = self.config, vectors.shape[1]
        *_, inside = candidates.word_targets(batch.targets, width)
        draw = jax.random.uniform(self.make_rng("dropout"), legal.shape, minval=0.01)
        priority = jnp.where(candidates.paper_negatives(inside > 0), draw, 0)
        if config.negatives == "candidates" and config.tasks == "spans":
            priority = jnp.maximum(priority, draw**4)  # Every span is a candidate.
        elif config.negatives == "candidates":
            priority = jnp.where(boundaries > config.candidate_threshold, 1 + boundaries, priority)
        if batch.targets.unmarked is not None:  # Spare places go to the likeliest of the rest.
            priority = jnp.maximum(priority, boundaries**0.25)
        priority = jnp.where(entity_table(batch.targets, width, width) > 0, 2 + draw, priority)
        capacity = math.ceil(config.spans_per_word * width)
        spans = top_spans(jnp.where(legal, priority, 0), capacity)

        logits = self.classifier(self.classifier.prepare(vectors), spans, True)
        wanted = candidates.label_targets(batch.targets, spans, self.label_count)
        likelihoods, unmarked = jax.nn.log_softmax(logits), None
        if batch.targets.unmarked is not None:
            last = spans.last[..., None]
            chances = tables.unmarked_chances(batch.targets, last, spans.first)[:, :, 0]
            unlisted = jax.nn.logsumexp(likelihoods + chances, axis=-1)
            missed = wanted[..., 0] * (1 - jnp.exp(likelihoods[..., 0] - unlisted))
            missed = jax.lax.stop_gradient(jnp.where(spans.priority > 0, missed, 0))
            unmarked = batch.targets._replace(first=spans.first, last=spans.last, weight=missed)
            likelihoods = likelihoods.at[..., 0].set(unlisted)
        losses = -(wanted * likelihoods).sum(axis=-1)
        return jnp.where(spans.priority > 0, losses, 0).sum(), unmarked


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
    return starts[..., None] * tables.at_last_word(ends, ends.shape[1])
