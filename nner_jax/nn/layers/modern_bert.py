"""ModernBERT (Warner et al. 2024), over packed rows."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from nner_jax.devices.platform import Platform
from nner_jax.nn.layers import products
from nner_jax.nn.layers.attention import attend
from nner_jax.nn.layers.bert import ACTIVATIONS, Architecture
from nner_jax.nn.layers.dropout import Dropout


@dataclass(frozen=True)
class ModernArchitecture(Architecture):
    # For each layer: how far attention reaches to either side, and the base of its rotations.
    reaches: Sequence[int]
    bases: Sequence[float]
    biases: Sequence[str]  # Which of "norm", "attention" and "mlp" have them.

    def __post_init__(self) -> None:
        for name in ("reaches", "bases", "biases"):  # JSON gives lists, and a network is hashed.
            object.__setattr__(self, name, tuple(getattr(self, name)))

    def norm(self, name: str) -> nn.LayerNorm:
        has_bias = "norm" in self.biases
        # Some channels reach tens of thousands, where the fast variance loses digits.
        return nn.LayerNorm(self.epsilon, use_bias=has_bias, use_fast_variance=False, name=name)


class ModernBert(nn.Module):
    architecture: ModernArchitecture
    dropout: float = 0.0
    platform: Platform = Platform()
    rematerialize: bool = False
    frozen_layers: int = 0  # The embeddings count as the first.

    @nn.compact
    def __call__(
        self, pieces: Int[Array, "R W"], positions: Int[Array, "R W"], segments: Int[Array, "R W"]
    ) -> Float[Array, "R W D"]:
        shape = self.architecture
        states = shape.norm("norm")(nn.Embed(shape.pieces, shape.size, name="pieces")(pieces))
        states = Dropout(self.dropout)(states)
        block_class: Callable[..., Block] = nn.remat(Block) if self.rematerialize else Block
        for layer in range(shape.layers):
            if layer < self.frozen_layers:
                states = jax.lax.stop_gradient(states)
            block = block_class(shape, layer, self.dropout, self.platform, name=f"layer_{layer}")
            states = block(states, positions, segments)
        return shape.norm("last_norm")(states)


class Block(nn.Module):
    architecture: ModernArchitecture
    layer: int
    dropout: float
    platform: Platform

    @nn.compact
    def __call__(
        self,
        states: Float[Array, "R W D"],
        positions: Int[Array, "R W"],
        segments: Int[Array, "R W"],
    ) -> Float[Array, "R W D"]:
        shape = self.architecture
        drop = Dropout(self.dropout)
        slots = np.arange(states.shape[1])
        near = np.abs(slots[:, None] - slots) <= shape.reaches[self.layer]
        visible = near & (segments[:, None, :, None] == segments[:, None, None, :])

        bits = self.platform.bits
        dense = functools.partial(products.dense, bits=bits, bias="attention" in shape.biases)
        inputs = shape.norm("mix_norm")(states) if self.layer else states
        query, key, value = (dense(shape.size, name)(inputs) for name in ("query", "key", "value"))
        query = _rotate(query, positions, shape.heads, shape.bases[self.layer])
        key = _rotate(key, positions, shape.heads, shape.bases[self.layer])
        mixed = attend(query, key, value, visible, shape.heads, self.platform)
        states += drop(dense(shape.size, "mix")(mixed))

        dense = functools.partial(dense, bias="mlp" in shape.biases)
        inputs = shape.norm("widen_norm")(states)
        inner, gate = (dense(shape.inner_size, name)(inputs) for name in ("widen", "gate"))
        inner = ACTIVATIONS[shape.activation](inner) * gate
        return states + drop(dense(shape.size, "narrow")(inner))


def _rotate(
    vectors: Float[Array, "R W D"], positions: Int[Array, "R W"], heads: int, base: float
) -> Float[Array, "R W D"]:
    """Rotary positions: in each head, channel i and its twin in the second half turn together."""
    first, second = jnp.split(vectors.reshape(*positions.shape, heads, -1), 2, axis=-1)
    size = first.shape[-1]  # In tables, or a CPU would compute each sine anew for every head.
    angles = np.arange(positions.shape[1])[:, None, None] * base ** (-np.arange(size) / size)
    cos, sin = (jnp.asarray(turn(angles), jnp.float32)[positions] for turn in (np.cos, np.sin))
    turned = [first * cos - second * sin, second * cos + first * sin]
    return jnp.concatenate(turned, axis=-1).reshape(vectors.shape)
