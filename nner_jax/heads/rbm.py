"""The Recursively Binary Modification model (Li et al. 2020). See docs/models.md."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from nner_jax.batching import Batch, Targets, Words
from nner_jax.config import RbmConfig
from nner_jax.heads.base import Head
from nner_jax.heads.chart import fill_chart, right_share
from nner_jax.heads.composition import fill_heads, pass_cells
from nner_jax.heads.derivations import Derivations, best_derivations
from nner_jax.heads.known import find_known, hash_entities
from nner_jax.heads.span_network import SpanNetwork
from nner_jax.heads.spans import (
    ScoredSpans,
    best_spans,
    entity_table,
    legal_spans,
    look_up,
    span_loss,
    usual_length,
)
from nner_jax.layers.merging import Given

_TINY = 1e-12
_LONGEST_DEFAULT = 128
_ENTITY_BONUS = 100  # Outweighs the choices of head, so that inner entities are nodes of a parse.


class RbmHead(Head):
    config: RbmConfig
    known_count: int = 0  # Of the training entities' hashes; needed only to draw the variables.

    label_axes: ClassVar = {
        "params/types/kernel": (1,),
        "params/verdict/kernel": (1,),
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
        if config.form in ("composed", "no_chart"):
            return head, {}
        known = hash_entities(corpus, targets, length)
        return head.clone(known_count=len(known)), {"constants/known": known}

    @nn.nowrap
    def inherit(
        self, arrays: Mapping[str, np.ndarray], labels: Int[np.ndarray, " Y"]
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

    @property
    def parses(self) -> bool:
        return self.config.form != "no_chart"

    def loss(self, vectors: Float[Array, "R W D"], batch: Batch) -> Float[Array, ""]:
        log_probabilities, cells = self(vectors, batch)
        _, width, lengths, _ = log_probabilities.shape
        counted, targets = legal_spans(batch.segments, lengths), batch.targets
        if rate := self.config.undersampling:
            entities = entity_table(targets, width, lengths) > 0
            counted &= _undersample(self.make_rng("dropout"), entities, counted, rate)
        loss = span_loss(log_probabilities, targets, counted)
        if self.config.form == "composed":
            loss += self.config.head_weight * _head_loss(cells[:, 0].transpose(1, 2, 0), targets)
        return loss

    def spans(
        self,
        vectors: Float[Array, "R W D"],
        batch: Batch,
        threshold: Float[Array, ""],
        capacity: int,
    ) -> ScoredSpans:
        probabilities = jnp.exp(self(vectors, batch)[0][..., 1:])
        return best_spans(probabilities, batch.segments, threshold, capacity)

    def derivations(
        self, vectors: Float[Array, "R W D"], batch: Batch, threshold: Float[Array, ""]
    ) -> Derivations:
        log_probabilities, cells = self(vectors, batch)
        scores = jnp.exp(log_probabilities[..., 1:].max(axis=-1)).transpose(2, 0, 1)
        bonus = jnp.where(scores > threshold, _ENTITY_BONUS * scores, 0)
        if self.config.form == "composed":
            return best_derivations(cells, lambda a, b: jax.nn.sigmoid(b - a)[:, 0], bonus)
        logits: Array | None = self.get_variable("params", "modification")
        modification = None if logits is None else jax.nn.softmax(logits)
        return best_derivations(cells, functools.partial(right_share, modification), bonus)

    @nn.compact
    def __call__(
        self, vectors: Float[Array, "R W D"], batch: Batch
    ) -> tuple[Float[Array, "R W S Y"], Float[Array, "S C R W"]]:
        """The log-probability of each span's labels, None first, and the cells that pick heads."""
        config, labels = self.config, self.label_count + 1
        lengths = min(config.max_span_length, vectors.shape[1])
        if config.form == "composed":
            return self._composed(vectors, batch, lengths)
        if config.form == "no_chart":
            logits = SpanNetwork(config, labels, name="spans")(vectors, lengths)
            return jax.nn.log_softmax(logits).transpose(1, 2, 0, 3), jnp.zeros(
                (lengths, 0, *vectors.shape[:2])
            )
        chart = self._chart(vectors, batch, lengths) + _TINY
        if config.form == "printed":
            return jnp.log(chart).transpose(2, 3, 0, 1), chart
        is_entity = SpanNetwork(config, 1, name="spans")(vectors, lengths).transpose(0, 3, 1, 2)
        types = jnp.log(chart[:, 1:] / chart[:, 1:].sum(axis=1, keepdims=True))
        parts = [jax.nn.log_sigmoid(-is_entity), jax.nn.log_sigmoid(is_entity) + types]
        return jnp.concatenate(parts, axis=1).transpose(2, 3, 0, 1), chart

    def _composed(
        self, vectors: Float[Array, "R W D"], batch: Batch, lengths: int
    ) -> tuple[Float[Array, "R W S Y"], Float[Array, "S 1 R W"]]:
        labels, size = self.label_count + 1, self.config.cell_size
        legal = legal_spans(batch.segments, lengths).transpose(2, 0, 1)
        types = nn.Dense(labels, use_bias=False, name="types")(vectors)
        strengths, features = jnp.split(nn.Dense(1 + size, name="words")(vectors), [1], axis=-1)
        values = jnp.concatenate([types, features], axis=-1)
        strengths, of_head = fill_heads(
            strengths[..., 0] * self.config.modification, values, lengths
        )
        own = of_head + SpanNetwork(self.config, labels, size, name="spans")(vectors, lengths)
        logits, evidence = jnp.split(own, [labels], axis=-1)

        contracting = nn.initializers.variance_scaling(0.5, "fan_in", "normal")
        upward, downward = (
            self.param(name, contracting, (2 * size, size)) for name in ("up", "down")
        )
        inside = pass_cells(evidence, upward, legal, upward=True)
        around = pass_cells(nn.Dense(size, name="turn")(inside), downward, legal, upward=False)
        verdict = nn.Dense(labels, use_bias=False, name="verdict")
        logits += verdict(jnp.concatenate([inside, around], axis=-1))
        return jax.nn.log_softmax(logits).transpose(1, 2, 0, 3), strengths[:, None]

    def _chart(
        self, vectors: Float[Array, "R W D"], batch: Batch, lengths: int
    ) -> Float[Array, "S Y R W"]:
        labels = self.label_count + 1
        logits = nn.Dense(labels, use_bias=False, name="types")(vectors)
        modification = None
        if self.config.modification:
            zeros = nn.initializers.zeros
            modification = jax.nn.softmax(self.param("modification", zeros, (labels, labels)))
        hashes = self.variable("constants", "known", jnp.zeros, self.known_count, jnp.uint32).value
        words = jax.nn.softmax(logits.transpose(2, 0, 1), axis=0)
        return fill_chart(words, modification, find_known(hashes, batch.hashes, lengths))


def _head_loss(strengths: Float[Array, "R W S"], targets: Targets) -> Float[Array, ""]:
    """The cross-entropy of heads: a span's strength less that of the words that may head it."""
    heads = targets._replace(first=targets.head_first, last=targets.head_last)
    losses = look_up(strengths, targets) - look_up(strengths, heads)
    return jnp.where(
        targets.last - targets.first < strengths.shape[2], targets.weight * losses, 0
    ).sum()


def _undersample(
    key: Array, entities: Bool[Array, "R W S"], legal: Bool[Array, "R W S"], rate: int
) -> Bool[Array, "R W S"]:
    """Every entity, and on average `rate` other spans of the same length for each."""
    others = (legal & ~entities).sum(axis=(0, 1))
    draws = jax.random.uniform(key, legal.shape)
    return entities | (draws * others < rate * entities.sum(axis=(0, 1)))
