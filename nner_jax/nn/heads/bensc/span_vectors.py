"""BENSC's span classifiers. `prepare` does once for each word what all its spans share."""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from nner_jax.config import BenscConfig
from nner_jax.nn.heads.spans import ChosenSpans, take_in_rows
from nner_jax.nn.layers.attention import attend

Prepared = tuple[Array, ...]
_HEADS = 4


class SpanClassifier(nn.Module):
    """An MLP (Eq. 14 of Tan et al. 2020) whose first layer a subclass provides."""

    config: BenscConfig
    label_count: int

    def prepare(self, vectors: Float[Array, "R W D"]) -> Prepared:
        raise NotImplementedError

    def first_layer(self, words: Prepared, spans: ChosenSpans) -> Float[Array, "R K H"]:
        raise NotImplementedError

    @nn.compact
    def __call__(
        self, words: Prepared, spans: ChosenSpans, training: bool
    ) -> Float[Array, "R K Y"]:
        hidden = nn.relu(self.first_layer(words, spans))
        dropout = nn.Dropout(self.config.dropout, broadcast_dims=(1,), deterministic=not training)
        return nn.Dense(self.label_count + 1, name="labels")(dropout(hidden))


class PoolingClassifier(SpanClassifier):
    """Attention pooling (Eqs. 11 and 12), optionally with the first and the last word.

    Pooling is linear, so words pass through the MLP's first layer before they are pooled.
    """

    def setup(self) -> None:
        self.attention = nn.Dense(1, use_bias=False)
        self.inside = nn.Dense(self.config.hidden_size)
        self.first = nn.Dense(self.config.hidden_size, use_bias=False)
        self.last = nn.Dense(self.config.hidden_size, use_bias=False)

    def prepare(self, vectors: Float[Array, "R W D"]) -> Prepared:
        ends = (self.first, self.last) if self.config.span_vector == "pooling_and_ends" else ()
        return tuple(layer(vectors) for layer in (self.attention, self.inside, *ends))

    def first_layer(self, words: Prepared, spans: ChosenSpans) -> Float[Array, "R K H"]:
        attention, inside, *ends = words
        scores = jnp.where(_members(spans, inside.shape[1]), attention.swapaxes(1, 2), -1e9)
        pooled = jax.nn.softmax(scores) @ inside
        if not ends:
            return pooled
        first, last = ends
        return pooled + take_in_rows(first, spans.first) + take_in_rows(last, spans.last)


class BlockClassifier(SpanClassifier):
    """A transformer block inside the span, read at its first and its last word (Eq. 13).

    Only those two are read, so only they need a query and a feed-forward pass.
    """

    def setup(self) -> None:
        size = math.ceil(self.config.hidden_size / _HEADS) * _HEADS
        self.project = nn.Dense(size)
        self.query = nn.Dense(size)
        self.key = nn.Dense(size)
        self.value = nn.Dense(size)
        self.mix = nn.Dense(size)
        self.mix_norm = nn.LayerNorm()
        self.widen = nn.Dense(2 * size)
        self.narrow = nn.Dense(size)
        self.final_norm = nn.LayerNorm()
        self.hidden = nn.Dense(size)

    def prepare(self, vectors: Float[Array, "R W D"]) -> Prepared:
        states = self.project(vectors)
        return states, self.query(states), self.key(states), self.value(states)

    def first_layer(self, words: Prepared, spans: ChosenSpans) -> Float[Array, "R K H"]:
        states, queries, keys, values = words
        ends = jnp.concatenate([spans.first, spans.last], axis=1)
        visible = jnp.tile(_members(spans, states.shape[1]), (1, 2, 1))[:, None]
        mixed = attend(take_in_rows(queries, ends), keys, values, visible, _HEADS)
        states = self.mix_norm(take_in_rows(states, ends) + self.mix(mixed))
        states = self.final_norm(states + self.narrow(nn.relu(self.widen(states))))
        return self.hidden(jnp.concatenate(jnp.split(states, 2, axis=1), axis=-1))


def _members(spans: ChosenSpans, width: int) -> Bool[Array, "R K W"]:
    words = jnp.arange(width)
    return (spans.first[..., None] <= words) & (words <= spans.last[..., None])
