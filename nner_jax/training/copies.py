"""Recognises the sentences of annotated data within other text, however they are spaced or cut."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from jaxtyping import Bool, Int, UInt64

from nner_jax.batching import Words, split_documents
from nner_jax.document import Document
from nner_jax.text import TextRules

RUN = 10  # Words.
TELLING = 5  # A sentence of so many words is recognised in the middle of another.
RULES = TextRules.of([])
_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class Copies:
    """A copy has a sentence's words, or `RUN` of them in a row. Case and marks do not count."""

    def __init__(self, documents: Sequence[Document]) -> None:
        runs = _runs(split_documents(documents, RULES), documents)
        self._known = [np.unique(hashes[whole | (size == RUN)]) for size, hashes, whole, _ in runs]

    def among(self, words: Words, documents: Sequence[Document]) -> Bool[np.ndarray, " sentences"]:
        is_copy = np.zeros(len(words.sentence_edges) - 1, bool)
        if any(map(len, self._known)):
            for size, hashes, whole, sentences in _runs(words, documents):
                if len(known := self._known[size - 1]):
                    is_known = known[np.searchsorted(known, hashes) % len(known)] == hashes
                    is_copy[sentences[is_known & (whole | (size >= TELLING))]] = True
        return is_copy


def _runs(
    words: Words, documents: Sequence[Document]
) -> Iterator[
    tuple[int, UInt64[np.ndarray, " runs"], Bool[np.ndarray, " runs"], Int[np.ndarray, " runs"]]
]:
    """For each size, the runs within a sentence: their hashes, whether they are whole, and where.

    A run is whole if it fills a sentence, or would if the last mark or line break had ended one.
    """
    spellings = [word.lower() * word[0].isalnum() for word in words.spellings]
    by_form = np.array([zlib.crc32(x.encode(errors="replace")) for x in spellings], np.uint64)
    may_begin = words.begins_sentence.copy()
    may_begin[1:] |= np.array([word in ".!?" for word in words.spellings], bool)[words.forms]
    for document, (first, stop) in zip(documents, pairwise(words.document_edges), strict=True):
        if "\n" in document.text:
            lines = np.cumsum([len(line) + 1 for line in document.text.split("\n")])
            may_begin[first + np.searchsorted(words.starts[first:stop], lines)] = True
    counted = by_form[words.forms] > 0
    values, hashes = by_form[words.forms][counted], np.zeros(counted.sum(), np.uint64)
    sentences = np.cumsum(words.begins_sentence[:-1])[counted] - 1
    is_edge = np.diff(np.cumsum(may_begin[:-1])[counted], prepend=-1, append=-1) != 0
    for size in range(1, RUN + 1):
        count = max(len(values) - size + 1, 0)
        hashes = hashes[:count] * _FACTOR + values[size - 1 :]
        inside = sentences[:count] == sentences[size - 1 :]
        whole = is_edge[:count] & is_edge[size : size + count]
        yield size, hashes[inside], whole[inside], sentences[:count][inside]
