"""RBM on the paper's chart of label distributions: as printed, or factored."""

from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from nner_jax.batching import Batch, Targets
from nner_jax.config import RbmConfig
from nner_jax.nn.heads.base import Head
from nner_jax.nn.heads.rbm.chart import fill_chart, find_known, hash_entities, right_share
from nner_jax.nn.heads.rbm.head import RbmHead
from nner_jax.nn.heads.rbm.span_network import SpanNetwork
from nner_jax.text import Words

_TINY = 1e-12


class PrintedRbm(RbmHead):
    """The paper's equations alone: a span's cell in the chart is its distribution."""

    known_count: int = 0  # Of the training entities' hashes; needed only to draw the variables.

    @classmethod
    def create(
        cls, config: RbmConfig, label_count: int, corpus: Words, targets: Targets
    ) -> tuple[Head, dict[str, np.ndarray]]:
        head, _ = super().create(config, label_count, corpus, targets)
        known = hash_entities(corpus, targets, head.config.max_span_length)
        return head.clone(known_count=len(known)), {"constants/known": known}

    @nn.nowrap
    def matrices(self, params: Mapping[str, Any]) -> dict[str, np.ndarray]:
        if "modification" not in params:
            return {}
        title = "Modification matrix: the probability that the row's type modifies the column's"
        return {title: np.asarray(jax.nn.softmax(params["modification"]))}

    def right_share(
        self, lefts: Float[Array, "K C R W"], rights: Float[Array, "K C R W"]
    ) -> Float[Array, "K R W"]:
        logits: Array | None = self.get_variable("params", "modification")
        return right_share(None if logits is None else jax.nn.softmax(logits), lefts, rights)

    @nn.compact
    def __call__(
        self, vectors: Float[Array, "R W D"], batch: Batch
    ) -> tuple[Float[Array, "R W S Y"], Float[Array, "S Y R W"]]:
        lengths = min(self.max_span_length, vectors.shape[1])
        labels = self.label_count + 1
        logits = nn.Dense(labels, use_bias=False, name="types")(vectors)
        modification = None
        if self.config.modification:
            # Eq. 6: A, the probability that one type modifies another.
            zeros = nn.initializers.zeros
            modification = jax.nn.softmax(self.param("modification", zeros, (labels, labels)))
        hashes = self.variable("constants", "known", jnp.zeros, self.known_count, jnp.uint32).value
        words = jax.nn.softmax(logits.transpose(2, 0, 1), axis=0)  # Eq. 4.
        chart = fill_chart(words, modification, find_known(hashes, batch.hashes, lengths)) + _TINY
        return self._read_chart(chart, vectors, batch).transpose(2, 3, 0, 1), chart

    def _read_chart(
        self, chart: Float[Array, "S Y R W"], vectors: Float[Array, "R W D"], batch: Batch
    ) -> Float[Array, "S Y R W"]:
        return jnp.log(chart)


class FactoredRbm(PrintedRbm):
    """The chart gives a span's type, and the span network says whether it is an entity."""

    def _read_chart(
        self, chart: Float[Array, "S Y R W"], vectors: Float[Array, "R W D"], batch: Batch
    ) -> Float[Array, "S Y R W"]:
        network = SpanNetwork(self.config, batch.platform, 1, name="spans")
        is_entity = network(vectors, len(chart)).transpose(0, 3, 1, 2)
        types = jnp.log(chart[:, 1:] / chart[:, 1:].sum(axis=1, keepdims=True))
        parts = [jax.nn.log_sigmoid(-is_entity), jax.nn.log_sigmoid(is_entity) + types]
        return jnp.concatenate(parts, axis=1)
