"""Recognises the sentences of annotated data within other text, however they are spaced or cut."""

import zlib
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Int, UInt64

from nner_jax.batching import Words, split_documents
from nner_jax.document import Document
from nner_jax.text import TextRules

RUN = 10  # Words.
_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class Copies:
    """A copy has a sentence's words, or `RUN` of them in a row. Case and marks do not count."""

    def __init__(self, documents: Sequence[Document], rules: TextRules) -> None:
        self._known = np.unique(_fingerprints(split_documents(documents, rules))[0])

    def among(self, words: Words) -> Bool[np.ndarray, " sentences"]:
        is_copy = np.zeros(len(words.sentence_edges) - 1, bool)
        if len(self._known):
            hashes, sentences = _fingerprints(words)
            nearest = np.searchsorted(self._known, hashes) % len(self._known)
            is_copy[sentences[self._known[nearest] == hashes]] = True
        return is_copy


def _fingerprints(words: Words) -> tuple[UInt64[np.ndarray, " runs"], Int[np.ndarray, " runs"]]:
    """The hash of each run and of each sentence that is shorter, and the sentences they lie in."""
    spellings = [word.lower() * word[0].isalnum() for word in words.spellings]
    by_form = np.array([zlib.crc32(x.encode(errors="replace")) for x in spellings], np.uint64)
    counted = by_form[words.forms] > 0
    values = np.pad(by_form[words.forms][counted], (0, RUN))
    sentences = np.cumsum(words.begins_sentence[:-1])[counted] - 1
    padded, size = np.pad(sentences, (0, RUN), constant_values=-1), len(sentences)
    hashes = np.zeros(size, np.uint64)
    for offset in range(RUN):
        inside = padded[offset : offset + size] == sentences
        hashes = hashes * _FACTOR + values[offset : offset + size] * inside
    kept = inside | (np.diff(sentences, prepend=-1) > 0)
    return hashes[kept], sentences[kept]
