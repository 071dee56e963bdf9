"""Many documents as flat arrays of words."""

import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count

import numpy as np
from jaxtyping import Bool, Int, UInt32

from nner_jax.document import Document
from nner_jax.text import TextRules, sentence_breaks, split_words
from nner_jax.text.rules import fold, urls


@dataclass(frozen=True)
class Words:
    spellings: list[str]
    forms: Int[np.ndarray, " N"]  # Indices into `spellings`.
    tag_names: list[str]  # The first is "", for no tag.
    tags: Int[np.ndarray, " N"]
    starts: Int[np.ndarray, " N"]  # Offsets into the word's own document.
    ends: Int[np.ndarray, " N"]
    continues_token: Bool[np.ndarray, " N+1"]  # No entity may start here, or end just before.
    document_edges: Int[np.ndarray, " document_edges"]
    sentence_edges: Int[np.ndarray, " sentence_edges"]

    @cached_property
    def begins_sentence(self) -> Bool[np.ndarray, " word_edges"]:
        begins = np.zeros(len(self.forms) + 1, bool)
        begins[self.sentence_edges] = True
        return begins

    @cached_property
    def hashes(self) -> UInt32[np.ndarray, " F"]:
        encoded = (word.encode(errors="surrogatepass") for word in self.spellings)
        return np.fromiter(map(zlib.crc32, encoded), np.uint32, len(self.spellings))


def split_documents(
    documents: Sequence[Document],
    rules: TextRules = TextRules(),
    *,
    keep_entities_whole: bool = False,
) -> Words:
    """Tokenises. Only training data may `keep_entities_whole`: elsewhere it would leak the gold."""
    form_ids: defaultdict[str, int] = defaultdict(count().__next__)
    tag_ids: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
    forms, tags, starts, ends, continuing = (array("i") for _ in range(5))
    document_edges, sentence_edges = [0], [0]
    for document in documents:
        words, word_starts, word_ends = split_words(document.text, document.tokens, rules.scripts)
        if skipped := rules.skipped(document.text, document.tokens is None):
            seen = [True] * len(words)
            for start, end in skipped:
                first, stop = bisect_right(word_ends, start), bisect_left(word_starts, end)
                seen[first:stop] = [False] * (stop - first)
            words = list(compress(words, seen))
            word_starts, word_ends = (list(compress(x, seen)) for x in (word_starts, word_ends))
        base = len(forms)
        forms.fromlist(list(map(form_ids.__getitem__, words)))  # Faster than `extend`.
        starts.fromlist(word_starts)
        ends.fromlist(word_ends)
        word_tags = [0] * len(words)
        for index, (start, end) in enumerate(document.tokens or ()):
            first, stop = bisect_left(word_starts, start), bisect_left(word_starts, end)
            if not rules.scripts or document.text[start:end].isascii():  # Or particles would stick.
                continuing.extend(range(base + first + 1, base + stop))
            if document.tags:
                word_tags[first:stop] = [tag_ids[document.tags[index]]] * (stop - first)
        for start, end in urls(document.text) if rules.whole_urls and not document.tokens else ():
            first, stop = bisect_left(word_starts, start), bisect_left(word_starts, end)
            continuing.extend(range(base + first + 1, base + stop))
        tags.fromlist(word_tags)
        breaks = sentence_breaks(document, word_starts, keep_entities_whole, rules)
        sentence_edges.extend(base + word for word in sorted(breaks | {len(words)}) if word)
        document_edges.append(len(forms))
    continues_token = np.zeros(len(forms) + 1, bool)
    continues_token[np.asarray(continuing)] = True
    return Words(
        spellings=[fold(x) if rules.fold and not x.isascii() else x for x in form_ids],
        forms=np.asarray(forms),
        tag_names=list(tag_ids),
        tags=np.asarray(tags),
        starts=np.asarray(starts),
        ends=np.asarray(ends),
        continues_token=continues_token,
        document_edges=np.array(document_edges),
        sentence_edges=np.array(sentence_edges),
    )


def locate_entities(words: Words, documents: Sequence[Document]) -> Int[np.ndarray, "entities 2"]:
    """The first and last word of each entity, in order; -1 where an edge lies inside a word."""
    located = []
    for document, base, stop in zip(
        documents, words.document_edges.tolist(), words.document_edges[1:].tolist(), strict=False
    ):
        if document.entities:
            firsts = dict(zip(words.starts[base:stop].tolist(), count(base)))
            lasts = dict(zip(words.ends[base:stop].tolist(), count(base)))
            located += [(firsts.get(e.start, -1), lasts.get(e.end, -1)) for e in document.entities]
    spans = np.array(located, np.int64).reshape(-1, 2)
    return np.where((spans >= 0).all(axis=1, keepdims=True), spans, -1)
