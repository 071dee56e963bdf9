"""Dropout for large activations."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt32

HASHED = "hashed_dropout"  # The name of its stream of keys.


class Dropout(nn.Module):
    """Dropout whose rate is in steps of 1/256.

    On a CPU, JAX's generator would take a quarter of a training step. A hash of each value's place
    is random enough, and fuses with the arithmetic around it.
    """

    rate: float

    @nn.compact
    def __call__(self, values: Float[Array, "R W D"]) -> Float[Array, "R W D"]:
        dropped = min(round(self.rate * 256), 255)
        if not dropped:
            return values
        draws = _hashed_bytes(self.make_rng(HASHED), values.shape)
        return jnp.where(draws >= dropped, values * (256 / (256 - dropped)), 0)


def _hashed_bytes(key: Array, shape: tuple[int, ...]) -> UInt32[Array, "R W D"]:
    starts = jax.random.bits(key, (*shape[:-1], 1))
    mixed = starts + jnp.arange(shape[-1], dtype=jnp.uint32) * np.uint32(0x9E3779B9)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):  # MurmurHash3's finaliser.
        mixed = (mixed ^ (mixed >> shift)) * np.uint32(factor)
    return mixed >> 24
