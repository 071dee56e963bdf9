"""The network that BERT, RoBERTa, XLM-RoBERTa and DistilBERT share, over packed rows."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import flax.linen as nn
import jax
from jaxtyping import Array, Bool, Float, Int

from nner_jax.devices.platform import Platform
from nner_jax.nn.layers import products
from nner_jax.nn.layers.attention import attend
from nner_jax.nn.layers.dropout import Dropout

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": lambda inputs: 0.5 * inputs * (1 + jax.lax.erf(inputs * 0.5**0.5)),
    "gelu_new": nn.gelu,
    "gelu_pytorch_tanh": nn.gelu,
    "relu": nn.relu,
    "silu": nn.silu,
}


@dataclass(frozen=True)
class Architecture:
    """The sizes of a transformer."""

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
    frozen_layers: int = 0  # The embeddings count as the first.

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
        block_class: Callable[..., Block] = nn.remat(Block) if self.rematerialize else Block
        for layer in range(shape.layers):
            if layer < self.frozen_layers:
                states = jax.lax.stop_gradient(states)
            block = block_class(shape, self.dropout, self.platform, name=f"layer_{layer}")
            states = block(states, visible)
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

        query = dense(shape.size, name="query")(states)
        key = dense(shape.size, name="key")(states)
        value = dense(shape.size, name="value")(states)
        mixed = attend(query, key, value, visible, shape.heads, self.platform)
        states = norm(name="mix_norm")(states + drop(dense(shape.size, name="mix")(mixed)))
        inner = ACTIVATIONS[shape.activation](dense(shape.inner_size, name="widen")(states))
        return norm(name="final_norm")(states + drop(dense(shape.size, name="narrow")(inner)))
