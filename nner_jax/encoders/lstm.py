"""Word vectors, a character BiLSTM, and optional affixes and tags, under a word BiLSTM."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from nner_jax.batching import Batch, Words
from nner_jax.batching.affixes import BUCKETS
from nner_jax.batching.vocabulary import UNKNOWN, Vocabulary
from nner_jax.config import LstmConfig
from nner_jax.encoders.base import Encoder
from nner_jax.encoders.neighbours import NeighbourLoss
from nner_jax.layers.dropout import Dropout
from nner_jax.layers.merging import Given, places_in
from nner_jax.layers.recurrence import BiLstm, Weights, run_lstms
from nner_jax.pretrained.vectors import initial_vectors, word_storage

# Raw text has no tags, so this share of the training rows hides its own.
UNTAGGED_SHARE = 0.3


class LstmEncoder(Encoder):
    config: LstmConfig
    lexicon: Vocabulary

    @classmethod
    def create(cls, config: LstmConfig, corpus: Words) -> tuple[Encoder, dict[str, np.ndarray]]:
        vocabulary = Vocabulary.of(corpus, config.lowercase, config.character_window)
        vocabulary = dataclasses.replace(vocabulary, features=_features(config))
        if not config.vectors:
            return cls(config, vocabulary), {}
        words, vectors = initial_vectors(config, vocabulary.words)
        encoder = cls(
            dataclasses.replace(config, word_size=vectors.shape[1]),
            dataclasses.replace(vocabulary, words=words),
        )
        collection, scale = word_storage(config)
        return encoder, {f"{collection}/words": vectors / scale}

    @classmethod
    def from_json(cls, config: LstmConfig, saved: Mapping[str, Any]) -> Encoder:
        return cls(config, Vocabulary(**saved, features=_features(config)))

    @nn.nowrap
    def grown(
        self, corpus: Words, arrays: Mapping[str, np.ndarray]
    ) -> tuple[Encoder, dict[str, Given]]:
        old, new = self.lexicon, self.lexicon.grown(corpus)
        rows = {
            # A new word starts as the unknown one, which is how the old model read it.
            f"{word_storage(self.config)[0]}/words": places_in(old.words, new.words, UNKNOWN),
            "params/characters/embedding": places_in(old.alphabet, new.alphabet),
            "params/tags/embedding": places_in(old.tags, new.tags),
        }
        return self.clone(lexicon=new), {
            path: Given(array, {0: rows[path]} if path in rows else {}, "/neighbours/" in path)
            for path, array in arrays.items()
        }

    @nn.compact
    def __call__(self, batch: Batch, training: bool) -> Float[Array, "R W D"]:
        config = self.config
        parts = [self._embed_words(batch.inputs["words"], training)]
        if config.characters:
            parts.append(self._embed_characters(batch.inputs["characters"]))
        if config.affix_size:
            parts.append(self._embed_affixes(batch.inputs["affixes"]))
        if config.tag_size:
            parts.append(self._embed_tags(batch.inputs["tags"], training))
        vectors = Dropout(config.input_dropout * training)(jnp.concatenate(parts, axis=-1))
        for layer in range(config.layers):
            vectors = BiLstm(config.hidden_size, name=f"layer_{layer}")(vectors, batch.segments)
            vectors = Dropout(config.output_dropout * training)(vectors)
            if layer == 0 and training and config.neighbour_weight:
                side_task = NeighbourLoss(name="neighbours")
                loss = side_task(vectors, batch.inputs["words"], batch.segments)
                self.sow("losses", "side_task", config.neighbour_weight * loss)
        return vectors

    def _embed_words(self, words: Int[Array, "R W"], training: bool) -> Float[Array, "R W D"]:
        config, (collection, scale) = self.config, word_storage(self.config)

        def random_table() -> Array:
            shape = (len(self.lexicon.words) + 1, config.word_size)
            return jax.random.uniform(self.make_rng("params"), shape, minval=-1) * 0.25 / scale

        table = self.variable(collection, "words", random_table).value
        if training:
            rare = words >= self.lexicon.rare_from
            rates = jnp.where(rare, config.rare_word_dropout, config.word_dropout)
            words = jnp.where(jax.random.bernoulli(self.make_rng("dropout"), rates), UNKNOWN, words)
        return table[words] * scale

    def _embed_characters(self, characters: Int[Array, "R W 2 C"]) -> Float[Array, "R W D"]:
        size = self.config.character_size
        rows, width, _, window = characters.shape
        embed = _embedding(len(self.lexicon.alphabet) + 1, size, "characters")
        steps = characters.reshape(rows * width, 2, window).transpose(1, 2, 0)
        unbroken = jnp.ones(steps.shape[1:], bool)
        directions = [
            Weights(size, name=name)(embed(ids), unbroken)
            for name, ids in zip(("characters_forward", "characters_backward"), steps, strict=True)
        ]
        finals = [outputs[-1] for outputs in run_lstms(directions)]
        return jnp.concatenate(finals, axis=-1).reshape(rows, width, -1)

    def _embed_affixes(self, affixes: Int[Array, "R W A"]) -> Float[Array, "R W D"]:
        shape = (BUCKETS, self.config.affix_size)
        table = self.param("affixes", nn.initializers.normal(0.1), shape)
        return table[affixes].sum(axis=2) * self.config.affix_rate  # See `word_storage`.

    def _embed_tags(self, tags: Int[Array, "R W"], training: bool) -> Float[Array, "R W D"]:
        if training:
            hidden = jax.random.bernoulli(self.make_rng("dropout"), UNTAGGED_SHARE, (len(tags), 1))
            tags = jnp.where(hidden, UNKNOWN, tags)
        return _embedding(len(self.lexicon.tags) + 1, self.config.tag_size, "tags")(tags)


def _features(config: LstmConfig) -> list[str]:
    used = {"characters": config.characters, "affixes": config.affix_size, "tags": config.tag_size}
    return [name for name in used if used[name]]


def _embedding(count: int, size: int, name: str) -> nn.Embed:
    return nn.Embed(count, size, embedding_init=nn.initializers.normal(0.5), name=name)
