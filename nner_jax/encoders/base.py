"""What every encoder provides."""

from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import numpy as np
from jaxtyping import Array, Float

from nner_jax.batching import Batch, Words


class Encoder(nn.Module):
    config: Any
    lexicon: Any  # A `batching.Lexicon`.

    @classmethod
    def create(cls, config: Any, corpus: Words) -> tuple["Encoder", dict[str, np.ndarray]]:
        """An encoder for this training corpus, and its pretrained arrays by "collection/path"."""
        raise NotImplementedError

    @classmethod
    def from_json(cls, config: Any, saved: Mapping[str, Any]) -> "Encoder":
        raise NotImplementedError

    def to_json(self) -> dict[str, Any]:
        """All that `from_json` needs besides the config."""
        raise NotImplementedError

    def __call__(self, batch: Batch, training: bool) -> Float[Array, "R W D"]:
        """A word's vector must depend on its own passage alone, and be finite in padding."""
        raise NotImplementedError
