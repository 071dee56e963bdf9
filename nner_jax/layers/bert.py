"""The network that BERT, RoBERTa, XLM-RoBERTa and DistilBERT share, over packed rows."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import flax.linen as nn
import jax
from jaxtyping import Array, Bool, Float, Int

from nner_jax.devices import Platform
from nner_jax.layers import products
from nner_jax.layers.attention import attend
from nner_jax.layers.dropout import Dropout

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5)),
    "gelu_new": nn.gelu,
    "gelu_pytorch_tanh": nn.gelu,
    "relu": nn.relu,
    "silu": nn.silu,
}


@dataclass(frozen=True)
class Architecture:
    pieces: int
    positions: int
    size: int
    layers: int
    heads: int
    inner_size: int
    activation: str
    epsilon: float


class Bert(nn.Module):
    architecture: Architecture
    dropout: float = 0.0
    platform: Platform = Platform()
    rematerialize: bool = False

    @nn.compact
    def __call__(
        self, pieces: Int[Array, "R W"], positions: Int[Array, "R W"], segments: Int[Array, "R W"]
    ) -> Float[Array, "R W D"]:
        shape = self.architecture
        states = nn.Embed(shape.pieces, shape.size, name="pieces")(pieces)
        states += nn.Embed(shape.positions, shape.size, name="positions")(positions)
        states = nn.LayerNorm(shape.epsilon, name="norm")(states)
        states = Dropout(self.dropout)(states)
        # Padding attends to padding, so no softmax is empty.
        visible = segments[:, None, :, None] == segments[:, None, None, :]
        block: Any = nn.remat(Block) if self.rematerialize else Block
        for layer in range(shape.layers):
            own = block(shape, self.dropout, self.platform, name=f"layer_{layer}")
            states = own(states, visible)
        return states


class Block(nn.Module):
    architecture: Architecture
    dropout: float
    platform: Platform

    @nn.compact
    def __call__(
        self, states: Float[Array, "R W D"], visible: Bool[Array, "R 1 W W"]
    ) -> Float[Array, "R W D"]:
        shape = self.architecture
        dense = functools.partial(products.dense, bits=self.platform.bits)
        norm = functools.partial(nn.LayerNorm, shape.epsilon)
        drop = Dropout(self.dropout)

        query, key, value = (dense(shape.size, name=n)(states) for n in ("query", "key", "value"))
        mixed = attend(query, key, value, visible, shape.heads, self.platform)
        states = norm(name="mix_norm")(states + drop(dense(shape.size, name="mix")(mixed)))
        inner = ACTIVATIONS[shape.activation](dense(shape.inner_size, name="widen")(states))
        return norm(name="final_norm")(states + drop(dense(shape.size, name="narrow")(inner)))
