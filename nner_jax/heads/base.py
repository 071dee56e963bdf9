"""What every head provides."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import flax.linen as nn
import numpy as np
from jaxtyping import Array, Float, Int

from nner_jax.batching import Batch, Words


class ScoredSpans(NamedTuple):
    """The best label of each span, by its first word and its length. No span has score 0."""

    scores: Float[Array, "R W S"]
    labels: Int[Array, "R W S"]  # From 0.
    # From heads that detect boundaries: their probabilities, and the candidates by first word.
    starts: Float[Array, "R W"] | None = None
    ends: Float[Array, "R W"] | None = None
    candidates: Int[Array, "R W"] | None = None


class Head(nn.Module):
    config: Any
    label_count: int

    @classmethod
    def create(
        cls, config: Any, label_count: int, corpus: Words, gold: Int[np.ndarray, "entities 3"]
    ) -> tuple["Head", dict[str, np.ndarray]]:
        """A head for this training corpus, and its fixed arrays by "collection/path"."""
        return cls(config, label_count), {}

    @property
    def max_span_length(self) -> int | None:
        return None

    @nn.nowrap
    def matrices(self, params: Mapping[str, Any]) -> dict[str, Float[np.ndarray, "1+L 1+L"]]:
        """Learned tables between labels, by title, for reports. Index 0 is no entity."""
        return {}

    def loss(self, vectors: Float[Array, "R W D"], batch: Batch) -> Float[Array, ""]:
        """The sum over the batch; the trainer divides it by the number of words."""
        raise NotImplementedError

    def spans(
        self, vectors: Float[Array, "R W D"], batch: Batch, threshold: Float[Array, ""]
    ) -> ScoredSpans:
        """Spans that cannot score above `threshold` may be given 0."""
        raise NotImplementedError
