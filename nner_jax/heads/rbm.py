"""The Recursively Binary Modification model (Li et al. 2020). See docs/models.md."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from nner_jax.batching import Batch, Targets, Words
from nner_jax.config import RbmConfig
from nner_jax.heads.base import Head
from nner_jax.heads.chart import fill_chart
from nner_jax.heads.known import find_known, hash_entities
from nner_jax.heads.spans import (
    ScoredSpans,
    best_spans,
    entity_table,
    legal_spans,
    span_loss,
    usual_length,
)
from nner_jax.layers.merging import Given

_TINY = 1e-12
_LONGEST_DEFAULT = 128


class RbmHead(Head):
    config: RbmConfig
    known_count: int = 0  # Of the training entities' hashes; needed only to draw the variables.

    label_axes: ClassVar = {
        "params/types/kernel": (1,),
        "params/modification": (0, 1),
        "params/spans/kernel": (1,),
        "params/spans/bias": (0,),
    }

    @classmethod
    def create(
        cls, config: RbmConfig, label_count: int, corpus: Words, targets: Targets
    ) -> tuple[Head, dict[str, np.ndarray]]:
        length = config.max_span_length or min(usual_length(targets), _LONGEST_DEFAULT)
        head = cls(dataclasses.replace(config, max_span_length=length), label_count)
        if config.form == "no_chart":
            return head, {}
        known = hash_entities(corpus, targets, length)
        return head.clone(known_count=len(known)), {"constants/known": known}

    @nn.nowrap
    def inherit(
        self, arrays: Mapping[str, np.ndarray], labels: Int[np.ndarray, " 1+L"]
    ) -> dict[str, Given]:
        given = super().inherit(arrays, labels)
        if (by_length := arrays.get("params/spans/lengths")) is not None:
            nearest = np.minimum(np.arange(self.max_span_length), len(by_length) - 1)
            given["params/spans/lengths"] = Given(by_length, {0: nearest}, optional=True)
            if len(arrays["params/spans/bias"]) == 1:  # It says only whether a span is an entity.
                for path in ("params/spans/kernel", "params/spans/bias"):
                    given[path] = Given(arrays[path], optional=True)
        return given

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
        log_probabilities = self(vectors, batch).transpose(2, 3, 0, 1)
        _, width, lengths, _ = log_probabilities.shape
        counted = legal_spans(batch.segments, lengths)
        if rate := self.config.undersampling:
            entities = entity_table(batch.targets, width, lengths) > 0
            counted &= _undersample(self.make_rng("dropout"), entities, counted, rate)
        return span_loss(log_probabilities, batch.targets, counted)

    def spans(
        self,
        vectors: Float[Array, "R W D"],
        batch: Batch,
        threshold: Float[Array, ""],
        capacity: int,
    ) -> ScoredSpans:
        probabilities = jnp.exp(self(vectors, batch)[:, 1:]).transpose(2, 3, 0, 1)
        return best_spans(probabilities, batch.segments, threshold, capacity)

    @nn.compact
    def __call__(self, vectors: Float[Array, "R W D"], batch: Batch) -> Float[Array, "S 1+L R W"]:
        """The log-probability of each label for each span, None first."""
        config = self.config
        lengths = min(config.max_span_length, vectors.shape[1])
        if config.form == "no_chart":
            logits = SpanNetwork(config, self.label_count + 1, name="spans")(vectors, lengths)
            return jax.nn.log_softmax(logits, axis=1)
        chart = self._chart(vectors, batch, lengths) + _TINY
        if config.form == "printed":
            return jnp.log(chart)
        is_entity = SpanNetwork(config, 1, name="spans")(vectors, lengths)
        types = jnp.log(chart[:, 1:] / chart[:, 1:].sum(axis=1, keepdims=True))
        parts = [jax.nn.log_sigmoid(-is_entity), jax.nn.log_sigmoid(is_entity) + types]
        return jnp.concatenate(parts, axis=1)

    def _chart(
        self, vectors: Float[Array, "R W D"], batch: Batch, lengths: int
    ) -> Float[Array, "S 1+L R W"]:
        labels = self.label_count + 1
        logits = nn.Dense(labels, use_bias=False, name="types")(vectors)
        modification = None
        if self.config.modification:
            zeros = nn.initializers.zeros
            modification = jax.nn.softmax(self.param("modification", zeros, (labels, labels)))
        hashes = self.variable("constants", "known", jnp.zeros, self.known_count, jnp.uint32).value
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
    key: Array, entities: Bool[Array, "R W S"], legal: Bool[Array, "R W S"], rate: int
) -> Bool[Array, "R W S"]:
    """Every entity, and on average `rate` other spans of the same length for each."""
    others = (legal & ~entities).sum(axis=(0, 1))
    draws = jax.random.uniform(key, legal.shape)
    return entities | (draws * others < rate * entities.sum(axis=(0, 1)))
