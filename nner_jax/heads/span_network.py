"""The network that judges a span by itself, under every form of RBM but the printed one."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from nner_jax.config import RbmConfig
from nner_jax.layers.products import dense


class SpanNetwork(nn.Module):
    """One hidden layer over a span's first word, last word, their product, its mean and length.

    Words are projected once, and spans only combine the projections.
    """

    config: RbmConfig
    outputs: int
    features: int = 0  # Further outputs, after the logits.

    @nn.compact
    def __call__(self, vectors: Float[Array, "R W D"], lengths: int) -> Float[Array, "S R W O"]:
        size, half = self.config.hidden_size, vectors.dtype == jnp.bfloat16
        first, last, inside = (
            dense(size, name, half, bias=False)(vectors.astype(jnp.float32))
            for name in ("first", "last", "inside")
        )
        by_length = self.param(
            "lengths", nn.initializers.zeros, (self.config.max_span_length, size)
        )
        kernel = self.param("kernel", nn.initializers.lecun_normal(), (size, self.outputs))
        # Few spans are entities.
        prior = jnp.array([-4.0] if self.outputs == 1 else [0.0] + [-5.0] * (self.outputs - 1))
        bias = self.param("bias", lambda _: prior)

        if self.features:
            more = self.param("features", nn.initializers.lecun_normal(), (size, self.features))
            kernel, bias = (
                jnp.concatenate([kernel, more], axis=1),
                jnp.pad(bias, (0, self.features)),
            )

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
            hidden = nn.relu(first + gate * end + total / (extra + 1) + length_vector)
            return total, hidden @ kernel

        steps = (jnp.arange(lengths), by_length[:lengths])
        _, logits = jax.lax.scan(grow, jnp.zeros_like(first), steps)
        return logits + bias
