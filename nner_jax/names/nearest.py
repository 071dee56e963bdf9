"""Finds the most similar of many names: by the cosine of tf-idf over their words' trigrams."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

SHORTLIST = 40  # Names that are compared in full.
# The shortlist is drawn by a mention's rarest trigrams, whose names together are about so many.
MOST_POSTINGS = 4000
LEAST_TRIGRAMS = 3


class Neighbours(NamedTuple):
    rows: Int[np.ndarray, " found"]
    cosines: Float[np.ndarray, " found"]


class TrigramIndex:
    """A name is its terms with spaces between them. Their order does not matter."""

    def __init__(self, trigrams: Sequence[str], vectors: sparse.csr_array) -> None:
        self.trigrams = trigrams
        self.vectors = vectors  # A row of length one for each name.
        self._columns = {trigram: column for column, trigram in enumerate(trigrams)}
        self._by_trigram = vectors.tocsc()
        self._frequencies = np.diff(self._by_trigram.indptr)
        self._weights = _weights(np.append(self._frequencies, 1), vectors.shape[0])

    @classmethod
    def of(cls, names: Sequence[str]) -> "TrigramIndex":
        terms, by_term = _counts([name.split() for name in names])
        trigrams, of_terms = _counts([list(_trigrams(term)) for term in terms])
        vectors = by_term @ of_terms
        frequencies = np.bincount(vectors.indices, minlength=len(trigrams))
        vectors.data *= _weights(frequencies, len(names))[vectors.indices]
        lengths = np.sqrt(np.add.reduceat(vectors.data**2, vectors.indptr[:-1]))
        vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
        return cls(trigrams, vectors)

    def neighbours(self, terms: Sequence[str]) -> Neighbours:
        """The nearest names, in no order."""
        counts = Counter(chain.from_iterable(map(_trigrams, terms)))
        columns = np.array([self._columns.get(trigram, -1) for trigram in counts], int)
        weights = np.array(list(counts.values()), np.float32) * self._weights[columns]
        weights /= np.linalg.norm(weights)
        is_known = columns >= 0
        if not is_known.any():
            return Neighbours(np.zeros(0, int), np.zeros(0))
        columns = columns[is_known]
        weights = weights[is_known]
        rows = self._shortlist(columns, weights)
        query = np.zeros(len(self.trigrams), np.float32)
        query[columns] = weights
        places, sizes = _ranges(self.vectors.indptr, rows)
        products = self.vectors.data[places] * query[self.vectors.indices[places]]
        return Neighbours(rows, np.add.reduceat(products, np.cumsum(sizes) - sizes))

    def _shortlist(
        self, columns: Int[np.ndarray, " known"], weights: Float[np.ndarray, " known"]
    ) -> Int[np.ndarray, " found"]:
        rarest_first = np.argsort(self._frequencies[columns], kind="stable")
        totals = np.cumsum(self._frequencies[columns[rarest_first]])
        chosen = rarest_first[: max(LEAST_TRIGRAMS, int(np.searchsorted(totals, MOST_POSTINGS)))]
        places, sizes = _ranges(self._by_trigram.indptr, columns[chosen])
        rows, row_of_place = np.unique(self._by_trigram.indices[places], return_inverse=True)
        products = self._by_trigram.data[places] * np.repeat(weights[chosen], sizes)
        scores = np.bincount(row_of_place, products)
        if len(rows) <= SHORTLIST:
            return rows
        return rows[scores >= np.partition(scores, -SHORTLIST)[-SHORTLIST]]


def _trigrams(term: str) -> Iterator[str]:
    padded = f" {term} "
    return (padded[start : start + 3] for start in range(len(term)))


def _counts(rows: Sequence[Sequence[str]]) -> tuple[list[str], sparse.csr_array]:
    """The distinct items, and how often each row has each."""
    columns: defaultdict[str, int] = defaultdict(count().__next__)
    indices = np.fromiter(map(columns.__getitem__, chain.from_iterable(rows)), np.int32)
    edges = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    cells = np.ones(len(indices), np.float32), indices, edges
    return list(columns), sparse.csr_array(cells, shape=(len(rows), len(columns)))


def _weights(frequencies: Int[np.ndarray, " T"], names: int) -> Float[np.ndarray, " T"]:
    return (1 + np.log((1 + names) / (1 + frequencies))).astype(np.float32)


def _ranges(
    edges: Int[np.ndarray, " edges"], chosen: Int[np.ndarray, " chosen"]
) -> tuple[Int[np.ndarray, " places"], Int[np.ndarray, " chosen"]]:
    """Where some rows of a sparse array lie, and their sizes. Indexing it takes much longer."""
    starts = edges[chosen]
    sizes = edges[chosen + 1] - starts
    shifts = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return np.arange(len(shifts)) + shifts, sizes
