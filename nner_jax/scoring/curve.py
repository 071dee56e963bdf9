"""Precision and recall by threshold, and the choice of one on dev."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from nner_jax.core.document import Document
from nner_jax.scoring.tallies import Counts

LOWEST_THRESHOLD = 0.05
USUAL_THRESHOLD = 0.25
REPORTED_THRESHOLDS = tuple(step / 20 for step in range(1, 20))
TRIED_THRESHOLDS = tuple(step / 100 for step in range(5, 96))
# What F1 must gain, times the number of gold entities, to move the threshold by one logit.
_PULL = 2.0


class Sweep(NamedTuple):
    """What a system predicts for one document, as a function of the threshold."""

    scores: Sequence[float]  # The prediction changes only where the threshold passes one of these.
    predict: Callable[[float], Document]

    @classmethod
    def of_ready(cls, predicted: Document) -> "Sweep":
        """For a finished prediction, from which a higher threshold can only remove entities."""

        def predict(threshold: float) -> Document:
            kept = (entity for entity in predicted.entities if (entity.score or 0) > threshold)
            return replace(predicted, entities=tuple(kept))

        scores = [entity.score for entity in predicted.entities]
        return cls([math.nan if score is None else score for score in scores], predict)


class Curve:
    """The numbers of predicted and of correct entities at each of some rising thresholds."""

    def __init__(self, thresholds: Sequence[float]) -> None:
        self._thresholds = thresholds
        self._gold = 0
        self._predicted = np.zeros(len(thresholds), int)
        self._correct = np.zeros(len(thresholds), int)
        self._lowest_score = math.inf
        self._lacks_scores = False

    def add(self, gold: Document, sweep: Sweep) -> None:
        expected = {entity.key for entity in gold.entities}
        self._gold += len(expected) + gold.discontinuous
        self._lacks_scores |= any(map(math.isnan, sweep.scores))
        self._lowest_score = min([self._lowest_score, *sweep.scores])
        # Thresholds between which no score lies give one prediction, which is made once.
        changes = {bisect_left(self._thresholds, score) for score in sweep.scores}
        for first, stop in pairwise(sorted({0, *changes, len(self._thresholds)})):
            found = {entity.key for entity in sweep.predict(self._thresholds[first]).entities}
            self._predicted[first:stop] += len(found)
            self._correct[first:stop] += len(found & expected)

    def counts(self) -> dict[float, Counts]:
        """By threshold."""
        rows = zip(self._thresholds, self._predicted.tolist(), self._correct.tolist(), strict=True)
        return {
            threshold: Counts(self._gold, predicted, correct)
            for threshold, predicted, correct in rows
        }

    def points(self) -> list[dict[str, float]]:
        """The curve of a report. It starts at the last threshold that lies below every score."""
        if self._lacks_scores or self._lowest_score >= 1:
            return []
        first = max(0, bisect_right(self._thresholds, self._lowest_score) - 1)
        return [
            {"threshold": threshold, "precision": counts.precision, "recall": counts.recall}
            for threshold, counts in list(self.counts().items())[first:]
            if counts.predicted
        ]

    def best_threshold(self) -> float:
        """The threshold of best F1, the middle one of equals.

        It is pulled towards the usual one, the harder the fewer gold entities there are.
        """
        thresholds = np.array(self._thresholds)
        distance = _logit(thresholds) - _logit(np.array(USUAL_THRESHOLD))
        merit = np.array([counts.f1 for counts in self.counts().values()])
        merit -= _PULL * distance**2 / max(self._gold, 1)
        best = np.flatnonzero(merit == merit.max())
        return float(thresholds[best[len(best) // 2]])


def _logit(probability: Float[np.ndarray, "..."]) -> Float[np.ndarray, "..."]:
    return np.log(probability) - np.log(1 - probability)
