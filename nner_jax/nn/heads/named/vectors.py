"""The two sides of a label's score: a span's vectors, and the label's own."""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from nner_jax.batching import Batch
from nner_jax.config.schema import NamedConfig
from nner_jax.nn.layers.dropout import Dropout
from nner_jax.nn.layers.recurrence import BiLstm
from nner_jax.text.words import CASES

_CASE_SIZE = 16
_DIRECT_SCALE = 0.1  # Of the product of a span's mean state and a name's vector.


class SpanVectors(nn.Module):
    """A hidden layer over each span's first word, last word, mean and length.

    A small BiLSTM reads the words first, with their capitals, which an uncased encoder never sees.
    """

    config: NamedConfig

    @nn.compact
    def __call__(
        self, vectors: Float[Array, "R W D"], batch: Batch, training: bool
    ) -> Float[Array, "R W S H"]:
        config = self.config
        width = vectors.shape[1]
        lengths = min(config.max_span_length, width)
        cases = nn.Embed(
            len(CASES), _CASE_SIZE, embedding_init=nn.initializers.normal(1.0), name="cases"
        )
        inputs = jnp.concatenate([vectors, cases(batch.cases)], axis=-1)
        lstm = BiLstm(inputs.shape[-1], config.lstm_size, batch.platform, name="lstm")
        context = Dropout(config.dropout if training else 0.0)(lstm(inputs, batch.segments))
        words = nn.Dense(3 * config.hidden_size, name="words")(
            jnp.concatenate([vectors, context], axis=-1)
        )
        first, last, inside = jnp.split(jnp.pad(words, ((0, 0), (0, lengths), (0, 0))), 3, axis=-1)
        by_length = self.param(
            "lengths", nn.initializers.zeros, (config.max_span_length, config.hidden_size)
        )
        total = jnp.zeros_like(inside[:, :width])
        hidden = []
        for extra in range(lengths):
            total += inside[:, extra : extra + width]
            ends = first[:, :width] + last[:, extra : extra + width]
            hidden.append(ends + total / (extra + 1) + by_length[extra])
        return nn.relu(jnp.stack(hidden, axis=2))


class LabelWeights(NamedTuple):
    of_hidden: Float[Array, "#R L H"]
    of_states: Float[Array, "#R L D"]  # For the mean of the encoder's states.
    bias: Float[Array, "#R L"]
    breadth: Float[Array, "#R L"]  # The log of the share of all things that have the label.


class LabelVectors(nn.Module):
    """Turns the vector of a label's name into the weights of its classifier."""

    config: NamedConfig

    @nn.compact
    def __call__(
        self, names: Float[Array, "#R L N"], state_size: int, training: bool
    ) -> LabelWeights:
        size = self.config.hidden_size
        names = Dropout(self.config.dropout if training else 0.0)(names * names.shape[-1] ** 0.5)
        hidden = nn.gelu(nn.Dense(2 * size, name="hidden")(names))
        both = jnp.concatenate([names, hidden], axis=-1)
        of_hidden = nn.Dense(size, name="of_hidden")(both) * size**-0.5
        of_states = nn.Dense(state_size, kernel_init=nn.initializers.zeros, name="of_states")(
            hidden
        )
        if state_size == names.shape[-1]:  # From one model, the two already mean the same.
            of_states += names
        rare = nn.initializers.constant(-4.0)
        numbers = nn.Dense(2, kernel_init=nn.initializers.zeros, bias_init=rare, name="numbers")(
            hidden
        )
        return LabelWeights(of_hidden, _DIRECT_SCALE * of_states, numbers[..., 0], numbers[..., 1])
