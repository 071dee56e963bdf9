"""Recognises the sentences of annotated data within other text, however they are spaced or cut."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int, UInt64

from nner_jax.core.document import Document, split_by_size
from nner_jax.text import TextRules, Words, split_documents
from nner_jax.text.dividing import sentences_of

RUN = 10  # Words.
TELLING = 5  # A sentence of so many words is recognised in the middle of another.
PLAIN_RULES = TextRules.of([])  # For text that is not yet any model's.
_CHUNK_CHARACTERS = 500_000
_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class _Runs(NamedTuple):
    """All the runs of one size that lie within a sentence."""

    size: int
    hashes: UInt64[np.ndarray, " runs"]
    # Whether it fills a sentence, or would if the last mark or line break had ended one.
    is_whole: Bool[np.ndarray, " runs"]
    sentences: Int[np.ndarray, " runs"]


class Copies:
    """Finds copies of some documents' sentences.

    A copy has a sentence's words, or `RUN` of them in a row. Case and marks do not count.
    """

    def __init__(self, documents: Sequence[Document]) -> None:
        self._known = {
            runs.size: np.unique(runs.hashes[runs.is_whole | (runs.size == RUN)])
            for runs in _runs(split_documents(documents, PLAIN_RULES), documents)
        }

    def among(self, words: Words, documents: Sequence[Document]) -> Bool[np.ndarray, " sentences"]:
        """Which sentences of `documents`, whose words are `words`, are copies."""
        is_copy = np.zeros(len(words.sentence_edges) - 1, bool)
        if not any(map(len, self._known.values())):
            return is_copy
        for runs in _runs(words, documents):
            known = self._known[runs.size]
            if len(known):
                is_known = known[np.searchsorted(known, runs.hashes) % len(known)] == runs.hashes
                is_telling = runs.is_whole | (runs.size >= TELLING)
                is_copy[runs.sentences[is_known & is_telling]] = True
        return is_copy

    def are_in(self, documents: Sequence[Document]) -> list[bool]:
        """Whether each document holds a copy."""
        words = split_documents(documents, PLAIN_RULES)
        copies_before = np.append(0, np.cumsum(self.among(words, documents)))
        first_sentences = np.searchsorted(words.sentence_edges, words.document_edges)
        return list(np.diff(copies_before[first_sentences]) > 0)


def without_copies(documents: Sequence[Document], annotated: Sequence[Document]) -> list[Document]:
    """A document that repeats an annotated sentence falls into its other sentences."""
    if not annotated:
        return list(documents)
    copies = Copies(annotated)
    kept = []
    for chunk in split_by_size(documents, _CHUNK_CHARACTERS):
        sentences = []
        for document, has_copy in zip(chunk, copies.are_in(chunk), strict=True):
            if has_copy:
                sentences += sentences_of(document)
            else:
                kept.append(document)
        for sentence, is_copy in zip(sentences, copies.are_in(sentences), strict=True):
            if not is_copy:
                kept.append(sentence)
    return kept


def _runs(words: Words, documents: Sequence[Document]) -> Iterator[_Runs]:
    """The runs of each size up to `RUN`. Marks are left out."""
    by_form = np.array(list(map(_hash, words.spellings)), np.uint64)
    counted = by_form[words.forms] > 0
    values = by_form[words.forms][counted]
    sentences = np.cumsum(words.begins_sentence[:-1])[counted] - 1
    parts = np.cumsum(_may_begin_sentence(words, documents)[:-1])[counted]
    is_edge = np.diff(parts, prepend=-1, append=-1) != 0
    hashes = np.zeros(len(values), np.uint64)
    for size in range(1, RUN + 1):
        count = max(len(values) - size + 1, 0)
        hashes = hashes[:count] * _FACTOR + values[size - 1 :]
        inside = sentences[:count] == sentences[size - 1 :]
        is_whole = is_edge[:count] & is_edge[size : size + count]
        yield _Runs(size, hashes[inside], is_whole[inside], sentences[:count][inside])


def _hash(word: str) -> int:
    """0 for a mark."""
    return zlib.crc32(word.lower().encode(errors="replace")) if word[0].isalnum() else 0


def _may_begin_sentence(words: Words, documents: Sequence[Document]) -> Bool[np.ndarray, " edges"]:
    """The words that begin a sentence, follow a full stop, or begin a line."""
    may_begin = words.begins_sentence.copy()
    may_begin[1:] |= np.array([word in ".!?" for word in words.spellings], bool)[words.forms]
    for document, (first, stop) in zip(documents, pairwise(words.document_edges), strict=True):
        if "\n" in document.text:
            lines = np.cumsum([len(line) + 1 for line in document.text.split("\n")])
            may_begin[first + np.searchsorted(words.starts[first:stop], lines)] = True
    return may_begin
