"""Gathers the class probabilities of batches. Decoding turns them into documents."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from nner_jax.batching import Examples, Labels, Rows
from nner_jax.document import Document, Entity, Parse, Span, reading_order
from nner_jax.heads import ScoredSpans
from nner_jax.nesting import decode
from nner_jax.scoring import Boundaries, Prediction

SCORE_DECIMALS = 6


class Spans(NamedTuple):
    """By word."""

    first: Int[np.ndarray, " spans"]
    last: Int[np.ndarray, " spans"]
    probabilities: Float[np.ndarray, "spans L"]


class Findings:
    """The spans of some examples that are likelier than a threshold to be entities."""

    def __init__(self, examples: Examples, labels: Labels, threshold: float) -> None:
        self._examples, self._labels = examples, labels
        self._threshold = threshold
        nothing = np.zeros(0, np.int64)
        self._spans = [Spans(nothing, nothing, np.zeros((0, len(labels.classes)), np.float32))]
        # For each word: whether it starts an entity, whether it ends one, and its candidates.
        self._by_word: np.ndarray | None = None
        self._trees: dict[tuple[int, int], tuple[Span, Parse]] = {}  # By first and last word.

    def add(self, rows: Rows, output: ScoredSpans) -> None:
        layout, passages = self._examples.lay_out(rows), self._examples.passages
        probabilities = np.asarray(output.probabilities)
        row, place = np.nonzero(probabilities.sum(axis=-1) > self._threshold)
        slot, last_slot = (np.asarray(slots)[row, place] for slots in (output.first, output.last))
        first, last = layout.words[row, slot], layout.words[row, last_slot]
        continues_token = self._examples.words.continues_token
        is_own = passages.owner(first, last) == layout.passages[row, slot]
        keep = is_own & ~(continues_token[first] | continues_token[last + 1])
        self._spans.append(Spans(first[keep], last[keep], probabilities[row[keep], place[keep]]))

        if output.derivations is not None:
            splits, heads = map(np.asarray, output.derivations)
            kept = np.stack([row, slot, first, last], axis=1)[keep]
            for at_row, at_slot, begin, end in kept.tolist():
                head = begin + int(heads[at_row, at_slot, end - begin])
                parse = self._parse(splits[at_row, at_slot:], begin, end)
                self._trees[begin, end] = self._token_of(head), parse

        if output.starts is not None:
            if self._by_word is None:
                self._by_word = np.zeros((3, len(self._examples.words.forms)), np.int32)
            words = layout.words
            own = (layout.segments > 0) & (passages.owner(words, words) == layout.passages)
            starts, ends = np.asarray(output.starts) > 0.5, np.asarray(output.ends) > 0.5
            self._by_word[:, words[own]] = np.array([starts, ends, output.candidates])[:, own]

    def classes(self) -> Iterator[list[tuple[int, int, int, float, Any]]]:
        """For each document, every class of a span that passes the threshold. See `_decoded`."""
        return self._decoded(lambda probabilities: probabilities, "any")

    def predictions(self, documents: Sequence[Document], overlap: str) -> Iterator[Prediction]:
        decoded = self._decoded(self._labels.scores, overlap)
        for index, (document, spans) in enumerate(zip(documents, decoded, strict=True)):
            names, text = self._labels.names, document.text
            entities = tuple(Entity(a, b, names[y], text[a:b], p, *t) for a, b, y, p, t in spans)
            if self._labels.combinations:  # A span's labels came best first.
                entities = tuple(sorted(entities, key=reading_order))
            predicted = dataclasses.replace(document, entities=entities, discontinuous=0)
            yield Prediction(predicted, self._boundaries(index))

    def _decoded(
        self, score: Callable[[np.ndarray], np.ndarray], overlap: str
    ) -> Iterator[list[tuple[int, int, int, float, Any]]]:
        """For each document, in reading order: start, end, a column of `score`, its value, tree."""
        words = self._examples.words
        first, last, probabilities = map(np.concatenate, zip(*self._spans, strict=True))
        table = score(probabilities)
        rounded = np.minimum(table, 1).astype(float).round(SCORE_DECIMALS)
        span, column = np.nonzero((table > self._threshold) & (rounded > self._threshold))
        kept = decode(first[span], last[span], rounded[span, column], overlap)
        span, column = span[kept], column[kept]
        first, last = first[span], last[span]
        trees = [self._trees.get(x, ()) for x in zip(first.tolist(), last.tolist(), strict=True)]
        fields = words.starts[first], words.ends[last], column, rounded[span, column]
        spans = list(zip(*(field.tolist() for field in fields), trees, strict=True))
        edges = pairwise(np.searchsorted(first, words.document_edges).tolist())
        return (spans[begin:stop] for begin, stop in edges)

    def _parse(self, splits: Int[np.ndarray, "W S"], first: int, last: int) -> Parse:
        """`splits` begins at the word `first`."""
        if first == last:
            return int(self._examples.words.starts[first]), int(self._examples.words.ends[first])
        size = int(splits[0, last - first]) + 1
        left = self._parse(splits, first, first + size - 1)
        return left, self._parse(splits[size:], first + size, last)

    def _token_of(self, word: int) -> Span:
        """The word, or all of the given token that it is part of."""
        words, first, last = self._examples.words, word, word
        while words.continues_token[first]:
            first -= 1
        while words.continues_token[last + 1]:
            last += 1
        return int(words.starts[first]), int(words.ends[last])

    def _boundaries(self, document: int) -> Boundaries | None:
        if self._by_word is None:
            return None
        words = self._examples.words
        edges = words.document_edges[document : document + 2]
        here = slice(*edges)
        starts, ends, candidates = self._by_word[:, here]
        return Boundaries(
            starts=set(words.starts[here][starts > 0].tolist()),
            ends=set(words.ends[here][ends > 0].tolist()),
            candidates=int(candidates.sum()),
            sentences=int(np.diff(np.searchsorted(words.sentence_edges, edges))[0]),
        )
