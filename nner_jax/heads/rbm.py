"""The Recursively Binary Modification model (Li et al. 2020). See docs/models.md."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from nner_jax.batching import Batch, Words
from nner_jax.config import RbmConfig
from nner_jax.heads.base import Head, ScoredSpans
from nner_jax.heads.chart import fill_chart
from nner_jax.heads.known import find_known, hash_entities
from nner_jax.heads.spans import legal_spans, usual_length

_TINY = 1e-12
_LONGEST_DEFAULT = 128


class RbmHead(Head):
    config: RbmConfig

    @classmethod
    def create(
        cls, config: RbmConfig, label_count: int, corpus: Words, gold: Int[np.ndarray, "entities 3"]
    ) -> tuple[Head, dict[str, np.ndarray]]:
        length = config.max_span_length or min(usual_length(gold), _LONGEST_DEFAULT)
        head = cls(dataclasses.replace(config, max_span_length=length), label_count)
        if config.form == "no_chart":
            return head, {}
        return head, {"constants/known": hash_entities(corpus, gold, length)}

    @property
    def max_span_length(self) -> int:
        return self.config.max_span_length

    @nn.nowrap
    def matrices(self, params: Mapping[str, Any]) -> dict[str, np.ndarray]:
        if "modification" not in params:
            return {}
        title = "Modification matrix: the probability that the row's type modifies the column's"
        return {title: np.asarray(jax.nn.softmax(params["modification"]))}

    def loss(self, vectors: Float[Array, "R W D"], batch: Batch) -> Float[Array, ""]:
        log_probabilities, legal = self(vectors, batch)
        gold = batch.gold[..., : len(legal)].transpose(2, 0, 1)
        if self.config.undersampling:
            legal &= _undersample(self.make_rng("dropout"), gold, legal, self.config.undersampling)
        wanted = gold[:, None] == jnp.arange(self.label_count + 1)[:, None, None]
        return -jnp.where(wanted & legal[:, None], log_probabilities, 0).sum()

    def spans(
        self, vectors: Float[Array, "R W D"], batch: Batch, threshold: Float[Array, ""]
    ) -> ScoredSpans:
        log_probabilities, legal = self(vectors, batch)
        entities = log_probabilities[:, 1:]
        scores = jnp.where(legal, jnp.exp(entities.max(axis=1)), 0)
        return ScoredSpans(scores.transpose(1, 2, 0), entities.argmax(axis=1).transpose(1, 2, 0))

    @nn.compact
    def __call__(
        self, vectors: Float[Array, "R W D"], batch: Batch
    ) -> tuple[Float[Array, "S 1+L R W"], Bool[Array, "S R W"]]:
        """The log-probability of each label for each span, None first, and the legal spans."""
        config = self.config
        lengths = min(config.max_span_length, vectors.shape[1])
        legal = legal_spans(batch.segments, lengths).transpose(2, 0, 1)
        if config.form == "no_chart":
            logits = SpanNetwork(config, self.label_count + 1, name="spans")(vectors, lengths)
            return jax.nn.log_softmax(logits, axis=1), legal
        chart = self._chart(vectors, batch, lengths) + _TINY
        if config.form == "printed":
            return jnp.log(chart), legal
        is_entity = SpanNetwork(config, 1, name="spans")(vectors, lengths)
        types = jnp.log(chart[:, 1:] / chart[:, 1:].sum(axis=1, keepdims=True))
        parts = [jax.nn.log_sigmoid(-is_entity), jax.nn.log_sigmoid(is_entity) + types]
        return jnp.concatenate(parts, axis=1), legal

    def _chart(
        self, vectors: Float[Array, "R W D"], batch: Batch, lengths: int
    ) -> Float[Array, "S 1+L R W"]:
        labels = self.label_count + 1
        logits = nn.Dense(labels, use_bias=False, name="types")(vectors)
        modification = None
        if self.config.modification:
            zeros = nn.initializers.zeros
            modification = jax.nn.softmax(self.param("modification", zeros, (labels, labels)))
        hashes = self.variable("constants", "known", lambda: jnp.zeros(0, jnp.uint32)).value
        words = jax.nn.softmax(logits.transpose(2, 0, 1), axis=0)
        return fill_chart(words, modification, find_known(hashes, batch.hashes, lengths))


class SpanNetwork(nn.Module):
    """One hidden layer over a span's first word, last word, their product, its mean and length.

    Words are projected once, and spans only combine the projections.
    """

    config: RbmConfig
    outputs: int

    @nn.compact
    def __call__(self, vectors: Float[Array, "R W D"], lengths: int) -> Float[Array, "S O R W"]:
        size = self.config.hidden_size
        first, last, inside = (
            nn.Dense(size, use_bias=False, name=name)(vectors)
            for name in ("first", "last", "inside")
        )
        by_length = self.param(
            "lengths", nn.initializers.zeros, (self.config.max_span_length, size)
        )
        kernel = self.param("kernel", nn.initializers.lecun_normal(), (size, self.outputs))
        # Few spans are entities.
        prior = jnp.array([-4.0] if self.outputs == 1 else [0.0] + [-5.0] * (self.outputs - 1))
        bias = self.param("bias", lambda _: prior)

        gate = 1 + jnp.roll(first, 1, axis=-1)  # Multiplies the two ends, without more weights.

        last, inside = (jnp.pad(x, ((0, 0), (0, lengths), (0, 0))) for x in (last, inside))

        @functools.partial(jax.checkpoint, prevent_cse=False)  # Cheaper to redo than to store.
        def grow(total: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
            extra, length_vector = now
            end, newest = (
                jax.lax.dynamic_slice_in_dim(x, extra, first.shape[1], axis=1)
                for x in (last, inside)
            )
            total += newest
            return total, nn.relu(first + gate * end + total / (extra + 1) + length_vector) @ kernel

        steps = (jnp.arange(lengths), by_length[:lengths])
        _, logits = jax.lax.scan(grow, jnp.zeros_like(first), steps)
        return (logits + bias).transpose(0, 3, 1, 2)


def _undersample(
    key: Array, gold: Int[Array, "S R W"], legal: Bool[Array, "S R W"], rate: int
) -> Bool[Array, "S R W"]:
    """Every entity, and on average `rate` other spans of the same length for each."""
    entities = (gold > 0).sum(axis=(1, 2), keepdims=True)
    others = (legal & (gold == 0)).sum(axis=(1, 2), keepdims=True)
    # Drawn with rows first, so that rows of padding change no other row's draw.
    draws = jax.random.uniform(key, (*gold.shape[1:], len(gold))).transpose(2, 0, 1)
    return (gold > 0) | (draws * others < rate * entities)
