"""Word vectors, a character BiLSTM, and optional affixes and tags, under a word BiLSTM."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from nner_jax.batching import Batch, Words
from nner_jax.batching.affixes import BUCKETS, CASELESS, SHAPE
from nner_jax.batching.vocabulary import UNKNOWN, Vocabulary
from nner_jax.config import LstmConfig
from nner_jax.devices import Platform
from nner_jax.encoders.base import PREPARED, Encoder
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
        arrays = {}
        if config.vectors:
            words, vectors = initial_vectors(config, vocabulary.words)
            config = dataclasses.replace(config, word_size=vectors.shape[1])
            vocabulary, (collection, scale) = vocabulary.with_words(words), word_storage(config)
            arrays[f"{collection}/words"] = vectors / scale
            if config.open_vocabulary:
                from nner_jax.pretrained.counting import fit_guesses  # SciPy is slow to import.

                arrays["constants/guesses"] = fit_guesses(words, vectors[1:])
        else:  # There is nothing to guess from.
            config = dataclasses.replace(config, open_vocabulary=False)
        return cls(config, dataclasses.replace(vocabulary, features=_features(config))), arrays

    @classmethod
    def from_json(cls, config: LstmConfig, saved: Mapping[str, Any]) -> Encoder:
        return cls(config, Vocabulary(**saved, features=_features(config)))

    @nn.nowrap
    def grown(
        self, corpus: Words, arrays: Mapping[str, np.ndarray]
    ) -> tuple[Encoder, dict[str, Given]]:
        old = self.lexicon
        new = dataclasses.replace(old.grown(corpus), features=_features(self.config))
        if self.config.open_vocabulary:  # New words are guessed.
            new = dataclasses.replace(new, words=old.words, rare_from=old.rare_from)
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

    @property
    def prepares_words(self) -> bool:
        return not self.config.tag_size

    @nn.compact
    def prepare_words(
        self, inputs: Mapping[str, Array], platform: Platform
    ) -> Float[Array, "2 F gates"]:
        lstm, vectors = self._layer(0, platform), self._embed(inputs, platform, False)
        return lstm.project(vectors)

    @nn.compact
    def __call__(self, batch: Batch, training: bool) -> Float[Array, "R W D"]:
        config, inputs = self.config, batch.inputs
        if PREPARED not in inputs:
            vectors = self._embed(inputs, batch.platform, training)
            vectors = Dropout(config.input_dropout * training)(vectors)
        for layer in range(config.layers):
            lstm = self._layer(layer, batch.platform)
            if PREPARED in inputs and not layer:
                vectors = lstm.run(batch.segments, *inputs[PREPARED])
            else:
                vectors = lstm(vectors, batch.segments)
            vectors = Dropout(config.output_dropout * training)(vectors)
            if layer == 0 and training and config.neighbour_weight:
                loss = NeighbourLoss(name="neighbours")(vectors, inputs["words"], batch.segments)
                self.sow("losses", "side_task", config.neighbour_weight * loss)
        return vectors

    def _layer(self, number: int, platform: Platform) -> BiLstm:
        config = self.config
        spelling = 2 * config.character_size * config.characters + config.affix_size
        width = 2 * config.hidden_size if number else config.word_size + spelling + config.tag_size
        return BiLstm(width, config.hidden_size, platform, name=f"layer_{number}")

    def _embed(
        self, inputs: Mapping[str, Array], platform: Platform, training: bool
    ) -> Float[Array, "R W D"]:
        config = self.config
        if training and config.capitals:
            inputs = self._some_in_capitals(inputs)
        words, spelling = self._embed_words(inputs, training), []
        if config.characters:
            spelling.append(self._embed_characters(inputs["characters"], platform))
        if config.affix_size:
            spelling.append(self._embed_affixes(inputs["affixes"]))
        if training and config.spelling_dropout:
            hidden = self._chance(config.spelling_dropout, (*words.shape[:2], 1))
            spelling = [jnp.where(hidden, 0, part) for part in spelling]
        tags = [self._embed_tags(inputs["tags"], training)] if config.tag_size else []
        return jnp.concatenate([words, *spelling, *tags], axis=-1)

    def _some_in_capitals(self, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
        """Headlines and forms are written so, where corpora seldom are."""
        changed, rows = dict(inputs), self._chance(self.config.capitals, (len(inputs["words"]), 1))
        if self.config.characters:
            capitals = jnp.asarray(self.lexicon.capital_ids())[inputs["characters"]]
            changed["characters"] = jnp.where(rows[..., None, None], capitals, inputs["characters"])
        if self.config.affix_size:
            shapes = jnp.where(rows, inputs["capital_shapes"], inputs["affixes"][..., SHAPE])
            changed["affixes"] = inputs["affixes"].at[..., SHAPE].set(shapes)
        return changed

    def _embed_words(self, inputs: Mapping[str, Array], training: bool) -> Float[Array, "R W D"]:
        config, (collection, scale) = self.config, word_storage(self.config)

        def random_table(rows: int) -> Array:
            shape = rows, config.word_size
            return jax.random.uniform(self.make_rng("params"), shape, minval=-1) * 0.25 / scale

        table = self.variable(collection, "words", random_table, len(self.lexicon.words) + 1).value
        words = inputs["words"]
        if training:
            rare = words >= self.lexicon.rare_from
            rates = jnp.where(rare, config.rare_word_dropout, config.word_dropout)
            words = jnp.where(self._chance(rates, words.shape), UNKNOWN, words)
        if not config.open_vocabulary:
            return table[words] * scale
        guesses = self.variable("constants", "guesses", random_table, BUCKETS).value
        guessed = sum(guesses[inputs["affixes"][..., kind]] for kind in CASELESS)
        return jnp.where(words[..., None] == UNKNOWN, guessed, table[words])

    def _chance(self, rate: Array | float, shape: tuple[int, ...]) -> Bool[Array, "..."]:
        return jax.random.bernoulli(self.make_rng("dropout"), rate, shape)

    def _embed_characters(
        self, characters: Int[Array, "R W 2 C"], platform: Platform
    ) -> Float[Array, "R W D"]:
        size, (rows, width, _, window) = self.config.character_size, characters.shape
        embed = _embedding(len(self.lexicon.alphabet) + 1, size, "characters")
        steps = characters.reshape(rows * width, 2, window).transpose(1, 2, 0)
        sides = [Weights(size, size, name=f"characters_{x}") for x in ("forward", "backward")]
        unbroken = jnp.ones((*steps.shape[1:], 1))
        directions = [x.direction(x(embed(steps[at])), unbroken) for at, x in enumerate(sides)]
        finals = [outputs[-1] for outputs in run_lstms(directions, platform.is_cpu, 32)]
        return jnp.concatenate(finals, axis=-1).reshape(rows, width, -1)

    def _embed_affixes(self, affixes: Int[Array, "R W A"]) -> Float[Array, "R W D"]:
        shape = (BUCKETS, self.config.affix_size)
        table = self.param("affixes", nn.initializers.normal(0.1), shape)
        return table[affixes].sum(axis=2) * self.config.affix_rate  # See `word_storage`.

    def _embed_tags(self, tags: Int[Array, "R W"], training: bool) -> Float[Array, "R W D"]:
        if training:
            tags = jnp.where(self._chance(UNTAGGED_SHARE, (len(tags), 1)), UNKNOWN, tags)
        return _embedding(len(self.lexicon.tags) + 1, self.config.tag_size, "tags")(tags)


def _features(config: LstmConfig) -> list[str]:
    used = {
        "characters": config.characters,
        "affixes": config.affix_size or config.open_vocabulary,
        "capital_shapes": config.affix_size and config.capitals,
        "tags": config.tag_size,
    }
    return [name for name in used if used[name]]


def _embedding(count: int, size: int, name: str) -> nn.Embed:
    return nn.Embed(count, size, embedding_init=nn.initializers.normal(0.5), name=name)
