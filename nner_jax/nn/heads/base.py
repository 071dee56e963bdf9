"""What every head provides."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from nner_jax.batching import Batch, Targets
from nner_jax.nn.heads.spans import Derivations, ScoredSpans, WordBoundaries
from nner_jax.nn.layers.merging import Given
from nner_jax.text import Words


class Head(nn.Module):
    """Turns word vectors into a loss when it trains, and into scored spans when it predicts."""

    config: Any  # A frozen dataclass of settings, which may be a plug-in's.
    label_count: int

    # The axes that have a place for no entity and one for each label, by "collection/path".
    label_axes: ClassVar[Mapping[str, tuple[int, ...]]] = {}

    @classmethod
    def create(
        cls, config: Any, label_count: int, corpus: Words, targets: Targets
    ) -> tuple["Head", dict[str, np.ndarray]]:
        """A head for this training corpus, and its fixed arrays by "collection/path"."""
        return cls(config, label_count), {}

    @nn.nowrap
    def inherit(
        self, arrays: Mapping[str, np.ndarray], labels: Int[np.ndarray, " Y"]
    ) -> dict[str, Given]:
        """Offers a trained head's `arrays` to this one. `labels` has each label's old place."""
        return {
            path: Given(array, dict.fromkeys(self.label_axes.get(path, ()), labels), optional=True)
            for path, array in arrays.items()
        }

    @property
    def max_span_length(self) -> int | None:
        return None

    @property
    def parses(self) -> bool:
        """Whether it has `derivations`."""
        return False

    @nn.nowrap
    def matrices(self, params: Mapping[str, Any]) -> dict[str, Float[np.ndarray, "Y Y"]]:
        """Learned tables between labels, by title, for reports. Index 0 is no entity."""
        return {}

    def loss(self, vectors: Float[Array, "R W D"], batch: Batch) -> Float[Array, ""]:
        """The sum over the batch; the trainer divides it by the number of words."""
        raise NotImplementedError

    def spans(
        self,
        vectors: Float[Array, "R W D"],
        batch: Batch,
        threshold: Float[Array, ""],
        capacity: int,
    ) -> ScoredSpans:
        """Each row's best spans above `threshold`, at most `capacity` of them."""
        raise NotImplementedError

    def boundaries(
        self, vectors: Float[Array, "R W D"], batch: Batch, threshold: Float[Array, ""]
    ) -> WordBoundaries | None:
        """For reports, from a head that detects where entities start and end."""
        return None

    def derivations(
        self, vectors: Float[Array, "R W D"], batch: Batch, threshold: Float[Array, ""]
    ) -> Derivations:
        """The parse of every span, from a head that `parses`."""
        raise NotImplementedError


class NoHead(Head):
    """Stands in for a head where an encoder learns without labels."""

    @dataclass(frozen=True)
    class Settings:
        kind: str = "none"

    config: Any = Settings()
    label_count: int = 0

    def loss(self, vectors: Float[Array, "R W D"], batch: Batch) -> Float[Array, ""]:
        return jnp.zeros(())
