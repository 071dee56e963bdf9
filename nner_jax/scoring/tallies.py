"""Counts entities by group and by where they stand, so that every F1 gets its interval."""

from array import array
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from nner_jax.core.document import Document
from nner_jax.scoring.intervals import f1_intervals
from nner_jax.text.sentences import starts_in

ENOUGH_DOCUMENTS = 10  # With fewer that hold entities, sentences are resampled.
MOST_UNITS = 1000  # More are pooled, which changes the time and hardly the interval.


@dataclass
class Counts:
    """Numbers of entities, and the scores that follow from them."""

    gold: int = 0
    predicted: int = 0
    correct: int = 0

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.gold + self.predicted, 1)

    def scores(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **vars(self)}


class Tallies:
    """Every gold and predicted entity, with its group and its place."""

    def __init__(self, *groups: Hashable) -> None:
        """`groups` are reported even if nothing falls into them."""
        self._ids = {group: number for number, group in enumerate(groups)}
        self._marks = array("i")  # Rows of document, offset, group, is gold, is predicted.
        self._documents = 0
        self._first_documents: list[Document] = []

    def start(self, document: Document) -> None:
        """What is added next lies in this document."""
        self._documents += 1
        if self._documents < ENOUGH_DOCUMENTS:
            self._first_documents.append(document)

    def add(self, group: Hashable, offset: int, gold: bool, predicted: bool) -> None:
        number = self._ids.setdefault(group, len(self._ids))
        self._marks.extend((self._documents - 1, offset, number, gold, predicted))

    def correct_and_total(
        self,
    ) -> tuple[Float[np.ndarray, "units groups"], Float[np.ndarray, "units groups"]]:
        """What an interval of F1 needs. The total counts gold and predicted entities."""
        table = self._table()
        return table[..., 2], table[..., 0] + table[..., 1]

    def scores(self) -> dict[Any, dict[str, Any]]:
        """The scores and the interval of each group."""
        intervals = f1_intervals(*self.correct_and_total()).tolist()
        totals = self._table().sum(axis=0).astype(int).tolist()
        return {
            group: Counts(*counts).scores() | {"f1_interval": interval}
            for group, counts, interval in zip(self._ids, totals, intervals, strict=True)
        }

    def _table(self) -> Float[np.ndarray, "units groups 3"]:
        """The gold, predicted and correct entities of each document, or of each sentence."""
        document, offset, group, gold, predicted = np.array(self._marks, int).reshape(-1, 5).T
        if self._documents < ENOUGH_DOCUMENTS:
            document = self._sentences(document, offset)
        unit = np.unique(document, return_inverse=True)[1] % MOST_UNITS
        table = np.zeros((unit.max(initial=-1) + 1, len(self._ids), 3))
        np.add.at(table, (unit, group), np.stack([gold, predicted, gold & predicted], axis=1))
        return table

    def _sentences(
        self, document: Int[np.ndarray, " marks"], offset: Int[np.ndarray, " marks"]
    ) -> Int[np.ndarray, " marks"]:
        """A number for the sentence of each mark."""
        sentence = np.zeros_like(offset)
        for index, gold in enumerate(self._first_documents):
            here = document == index
            sentence[here] = np.searchsorted(starts_in(gold), offset[here], side="right")
        return sentence * ENOUGH_DOCUMENTS + document
