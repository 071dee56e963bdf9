"""What all forms of RBM share."""

import dataclasses
from collections.abc import Mapping
from typing import ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from nner_jax.batching import Batch, Targets
from nner_jax.config import RbmConfig
from nner_jax.nn.heads.base import Head
from nner_jax.nn.heads.rbm.derivations import best_derivations
from nner_jax.nn.heads.rbm.span_network import SpanNetwork
from nner_jax.nn.heads.spans import (
    Derivations,
    ScoredSpans,
    best_spans,
    entity_table,
    legal_spans,
    span_loss,
)
from nner_jax.nn.layers.merging import Given
from nner_jax.text import Words

_LONGEST_DEFAULT = 128
_ENTITY_BONUS = 100  # Outweighs the choices of head, so that inner entities are nodes of a parse.


class RbmHead(Head):
    """The form without a chart, whose span network judges each span alone. The others add one."""

    config: RbmConfig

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
        length = config.max_span_length or usual_span_length(targets)
        return cls(dataclasses.replace(config, max_span_length=length), label_count), {}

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

    @property
    def parses(self) -> bool:
        return self.config.form != "no_chart"

    def loss(self, vectors: Float[Array, "R W D"], batch: Batch) -> Float[Array, ""]:
        """The negative log-likelihood of every span's label, Eq. 12."""
        logits, cells = self(vectors, batch)
        _, width, lengths, _ = logits.shape
        targets = batch.targets
        counted = legal_spans(batch.segments, lengths)
        if rate := self.config.undersampling:
            entities = entity_table(targets, width, lengths) > 0
            counted &= _undersample(self.make_rng("dropout"), entities, counted, rate)
        return span_loss(nn.log_softmax(logits), targets, counted) + self.cell_loss(cells, targets)

    def spans(
        self,
        vectors: Float[Array, "R W D"],
        batch: Batch,
        threshold: Float[Array, ""],
        capacity: int,
    ) -> ScoredSpans:
        logits, _ = self(vectors, batch)
        probabilities = nn.softmax(logits)[..., 1:]
        return best_spans(probabilities, batch.segments, threshold, capacity)

    def derivations(
        self, vectors: Float[Array, "R W D"], batch: Batch, threshold: Float[Array, ""]
    ) -> Derivations:
        logits, cells = self(vectors, batch)
        scores = nn.softmax(logits)[..., 1:].max(axis=-1).transpose(2, 0, 1)
        bonus = jnp.where(scores > threshold, _ENTITY_BONUS * scores, 0)
        return best_derivations(cells, self.right_share, bonus)

    def right_share(
        self, lefts: Float[Array, "K C R W"], rights: Float[Array, "K C R W"]
    ) -> Float[Array, "K R W"]:
        """The probability that the right one of two cells is the head."""
        raise NotImplementedError

    def cell_loss(self, cells: Float[Array, "S C R W"], targets: Targets) -> Float[Array, ""]:
        return jnp.zeros(())

    @nn.compact
    def __call__(
        self, vectors: Float[Array, "R W D"], batch: Batch
    ) -> tuple[Float[Array, "R W S Y"], Float[Array, "S C R W"]]:
        """The logits of each span's labels, None first, and the cells that pick heads."""
        lengths = min(self.max_span_length, vectors.shape[1])
        network = SpanNetwork(self.config, batch.platform, self.label_count + 1, name="spans")
        cells = jnp.zeros((lengths, 0, *vectors.shape[:2]))
        return network(vectors, lengths).transpose(1, 2, 0, 3), cells


def usual_span_length(targets: Targets) -> int:
    """The length in words that holds 99% of the entities."""
    usual = np.quantile(targets.last - targets.first + 1, 0.99, method="inverted_cdf")
    return min(int(usual), _LONGEST_DEFAULT)


def _undersample(
    key: Array, entities: Bool[Array, "R W S"], legal: Bool[Array, "R W S"], rate: int
) -> Bool[Array, "R W S"]:
    """Every entity, and on average `rate` other spans of the same length for each."""
    others = (legal & ~entities).sum(axis=(0, 1))
    draws = jax.random.uniform(key, legal.shape)
    return entities | (draws * others < rate * entities.sum(axis=(0, 1)))
