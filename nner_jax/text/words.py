"""Many documents as flat arrays of words."""

import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count, pairwise

import numpy as np
from jaxtyping import Bool, Int, UInt32

from nner_jax.core.document import Document, Span
from nner_jax.text.citations import without_raised_numbers
from nner_jax.text.folding import fold
from nner_jax.text.language import is_foreign
from nner_jax.text.rules import TextRules, urls
from nner_jax.text.sentences import sentence_breaks
from nner_jax.text.tokeniser import split_words

CASES = ("none", "lower", "title", "upper", "mixed")


@dataclass(frozen=True)
class Words:
    """The words of several documents, numbered through. Each spelling is stored once."""

    spellings: list[str]
    forms: Int[np.ndarray, " N"]  # Indices into `spellings`.
    tag_names: list[str]  # The first is "", for no tag.
    tags: Int[np.ndarray, " N"]
    starts: Int[np.ndarray, " N"]  # Offsets into the word's own document.
    ends: Int[np.ndarray, " N"]
    continues_token: Bool[np.ndarray, " N+1"]  # No entity may start here, or end just before.
    document_edges: Int[np.ndarray, " document_edges"]
    sentence_edges: Int[np.ndarray, " sentence_edges"]
    # Of private text: the only words, in lower case, that a model's vocabulary may list.
    listable: frozenset[str] | None = None

    @cached_property
    def begins_sentence(self) -> Bool[np.ndarray, " word_edges"]:
        begins = np.zeros(len(self.forms) + 1, bool)
        begins[self.sentence_edges] = True
        return begins

    @cached_property
    def hashes(self) -> UInt32[np.ndarray, " F"]:
        encoded = (word.encode(errors="surrogatepass") for word in self.spellings)
        return np.fromiter(map(zlib.crc32, encoded), np.uint32, len(self.spellings))

    @cached_property
    def cases(self) -> Int[np.ndarray, " F"]:
        """Which of `CASES` each spelling has."""
        return np.fromiter(map(_case_of, self.spellings), np.int32, len(self.spellings))


def split_documents(
    documents: Sequence[Document],
    rules: TextRules = TextRules(),
    *,
    keep_entities_whole: bool = False,
) -> Words:
    """Tokenises. Only training data may `keep_entities_whole`: elsewhere it would leak the gold."""
    form_ids: defaultdict[str, int] = defaultdict(count().__next__)
    tag_ids: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
    forms = array("i")
    tags = array("i")
    starts = array("i")
    ends = array("i")
    continuing = array("i")
    document_edges = [0]
    sentence_edges = [0]
    for document in documents:
        words, word_starts, word_ends = _visible_words(document, rules)
        base = len(forms)
        forms.fromlist(list(map(form_ids.__getitem__, words)))  # Faster than `extend`.
        starts.fromlist(word_starts)
        ends.fromlist(word_ends)
        tags.fromlist(_word_tags(document, word_starts, tag_ids))
        for span in _unbreakable_spans(document, rules):
            first, stop = _words_in(span, word_starts)
            continuing.extend(range(base + first + 1, base + stop))
        breaks = sentence_breaks(document, word_starts, keep_entities_whole, rules)
        sentence_edges.extend(base + word for word in sorted(breaks | {len(words)}) if word)
        document_edges.append(len(forms))
    continues_token = np.zeros(len(forms) + 1, bool)
    continues_token[np.asarray(continuing)] = True
    return Words(
        spellings=[fold(word) if rules.fold and not word.isascii() else word for word in form_ids],
        forms=np.asarray(forms),
        tag_names=list(tag_ids),
        tags=np.asarray(tags),
        starts=np.asarray(starts),
        ends=np.asarray(ends),
        continues_token=continues_token,
        document_edges=np.array(document_edges),
        sentence_edges=np.array(sentence_edges),
    )


def _visible_words(document: Document, rules: TextRules) -> tuple[list[str], list[int], list[int]]:
    """The words that `rules` do not skip, their starts and their ends."""
    if rules.only_english and is_foreign(document.text):
        return [], [], []
    text = document.text
    if rules.raised_citations and document.tokens is None:
        text = without_raised_numbers(text)
    words, starts, ends = split_words(text, document.tokens, rules.scripts)
    skipped = rules.skipped(document.text, is_raw=document.tokens is None)
    if not skipped:
        return words, starts, ends
    seen = [True] * len(words)
    for start, end in skipped:
        for word in range(bisect_right(ends, start), bisect_left(starts, end)):
            seen[word] = False
    return list(compress(words, seen)), list(compress(starts, seen)), list(compress(ends, seen))


def _word_tags(
    document: Document, word_starts: Sequence[int], tag_ids: defaultdict[str, int]
) -> list[int]:
    """Each word takes the tag of its token."""
    tags = [0] * len(word_starts)
    if document.tokens and document.tags:
        for token, tag in zip(document.tokens, document.tags, strict=True):
            first, stop = _words_in(token, word_starts)
            tags[first:stop] = [tag_ids[tag]] * (stop - first)
    return tags


def _unbreakable_spans(document: Document, rules: TextRules) -> Sequence[Span]:
    """The stretches inside which no entity starts or ends: given tokens, or else URLs."""
    if not document.tokens:
        return urls(document.text) if rules.whole_urls else []
    if not rules.scripts:
        return document.tokens
    # In such a script a token may hold a name and its particle.
    return [(start, end) for start, end in document.tokens if document.text[start:end].isascii()]


def _words_in(span: Span, word_starts: Sequence[int]) -> tuple[int, int]:
    """The first word that starts in a span, and the first that starts after it."""
    return bisect_left(word_starts, span[0]), bisect_left(word_starts, span[1])


def locate_entities(words: Words, documents: Sequence[Document]) -> Int[np.ndarray, "entities 2"]:
    """The first and last word of each entity, in order; -1 where an edge lies inside a word."""
    located = []
    edges = pairwise(words.document_edges.tolist())
    for document, (base, stop) in zip(documents, edges, strict=True):
        if not document.entities:
            continue
        word_from = dict(zip(words.starts[base:stop].tolist(), count(base)))
        word_until = dict(zip(words.ends[base:stop].tolist(), count(base)))
        for entity in document.entities:
            located.append((word_from.get(entity.start, -1), word_until.get(entity.end, -1)))
    spans = np.array(located, np.int64).reshape(-1, 2)
    return np.where((spans >= 0).all(axis=1, keepdims=True), spans, -1)


def _case_of(word: str) -> int:
    if word.islower():
        return 1
    if word.istitle():
        return 2
    if word.isupper():
        return 3
    return 0 if word.lower() == word else 4
