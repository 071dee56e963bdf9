"""What every family of encoders provides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Float

from nner_jax.layers.bert import Architecture

Weights = dict[str, np.ndarray]  # By their paths in our network.


@dataclass(frozen=True)
class Family:
    config: Any  # Of `transformers`.
    tensor: Callable[..., np.ndarray]  # From a name, and the shape that it must have.

    piece_table_name: ClassVar[str] = "embeddings.word_embeddings.weight"

    def architecture(self) -> Architecture:
        """Raises ValueError for a variant that our network does not compute."""
        raise NotImplementedError

    def weights(self) -> Weights:
        raise NotImplementedError

    def piece_table(self) -> Float[np.ndarray, "pieces D"]:
        return self.tensor(self.piece_table_name, self.config.vocab_size, self.config.hidden_size)

    def norm(self, ours: str, theirs: str, bias: bool = True) -> Weights:
        names = {"scale": "weight"} | ({"bias": "bias"} if bias else {})
        size = self.config.hidden_size
        return {f"{ours}/{name}": self.tensor(f"{theirs}.{names[name]}", size) for name in names}

    def dense(
        self, ours: list[str], theirs: str, inputs: int, outputs: int, bias: bool = True
    ) -> Weights:
        """One layer of theirs may be several of ours, side by side."""
        total = len(ours) * outputs
        stored = {"kernel": self.tensor(f"{theirs}.weight", total, inputs).T}
        if bias:
            stored["bias"] = self.tensor(f"{theirs}.bias", total)
        return {
            f"{layer}/{name}": part
            for name, array in stored.items()
            for layer, part in zip(ours, np.split(array, len(ours), axis=-1), strict=True)
        }
