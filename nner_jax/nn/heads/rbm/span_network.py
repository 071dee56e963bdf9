"""Judges every span from its words, without a chart."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from nner_jax.config import RbmConfig
from nner_jax.devices.platform import Platform
from nner_jax.nn.layers.products import dense, multiply


class SpanNetwork(nn.Module):
    """One hidden layer over a span's first word, last word, their product, its mean and length.

    Words are projected once, and spans only combine the projections.
    """

    config: RbmConfig
    platform: Platform
    outputs: int
    features: int = 0  # Further outputs, after the logits.

    @nn.compact
    def __call__(self, vectors: Float[Array, "R W D"], lengths: int) -> Float[Array, "S R W O"]:
        size = self.config.hidden_size
        platform = self.platform
        first = dense(size, "first", platform.bits, bias=False)(vectors)
        last = dense(size, "last", platform.bits, bias=False)(vectors)
        inside = dense(size, "inside", platform.bits, bias=False)(vectors)
        by_length = self.param(
            "lengths", nn.initializers.zeros, (self.config.max_span_length, size)
        )
        kernel = self.param("kernel", nn.initializers.lecun_normal(), (size, self.outputs))
        bias = self.param("bias", lambda _: _few_are_entities(self.outputs))
        if self.features:
            more = self.param("features", nn.initializers.lecun_normal(), (size, self.features))
            kernel = jnp.hstack([kernel, more])
            bias = jnp.pad(bias, (0, self.features))

        gate = 1 + jnp.roll(first, 1, axis=-1)  # Multiplies the two ends, without more weights.
        past_the_row = ((0, 0), (0, lengths), (0, 0))
        last = jnp.pad(last, past_the_row)
        inside = jnp.pad(inside, past_the_row)

        @functools.partial(jax.checkpoint, prevent_cse=False)  # Cheaper to redo than to store.
        def grow(total: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
            extra, length_vector = now
            width = first.shape[1]
            end = jax.lax.dynamic_slice_in_dim(last, extra, width, axis=1)
            total += jax.lax.dynamic_slice_in_dim(inside, extra, width, axis=1)
            hidden = nn.relu(first + gate * end + total / (extra + 1) + length_vector)
            return total, multiply(hidden, kernel, platform.half and platform.coarse)

        steps = (jnp.arange(lengths), by_length[:lengths])
        unroll = 1 if platform.is_cpu else 16
        _, logits = jax.lax.scan(grow, jnp.zeros_like(first), steps, unroll=unroll)
        return logits + bias


def _few_are_entities(outputs: int) -> Float[Array, " O"]:
    """The first bias: of one logit for "is an entity", or of "no entity" and then the labels."""
    return jnp.array([-4.0]) if outputs == 1 else jnp.array([0.0] + [-5.0] * (outputs - 1))
