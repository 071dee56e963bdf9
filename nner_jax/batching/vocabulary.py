"""The lexicon of the LSTM encoder: ids of words, characters, affixes and tags."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from jaxtyping import Int

from nner_jax.batching.affixes import hash_affixes, hash_capital_shapes
from nner_jax.batching.batches import Layout, Table
from nner_jax.batching.passages import MAX_SLOTS
from nner_jax.text import Words

UNKNOWN = 0  # Of words, characters and tags alike; the ids of known ones start at 1.
RARE_COUNT = 2
MOST_WORDS = 100_000  # Every step updates the whole table, so its size is bounded.
FEATURES = ("characters", "affixes", "tags")


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The words, characters and tags that an LSTM knows, as a `Lexicon`.

    `words` are by falling frequency, and those from id `rare_from` on are rare in training.
    """

    words: Sequence[str]
    rare_from: int
    lowercase: bool
    alphabet: str  # Sorted, and led by the "\0" that pads short words.
    character_window: int
    tags: Sequence[str]
    features: Sequence[str] = FEATURES  # What a batch holds besides word ids.

    window: ClassVar[int] = MAX_SLOTS
    margin: ClassVar[int] = 0
    context: ClassVar[int] = 0

    @classmethod
    def of(cls, corpus: Words, lowercase: bool, character_window: int) -> "Vocabulary":
        counts = listable_counts(corpus, lowercase)
        return cls(
            words=by_frequency(counts)[:MOST_WORDS],
            rare_from=1 + sum(count > RARE_COUNT for count in counts.values()),
            lowercase=lowercase,
            alphabet="".join(sorted({"\0"}.union(*corpus.spellings))),
            character_window=character_window,
            tags=sorted(corpus.tag_names[1:]),
        )

    def grown(self, corpus: Words) -> "Vocabulary":
        """With the words, characters and tags of `corpus`. What is common in either is not rare."""
        new = self.of(corpus, self.lowercase, self.character_window)
        common = dict.fromkeys([*self.words[: self.rare_from - 1], *new.words[: new.rare_from - 1]])
        return replace(
            self,
            words=list(dict.fromkeys([*common, *self.words, *new.words])),
            rare_from=1 + len(common),
            alphabet="".join(sorted({*self.alphabet, *new.alphabet})),
            tags=sorted({*self.tags, *new.tags}),
        )

    def with_words(self, words: Sequence[str]) -> "Vocabulary":
        """`words` are some of ours, in order, and then others."""
        common = set(self.words[: self.rare_from - 1])
        return replace(self, words=words, rare_from=1 + len(common.intersection(words)))

    def capital_ids(self) -> Int[np.ndarray, " ids"]:
        """For each character's id, that of its capital."""
        ids = {character: index for index, character in enumerate(self.alphabet, start=1)}
        capitals = [ids.get(character.upper(), ids[character]) for character in self.alphabet]
        return np.array([UNKNOWN, *capitals])

    def look_up(self, words: Words) -> Table:
        table = self.spell(words.spellings) | {"slots": np.ones(len(words.forms), np.int32)}
        if "tags" in self.features:
            ids = {tag: index for index, tag in enumerate(self.tags, start=1)}
            table["tags"] = np.array([ids.get(tag, UNKNOWN) for tag in words.tag_names], np.int32)
        return table

    def spell(self, spellings: Sequence[str]) -> dict[str, np.ndarray]:
        """The inputs that depend on a spelling alone."""
        keys = map(str.lower, spellings) if self.lowercase else spellings
        table = {"words": np.array([self._word_ids.get(key, UNKNOWN) for key in keys], np.int32)}
        if "characters" in self.features:
            # The forward LSTM reads a word's end, and the backward one its beginning.
            endings = self._reversed_beginnings([word[::-1] for word in spellings])
            table["characters"] = np.stack([endings, self._reversed_beginnings(spellings)], axis=1)
        if "affixes" in self.features:
            table["affixes"] = hash_affixes(spellings)
        if "capital_shapes" in self.features:
            table["capital_shapes"] = hash_capital_shapes(spellings)
        return table

    def inputs(self, table: Table, words: Words, layout: Layout) -> Table:
        forms = words.forms[layout.words]
        tags = words.tags[layout.words]
        names = ("words", *self.features)
        return {name: table[name][tags if name == "tags" else forms] for name in names}

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, start=1)}

    def _reversed_beginnings(self, spellings: Sequence[str]) -> Int[np.ndarray, "F window"]:
        """The ids of each word's first characters, the very first last, and padding in front."""
        size = self.character_window
        codes = np.array(spellings, f"U{size}").view(np.uint32).reshape(-1, size)[:, ::-1]
        alphabet = np.array(list(map(ord, self.alphabet)))
        found = np.minimum(np.searchsorted(alphabet, codes), len(alphabet) - 1)
        return np.where(alphabet[found] == codes, found + 1, UNKNOWN).astype(np.int32)


def word_counts(corpus: Words, lowercase: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for word, count in zip(corpus.spellings, np.bincount(corpus.forms).tolist(), strict=True):
        counts[word.lower() if lowercase else word] += count
    return counts


def listable_counts(corpus: Words, lowercase: bool) -> Counter[str]:
    """Those of the words that a vocabulary may list. The alphabet has single characters anyway."""
    counts = word_counts(corpus, lowercase)
    if corpus.listable is not None:
        for word in list(counts):
            if len(word) > 1 and word.lower() not in corpus.listable:
                del counts[word]
    return counts


def by_frequency(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda word: (-counts[word], word))
