"""Gathers the scored spans of batches, and maps them from slots back to characters."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from nner_jax.batching import Examples, Labels, Rows
from nner_jax.batching.batches import Layout
from nner_jax.core.document import Parse, Span
from nner_jax.nn.heads import ScoredSpans
from nner_jax.nn.heads.spans import Derivations, WordBoundaries
from nner_jax.scoring import Boundaries

SCORE_DECIMALS = 6
_FUNCTION_WORDS = frozenset(
    "a an and as at but by for from in into nor of on or the to via with without".split()
)


class CandidateSpan(NamedTuple):
    start: int
    end: int
    column: int  # An index into the labels' names, or into their classes.
    score: float
    sentence: int
    head: Span | None = None
    parse: Parse | None = None


class _WordSpans(NamedTuple):
    first: Int[np.ndarray, " spans"]
    last: Int[np.ndarray, " spans"]
    probabilities: Float[np.ndarray, "spans L"]


class Candidates:
    """The spans of some examples that are likelier than a threshold to be entities."""

    def __init__(self, examples: Examples, labels: Labels, threshold: float) -> None:
        self._examples = examples
        self._words = examples.words
        self._labels = labels
        self._threshold = threshold
        nothing = np.zeros(0, np.int64)
        self._spans = [_WordSpans(nothing, nothing, np.zeros((0, len(labels.classes)), np.float32))]
        self._trees: dict[tuple[int, int], tuple[Span, Parse]] = {}  # By first and last word.
        # For each word: whether it starts an entity, whether it ends one, and its candidates.
        self._boundaries: Int[np.ndarray, "3 N"] | None = None

    def add(self, rows: Rows, output: ScoredSpans) -> None:
        """Takes what the network gave for one batch."""
        layout = self._examples.lay_out(rows)
        probabilities = np.asarray(output.probabilities)[..., : len(self._labels.classes)]
        row, place = np.nonzero(probabilities.sum(axis=-1) > self._threshold)
        slot = np.asarray(output.first)[row, place]
        first = layout.words[row, slot]
        last = layout.words[row, np.asarray(output.last)[row, place]]
        is_owner = self._examples.passages.owner(first, last) == layout.passages[row, slot]
        cuts_a_token = self._words.continues_token[first] | self._words.continues_token[last + 1]
        keep = is_owner & ~cuts_a_token
        kept_probabilities = probabilities[row[keep], place[keep]]
        self._spans.append(_WordSpans(first[keep], last[keep], kept_probabilities))
        if output.derivations is not None:
            self._add_trees(np.stack([row, slot, first, last], axis=1)[keep], output.derivations)
        if output.boundaries is not None:
            self._add_boundaries(layout, output.boundaries)

    def by_class(self) -> list[list[CandidateSpan]]:
        """For each document, every class of a span that passes the threshold."""
        return self._by_document(self._all_spans())

    def by_label(self) -> list[list[CandidateSpan]]:
        """For each document, the best label of each span, and those that go together with it."""
        spans = self._all_spans()
        scores = self._labels.scores(spans.probabilities)
        return self._by_document(spans._replace(probabilities=scores))

    def boundaries(self, document: int) -> Boundaries | None:
        """What the boundary classifiers found in a document, if the head has any."""
        if self._boundaries is None:
            return None
        edges = self._words.document_edges[document : document + 2]
        here = slice(*edges)
        starts, ends, candidates = self._boundaries[:, here]
        first_sentence, stop_sentence = np.searchsorted(self._words.sentence_edges, edges)
        return Boundaries(
            starts=set(self._words.starts[here][starts > 0].tolist()),
            ends=set(self._words.ends[here][ends > 0].tolist()),
            candidates=int(candidates.sum()),
            sentences=int(stop_sentence - first_sentence),
        )

    def _all_spans(self) -> _WordSpans:
        """In reading order."""
        first, last, probabilities = map(np.concatenate, zip(*self._spans, strict=True))
        order = np.lexsort((-last, first))
        return _WordSpans(first[order], last[order], probabilities[order])

    def _by_document(self, spans: _WordSpans) -> list[list[CandidateSpan]]:
        rounded = np.minimum(spans.probabilities, 1).astype(float).round(SCORE_DECIMALS)
        passing = (spans.probabilities > self._threshold) & (rounded > self._threshold)
        span, column = np.nonzero(passing)
        first = spans.first[span]
        last = spans.last[span]
        sentence = np.searchsorted(self._words.sentence_edges, first, side="right")
        starts = self._words.starts[first]
        fields = starts, self._words.ends[last], column, rounded[span, column], sentence
        found = list(map(CandidateSpan, *(field.tolist() for field in fields)))
        if self._trees:
            for index, words in enumerate(zip(first.tolist(), last.tolist(), strict=True)):
                head, parse = self._trees[words]
                found[index] = found[index]._replace(head=head, parse=parse)
        edges = np.searchsorted(first, self._words.document_edges).tolist()
        return [found[begin:stop] for begin, stop in pairwise(edges)]

    def _add_trees(self, spans: Int[np.ndarray, "spans 4"], derivations: Derivations) -> None:
        splits = np.asarray(derivations.splits)
        heads = np.asarray(derivations.heads)
        for row, slot, first, last in spans.tolist():
            head = self._head(splits[row, slot:], heads[row, slot:], first, last)
            parse = self._parse(splits[row, slot:], first, last)
            self._trees[first, last] = self._token_of(head), parse

    def _add_boundaries(self, layout: Layout, found: WordBoundaries) -> None:
        if self._boundaries is None:
            self._boundaries = np.zeros((3, len(self._words.forms)), np.int32)
        owners = self._examples.passages.owner(layout.words, layout.words)
        counted = (layout.segments > 0) & (owners == layout.passages)
        starts = np.asarray(found.starts) > 0.5
        ends = np.asarray(found.ends) > 0.5
        by_slot = np.array([starts, ends, found.candidates])
        self._boundaries[:, layout.words[counted]] = by_slot[:, counted]

    def _head(
        self, splits: Int[np.ndarray, "W S"], heads: Int[np.ndarray, "W S"], first: int, last: int
    ) -> int:
        """The tables begin at the word `first`. A mark or a function word heads no other word."""
        head = first + int(heads[0, last - first])
        if first == last or self._may_head(head):
            return head
        left_size = int(splits[0, last - first]) + 1
        middle = first + left_size
        left = self._head(splits, heads, first, middle - 1)
        right = self._head(splits[left_size:], heads[left_size:], middle, last)
        # Each side has a head that may be one, if it has any such word.
        chosen_first = (left, right) if head < middle else (right, left)
        return next(filter(self._may_head, chosen_first), head)

    def _may_head(self, word: int) -> bool:
        spelling = self._words.spellings[self._words.forms[word]]
        is_symbol = spelling in ("A", "IN", "OR", "AS", "AT")  # As in "protein A".
        return spelling[0].isalnum() and (is_symbol or spelling.lower() not in _FUNCTION_WORDS)

    def _parse(self, splits: Int[np.ndarray, "W S"], first: int, last: int) -> Parse:
        """`splits` begins at the word `first`."""
        if first == last:
            return int(self._words.starts[first]), int(self._words.ends[first])
        left_size = int(splits[0, last - first]) + 1
        left = self._parse(splits, first, first + left_size - 1)
        right = self._parse(splits[left_size:], first + left_size, last)
        return left, right

    def _token_of(self, word: int) -> Span:
        """The word, or all of the given token that it is part of."""
        first = last = word
        while self._words.continues_token[first]:
            first -= 1
        while self._words.continues_token[last + 1]:
            last += 1
        return int(self._words.starts[first]), int(self._words.ends[last])
