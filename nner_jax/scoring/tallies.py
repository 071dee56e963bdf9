"""Counts entities by group and by where they stand, so that every F1 gets its interval."""

from array import array
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from nner_jax.document import Document
from nner_jax.scoring.intervals import f1_intervals
from nner_jax.text.sentences import sentence_starts

ENOUGH_DOCUMENTS = 10  # With fewer that hold entities, sentences are resampled.
MOST_UNITS = 1000  # More are pooled, which changes the time and hardly the interval.


@dataclass
class Counts:
    gold: int = 0
    predicted: int = 0
    correct: int = 0

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.gold + self.predicted, 1)

    def scores(self) -> dict[str, float]:
        precision, recall = (self.correct / max(total, 1) for total in (self.predicted, self.gold))
        return {"precision": precision, "recall": recall, "f1": self.f1, **vars(self)}


class Tallies:
    def __init__(self, *groups: Hashable) -> None:
        """`groups` are reported even if nothing falls into them."""
        self._ids: defaultdict[Hashable, int] = defaultdict(count().__next__)
        for group in groups:
            self._ids[group]
        self._marks = array("i")  # Rows of document, offset, group, is gold, is predicted.
        self._documents = 0
        self._first_documents: list[Document] = []

    def start(self, document: Document) -> None:
        """What is added next lies in this document."""
        self._documents += 1
        if self._documents < ENOUGH_DOCUMENTS:
            self._first_documents.append(document)

    def add(self, group: Hashable, offset: int, gold: bool, predicted: bool) -> None:
        self._marks.extend((self._documents - 1, offset, self._ids[group], gold, predicted))

    def table(self) -> Float[np.ndarray, "units groups 3"]:
        """The gold, predicted and correct entities of each document, or of each sentence."""
        document, offset, group, gold, predicted = np.array(self._marks, int).reshape(-1, 5).T
        if self._documents < ENOUGH_DOCUMENTS:
            document = self._sentences(document, offset)
        unit = np.unique(document, return_inverse=True)[1] % MOST_UNITS
        table = np.zeros((unit.max(initial=-1) + 1, len(self._ids), 3))
        np.add.at(table, (unit, group), np.stack([gold, predicted, gold & predicted], axis=1))
        return table

    def scores(self) -> dict[Any, dict[str, Any]]:
        table = self.table()
        intervals = f1_intervals(table[..., 2], table[..., 0] + table[..., 1]).tolist()
        totals = table.sum(axis=0).astype(int).tolist()
        rows = zip(self._ids, totals, intervals, strict=True)
        return {name: Counts(*x).scores() | {"f1_interval": edges} for name, x, edges in rows}

    def _sentences(
        self, document: Int[np.ndarray, " marks"], offset: Int[np.ndarray, " marks"]
    ) -> Int[np.ndarray, " marks"]:
        """A number for the sentence of each mark."""
        sentence = np.zeros_like(offset)
        for index, each in enumerate(self._first_documents):
            starts = [start for start, _ in each.sentences or ()] or sentence_starts(each.text)
            own = document == index
            sentence[own] = np.searchsorted(starts, offset[own], side="right")
        return sentence * ENOUGH_DOCUMENTS + document
