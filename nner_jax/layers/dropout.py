"""Dropout for large activations."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


class Dropout(nn.Module):
    """Dropout that spends a byte of randomness on a value, so its rate is in steps of 1/256.

    Flax's spends four, and on a CPU drawing them is a visible share of a training step.
    """

    rate: float

    @nn.compact
    def __call__(self, values: Float[Array, "R W D"]) -> Float[Array, "R W D"]:
        dropped = min(round(self.rate * 256), 255)
        if not dropped:
            return values
        *rows, size = values.shape
        bits = jax.random.bits(self.make_rng("dropout"), (*rows, -(-size // 4)))
        draws = jnp.concatenate([(bits >> shift) & 255 for shift in (0, 8, 16, 24)], axis=-1)
        return jnp.where(draws[..., :size] >= dropped, values * (256 / (256 - dropped)), 0)
