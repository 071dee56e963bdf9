"""What every encoder provides."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import numpy as np
from jaxtyping import Array, Float

from nner_jax.batching import Batch
from nner_jax.batching.vocabulary import Vocabulary
from nner_jax.devices.platform import Platform
from nner_jax.nn.layers.merging import Given
from nner_jax.text import Words

PREPARED = "prepared"  # Two tables from `prepare_words`, and the [W, R] places to read in each.


class Encoder(nn.Module):
    """Gives each word of a batch a vector.

    Unless a subclass brings its own lexicon, a batch holds the ids of lower-cased words.
    """

    config: Any  # A frozen dataclass of settings, which may be a plug-in's.
    lexicon: Any  # A `batching.Lexicon`.

    @classmethod
    def create(cls, config: Any, corpus: Words) -> tuple["Encoder", dict[str, np.ndarray]]:
        """An encoder for this training corpus, and its pretrained arrays by "collection/path"."""
        vocabulary = Vocabulary.of(corpus, lowercase=True, character_window=1)
        return cls(config, dataclasses.replace(vocabulary, features=())), {}

    @classmethod
    def from_json(cls, config: Any, saved: Mapping[str, Any]) -> "Encoder":
        return cls(config, Vocabulary(**saved, features=()))

    @nn.nowrap
    def to_json(self) -> dict[str, Any]:
        """All that `from_json` needs besides the config."""
        saved = dataclasses.asdict(self.lexicon)
        del saved["features"]  # They follow from the config.
        return saved

    @nn.nowrap
    def grown(
        self, corpus: Words, arrays: Mapping[str, np.ndarray]
    ) -> tuple["Encoder", dict[str, Given]]:
        """This trained encoder, ready for another corpus, and what becomes of its `arrays`."""
        return self, {path: Given(array) for path, array in arrays.items()}

    @property
    def prepares_words(self) -> bool:
        """Whether it has `prepare_words`."""
        return False

    def prepare_words(
        self, inputs: Mapping[str, Array], platform: Platform
    ) -> Float[Array, "2 F D"]:
        """All that depends on a word alone, for reading forward and backward.

        Prediction computes it once for each spelling. `inputs` are one row of a lexicon's `spell`.
        """
        raise NotImplementedError

    def __call__(self, batch: Batch, training: bool) -> Float[Array, "R W D"]:
        """A word's vector must depend on its own passage alone, and be finite in padding."""
        raise NotImplementedError
