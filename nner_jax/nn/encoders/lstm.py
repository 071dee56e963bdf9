"""Word vectors, a character BiLSTM, and optional affixes and tags, under a word BiLSTM."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from nner_jax.batching import Batch
from nner_jax.batching.affixes import BUCKETS, CASELESS, SHAPE
from nner_jax.batching.vocabulary import UNKNOWN, Vocabulary
from nner_jax.config import LstmConfig
from nner_jax.devices.platform import Platform
from nner_jax.nn.encoders.base import PREPARED, Encoder
from nner_jax.nn.encoders.neighbours import NeighbourLoss
from nner_jax.nn.layers.dropout import Dropout
from nner_jax.nn.layers.merging import Given, places_in
from nner_jax.nn.layers.recurrence import BiLstm, LstmWeights, run_lstms
from nner_jax.nn.pretrained.vectors import Wanted, initial_vectors, word_storage
from nner_jax.text import Words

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
            words, vectors = initial_vectors(config, Wanted.of(corpus, vocabulary, config))
            config = dataclasses.replace(config, word_size=vectors.shape[1])
            vocabulary = vocabulary.with_words(words)
            collection, scale = word_storage(config)
            arrays[f"{collection}/words"] = vectors / scale
            if config.open_vocabulary:
                from nner_jax.nn.pretrained.counting import fit_guesses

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
        collection, _ = word_storage(self.config)
        rows = {
            # A new word starts as the unknown one, which is how the old model read it.
            f"{collection}/words": places_in(old.words, new.words, UNKNOWN),
            "params/characters/embedding": places_in(old.alphabet, new.alphabet),
            "params/tags/embedding": places_in(old.tags, new.tags),
        }
        given = {}
        for path, array in arrays.items():
            sources = {0: rows[path]} if path in rows else {}
            given[path] = Given(array, sources, optional="/neighbours/" in path)
        return self.clone(lexicon=new), given

    @property
    def prepares_words(self) -> bool:
        return not self.config.tag_size

    @nn.compact
    def prepare_words(
        self, inputs: Mapping[str, Array], platform: Platform
    ) -> Float[Array, "2 F gates"]:
        lstm = self._layer(0, platform)
        return lstm.project(self._embed(inputs, platform, training=False))

    @nn.compact
    def __call__(self, batch: Batch, training: bool) -> Float[Array, "R W D"]:
        config = self.config
        inputs = batch.inputs
        if PREPARED not in inputs:
            vectors = self._embed(inputs, batch.platform, training)
            vectors = Dropout(config.input_dropout if training else 0.0)(vectors)
        for layer in range(config.layers):
            lstm = self._layer(layer, batch.platform)
            if PREPARED in inputs and layer == 0:
                vectors = lstm.run(batch.segments, *inputs[PREPARED])
            else:
                vectors = lstm(vectors, batch.segments)
            vectors = Dropout(config.output_dropout if training else 0.0)(vectors)
            if layer == 0 and training and config.neighbour_weight:
                loss = NeighbourLoss(name="neighbours")(vectors, inputs["words"], batch.segments)
                self.sow("losses", "side_task", config.neighbour_weight * loss)
        return vectors

    def _layer(self, number: int, platform: Platform) -> BiLstm:
        config = self.config
        characters = 2 * config.character_size if config.characters else 0
        embedded = config.word_size + characters + config.affix_size + config.tag_size
        width = embedded if number == 0 else 2 * config.hidden_size
        return BiLstm(width, config.hidden_size, platform, name=f"layer_{number}")

    def _embed(
        self, inputs: Mapping[str, Array], platform: Platform, training: bool
    ) -> Float[Array, "R W D"]:
        config = self.config
        if training and config.capitals:
            inputs = self._some_in_capitals(inputs)
        words = self._embed_words(inputs, training)
        spelling = []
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
        changed = dict(inputs)
        rows = self._chance(self.config.capitals, (len(inputs["words"]), 1))
        if self.config.characters:
            capitals = jnp.asarray(self.lexicon.capital_ids())[inputs["characters"]]
            changed["characters"] = jnp.where(rows[..., None, None], capitals, inputs["characters"])
        if self.config.affix_size:
            shapes = jnp.where(rows, inputs["capital_shapes"], inputs["affixes"][..., SHAPE])
            changed["affixes"] = inputs["affixes"].at[..., SHAPE].set(shapes)
        return changed

    def _embed_words(self, inputs: Mapping[str, Array], training: bool) -> Float[Array, "R W D"]:
        config = self.config
        collection, scale = word_storage(config)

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
        size = self.config.character_size
        rows, width, _, window = characters.shape
        embed = _embedding(len(self.lexicon.alphabet) + 1, size, "characters")
        steps = characters.reshape(rows * width, 2, window).transpose(1, 2, 0)
        unbroken = jnp.ones((*steps.shape[1:], 1))
        directions = []
        for name, read in zip(("forward", "backward"), steps, strict=True):
            weights = LstmWeights(size, size, name=f"characters_{name}")
            directions.append(weights.direction(weights(embed(read)), unbroken))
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
